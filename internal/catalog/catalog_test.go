package catalog_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"headwater/internal/catalog"
	"headwater/internal/lineage"
)

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func describe(c *catalog.Catalog, id string) catalog.Description {
	return must(must(c.Read(ctx)).Details(ctx, []*lineage.Node{asset(c, id)}))[0]
}

func TestWhatIsMissingIsMade(t *testing.T) {
	c := open(t)
	report := state(t, c, "s",
		lineage.Resource{Name: "pg://host:5432/", Type: "PostgreSQL"},
		column("pg://host:5432/shop/orders/a%2Fb"),
		flow("pg://host:5432/shop/orders/a%2Fb", "bi://report/total"),
		lineage.Flow{Source: "bi://report", Target: "bi://board", Process: "jobs://refresh"})
	equal(t, "assets", assets(c), []string{
		"bi://board DATASET virtual", "bi://report DATASET virtual", "bi://report/total FIELD virtual", "jobs://refresh PROCESS virtual",
		"pg://host:5432/shop CONTAINER", "pg://host:5432/shop/orders DATASET virtual", "pg://host:5432/shop/orders/a%2Fb FIELD",
	})
	n := asset(c, "pg://host:5432/shop/orders/a%2Fb")
	equal(t, "the field", []string{n.Name, n.QualifiedName(), n.Resource, n.Type}, []string{"a/b", "shop.orders.a/b", "pg://host:5432", "Column"})
	equal(t, "table flows", edges(c, lineage.TableFlow), []string{"bi://report > bi://board bare", "pg://host:5432/shop/orders > bi://report"})
	equal(t, "counts", []int{report.AssetsAdded, report.FlowsAdded, report.VirtualAssets}, []int{7, 2, 5})

	state(t, c, "real", table("bi://report"), column("bi://report/total"))
	if asset(c, "bi://report/total").Virtual {
		t.Error("a virtual asset did not give way to the real one")
	}
}

func TestASourceOwnsItsFacts(t *testing.T) {
	c := open(t)
	state(t, c, "one", flow("db://a", "db://b"), flow("db://b", "db://c"))
	state(t, c, "two", flow("db://a", "db://b"))
	again := state(t, c, "one", flow("db://b", "db://c"), flow("db://a", "db://b"), flow("db://a", "db://b"))
	if !again.Unchanged || again.Revision != 2 {
		t.Errorf("the same facts made revision %d", again.Revision)
	}
	state(t, c, "one", flow("db://x", "db://y"))
	equal(t, "after replacing", edges(c, lineage.TableFlow), []string{"db://a > db://b bare", "db://x > db://y bare"})
	must(c.Import(ctx, catalog.Import{Source: "one", Merge: true}, batch(flow("db://y", "db://z"), table("db://z"))))
	must(c.DeleteSource(ctx, "two"))
	equal(t, "after merging and deleting", edges(c, lineage.TableFlow), []string{"db://x > db://y bare", "db://y > db://z bare"})
	equal(t, "sources", must(must(c.Read(ctx)).Sources(ctx)), []catalog.SourceInfo{{Name: "one", Revision: 4, Assets: 1, Flows: 2}})
	if _, err := c.DeleteSource(ctx, "two"); lineage.CodeOf(err) != lineage.NotFound {
		t.Errorf("deleting an unknown source gave %v", err)
	}
}

func TestTheLatestChangeOfAClaimWins(t *testing.T) {
	c := open(t)
	claim := func(description, tag string) lineage.Asset {
		return lineage.Asset{ID: "db://t", Kind: lineage.Dataset, Details: lineage.Details{Description: description, Tags: []string{tag}}}
	}
	state(t, c, "one", claim("first", "a"))
	state(t, c, "two", claim("second", "b"))
	state(t, c, "one", claim("first", "a"), table("db://other"))
	equal(t, "after an unrelated change", describe(c, "db://t"),
		catalog.Description{Details: lineage.Details{Description: "second", Tags: []string{"a", "b"}}, StatedBy: []string{"one", "two"}})
	report := state(t, c, "one", claim("third", "a"))
	equal(t, "after its own change", describe(c, "db://t").Description, "third")
	equal(t, "changes", describeChanges(must(report.Changes(ctx, 10))), []string{"REMOVED db://other", "CHANGED db://t"})
}

func TestBadRowsRefuseTheImportUnlessSkipped(t *testing.T) {
	deep := "db://x" + strings.Repeat("/x", 100)
	cases := map[string][]any{
		"not of the form":       {table("orders")},
		"over the limit":        {table("db://" + strings.Repeat("x", 2044))},
		"not UTF-8":             {flow("db://a", "db://\xff")},
		"no dataset or process": {column("db://lonely")},
		"own ancestor":          {lineage.Asset{ID: "db://p", Kind: lineage.Dataset, Parent: "db://q"}, lineage.Asset{ID: "db://q", Kind: lineage.Dataset, Parent: "db://p"}},
		"cycle of stitches":     {lineage.Stitch{Alias: "a", Target: "b"}, lineage.Stitch{Alias: "b", Target: "a"}},
		"declared as a":         {table("db://t/k"), column("db://t/k")},
		"levels deep":           {table(deep)},
	}
	for cause, rows := range cases {
		t.Run(cause, func(t *testing.T) {
			c := open(t)
			facts := append([]any{table("db://good")}, rows...)
			_, err := c.Import(ctx, catalog.Import{Source: "s"}, batch(facts...))
			var refusal *lineage.Error
			if !errors.As(err, &refusal) || refusal.Code != lineage.BadUserInput || !strings.Contains(refusal.Message, cause) ||
				refusal.Problems[0].File != "test" || refusal.Problems[0].Line < 2 {
				t.Fatalf("got %v", err)
			}
			equal(t, "assets after the refusal", assets(c), nil)
			report := must(c.Import(ctx, catalog.Import{Source: "s", SkipInvalid: true}, batch(facts...)))
			if asset(c, "db://good") == nil || !strings.Contains(fmt.Sprint(report.Warnings), cause) {
				t.Errorf("skipping gave the warnings %v", report.Warnings)
			}
		})
	}
}

