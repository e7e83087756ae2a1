package trace

import (
	"slices"

	"headwater/internal/lineage"
)

// row is an asset that one side reached.
type row struct {
	asset, via *lineage.Node
	hops       int32
	side       lineage.Side
	assumed    bool
}

// absorb adds another way to the same asset.
func (r *row) absorb(o row) {
	if o.hops < r.hops || o.hops == r.hops && o.via.ID < r.via.ID {
		r.hops, r.via = o.hops, o.via
	}
	r.assumed = r.assumed && o.assumed
}

// rows lists the nodes but for the starts, ordered by id. It also gives, for each
// state, the last shown vertex before it on a shortest walk.
func (s *side) rows() (rows []row, lastShown []int32) {
	entries := map[int32][]int32{}
	for _, e := range s.entries {
		entries[s.states[e].vertex] = append(entries[s.states[e].vertex], e)
	}
	sources := make([]int32, 0, len(s.vertices))
	for v := range int32(len(s.vertices)) {
		if s.head[v] != none || len(entries) > 0 && entries[v] != nil {
			sources = append(sources, v)
		}
	}
	s.sortByID(sources)
	lastShown = s.lastShown(sources, entries)
	rows = make([]row, 0, len(sources))
	for _, v := range sources {
		if s.head[v] == none || s.vertices[v].has(isStart) {
			continue
		}
		for i := s.head[v]; i != none; i = s.link[i] {
			st := &s.states[i]
			r := row{s.vertices[v].Node, s.vertices[lastShown[i]].Node, st.hops, s.side, st.mode&assumed != 0}
			if i == s.head[v] {
				rows = append(rows, r)
			} else {
				rows[len(rows)-1].absorb(r)
			}
		}
	}
	return rows, lastShown
}

// lastShown lets each source claim the states that it leads to by a shortest
// walk. Sources come in the order of their ids, so the least claims first.
func (s *side) lastShown(sources []int32, entries map[int32][]int32) []int32 {
	last := filled(len(s.states), none)
	var stack []int32
	claim := func(v int32) {
		for len(stack) > 0 {
			from := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			hops := s.states[from].hops
			for _, m := range s.movesOf(from) {
				if last[m.to] != none {
					continue
				}
				if to := &s.states[m.to]; !to.role.crossed() && to.hops == hops+1 {
					last[m.to] = v
				} else if to.role.crossed() && to.hops == hops {
					last[m.to] = v
					stack = append(stack, m.to)
				}
			}
		}
	}
	for _, v := range sources {
		stack = append(s.statesOf(stack, v, 0, s.limit), entries[v]...)
		claim(v)
	}
	for i := range s.states {
		// A hidden leaf may still lead to bridged fields, and holes may follow those.
		if st := &s.states[i]; st.role == leaf {
			stack = append(stack, int32(i))
			claim(st.vertex)
		}
	}
	return last
}

// mergeRows merges rows that are ordered by id. Among equals, those of a come first.
func mergeRows(a, b []row) []row {
	if len(a) == 0 {
		return b
	}
	if len(b) == 0 {
		return a
	}
	merged := make([]row, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if b[0].asset.ID < a[0].asset.ID {
			merged, b = append(merged, b[0]), b[1:]
		} else {
			merged, a = append(merged, a[0]), a[1:]
		}
	}
	return append(append(merged, a...), b...)
}

// ofTypes keeps the rows of the given types; none keeps all.
func ofTypes(rows []row, types []string) []row {
	if len(types) == 0 {
		return rows
	}
	folded, wanted := foldedSet(types), map[*lineage.Class]bool{}
	return slices.DeleteFunc(rows, func(r row) bool {
		keep, known := wanted[r.asset.Class]
		if !known {
			keep = hasType(folded, r.asset.Class)
			wanted[r.asset.Class] = keep
		}
		return !keep
	})
}

// byHops orders rows by hops, and keeps their order among equals.
func byHops(rows []row) []row {
	ordered := make([]row, len(rows))
	for i, place := range placesBy(len(rows), func(i int) int32 { return rows[i].hops }) {
		ordered[place] = rows[i]
	}
	return ordered
}
