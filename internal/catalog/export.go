package catalog

import (
	"cmp"
	"context"
	"slices"

	"headwater/internal/lineage"
)

// exportKeys is how many ids an export reads at a time.
const exportKeys = 256 * pageSize

// Export gives a sink all that the sources state, merged, with raw ids and the
// stitches between them, so that importing it derives the same graph. Runs
// become contexts. It needs rights to every resource.
func (r *Reader) Export(ctx context.Context, sink lineage.Sink) error {
	if !r.Caller.ViewsAll() {
		return lineage.Errorf(lineage.Forbidden, "exporting the catalog needs rights to all its resources")
	}
	next, err := r.exportResources(ctx, sink)
	if err != nil {
		return err
	}
	if err := cmp.Or(r.exportStitches(ctx, sink), r.exportContexts(ctx, sink)); err != nil {
		return err
	}
	callNames, err := r.callNames(ctx)
	for first := lineage.Key(0); first < next && err == nil; first += exportKeys {
		var keys []lineage.Key
		for key := max(first, 1); key < min(first+exportKeys, next); key++ {
			keys = append(keys, key)
		}
		err = r.exportClaims(ctx, keys, callNames, sink)
	}
	return err
}

// exportResources also gives the first key that is not in use.
func (r *Reader) exportResources(ctx context.Context, sink lineage.Sink) (lineage.Key, error) {
	records, err := r.Records(ctx, []lineage.Range{lineage.Prefixed(headPrefix)}, 0)
	if err != nil || len(records) == 0 {
		return 0, err
	}
	for _, record := range records[1:] {
		stored, err := decodeResource(record.Value)
		if err != nil {
			return 0, err
		}
		if name := record.Key[len(resourcePrefix):]; stored.Declared {
			sink.Resource(lineage.Pos{}, lineage.Resource{Name: name, Type: stored.typeOr(name)})
		}
	}
	c, err := decodeCounters(records[0].Value)
	return c.nextKey, err
}

func (r *Reader) exportStitches(ctx context.Context, sink lineage.Sink) error {
	table, err := readStitches(ctx, r.View)
	if err != nil {
		return err
	}
	for _, s := range slices.SortedFunc(table.all(), func(a, b *stitchClaim) int { return cmp.Compare(a.Alias, b.Alias) }) {
		sink.Stitch(lineage.Pos{}, plainStitch(s.Stitch))
	}
	return nil
}

func (r *Reader) exportContexts(ctx context.Context, sink lineage.Sink) error {
	sources, err := r.catalog.RunSources(ctx)
	if err != nil {
		return err
	}
	contexts, err := r.contexts(ctx, sources, []lineage.Range{lineage.Prefixed(contextPrefix)}, func(source string) []lineage.Range {
		return []lineage.Range{lineage.Prefixed(runsByID(source))}
	})
	for _, c := range contexts {
		sink.Context(lineage.Pos{}, c)
	}
	return err
}

func (r *Reader) callNames(ctx context.Context) (map[lineage.Call]string, error) {
	records, err := r.Records(ctx, []lineage.Range{lineage.Prefixed(callPrefix)}, 0)
	p, names := newPages(r.View), make(map[lineage.Call]string, len(records))
	for _, record := range records {
		_, claim := undated(record.Value)
		name, _ := p.decodeCall(claim)
		names[lineage.CallOf(name)] = name
	}
	return names, cmp.Or(err, p.damaged)
}

func (r *Reader) exportClaims(ctx context.Context, keys []lineage.Key, callNames map[lineage.Call]string, sink lineage.Sink) error {
	p := newPages(r.View)
	if err := p.load(ctx, keys, declarations, flows); err != nil {
		return err
	}
	named := slices.Clone(keys)
	for _, key := range keys {
		for _, f := range p.flowsInto(nil, key) {
			named = append(named, f.source, cmp.Or(f.process, key))
		}
	}
	named = union(nil, named)
	ids, err := r.IDs(ctx, named)
	if err != nil {
		return err
	}
	idOf := make(map[lineage.Key]string, len(named))
	for i, key := range named {
		idOf[key] = ids[i]
	}
	for _, key := range keys {
		if d, found := p.declaration(key); found {
			asset, err := d.asset(idOf[key])
			p.check(err)
			sink.Asset(lineage.Pos{}, asset)
		}
		for f := range p.decodeFlows(encodeFlows(nil, p.flowsInto(nil, key))) {
			operation, expression := f.logic()
			sink.Flow(lineage.Pos{}, lineage.Flow{
				Source: idOf[f.source], Target: idOf[key], Kind: f.kind, Process: idOf[f.process], Context: callNames[f.call],
				Operation: operation, Expression: expression, Superseded: f.superseded,
			})
		}
	}
	return p.damaged
}
