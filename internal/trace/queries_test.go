package trace_test

import (
	"fmt"
	"slices"
	"testing"

	"headwater/internal/catalog"
	"headwater/internal/lineage"
	"headwater/internal/trace"
)

func impactOf(seeds ...string) trace.ImpactRequest {
	return trace.ImpactRequest{Options: defaults(), Seeds: each(seeds, full)}
}

func rowNames(set *trace.ImpactSet) []string {
	return each(slices.Collect(set.All()), func(r trace.Reached) string {
		return fmt.Sprintf("%d %s via %s%s", r.Hops, short(r.Asset), short(r.Via), map[bool]string{true: " assumed"}[r.Assumed])
	})
}

func TestAnImpactSetGoesOnAcrossHoles(t *testing.T) {
	tracer := tracerFor(load(t, sketch(`table board type=Dashboard; raw/x > T/x; raw/y > U/y; T > board > mail; lone > board`)))
	req := impactOf("raw/x")
	set := must(tracer.ImpactSet(ctx, req))
	equal(t, "rows", rowNames(set), []string{"1 T/x via raw/x", "2 board via T/x assumed", "3 mail via board assumed"})
	equal(t, "reasons", set.IncompleteReasons, nil)
	equal(t, "a trace's reasons", must(tracer.Trace(ctx, request("raw/x", trace.Impact))).IncompleteReasons, []trace.Reason{trace.NoColumnLineage})
	equal(t, "a trace with no hole", must(tracer.Trace(ctx, request("raw/y", trace.Impact))).IncompleteReasons, nil)

	req.Types = []string{"Table"}
	equal(t, "tables without the level", must(tracer.ImpactSet(ctx, req)).Warnings[0].Code, trace.LevelHidesType)

	req.Level, req.Types = lineage.TableLevel, nil
	equal(t, "tables", rowNames(must(tracer.ImpactSet(ctx, req)))[:2], []string{"1 T via raw", "2 board via T assumed"})
	req.Types = []string{"dashboard", "Dashbord"}
	set = must(tracer.ImpactSet(ctx, req))
	equal(t, "dashboards", rowNames(set), []string{"2 board via T assumed"})
	equal(t, "warnings", set.Warnings, []trace.Warning{{Code: trace.UnknownType, Message: `no asset has the type "Dashbord"`, Subject: "Dashbord"}})

	req = impactOf("lone")
	req.Level = lineage.ColumnLevel
	equal(t, "a table with no fields", rowNames(must(tracer.ImpactSet(ctx, req))), []string{"1 board via lone assumed", "2 mail via board assumed"})
}

func TestSeedsOfAnImpactSet(t *testing.T) {
	tracer := tracerFor(load(t, sketch(`folder s; folder empty; table s/A; table s/B; s/A > s/B > C; D/x > E/x`)))
	equal(t, "a container", rowNames(must(tracer.ImpactSet(ctx, impactOf("s")))), []string{"1 C via s/B"})
	_, err := tracer.ImpactSet(ctx, impactOf("empty"))
	refused(t, err, lineage.BadUserInput, "holds no dataset")
	_, err = tracer.ImpactSet(ctx, impactOf())
	refused(t, err, lineage.BadUserInput, "seeds is empty")

	req := impactOf("new", "s/B", "new")
	_, err = tracer.ImpactSet(ctx, req)
	refused(t, err, lineage.NotFound, "new")
	req.SkipUnresolved = true
	set := must(tracer.ImpactSet(ctx, req))
	equal(t, "skipped", append(rowNames(set), set.UnresolvedSeeds...), []string{"1 C via s/B", "db://new"})
	req.Seeds = req.Seeds[:1]
	equal(t, "all skipped", must(tracer.ImpactSet(ctx, req)).Len(), 0)
	req.Seeds = []string{"x"}
	_, err = tracer.ImpactSet(ctx, req)
	refused(t, err, lineage.Ambiguous, "x")
}

func TestPaths(t *testing.T) {
	c := load(t, sketch(`table V type=View; A > B > C > B; A > C > V; A > hr://pay > V; A > hr://other; A/x > B/x`))
	req := trace.PathsRequest{Options: defaults(), Source: "db://A", Target: "db://V", First: 2}
	req.Filter.HideTypesWithLinks = []string{"View"}
	list := must(tracerFor(c, "db").Paths(ctx, req))
	equal(t, "paths", each(list.Paths, func(p trace.Path) string { return linkNames(p.Links) }), []string{"A>V(1)", "A>C C>V"})
	equal(t, "more", fmt.Sprint(list.HasMore, list.IncompleteReasons), "true [ACCESS]")
	req.Target = "db://C"
	equal(t, "a secret off the paths", must(tracerFor(c, "db").Paths(ctx, req)).IncompleteReasons, nil)
	req.Target = "db://B/x"
	_, err := tracerFor(c).Paths(ctx, req)
	refused(t, err, lineage.BadUserInput, "a path keeps to one")
}

