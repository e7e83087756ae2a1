package trace_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"headwater/internal/lineage"
	"headwater/internal/trace"
)

// allPaths lists every simple path from the starts to the targets, with the links of the walks along it.
func (w *walks) allPaths(targets []string) map[string]map[linkName]int {
	paths := map[string]map[linkName]int{}
	var extend func(at cursor, assets []string, links []pictureLink)
	extend = func(at cursor, assets []string, links []pictureLink) {
		if len(assets) > 1 && slices.Contains(targets, at.at) {
			name := strings.Join(assets, " ")
			if paths[name] == nil {
				paths[name] = map[linkName]int{}
			}
			for _, l := range links {
				lower(paths[name], l.Name, l.Hidden)
			}
			return
		}
		for to, hidden := range w.across(stride{cursor: at}, w.onward, w.isBridged) {
			if !w.isBridged(to.at) && !slices.Contains(assets, to.at) && !slices.Contains(w.starts, to.at) {
				extend(to.cursor, append(assets, to.at), append(links, pictureLink{Name: linkName{at.at, to.at, to.kind.String()}, Hidden: hidden}))
			}
		}
	}
	for _, id := range w.starts {
		extend(cursor{at: id, fresh: true}, []string{id}, nil)
	}
	return paths
}

func hiddenCounts(links []trace.Link) map[linkName]int {
	counts := map[linkName]int{}
	for _, l := range links {
		counts[linkName{l.Source.ID, l.Target.ID, l.Kind.String()}] = int(l.HiddenCount)
	}
	return counts
}

func TestPathsEqualTheReference(t *testing.T) {
	eachWorld(t, 20, func(t *rapid.T, w world) {
		source, rights := w.anyAsset(), w.rights()
		req := trace.PathsRequest{Options: w.options(), Source: source.ID, First: pick(w.dice, 0, 2, 100)}
		m := newModel(w.facts, rights, req.Options, trace.ControlComplete).from(trace.Seed{Name: req.Source})
		if m == nil {
			return
		}
		req.Target = pick(w.dice, m.inside(m.level, "db://s", "etl://s", "bi://s")...)
		list, err := tracerFor(w.catalog, rights...).Paths(ctx, req)
		what := asJSON(req, rights)
		if !agreeOnRefusal(t, what, err, m.refuses(req.Target)) {
			return
		}
		m.alsoShown = m.inside(m.level, req.Target)
		all := m.walksOn(false, nil).allPaths(m.alsoShown)
		hops := func(path string) int { return strings.Count(path, " ") }
		want := slices.SortedFunc(maps.Keys(all), func(a, b string) int { return cmp.Or(cmp.Compare(hops(a), hops(b)), cmp.Compare(a, b)) })
		want = slices.DeleteFunc(want, func(path string) bool { return req.Filter.MaxHops != nil && hops(path) > *req.Filter.MaxHops })
		equal(t, what, each(list.Paths, func(p trace.Path) string { return strings.Join(ids(p.Assets), " ") }), want[:min(len(want), req.First)])
		equal(t, what+" hasMore", list.HasMore, len(want) > req.First)
		equal(t, what+" HOP_LIMIT", slices.Contains(list.IncompleteReasons, trace.HopLimitReached), !list.HasMore && len(want) < len(all))
		for i, path := range list.Paths {
			equal(t, what+" links", hiddenCounts(path.Links), all[want[i]])
		}
	})
}

// summary lists one side's data assets as "hops id type".
func (m *model) summary(upstream bool, controlType trace.ControlType) (rows []string) {
	found := map[string]int{}
	for c, hops := range m.walksOn(upstream, nil).hops {
		if m.assets[c.at].Kind.IsData() && m.role(c.at) == shown && !slices.Contains(m.starts, c.at) && c.control == (controlType != "") {
			lower(found, c.at, hops)
		}
	}
	for id, hops := range found {
		rows = append(rows, fmt.Sprintf("%02d %s %s", hops, id, controlType))
	}
	return rows
}

