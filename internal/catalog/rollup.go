package catalog

import (
	"fmt"
	"slices"
	"strings"

	"headwater/internal/lineage"
)

// cover says that a column flow runs from a table into the group at hand.
type cover struct {
	table, via lineage.Key
	// call is set for a superseded flow, which covers only its own run's edges.
	call lineage.Call
}

// anyVia stands in a cover for whichever process.
const anyVia = ^lineage.Key(0)

// rollup gathers the edges into one group.
type rollup struct {
	group
	edges   []lineage.Edge
	covered map[cover]bool
	// filtered says that a flow runs from a field to the group as a whole.
	filtered bool
}

// edgesInto derives the sorted edges into a loaded group. The result is valid until the next call.
func (w *write) edgesInto(g group) []lineage.Edge {
	r := &w.rollup
	r.group, r.edges, r.filtered = g, r.edges[:0], false
	if len(r.covered) > 64 || r.covered == nil {
		r.covered = map[cover]bool{}
	}
	clear(r.covered)
	for _, target := range g.all() {
		var buf [2]lineage.Key
		for _, raw := range w.raws(buf[:0], target.key) {
			w.claimBuffer = w.flowsInto(w.claimBuffer[:0], raw)
			for _, f := range w.claimBuffer {
				w.rollUp(f, raw, target.node)
			}
		}
	}
	for i, e := range r.edges {
		r.edges[i].Bare = e.Type == lineage.TableFlow && !r.covers(e)
	}
	if r.filtered {
		for _, member := range g.members {
			r.edges = append(r.edges, lineage.Edge{Source: g.head.key, Target: member.key, Type: lineage.Owns})
		}
	}
	slices.SortFunc(r.edges, lineage.Edge.Compare)
	r.edges = slices.Compact(r.edges)
	w.noteSteps(g, r.edges)
	return r.edges
}

func (w *write) rollUp(f flowClaim, rawTarget lineage.Key, target *lineage.Node) {
	source := w.asset(f.source).node
	if source.Kind == lineage.Container || target.Kind == lineage.Container {
		w.skipped[[2]lineage.Key{f.source, rawTarget}] = fmt.Sprintf("the flow from %q to %q is skipped: a container cannot be an end of a flow", source.ID, target.ID)
		return
	}
	e := lineage.Edge{Source: source.Key, Target: target.Key, Kind: f.kind, Call: f.call, Superseded: f.superseded}
	if f.process != 0 {
		if process := w.asset(f.process).node; process.Kind == lineage.Process {
			e.Via = process.Key
		} else {
			w.skipped[[2]lineage.Key{f.source, rawTarget}] = fmt.Sprintf("the flow from %q to %q is kept without its process: %q is a %s",
				source.ID, target.ID, process.ID, strings.ToLower(process.Kind.String()))
		}
	}
	// A flow between two names of one asset says no more than the stitch does.
	if source != target || f.source == rawTarget || e.Via != 0 {
		w.rollup.add(e, source, target)
	}
}

func (r *rollup) add(e lineage.Edge, source, target *lineage.Node) {
	if source.Owner != 0 {
		e.Type = lineage.ColumnFlow
		if target.Owner == 0 {
			e.Type, r.filtered = lineage.OwnerFlow, true
		}
		r.edges = append(r.edges, e)
		if len(r.members) > 0 {
			r.covered[coverOf(e, source.Owner, e.Via)] = true
			r.covered[coverOf(e, source.Owner, anyVia)] = true
		}
	}
	stated := source.Owner == 0 && target.Owner == 0
	e.Type, e.Source, e.Target = lineage.TableFlow, tableKey(source), tableKey(target)
	if stated || e.Source != e.Target || e.Via != 0 {
		r.edges = append(r.edges, e)
	}
}

func coverOf(e lineage.Edge, table, via lineage.Key) cover {
	if e.Superseded {
		return cover{table, via, e.Call}
	}
	return cover{table, via, 0}
}

// covers reports whether a column flow lies under a table flow. What one
// process does to columns says nothing of another's work between the same tables.
func (r *rollup) covers(e lineage.Edge) bool {
	if e.Via == 0 {
		return r.covered[coverOf(e, e.Source, anyVia)]
	}
	return r.covered[coverOf(e, e.Source, e.Via)] || r.covered[cover{table: e.Source}]
}
