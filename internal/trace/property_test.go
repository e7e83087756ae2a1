package trace_test

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"headwater/internal/lineage"
	"headwater/internal/trace"
)

func asJSON(values ...any) string { return string(must(json.Marshal(values))) }

// refuses reports whether a seed or the context is not to be had.
func (m *model) refuses(seed string) bool {
	hidden := slices.ContainsFunc(m.facts.Contexts, func(c lineage.Context) bool { return c.ID == m.Context && m.secret(c.Process) })
	return hidden || m.secret(seed) || m.outside(seed) || m.assets[seed].Kind.IsStep() && m.Filter.Report == trace.BusinessReport
}

// from gives the model for a seed, or nil if the request is to be refused.
func (m model) from(seed trace.Seed) *model {
	level, roots := m.assets[seed.Name].Kind.Level(), []string{seed.Name}
	if seed.AllFields {
		level = lineage.ColumnLevel
	} else if seed.Fields != nil {
		level, roots = lineage.ColumnLevel, seed.Fields
	}
	if at := m.at(level, m.inside(level, roots...)); !m.refuses(seed.Name) && len(at.starts) > 0 {
		return at
	}
	return nil
}

// agreeOnRefusal reports whether there is an answer to compare.
func agreeOnRefusal(t failer, what string, err error, refuse bool) bool {
	t.Helper()
	if code := lineage.CodeOf(err); refuse != (code == lineage.BadUserInput || code == lineage.NotFound) || !refuse && err != nil {
		t.Fatalf("%s: got error %v, want a refusal: %t", what, err, refuse)
	}
	return !refuse
}

func TestTraceEqualsTheReference(t *testing.T) {
	eachWorld(t, 40, func(t *rapid.T, w world) {
		req, rights := w.request(), w.rights()
		m := newModel(w.facts, rights, req.Options, trace.ControlNone).from(req.Seed)
		tracer := tracerFor(w.catalog, rights...)
		tr, err := tracer.Trace(ctx, req)
		if !agreeOnRefusal(t, asJSON(req, rights), err, m == nil) {
			return
		}
		checkTrace(t, tr, m, req)
		for _, l := range tr.Links {
			if l.Indirect() && !w.oneIn(3) || w.oneIn(10) {
				req.Expand = append(req.Expand, trace.LinkRef{Source: l.Source.ID, Target: l.Target.ID})
			}
		}
		if req.Expand != nil {
			checkTrace(t, must(tracer.Trace(ctx, req)), m, req)
		}
	})
}

func checkTrace(t failer, tr *trace.Trace, m *model, req trace.Request) {
	want, what := m.trace(req), asJSON(req, m.rights)
	equal(t, what, pictureOf(tr), want.picture)
	says := func(r trace.Reason) bool { return slices.Contains(tr.IncompleteReasons, r) }
	equal(t, what+" NODE_LIMIT", says(trace.NodeLimitReached), want.Total > len(want.Nodes))
	equal(t, what+" NO_COLUMN_LINEAGE", says(trace.NoColumnLineage), slices.ContainsFunc(want.sides, (*modelSide).hasHoles))
	if slices.ContainsFunc(want.sides, (*modelSide).meetsSecret) && !says(trace.Access) || m.rights == nil && says(trace.Access) {
		t.Fatalf("%s: reasons are %v", what, tr.IncompleteReasons)
	}
	if req.KeepEnds || says(trace.NodeLimitReached) || req.Expand != nil {
		return
	}
	// An answer that does not say HOP_LIMIT has all the nodes, and nothing more to show.
	req.Filter.MaxHops, req.LineageHops, req.ImpactHops, req.MaxNodes = nil, trace.HopLimit{}, trace.HopLimit{}, noLimit
	whole := m.trace(req)
	if !says(trace.HopLimitReached) {
		equal(t, what+" without HOP_LIMIT", want.Nodes, whole.Nodes)
	}
	stops := must(tr.SliderStops(ctx))
	for _, s := range whole.sides {
		own := map[bool][]int{true: stops.Lineage, false: stops.Impact}[s.upstream]
		equal(t, what+" last stop", own[len(own)-1], slices.Max(slices.Collect(maps.Values(s.nodes))))
	}
}