func TestOverview(t *testing.T) {
	c := load(t, sketch(`folder s; table s/A; table s/B TEMPORARY; table s/C; table s/alone; job s/J; job etl://K
		s/A/x > s/B/x; s/B > s/J > s/C; s/A/f > s/B row; s/C > s/A via=etl://K; s/alone > Out > s/C; s/alone > Out via=s/J`))
	req := trace.OverviewRequest{Container: "db://s", MaxNodes: 10}
	overview := must(tracerFor(c).Overview(ctx, req))
	equal(t, "assets", nodeNames(overview.Diagram), "s/A s/B s/C s/J etl://K")
	equal(t, "links", linkNames(overview.Links), "s/A>s/B:ROW_CONTROL s/A>s/B s/B>s/J s/C>etl://K s/J>s/C etl://K>s/A")

	overview = must(tracerFor(c, "db").Overview(ctx, req))
	equal(t, "without rights", fmt.Sprint(linkNames(overview.Links[3:4]), overview.IncompleteReasons), "s/C>s/A(1)[ACCESS]")

	req.MaxNodes = 2
	overview = must(tracerFor(c).Overview(ctx, req))
	equal(t, "cut", fmt.Sprint(nodeNames(overview.Diagram), overview.TotalNodes, len(overview.Links), overview.IncompleteReasons), "s/A s/B5 2 [NODE_LIMIT]")

	req.Level, req.MaxNodes = lineage.ColumnLevel, 10
	equal(t, "columns", linkNames(must(tracerFor(c).Overview(ctx, req)).Links), "s/A/f>s/B/x:ROW_CONTROL s/A/x>s/B/x")
}

func TestSummaryFiltersAndFacets(t *testing.T) {
	facts := sketch(`table V type=View; table bi://R type=Report; K > A row; A > V > bi://R; A > T; A > F row`)
	facts.Resources = []lineage.Resource{{Name: "db", Type: "Postgres"}, {Name: "bi", Type: "Looker"}}
	summary := must(tracerFor(load(t, facts)).Summary(ctx, trace.SummaryRequest{Seed: trace.Seed{Name: "db://A"}}))
	rows := func(sheet trace.Sheet, filter trace.SummaryFilter) string {
		return names(each(must(summary.Rows(ctx, sheet, filter)).Rows, func(r trace.SummaryRow) *lineage.Node { return r.Asset }))
	}
	equal(t, "all", rows(trace.ImpactSheet, trace.SummaryFilter{}), "T V bi://R")
	equal(t, "by type", rows(trace.ImpactSheet, trace.SummaryFilter{AssetTypes: []string{"view", "REPORT"}, Resources: []string{"db"}}), "V")
	equal(t, "by resource type", rows(trace.ImpactSheet, trace.SummaryFilter{ResourceTypes: []string{"looker"}}), "bi://R")
	equal(t, "control", rows(trace.ControlSheet, trace.SummaryFilter{}), "F K")
	equal(t, "controlling", rows(trace.ControlSheet, trace.SummaryFilter{ControlTypes: []trace.ControlType{trace.Controlling}}), "K")

	none := must(summary.Rows(ctx, trace.ImpactSheet, trace.SummaryFilter{Resources: []string{"none"}}))
	equal(t, "facets", fmt.Sprint(none.Rows, none.AssetTypes, none.Resources, none.ResourceTypes, none.ControlTypes),
		"[] [{Report 1} {Table 1} {View 1}] [{bi 1} {db 2}] [{Looker 1} {Postgres 2}] []")
	equal(t, "reasons", must(summary.IncompleteReasons(ctx)), nil)
}

func TestTransformationLogic(t *testing.T) {
	tracer := tracerFor(load(t, sketch(`job P; job P/s1; job P/s2; table tmp TEMPORARY; job etl://K
		Far > A > P/s1 > tmp > P/s2 > T; F > P/s2 row; B/b > T/t via=etl://K; C > T`)))
	mappings := func(req trace.LogicRequest) []string {
		req.Target = "db://T"
		logic := must(tracer.Logic(ctx, req))
		return each(logic.Mappings, func(m trace.Mapping) string {
			for _, l := range m.Links {
				equal(t, "a link's places", names([]*lineage.Node{logic.Nodes[l.From].Asset, logic.Nodes[l.To].Asset}), short(l.Source)+" "+short(l.Target))
			}
			return fmt.Sprintf("%s: %s > %s > %s", short(m.Process), names(m.Sources), names(m.Steps), names(m.Targets))
		})
	}
	equal(t, "all", mappings(trace.LogicRequest{}), []string{"P: A F > P/s1 P/s2 tmp > T", "etl://K: B > etl://K > T", "-: C >  > T"})
	equal(t, "one source", mappings(trace.LogicRequest{Source: "db://F"}), []string{"P: F > P/s2 > T"})
	equal(t, "no such way", mappings(trace.LogicRequest{Source: "db://Far"}), nil)
	equal(t, "one resource", mappings(trace.LogicRequest{Resource: "etl"}), []string{"etl://K: B > etl://K > T"})
	equal(t, "one field", mappings(trace.LogicRequest{Fields: []string{"t"}, Source: "db://B"}), []string{"etl://K: B/b >  > T/t"})
}

func TestContextEnds(t *testing.T) {
	c := load(t, sketch(`job P; call one P; call two P; table tmp TEMPORARY; table var INTERNAL
		A/x > tmp/x > B/x call=one; hr://pay > P > var > B call=one; F/f > C row call=one; X > Y via=P call=two`))
	reader := must(c.Read(ctx))
	executions := []*catalog.Execution{must(reader.Context(ctx, "one")), must(reader.Context(ctx, "two"))}
	ends := each(must(tracerFor(c, "db").ContextEnds(ctx, executions)), func(e trace.Ends) string { return names(e.Sources) + " > " + names(e.Targets) })
	equal(t, "ends", ends, []string{"A F > B C", "X > Y"})
}
