package catalog

import (
	"slices"
	"strings"

	"headwater/internal/lineage"
)

// spelling is a raw id on its way to the asset that it counts for.
type spelling struct {
	route
	// stated says that a source names the id, and real that one declares it.
	stated, real bool
}

// sibling names the segments under one prefix that differ only in letter case.
type sibling struct{ prefix, folded string }

// variants holds the ways that a segment is written, and whether each leads to a real asset.
type variants map[string]bool

// spell gives the id at the end of each route. A path whose case is open takes,
// segment by segment, the spelling of the ids whose case is not. Where there is
// none, or case leaves the match ambiguous, the open paths agree among themselves.
func spell(routes []spelling) []string {
	var open []*spelling
	for i := range routes {
		if routes[i].anyCase {
			open = append(open, &routes[i])
		}
	}
	fixed := map[sibling]variants{}
	for _, r := range routes {
		if len(open) > 0 && r.stated && !r.anyCase {
			for id := range prefixes(r.id()) {
				prefix, segment := lineage.Split(id)
				note(fixed, prefix, segment, r.real)
			}
		}
	}
	for len(open) > 0 {
		open = spellSegment(filter(open, func(r *spelling) bool { return r.path != "" }), fixed)
	}
	ids := make([]string, len(routes))
	for i, r := range routes {
		ids[i] = r.id()
	}
	return ids
}

func note(seen map[sibling]variants, prefix, segment string, isReal bool) {
	at := sibling{prefix, lineage.Fold(segment)}
	if seen[at] == nil {
		seen[at] = variants{}
	}
	seen[at][segment] = seen[at][segment] || isReal
}

// spellSegment settles the next segment of the routes with the shortest prefix,
// so that all routes which could meet there do so at once.
func spellSegment(open []*spelling, fixed map[sibling]variants) []*spelling {
	depth := func(r *spelling) int {
		if lineage.IsRoot(r.prefix) {
			return 0
		}
		return strings.Count(r.prefix, "/")
	}
	least := lineage.MaxIDBytes
	for _, r := range open {
		least = min(least, depth(r))
	}
	var unmatched []*spelling
	among := map[sibling]variants{}
	for _, r := range filter(open, func(r *spelling) bool { return depth(r) == least }) {
		segment, _, _ := strings.Cut(r.path, "/")
		if match, ok := fixed[sibling{r.prefix, lineage.Fold(segment)}].match(segment); ok {
			r.advance(match)
		} else {
			note(among, r.prefix, segment, r.real)
			unmatched = append(unmatched, r)
		}
	}
	for _, r := range unmatched {
		segment, _, _ := strings.Cut(r.path, "/")
		r.advance(among[sibling{r.prefix, lineage.Fold(segment)}].best()[0])
	}
	return open
}

func (r *spelling) advance(segment string) {
	_, r.path, _ = strings.Cut(r.path, "/")
	if segment == "" {
		r.prefix += "/"
	} else {
		r.prefix = lineage.Join(r.prefix, segment)
	}
}

// best lists, in order, the variants that lead to real assets, or else all.
func (v variants) best() []string {
	var all, reals []string
	for segment, isReal := range v {
		if all = append(all, segment); isReal {
			reals = append(reals, segment)
		}
	}
	if reals != nil {
		all = reals
	}
	slices.Sort(all)
	return all
}

// match picks the variant that a segment means: itself, or the only one.
func (v variants) match(segment string) (string, bool) {
	best := v.best()
	if len(best) == 1 {
		return best[0], true
	}
	_, known := v[segment]
	return segment, known
}