// reached gives the assets that a trace with no limit shows, but for its starts.
func reached(tracer trace.Tracer, seed string, o trace.Options) (found []string) {
	tr := must(tracer.Trace(ctx, trace.Request{Seed: trace.Seed{Name: seed}, Options: o, MaxNodes: noLimit}))
	for _, n := range tr.Nodes {
		if !n.IsStart {
			found = append(found, n.Asset.ID)
		}
	}
	return sorted(found)
}

func showingAll(control trace.ControlFlow, direction trace.Direction) trace.Options {
	return trace.Options{Filter: trace.Filter{
		ControlFlow: control, Direction: direction, Processes: trace.ShowProcesses,
		ShowTemporary: true, ShowInternal: true, ShowExternal: true, ShowExternalLocations: true,
	}}
}

func (d dice) control() trace.ControlFlow {
	return pick(d, trace.ControlNone, trace.ControlLimited, trace.ControlComplete)
}

func TestUpstreamMirrorsDownstream(t *testing.T) {
	eachWorld(t, 2, func(t *rapid.T, w world) {
		control, context := w.control(), pick(w.dice, "", "one")
		m := newModel(w.facts, nil, showingAll(control, ""), "")
		var pairs [2][]string
		for _, a := range w.facts.Assets {
			at := m.at(a.Kind.Level(), nil)
			// A seed with descendants stands for them too, and a constant is shown only as a start.
			plain := func(id string) bool { return len(m.inside(at.level, id)) == 1 && !at.constant(id) }
			if a.Kind == lineage.Container || !plain(a.ID) {
				continue
			}
			for i, direction := range []trace.Direction{trace.Lineage, trace.Impact} {
				o := showingAll(control, direction)
				o.Context = context
				for _, other := range reached(tracerFor(w.catalog), a.ID, o) {
					if plain(other) {
						pairs[i] = append(pairs[i], [2]string{other + " > " + a.ID, a.ID + " > " + other}[i])
					}
				}
			}
		}
		equal(t, string(control), sorted(pairs[0]), sorted(pairs[1]))
	})
}

func TestBridgingChangesNothingElse(t *testing.T) {
	eachWorld(t, 20, func(t *rapid.T, w world) {
		o, seed, rights := w.options(), w.anyAsset().ID, w.rights()
		o.Scope, o.Filter.MaxHops, o.Filter.HideLeafTypes, o.Filter.HideTypesWithLinks = trace.Scope{}, nil, nil, nil
		m := newModel(w.facts, rights, o, trace.ControlNone).from(trace.Seed{Name: seed})
		// A constant that the caller may not view is bridged, where it would have been blocked.
		if m == nil || slices.ContainsFunc(w.facts.Assets, func(a lineage.Asset) bool { return m.secret(a.ID) && m.constant(a.ID) }) {
			return
		}
		all := reached(tracerFor(w.catalog), seed, showingAll(o.Filter.ControlFlow, o.Filter.Direction))
		want := slices.DeleteFunc(all, func(id string) bool { return m.role(id) == bridged })
		equal(t, asJSON(seed, o, rights), reached(tracerFor(w.catalog, rights...), seed, o), want)
	})
}

func TestInputOrderDoesNotMatter(t *testing.T) {
	eachWorld(t, 1, func(t *rapid.T, w world) {
		shuffled := *w.facts
		shuffled.Assets, shuffled.Flows = slices.Clone(shuffled.Assets), slices.Clone(shuffled.Flows)
		w.Shuffle(len(shuffled.Assets), reflect.Swapper(shuffled.Assets))
		w.Shuffle(len(shuffled.Flows), reflect.Swapper(shuffled.Flows))
		one, other := tracerFor(w.catalog), tracerFor(load(t, &shuffled))
		for range 20 {
			req := w.request()
			if tr, err := one.Trace(ctx, req); err == nil {
				again := must(other.Trace(ctx, req))
				equal(t, asJSON(req), pictureOf(again), pictureOf(tr))
				equal(t, asJSON(req), again.IncompleteReasons, tr.IncompleteReasons)
			}
		}
	})
}

