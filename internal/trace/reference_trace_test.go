package trace_test

import (
	"cmp"
	"maps"
	"slices"

	"headwater/internal/lineage"
	"headwater/internal/trace"
)

type linkName struct{ Source, Target, Kind string }

func (l linkName) compare(o linkName) int {
	return cmp.Or(cmp.Compare(l.Source, o.Source), cmp.Compare(l.Target, o.Target), cmp.Compare(l.Kind, o.Kind))
}

type pictureNode struct {
	ID      string
	Hops    [2]int
	More    [2]bool
	IsStart bool
}

type pictureLink struct {
	Name    linkName
	Hidden  int
	Through []string
}

// picture is a trace in plain values. Pairs hold lineage and then impact.
type picture struct {
	Nodes    []pictureNode
	Links    []pictureLink
	Ends     [2][]string
	Total    int
	Expanded []trace.LinkRef
}

func pictureOf(tr *trace.Trace) picture {
	p := picture{Ends: [2][]string{ids(tr.Origins()), ids(tr.Destinations())}, Total: tr.TotalNodes()}
	for _, n := range tr.Nodes {
		p.Nodes = append(p.Nodes, pictureNode{n.Asset.ID, [2]int{int(n.LineageHops), int(n.ImpactHops)}, [2]bool{n.HasMoreLineage, n.HasMoreImpact}, n.IsStart})
	}
	for i, through := range must(trace.Through(ctx, tr.Links)) {
		l := tr.Links[i]
		p.Links = append(p.Links, pictureLink{linkName{tr.Nodes[l.From].Asset.ID, tr.Nodes[l.To].Asset.ID, l.Kind.String()}, int(l.HiddenCount), ids(through)})
	}
	for _, path := range tr.ExpandedPaths {
		p.Expanded = append(p.Expanded, trace.LinkRef{Source: path.Source, Target: path.Target})
	}
	return p
}

// modelLink is a link on one side.
type modelLink struct {
	near, far string
	kind      lineage.FlowKind
}

// underside is what lies under a link.
type underside struct {
	hidden int
	from   []cursor
	moves  map[cursor][]stride
}

// modelSide is one side of a reference trace, as it is shaped step by step.
type modelSide struct {
	*walks
	nodes map[string]int
	links map[modelLink]*underside
	// opened holds the links that took the place of expanded ones.
	opened   []map[modelLink]*underside
	replaced map[modelLink]bool
	more     map[string]bool
	ends     []string
}

// linksFrom finds the links that leave some cursors.
func (w *walks) linksFrom(from []cursor, onward func(cursor) []stride, crossed func(string) bool) map[modelLink]*underside {
	links := map[modelLink]*underside{}
	for _, c := range from {
		found := w.across(stride{cursor: c}, onward, crossed)
		before := append(slices.DeleteFunc(slices.Collect(maps.Keys(found)), func(s stride) bool { return !crossed(s.at) }), stride{cursor: c})
		for end, hidden := range found {
			if crossed(end.at) {
				continue
			}
			link := modelLink{c.at, end.at, end.kind}
			u := cmp.Or(links[link], &underside{hidden: hidden, moves: map[cursor][]stride{}})
			u.hidden, u.from, links[link] = min(u.hidden, hidden), append(u.from, c), u
			for _, at := range before {
				for _, move := range onward(at.cursor) {
					to := stride{move.cursor, max(move.kind, at.kind)}
					if _, leads := w.across(to, onward, crossed)[end]; to == end || leads && crossed(to.at) {
						u.moves[at.cursor] = append(u.moves[at.cursor], move)
					}
				}
			}
		}
	}
	return links
}

// relink finds the side's links and what the hop limit left out, with some assets crossed.
func (s *modelSide) relink(crossed func(string) bool, leaves map[string]bool) {
	var inner, outer []cursor
	for c, hops := range s.hops {
		if _, isNode := s.nodes[c.at]; isNode && hops < s.limit {
			inner = append(inner, c)
		} else if isNode {
			outer = append(outer, c)
		}
	}
	s.links = s.linksFrom(inner, s.onward, crossed)
	maps.DeleteFunc(s.links, func(l modelLink, _ *underside) bool { return leaves[l.far] })
	for l := range s.linksFrom(outer, s.onward, crossed) {
		if l.near != l.far && s.links[l] == nil && !leaves[l.far] {
			s.more[l.near] = true
		}
	}
}

