package runs

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"headwater/internal/lineage"
)

// table is one dataset under all the names that symlinks and renames give it
// now. A drop or a new schema under any of its names holds for all.
type table struct {
	ids     []string
	dropped time.Time
	columns []column
	// ordered says that one schema lists all the columns, so that SQL's * can be expanded.
	ordered bool
	// listedSince is since when writers have listed just these columns, or zero if none has.
	listedSince time.Time
	// byName finds a column's path by its dotted name, as written and folded.
	byName map[string][]string
	// nested holds the fields inside each top-level column, at any depth.
	nested map[string][]column
}

func (f *fold) dataset(id string) *dataset { return get[dataset](f.memory, datasetKey(id)) }

// loadDatasets loads some datasets, with all that they were ever linked to.
func (f *fold) loadDatasets(ctx context.Context, ids []string) error {
	for len(ids) > 0 {
		var keys, fresh []string
		for _, id := range ids {
			if !f.datasets[id] {
				f.datasets[id] = true
				keys, fresh = append(keys, datasetKey(id)), append(fresh, id)
			}
		}
		if err := f.load(ctx, keys); err != nil {
			return err
		}
		ids = nil
		for _, id := range fresh {
			ids = append(ids, f.dataset(id).Linked...)
		}
	}
	return nil
}

// table needs the dataset loaded, and all events taken.
func (f *fold) table(id string) *table {
	if t := f.tables[id]; t != nil {
		return t
	}
	t := &table{ids: []string{id}}
	f.tables[id] = t
	for i := 0; i < len(t.ids); i++ {
		d := f.dataset(t.ids[i])
		t.dropped = later(t.dropped, d.Dropped)
		same := d.sameAs()
		for _, other := range d.Linked {
			if f.tables[other] == nil && (slices.Contains(same, other) || slices.Contains(f.dataset(other).sameAs(), t.ids[i])) {
				t.ids, f.tables[other] = append(t.ids, other), t
			}
		}
	}
	slices.Sort(t.ids)
	var listed datedFacet
	for _, member := range t.ids {
		d := f.dataset(member)
		live := d.Facets.after(t.dropped)
		if newer(live["schema"], listed) {
			listed, t.listedSince = live["schema"], d.SchemaSince
		}
	}
	t.setColumns(listed, f.readColumns(t.ids))
	return t
}

func newer(a, b datedFacet) bool {
	return cmp.Or(a.At.Compare(b.At), bytes.Compare(a.Value, b.Value)) > 0
}

func (f *fold) readColumns(ids []string) map[string]readColumn {
	read := map[string]readColumn{}
	for _, id := range ids {
		for _, c := range f.dataset(id).Read {
			keepLatest(read, c)
		}
	}
	return read
}

func (t *table) setColumns(listed datedFacet, read map[string]readColumn) {
	t.byName, t.nested = map[string][]string{}, map[string][]column{}
	candidates := columnsOf(listed.Value)
	if len(candidates) == 0 {
		t.listedSince = time.Time{}
	}
	maps.DeleteFunc(read, func(_ string, c readColumn) bool { return !c.At.After(later(t.dropped, t.listedSince)) })
	candidates, t.ordered = withRead(candidates, read)
	for _, c := range candidates {
		if t.byName[c.name()] == nil {
			t.columns, t.byName[c.name()] = append(t.columns, c), c.Path
		}
	}
	for _, c := range t.columns {
		if len(c.Path) > 1 {
			t.nested[c.Path[0]] = append(t.nested[c.Path[0]], c)
		}
		if folded := lineage.Fold(c.name()); t.byName[folded] == nil {
			t.byName[folded] = c.Path
		}
	}
}

// path finds a field in the schema. Producers differ from their own schemas in letter case.
func (t *table) path(field string) []string {
	if path := t.byName[field]; path != nil {
		return path
	}
	return t.byName[lineage.Fold(field)]
}

// lost reports whether a field, or with none the dataset, has gone since some time.
func (t *table) lost(field string, since time.Time) bool {
	if !since.After(t.dropped) {
		return true
	}
	// A schema need not spell out what a struct holds.
	outer, _, _ := strings.Cut(field, ".")
	known := t.path(field) != nil || t.path(outer) != nil && t.nested[t.path(outer)[0]] == nil
	return field != "" && !known && since.Before(t.listedSince)
}

// shape is a fingerprint of all that the flows of the table's sets depend on.
func (t *table) shape() string {
	return fingerprint([]any{t.ids, t.dropped, t.listedSince, slices.Sorted(maps.Keys(t.byName))})
}