func TestAFlowBetweenContainersIsSkippedWithAWarning(t *testing.T) {
	c := open(t)
	report := state(t, c, "s", lineage.Asset{ID: "db://s", Kind: lineage.Container}, lineage.Asset{ID: "db://t", Kind: lineage.Container}, flow("db://s", "db://t"))
	if len(report.Warnings) != 1 || report.Warnings[0].Line != 3 || edges(c, lineage.TableFlow) != nil {
		t.Errorf("got the warnings %v and the edges %v", report.Warnings, edges(c, lineage.TableFlow))
	}
}

func TestADryRunReportsAndWritesNothing(t *testing.T) {
	c := open(t)
	state(t, c, "s", table("db://old"))
	added := lineage.Asset{ID: "db://new", Kind: lineage.Dataset, Details: lineage.Details{Description: "fresh"}}
	report := must(c.Import(ctx, catalog.Import{Source: "s", DryRun: true}, batch(added)))
	changes := must(report.Changes(ctx, 10))
	equal(t, "changes", describeChanges(changes), []string{"ADDED db://new", "REMOVED db://old"})
	equal(t, "details", must(changes[0].Reader.Details(ctx, []*lineage.Node{changes[0].Asset}))[0].Description, "fresh")
	equal(t, "assets", assets(c), []string{"db://old DATASET"})
}

func TestSeedsAsPeopleTypeThem(t *testing.T) {
	c := open(t)
	state(t, c, "s", column("db://shop/public/orders/total"), table("db://shop/public/orders"), table("db://shop/staging/orders"),
		lineage.Asset{ID: "db://shop/public/dim_Käufer", Kind: lineage.Dataset, OtherNames: []string{"buyers"}}, column("db://shop/public/dim_Käufer/id"),
		lineage.Asset{ID: "bi://board_pack", Kind: lineage.Dataset, Name: "Board pack"})
	for typed, want := range map[string]string{
		"PUBLIC.Orders.total":     "db://shop/public/orders/total",
		` "public"."orders" `:     "db://shop/public/orders",
		"db.shop.staging.orders":  "db://shop/staging/orders",
		"db://SHOP/public/ORDERS": "db://shop/public/orders",
		"DIM_KÄUFER":              "db://shop/public/dim_Käufer",
		"buyers.id":               "db://shop/public/dim_Käufer/id",
		"orders":                  "AMBIGUOUS [db://shop/public/orders db://shop/staging/orders]",
		"public.ordrs":            "NOT_FOUND [db://shop/public/orders db://shop/staging/orders]",
		"board pack":              "bi://board_pack",
		"board_pack":              "bi://board_pack",
		"zzz":                     "NOT_FOUND []",
	} {
		match := must(must(c.Read(ctx)).Resolve(ctx, []string{typed}))[0]
		var failure *lineage.Error
		if errors.As(match.Err, &failure) {
			equal(t, typed, fmt.Sprint(failure.Code, " ", failure.Candidates), want)
		} else {
			equal(t, typed, match.Node.ID, want)
		}
	}
}

func TestAnEditorWritesOnlyWithinItsResources(t *testing.T) {
	c := open(t)
	state(t, c, "hr", table("db://pay"))
	editor := lineage.WithCaller(ctx, lineage.Caller{Name: "bi", Role: lineage.Editor, Resources: []string{"bi"}})
	must(c.Import(editor, catalog.Import{Source: "reports"}, batch(flow("bi://a", "bi://b"))))
	for name, b := range map[string]*catalog.Batch{
		"a flow from outside": batch(flow("db://pay", "bi://a")),
		"a new asset outside": batch(table("db://new")),
		"a claim to it":       batch(lineage.Asset{ID: "db://new", Kind: lineage.Dataset, Resource: "bi"}),
		"a stitch":            batch(lineage.Stitch{Alias: "db://later", Target: "bi://a"}),
		"a resource":          batch(lineage.Resource{Name: "db", Type: "Mine"}),
	} {
		if _, err := c.Import(editor, catalog.Import{Source: "reports"}, b); lineage.CodeOf(err) != lineage.Forbidden {
			t.Errorf("%s gave %v", name, err)
		}
	}
	if _, err := c.Import(editor, catalog.Import{Source: "hr"}, batch(table("bi://c"))); lineage.CodeOf(err) != lineage.Forbidden {
		t.Errorf("replacing another's source gave %v", err)
	}
	equal(t, "sources", must(must(c.Read(editor)).Sources(editor)), []catalog.SourceInfo{{Name: "reports", Revision: 2, Flows: 1}})
}

func TestPruningKeepsTheRevisionThatWasCurrent(t *testing.T) {
	c := open(t)
	state(t, c, "s", table("db://a"))
	state(t, c, "s", table("db://b"))
	cutoff := time.Now()
	time.Sleep(time.Millisecond)
	state(t, c, "s", table("db://c"))
	if err := c.Prune(ctx, cutoff); err != nil {
		t.Fatal(err)
	}
	if _, err := c.ReadAt(ctx, 1); lineage.CodeOf(err) != lineage.NotFound {
		t.Errorf("a pruned revision gave %v", err)
	}
	equal(t, "changes", describeChanges(must(must(c.Read(ctx)).ChangesSince(ctx, 2, nil))), []string{"REMOVED db://b", "ADDED db://c"})
}
