package trace

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"headwater/internal/lineage"
)

// gap is where column-level walks may go on from a table that they have come to.
type gap struct {
	owner lineage.Key
	call  lineage.Call
	mode  mode
}

// approach is the shortest of the walks to a gap.
type approach struct {
	hops int32
	// last is the last shown asset on it.
	last *lineage.Node
}

type gaps map[gap]approach

// note keeps the nearer approach to a gap, and among equals that with the least id.
func (g gaps) note(at gap, a approach) {
	if known, ok := g[at]; !ok || a.hops < known.hops || a.hops == known.hops && a.last.ID < known.last.ID {
		g[at] = a
	}
}

// gaps lists the owners of the fields and ports that a column-level walk came
// to. lastShown gives the last shown vertex on the way to a bridged state; it
// may be nil where that does not matter.
func (w *walk) gaps(lastShown []int32) gaps {
	found := gaps{}
	for i := range w.states {
		s := &w.states[i]
		if s.role == passage || s.hops > w.limit || s.mode&stopped != 0 {
			continue
		}
		n := w.vertices[s.vertex].Node
		at, a := gap{n.Owner, s.call, s.mode}, approach{s.hops, n}
		switch {
		case lastShown == nil:
			found[at] = a
			continue
		case s.role == bridged:
			a.last = w.vertices[lastShown[i]].Node
		}
		found.note(at, a)
	}
	return found
}

// enterGaps gives a table-level walk an entry for each flow with no column flow
// under it that leads on from a gap.
func (w *walk) enterGaps(ctx context.Context, found gaps) error {
	if len(found) == 0 {
		return nil
	}
	owners := make([]lineage.Key, 0, len(found))
	for at := range found {
		owners = append(owners, at.owner)
	}
	sub, err := w.expand(ctx, lineage.Reach{From: distinct(owners), Control: w.control != ControlNone, BareOnly: true, Depth: 1})
	if err != nil || len(sub.Edges) == 0 {
		return err
	}
	w.addAll(sub.Nodes)
	onward := map[lineage.Key][]int32{}
	for i := range sub.Edges {
		near, _ := w.ends(&sub.Edges[i])
		onward[near] = append(onward[near], int32(len(w.edges)+i))
	}
	if err := w.addEdges(sub.Edges); err != nil {
		return err
	}
	if err := w.addOwnersInContext(ctx, onward); err != nil {
		return err
	}
	for at, a := range found {
		for _, edge := range onward[at.owner] {
			entry := state{call: at.call, vertex: w.add(a.last), hops: a.hops, only: edge, mode: at.mode | assumed, role: passage}
			w.entries = append(w.entries, w.addState(entry))
		}
		if len(w.entries) > w.mostMoves() {
			return w.tooManyFlows()
		}
	}
	slices.SortFunc(w.entries, func(a, b int32) int { return cmp.Compare(w.states[a].hops, w.states[b].hops) })
	return nil
}

// addOwnersInContext reads the near ends of entries, if a chosen context has to judge their flows.
func (w *walk) addOwnersInContext(ctx context.Context, onward map[lineage.Key][]int32) error {
	if w.within == nil {
		return nil
	}
	nodes, err := w.reader.Nodes(ctx, slices.Collect(maps.Keys(onward)))
	w.addAll(nodes)
	return err
}

// hasHoles reports whether a walk could have gone on at table level where there is no column lineage.
func (w *walk) hasHoles(ctx context.Context) (bool, error) {
	if w.level != lineage.ColumnLevel {
		return false, nil
	}
	probe := w.newTable(lineage.TableLevel).newWalk(w.side, 0)
	probe.unfolded = true
	if err := probe.enterGaps(ctx, w.gaps(nil)); err != nil {
		return false, err
	}
	probe.fit()
	return slices.ContainsFunc(probe.entries, func(s int32) bool {
		entry := probe.states[s]
		return probe.follow(&entry, entry.only) != none
	}), nil
}
