package catalog

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"headwater/internal/lineage"
)

// Reader reads one revision for one caller, and is safe for concurrent use. Its
// own methods leave out what the caller may not view. Those of its View do not,
// so whoever uses them checks Sees.
type Reader struct {
	lineage.View
	Caller  lineage.Caller
	catalog *Catalog

	mu        sync.Mutex
	resources []ResourceInfo
}

func (c *Catalog) reader(view lineage.View, caller lineage.Caller) *Reader {
	return &Reader{View: view, Caller: caller, catalog: c}
}

// Sees reports whether the caller may view an asset.
func (r *Reader) Sees(n *lineage.Node) bool { return r.Caller.MayView(n.Resource) }

func (r *Reader) visible(nodes []lineage.Node) []lineage.Node {
	return slices.DeleteFunc(nodes, func(n lineage.Node) bool { return !r.Sees(&n) })
}

func byID(a, b lineage.Node) int { return cmp.Compare(a.ID, b.ID) }

// nodesByKey gives the live nodes among any keys, whether or not the caller may view them.
func (r *Reader) nodesByKey(ctx context.Context, keys []lineage.Key) (map[lineage.Key]*lineage.Node, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	nodes, err := r.Nodes(ctx, union(nil, keys))
	byKey := make(map[lineage.Key]*lineage.Node, len(nodes))
	for i := range nodes {
		byKey[nodes[i].Key] = &nodes[i]
	}
	return byKey, err
}

// Assets gives the asset of each id, in their order, with nil for an unknown
// one. An id that was stitched to another finds that one's asset.
func (r *Reader) Assets(ctx context.Context, ids []string) ([]*lineage.Node, error) {
	wanted := union(nil, filter(ids, func(id string) bool { return lineage.CheckID(id) == nil }))
	found := make(map[string]*lineage.Node, len(wanted))
	for _, find := range []func(context.Context, []string, map[string]*lineage.Node) error{r.findLive, r.findLinked, r.findStitched} {
		if wanted = filter(wanted, func(id string) bool { return found[id] == nil }); len(wanted) == 0 {
			break
		}
		if err := find(ctx, wanted, found); err != nil {
			return nil, err
		}
	}
	assets := make([]*lineage.Node, len(ids))
	for i, id := range ids {
		if n := found[id]; n != nil && r.Sees(n) {
			assets[i] = n
		}
	}
	return assets, nil
}

func (r *Reader) findLive(ctx context.Context, ids []string, found map[string]*lineage.Node) error {
	nodes, err := r.Lookup(ctx, ids)
	for i := range nodes {
		found[nodes[i].ID] = &nodes[i]
	}
	return err
}

// findLinked finds the ids that some source states under an alias.
func (r *Reader) findLinked(ctx context.Context, ids []string, found map[string]*lineage.Node) error {
	keys, err := r.Keys(ctx, ids)
	if err != nil {
		return err
	}
	p := newPages(r.View)
	if err := p.load(ctx, filter(keys, func(key lineage.Key) bool { return key != 0 }), links); err != nil {
		return err
	}
	for i, key := range keys {
		keys[i] = p.link(key).canonical
	}
	nodes, err := r.nodesByKey(ctx, filter(keys, func(key lineage.Key) bool { return key != 0 }))
	for i, key := range keys {
		found[ids[i]] = nodes[key]
	}
	return err
}

// findStitched finds the ids under an alias that no source states, such as a
// new column under a table's old name.
func (r *Reader) findStitched(ctx context.Context, ids []string, found map[string]*lineage.Node) error {
	table, err := readStitches(ctx, r.View)
	if err != nil || len(table.byAlias) == 0 {
		return err
	}
	routes, targets := make([]route, len(ids)), make([]string, len(ids))
	for i, id := range ids {
		routes[i], _ = table.follow(id)
		targets[i] = routes[i].id()
	}
	live := map[string]*lineage.Node{}
	if err := r.findLive(ctx, union(nil, targets), live); err != nil {
		return err
	}
	for i, id := range ids {
		if found[id] = live[targets[i]]; found[id] != nil || !routes[i].anyCase {
			continue
		}
		namesakes, err := r.idInAnyCase(ctx, targets[i])
		if err != nil {
			return err
		}
		if len(namesakes) == 1 {
			found[id] = &namesakes[0]
		}
	}
	return nil
}

// Search gives a page of assets. It folds the query's text and types.
func (r *Reader) Search(ctx context.Context, query lineage.AssetQuery) (lineage.AssetPage, error) {
	query.Contains = lineage.Fold(query.Contains)
	query.Types = slices.Clone(query.Types)
	for i, typ := range query.Types {
		query.Types[i] = lineage.Fold(typ)
	}
	if !r.Caller.ViewsAll() {
		if len(query.Resources) == 0 {
			query.Resources = r.Caller.Resources
		}
		if query.Resources = filter(query.Resources, r.Caller.MayView); len(query.Resources) == 0 {
			return lineage.AssetPage{}, nil
		}
	}
	return r.Find(ctx, query)
}

// Descendants gives what lies at any depth under some assets, going down only
// through the given kinds (none: all), with one read for each depth.
func (r *Reader) Descendants(ctx context.Context, roots []lineage.Key, through ...lineage.Kind) ([]lineage.Node, error) {
	nodes, err := descendants(ctx, r.View, roots, through...)
	return r.visible(nodes), err
}

func descendants(ctx context.Context, view lineage.View, roots []lineage.Key, through ...lineage.Kind) ([]lineage.Node, error) {
	// One root may lie under another; its children are then not asked for twice.
	roots = union(nil, roots)
	var all []lineage.Node
	for parents := roots; len(parents) > 0; {
		children, err := view.Children(ctx, parents, through...)
		if err != nil {
			return nil, err
		}
		all, parents = append(all, children...), nil
		for i := range children {
			if _, isRoot := slices.BinarySearch(roots, children[i].Key); !isRoot {
				parents = append(parents, children[i].Key)
			}
		}
	}
	return all, nil
}