func (s *modelSide) closure(id string) []string {
	found := []string{id}
	for i := 0; i < len(found); i++ {
		for l := range s.links {
			if l.near == found[i] && !slices.Contains(found, l.far) {
				found = append(found, l.far)
			}
		}
	}
	return found
}

func (s *modelSide) findEnds(nodes map[string]int) (ends []string) {
	for id := range nodes {
		isEnd := !slices.Contains(s.starts, id) && !s.onlyControlled(id)
		for _, other := range s.closure(id) {
			outranked := s.assets[other].Kind.IsData() && !s.assets[id].Kind.IsData()
			isEnd = isEnd && !s.more[other] && !outranked && slices.Contains(s.closure(other), id)
		}
		if isEnd {
			ends = append(ends, id)
		}
	}
	return ends
}

func (s *modelSide) name(l modelLink) linkName {
	if s.upstream {
		return linkName{l.far, l.near, l.kind.String()}
	}
	return linkName{l.near, l.far, l.kind.String()}
}

// open shows what lies under a link, and reports whether there was anything to show.
func (s *modelSide) open(l modelLink) (revealed bool) {
	u := s.links[l]
	from := slices.Clone(u.from)
	var visit func(c cursor, hops int)
	best := map[cursor]int{}
	visit = func(c cursor, hops int) {
		for _, to := range u.moves[c] {
			if to.at == l.far {
				continue
			}
			hops := hops
			if !s.isBridged(to.at) {
				hops = s.hops[to.cursor]
			} else if !s.secret(to.at) {
				hops++
			}
			if known, ok := best[to.cursor]; ok && known <= hops {
				continue
			}
			best[to.cursor] = hops
			if !s.secret(to.at) {
				revealed, from = true, append(from, to.cursor)
				lower(s.nodes, to.at, hops)
			}
			visit(to.cursor, hops)
		}
	}
	for _, c := range u.from {
		visit(c, s.hops[c])
	}
	s.replaced[l] = true
	s.opened = append(s.opened, s.linksFrom(from, func(c cursor) []stride { return u.moves[c] }, s.secret))
	return revealed
}

// modelTrace is a reference trace.
type modelTrace struct {
	req   trace.Request
	sides []*modelSide
	picture
}

func sidesOf(d trace.Direction) []bool {
	return map[trace.Direction][]bool{trace.Lineage: {true}, trace.Impact: {false}, trace.Both: {true, false}}[d]
}

func (t *modelTrace) limit(upstream bool) *int {
	if own := map[bool]trace.HopLimit{true: t.req.LineageHops, false: t.req.ImpactHops}[upstream]; own.Set {
		return own.Max
	}
	return t.req.Filter.MaxHops
}

func (m *model) trace(req trace.Request) *modelTrace {
	t := &modelTrace{req: req}
	for _, upstream := range sidesOf(cmp.Or(req.Filter.Direction, trace.Both)) {
		limit := t.limit(upstream)
		if req.KeepEnds {
			limit = nil
		}
		w := m.walksOn(upstream, limit)
		s, leaves := &modelSide{walks: w, nodes: w.nodes(), more: map[string]bool{}, replaced: map[modelLink]bool{}}, w.leaves()
		maps.DeleteFunc(s.nodes, func(id string, _ int) bool { return leaves[id] })
		s.relink(w.isBridged, leaves)
		s.ends = s.findEnds(s.nodes)
		t.sides = append(t.sides, s)
	}
	if req.KeepEnds {
		t.slide()
	}
	t.expand()
	t.draw(m)
	return t
}

