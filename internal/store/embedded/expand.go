package embedded

import (
	"math/bits"
	"slices"

	"headwater/internal/lineage"
)

// walk is one breadth-first Expand. Each frontier is read in order of key, so
// that neighbouring nodes share a seek, and the nodes are read once, at the end.
type walk struct {
	lineage.Reach
	t     *txn
	lanes []*laneReader
	marks keyMarks
	// A large walk sets edges aside in parts, to copy each once and not at every doubling.
	edges    []lineage.Edge
	parts    [][]lineage.Edge
	setAside int
	// listed holds the keys of the answer's nodes, and next the coming frontier.
	listed, next []lineage.Key
}

const partEdges = 1 << 16

const (
	markReached uint32 = 1 << iota
	markListed
)

func (t *txn) expand(reach lineage.Reach, rev lineage.Revision) lineage.Subgraph {
	w := walk{Reach: reach, t: t, lanes: []*laneReader{t.laneReader(laneOf(reach.Side, reach.Level, false), rev)}}
	if len(reach.Calls) > 0 {
		w.Calls = slices.Sorted(slices.Values(reach.Calls))
		w.lanes = append(w.lanes, t.laneReader(laneOf(reach.Side, reach.Level, true), rev))
	}
	frontier := slices.Clone(reach.From)
	for _, key := range frontier {
		w.marks.add(key, markReached)
	}
	for depth := 0; len(frontier) > 0 && (reach.Depth == 0 || depth < reach.Depth); depth++ {
		w.step(frontier)
		frontier, w.next = w.next, frontier[:0]
	}
	if len(w.parts) > 0 {
		w.edges, w.parts = slices.Concat(append(w.parts, w.edges)...), nil
	}
	nodes := t.liveNodes(w.listed, rev, reach.Level)
	if len(nodes) != len(w.listed) {
		t.fail(lineage.Errorf(lineage.InternalError, "at revision %d, flows lead to %d assets that do not exist", rev, len(w.listed)-len(nodes)))
	}
	return lineage.Subgraph{Edges: w.edges, Nodes: nodes, Open: frontier}
}

func (w *walk) step(frontier []lineage.Key) {
	slices.Sort(frontier)
	for _, l := range w.lanes {
		l.rewind()
	}
	for _, key := range frontier {
		if !w.t.ok() {
			return
		}
		kept := len(w.edges)
		for _, l := range w.lanes {
			w.edges = l.appendEdges(w.edges, key)
		}
		for _, e := range w.edges[kept:] {
			if w.admits(&e) {
				w.edges[kept] = e
				kept++
				w.follow(&e)
			}
		}
		if w.edges = w.edges[:kept]; w.Budget > 0 && w.setAside+kept > w.Budget {
			w.t.fail(lineage.Errorf(lineage.LimitExceeded, "the walk reads more than its budget of %d flows", w.Budget))
		}
		if kept >= partEdges-partEdges/16 {
			w.parts, w.setAside = append(w.parts, w.edges), w.setAside+kept
			w.edges = make([]lineage.Edge, 0, partEdges)
		}
	}
}

func (w *walk) admits(e *lineage.Edge) bool {
	if e.Kind != lineage.Value && !w.Control || w.BareOnly && !e.Bare {
		return false
	}
	if !e.Superseded {
		return true
	}
	_, called := slices.BinarySearch(w.Calls, e.Call)
	return called
}

func (w *walk) follow(e *lineage.Edge) {
	far := e.Source
	if w.Side == lineage.Downstream {
		far = e.Target
	}
	had := w.marks.add(far, markReached|markListed)
	if had&markReached == 0 {
		w.next = append(w.next, far)
	}
	if had&markListed == 0 {
		w.listed = append(w.listed, far)
	}
	if e.Via != 0 && w.marks.add(e.Via, markListed)&markListed == 0 {
		w.listed = append(w.listed, e.Via)
	}
}

// keyMarks is a hash table from keys to marks. Testing and setting take one
// probe here, and two in a Go map, on the hottest line of a walk. Sixteen
// neighbouring keys share a slot, which keeps the table of a large walk small.
type keyMarks struct {
	slots []markedGroup
	used  int
	shift int
}

// markedGroup holds two bits for each key. It is free while all are 0.
type markedGroup struct{ group, marks uint32 }

// add sets marks, which are not 0, on a key, and gives those that it had.
func (m *keyMarks) add(key lineage.Key, marks uint32) uint32 {
	if 2*m.used >= len(m.slots) {
		m.grow()
	}
	slot, place := m.slot(uint32(key/16)), key%16*2
	had := slot.marks >> place & (markReached | markListed)
	slot.marks |= marks << place
	return had
}

// slot finds a group's slot, or takes a free one for it.
func (m *keyMarks) slot(group uint32) *markedGroup {
	for i := int(uint64(group) * 0x9e3779b97f4a7c15 >> m.shift); ; i = (i + 1) & (len(m.slots) - 1) {
		slot := &m.slots[i]
		if slot.marks == 0 {
			slot.group = group
			m.used++
		}
		if slot.group == group {
			return slot
		}
	}
}

func (m *keyMarks) grow() {
	old, size := m.slots, max(256, 4*len(m.slots))
	*m = keyMarks{slots: make([]markedGroup, size), shift: 64 - bits.TrailingZeros(uint(size))}
	for _, slot := range old {
		if slot.marks != 0 {
			*m.slot(slot.group) = slot
		}
	}
}
