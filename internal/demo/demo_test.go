package demo_test

import (
	"slices"
	"testing"

	"headwater/internal/catalog"
	"headwater/internal/demo"
	"headwater/internal/lineage"
	"headwater/internal/store/embedded"
)

func TestLoad(t *testing.T) {
	store, err := embedded.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	ctx, c := lineage.WithCaller(t.Context(), lineage.Local), catalog.New(store)
	for range 2 {
		if err := demo.Load(ctx, c); err != nil {
			t.Fatal(err)
		}
	}
	r, err := c.Read(ctx)
	if err != nil {
		t.Fatal(err)
	}
	if r.Revision() != 5 {
		t.Errorf("five files, loaded twice, made %d revisions", r.Revision())
	}

	// A mistyped id would show as one more virtual asset.
	page, err := r.Search(ctx, lineage.AssetQuery{OnlyVirtual: true, Kinds: []lineage.Kind{lineage.Dataset, lineage.Field, lineage.Process}, Limit: 100})
	if err != nil {
		t.Fatal(err)
	}
	var virtual []string
	for _, n := range page.Nodes {
		virtual = append(virtual, n.Kind.String()+" "+n.ID)
	}
	const targets = "#planning#://budget/sales_targets"
	if want := []string{"DATASET " + targets, "FIELD " + targets + "/region", "FIELD " + targets + "/target"}; !slices.Equal(virtual, want) {
		t.Errorf("the virtual assets are %q, want %q", virtual, want)
	}
}