func TestSummariesEqualTheReference(t *testing.T) {
	eachWorld(t, 8, func(t *rapid.T, w world) {
		req, rights := trace.SummaryRequest{Seed: w.seed(), Scope: w.options().Scope}, w.rights()
		o := showingAll(trace.ControlNone, "")
		o.Scope, o.Filter.Processes = req.Scope, trace.HideProcesses
		m := newModel(w.facts, rights, o, "").from(req.Seed)
		summary, err := tracerFor(w.catalog, rights...).Summary(ctx, req)
		if !agreeOnRefusal(t, asJSON(req, rights), err, m == nil) {
			return
		}
		check := func(sheet trace.Sheet, want []string) {
			got := each(must(summary.Rows(ctx, sheet, trace.SummaryFilter{})).Rows, func(r trace.SummaryRow) string {
				return fmt.Sprintf("%02d %s %s", r.Hops, r.Asset.ID, r.ControlType)
			})
			equal(t, asJSON(req, rights, sheet), sorted(got), sorted(want))
		}
		control := *m
		control.Filter.ControlFlow = trace.ControlLimited
		check(trace.ControlSheet, append(control.summary(true, trace.Controlling), control.summary(false, trace.Controlled)...))
		if m.assets[req.Name].Kind == lineage.Process {
			m.haltsAt = func(id string) bool { return m.assets[id].Kind.IsData() && !m.secret(id) }
		}
		check(trace.LineageSheet, m.summary(true, ""))
		check(trace.ImpactSheet, m.summary(false, ""))
	})
}

func TestLogicEqualsTheReference(t *testing.T) {
	eachWorld(t, 8, func(t *rapid.T, w world) {
		seed, rights, o := w.seed(), w.rights(), showingAll(trace.ControlComplete, trace.Lineage)
		seed.AllFields = false
		m := newModel(w.facts, rights, o, "").from(seed)
		tracer := tracerFor(w.catalog, rights...)
		logic, err := tracer.Logic(ctx, trace.LogicRequest{Target: seed.Name, Fields: seed.Fields})
		what := asJSON(seed, rights)
		if !agreeOnRefusal(t, what, err, m == nil) {
			return
		}
		m.haltsAt = func(id string) bool { return !m.transparent(id) && !m.secret(id) }
		want, mapped, resources := map[linkName]int{}, map[linkName]int{}, []string(nil)
		for _, l := range m.trace(trace.Request{Options: o, MaxNodes: noLimit}).Links {
			want[l.Name] = l.Hidden
		}
		for _, mapping := range logic.Mappings {
			maps.Copy(mapped, hiddenCounts(mapping.Links))
			if mapping.Process != nil {
				resources = append(resources, mapping.Process.Resource)
			}
		}
		equal(t, what, hiddenCounts(logic.Links), want)
		equal(t, what+" mappings", mapped, want)
		if seed.Fields == nil && rights == nil && !slices.ContainsFunc(m.starts, func(id string) bool { return m.constant(id) }) {
			others := must(must(w.catalog.Read(ctx)).Assets(ctx, []string{w.anyAsset().ID, w.anyAsset().ID}))
			equal(t, what+" resources", must(tracer.TransformationResources(ctx, append(others, logic.Seed)))[2], sorted(resources))
		}
	})
}

func TestNothingSecretIsRevealed(t *testing.T) {
	eachWorld(t, 10, func(t *rapid.T, w world) {
		tracer, req := tracerFor(w.catalog, "db", "bi"), w.request()
		tr, err := tracer.Trace(ctx, req)
		if err != nil {
			return
		}
		logic := must(tracer.Logic(ctx, trace.LogicRequest{Target: req.Name}))
		overview := must(tracer.Overview(ctx, trace.OverviewRequest{Container: "db://s", Level: tr.Level, MaxNodes: 100}))
		links := slices.Concat(tr.Links, logic.Links, overview.Links)
		seen := slices.Concat(slices.Concat(must(trace.Through(ctx, links))...), tr.Origins(), tr.Destinations())
		for _, n := range slices.Concat(tr.Nodes, logic.Nodes, overview.Nodes) {
			seen = append(seen, n.Asset)
		}
		for _, m := range logic.Mappings {
			seen = slices.Concat(seen, m.Sources, m.Steps, m.Targets, []*lineage.Node{m.Process})
		}
		for _, tf := range slices.Concat(must(trace.Transformations(ctx, links))...) {
			if seen = append(seen, tf.Process); tf.Context != nil {
				seen = append(seen, tf.Context.Node)
			}
			if strings.Contains(tf.Expression, "etl://") {
				t.Fatalf("%s revealed %q", asJSON(req), tf.Expression)
			}
		}
		if text := names(seen); strings.Contains(text, "etl://") {
			t.Fatalf("%s revealed one of %s", asJSON(req), text)
		}
	})
}