type modelRow struct {
	ID, Via   string
	Hops      int
	Direction trace.Direction
	Assumed   bool
}

func TestImpactSetEqualsTheReference(t *testing.T) {
	eachWorld(t, 30, func(t *rapid.T, w world) {
		req := trace.ImpactRequest{Options: w.options(), Level: pick(w.dice, 0, lineage.TableLevel, lineage.ColumnLevel), Types: maybe(w.dice, 6, assetTypes...)}
		for range 1 + w.IntN(2) {
			req.Seeds = append(req.Seeds, pick(w.dice, w.facts.Assets...).ID)
		}
		rights := w.rights()
		m, what := newModel(w.facts, rights, req.Options, trace.ControlComplete), asJSON(req, rights)
		set, err := tracerFor(w.catalog, rights...).ImpactSet(ctx, req)
		empty := len(m.inside(lineage.TableLevel, req.Seeds...))+len(m.inside(lineage.ColumnLevel, req.Seeds...)) == 0
		if !agreeOnRefusal(t, what, err, empty || slices.ContainsFunc(req.Seeds, m.refuses)) {
			return
		}
		got := each(slices.Collect(set.All()), func(r trace.Reached) modelRow { return modelRow{r.Asset.ID, r.Via.ID, r.Hops, r.Direction, r.Assumed} })
		equal(t, what, got, m.impactSet(req))
		if req.Filter.MaxHops = nil; !slices.Contains(set.IncompleteReasons, trace.HopLimitReached) {
			equal(t, what+" without HOP_LIMIT", len(got), len(m.impactSet(req)))
		}
	})
}

func (m model) impactSet(req trace.ImpactRequest) (rows []modelRow) {
	fields := slices.DeleteFunc(slices.Clone(req.Seeds), func(id string) bool { return !m.isColumn(id) })
	whole := m.inside(lineage.TableLevel, req.Seeds...)
	var drilled []string
	if req.Level == lineage.ColumnLevel {
		fields, whole, drilled = req.Seeds, nil, m.at(lineage.TableLevel, whole).starts
	}
	for _, upstream := range sidesOf(cmp.Or(req.Filter.Direction, trace.Impact)) {
		columns := m.at(lineage.ColumnLevel, m.inside(lineage.ColumnLevel, fields...)).walksOn(upstream, req.Filter.MaxHops)
		tables := m.at(lineage.TableLevel, whole).walksOn(upstream, req.Filter.MaxHops)
		gaps := columns.gaps(tables)
		for _, id := range drilled {
			gaps = append(gaps, tables.gapsFrom(cursor{at: id, fresh: true}, 0, id)...)
		}
		for _, g := range gaps {
			tables.arrive(g.to, g.hops, g.via)
		}
		found := map[string]modelRow{}
		columns.addRows(found, req.Level)
		tables.addRows(found, req.Level)
		for _, r := range found {
			if !slices.Contains(drilled, r.ID) && !slices.Contains(tables.starts, r.ID) && (req.Types == nil || among(m.assets[r.ID].Type, req.Types)) {
				rows = append(rows, r)
			}
		}
	}
	slices.SortFunc(rows, func(a, b modelRow) int {
		return cmp.Or(cmp.Compare(a.Hops, b.Hops), cmp.Compare(a.ID, b.ID), cmp.Compare(b.Direction, a.Direction))
	})
	return rows
}

func (w *walks) addRows(rows map[string]modelRow, level lineage.Level) {
	leaves := w.leaves()
	for c, hops := range w.hops {
		if w.isBridged(c.at) || leaves[c.at] || slices.Contains(w.starts, c.at) {
			continue
		}
		r := modelRow{c.at, w.via[c], hops, map[bool]trace.Direction{true: trace.Lineage, false: trace.Impact}[w.upstream], c.assumed}
		if level == lineage.TableLevel {
			r.ID, r.Via = w.owner(r.ID), w.owner(r.Via)
		}
		if known, ok := rows[r.ID]; ok {
			if r.Assumed = r.Assumed && known.Assumed; known.Hops < r.Hops || known.Hops == r.Hops && known.Via < r.Via {
				r.Hops, r.Via = known.Hops, known.Via
			}
		}
		rows[r.ID] = r
	}
}