func (t *modelTrace) slide() {
	kept := map[string]bool{}
	for _, s := range t.sides {
		for id, hops := range s.nodes {
			limit := t.limit(s.upstream)
			kept[id] = kept[id] || limit == nil || hops <= *limit || slices.Contains(s.ends, id)
		}
	}
	for _, s := range t.sides {
		leaves := s.leaves()
		maps.DeleteFunc(s.nodes, func(id string, _ int) bool { return !kept[id] })
		s.relink(func(id string) bool { return !kept[id] && !leaves[id] }, leaves)
	}
}

func (t *modelTrace) expand() {
	hidden := map[linkName]int{}
	for _, s := range t.sides {
		for l, u := range s.links {
			lower(hidden, s.name(l), u.hidden)
		}
	}
	for _, name := range slices.SortedFunc(maps.Keys(hidden), linkName.compare) {
		ref := trace.LinkRef{Source: name.Source, Target: name.Target}
		for _, s := range t.sides {
			for l := range s.links {
				if s.name(l) == name && hidden[name] > 0 && slices.Contains(t.req.Expand, ref) && s.open(l) {
					t.Expanded = slices.Compact(append(t.Expanded, ref))
				}
			}
		}
	}
}

// kept applies maxNodes, and gives the nodes in the answer's order.
func (t *modelTrace) kept(m *model) []string {
	nearest, class := map[string]int{}, map[string]int{}
	for _, s := range t.sides {
		for id, hops := range s.nodes {
			lower(nearest, id, hops)
			if slices.Contains(m.starts, id) {
				class[id] = -2
			} else if t.req.KeepEnds && slices.Contains(s.ends, id) {
				class[id] = -1
			}
		}
	}
	byHops := func(a, b string) int { return cmp.Or(cmp.Compare(nearest[a], nearest[b]), cmp.Compare(a, b)) }
	all := slices.SortedFunc(maps.Keys(nearest), func(a, b string) int { return cmp.Or(cmp.Compare(class[a], class[b]), byHops(a, b)) })
	t.Total = len(all)
	return slices.SortedFunc(slices.Values(all[:min(len(all), max(t.req.MaxNodes, len(m.starts)))]), byHops)
}

func (t *modelTrace) draw(m *model) {
	kept := t.kept(m)
	out := func(id string) bool { return !slices.Contains(kept, id) }
	t.Nodes = each(kept, func(id string) pictureNode {
		return pictureNode{ID: id, Hops: [2]int{trace.NoHops, trace.NoHops}, IsStart: slices.Contains(m.starts, id)}
	})
	hidden, through := map[linkName]int{}, map[linkName][]string{}
	for _, s := range t.sides {
		for i, links := range append([]map[modelLink]*underside{s.links}, s.opened...) {
			for l, u := range links {
				if s.more[l.near] = s.more[l.near] || out(l.far); !out(l.near) && !out(l.far) && (i > 0 || !s.replaced[l]) {
					lower(hidden, s.name(l), u.hidden)
					through[s.name(l)] = append(through[s.name(l)], s.under(l, u)...)
				}
			}
		}
		i := map[bool]int{true: 0, false: 1}[s.upstream]
		for j, id := range kept {
			if hops, ok := s.nodes[id]; ok {
				t.Nodes[j].Hops[i], t.Nodes[j].More[i] = hops, s.more[id]
			}
		}
		cut := func(id string) bool {
			return !t.req.KeepEnds && slices.ContainsFunc(s.closure(id), func(other string) bool { return s.more[other] })
		}
		t.Ends[i] = sorted(slices.DeleteFunc(s.ends, func(id string) bool { return out(id) || cut(id) }))
	}
	for _, name := range slices.SortedFunc(maps.Keys(hidden), linkName.compare) {
		t.Links = append(t.Links, pictureLink{name, hidden[name], sorted(through[name])})
	}
	t.Expanded = slices.DeleteFunc(t.Expanded, func(ref trace.LinkRef) bool { return out(ref.Source) || out(ref.Target) })
}

func (s *modelSide) under(l modelLink, u *underside) (assets []string) {
	for c := range u.moves {
		if c.at != l.near && !s.secret(c.at) {
			assets = append(assets, c.at)
		}
	}
	return assets
}

func sorted(values []string) []string { return slices.Compact(slices.Sorted(slices.Values(values))) }
