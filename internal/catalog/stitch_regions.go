package catalog

import (
	"maps"
	"slices"

	"headwater/internal/lineage"
)

// region is a set of prefixes, taken without regard to letter case.
type region struct {
	prefixes map[string]bool
	// above holds every prefix over those.
	above map[string]bool
	// roots holds their "resource://" parts as written, which is where ids are looked for.
	roots map[string]bool
}

func newRegion(prefixes ...string) region {
	r := region{map[string]bool{}, map[string]bool{}, map[string]bool{}}
	for _, prefix := range prefixes {
		r.add(prefix)
	}
	return r
}

func (r region) add(prefix string) {
	r.roots[rootOf(prefix)] = true
	folded := lineage.Fold(prefix)
	r.prefixes[folded] = true
	for p := range prefixes(folded) {
		r.above[p] = true
	}
}

func (r region) join(other region) {
	maps.Copy(r.prefixes, other.prefixes)
	maps.Copy(r.above, other.above)
	maps.Copy(r.roots, other.roots)
}

func (r region) covers(id string) bool {
	return len(r.prefixes) > 0 && lieUnder(lineage.Fold(id), r.prefixes) != ""
}

func (r region) overlaps(s *stitchClaim) bool {
	return r.covers(s.Alias) || r.covers(s.Target) || r.above[lineage.Fold(s.Alias)] || r.above[lineage.Fold(s.Target)]
}

// lieUnder gives the longest prefix of an id that is in a set, or nothing.
func lieUnder(id string, set map[string]bool) string {
	for prefix := range prefixes(id) {
		if set[prefix] {
			return prefix
		}
	}
	return ""
}

// caseRegions gives, for the stitches that ignore case, the regions whose ids
// can affect each other's spelling: all that stitches connect with them.
func (t *stitchTable) caseRegions() []region {
	if t.regions != nil {
		return t.regions
	}
	t.regions = []region{}
	placed := map[*stitchClaim]bool{}
	for first := range t.all() {
		if !first.IgnoreCase || placed[first] {
			continue
		}
		r := t.around(first)
		for s := range t.all() {
			placed[s] = placed[s] || r.overlaps(s)
		}
		t.regions = append(t.regions, r)
	}
	return t.regions
}

// around gives the ends of a stitch and of all stitches connected with it.
func (t *stitchTable) around(first *stitchClaim) region {
	r, taken := newRegion(first.Alias, first.Target), map[*stitchClaim]bool{}
	for grown := true; grown; {
		grown = false
		for s := range t.all() {
			if !taken[s] && r.overlaps(s) {
				r.add(s.Alias)
				r.add(s.Target)
				taken[s], grown = true, true
			}
		}
	}
	return r
}

// leadingTo gives the prefixes of all ids that stitches may lead through some aliases.
func (t *stitchTable) leadingTo(aliases []string) map[string]bool {
	found := map[string]bool{}
	for frontier := aliases; len(frontier) > 0; {
		newest, below := map[string]bool{}, map[string][]string{}
		for _, prefix := range frontier {
			// The length ends chains that only a cycle, refused later, could make.
			if len(prefix) <= lineage.MaxIDBytes && lieUnder(prefix, found) == "" {
				found[prefix], newest[prefix] = true, true
				for p := range prefixes(prefix) {
					below[p] = append(below[p], prefix)
				}
			}
		}
		frontier = nil
		for s := range t.all() {
			if lieUnder(s.Target, newest) != "" {
				frontier = append(frontier, s.Alias)
				continue
			}
			for _, prefix := range below[s.Target] {
				path, _ := lineage.Under(prefix, s.Target)
				frontier = append(frontier, lineage.Join(s.Alias, path))
			}
		}
		slices.Sort(frontier)
	}
	return found
}
