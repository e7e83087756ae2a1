package trace_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"headwater/internal/catalog"
	"headwater/internal/lineage"
	"headwater/internal/trace"
)

// lines repeats a line, with {i} counting from 0 and {next} from 1.
func lines(count int, format string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(strings.NewReplacer("{i}", fmt.Sprint(i), "{next}", fmt.Sprint(i+1)).Replace(format) + "\n")
	}
	return text.String()
}

func TestSixtyDiamonds(t *testing.T) {
	tracer := tracerFor(load(t, sketch(lines(60, "n{i} > a{i} > n{next}; n{i} > b{i} > n{next}"))))
	req := request("n0", trace.Impact)
	tr := must(tracer.Trace(ctx, req))
	equal(t, "size", []int{len(tr.Nodes), len(tr.Links)}, []int{181, 240})

	req.KeepEnds, req.Filter.MaxHops = true, new(0)
	tr = must(tracer.Trace(ctx, req))
	equal(t, "links", linkNames(tr.Links), "n0>n60(119)")
	equal(t, "through", len(must(trace.Through(ctx, tr.Links))[0]), 179)
	req.Expand = []trace.LinkRef{{Source: "db://n0", Target: "db://n60"}}
	equal(t, "expanded", len(must(tracer.Trace(ctx, req)).Links), 240)

	list := must(tracer.Paths(ctx, trace.PathsRequest{Options: defaults(), Source: "db://n0", Target: "db://n60", First: 10}))
	equal(t, "paths", fmt.Sprint(len(list.Paths), len(list.Paths[9].Assets), list.HasMore), "10 121 true")
}

func TestPathsDoNotSearchBlindAlleys(t *testing.T) {
	// 2^40 ways lead from the gate back to it, and none of them on to the target.
	tracer := tracerFor(load(t, sketch("A > gate > T; gate > n0; n40 > gate;"+lines(40, "n{i} > a{i} > n{next}; n{i} > b{i} > n{next}"))))
	list := must(tracer.Paths(ctx, trace.PathsRequest{Options: defaults(), Source: "db://A", Target: "db://T", First: 10}))
	equal(t, "paths", fmt.Sprint(len(list.Paths), list.HasMore), "1 false")
}

func TestADeepChain(t *testing.T) {
	const depth = 30_000
	last := fmt.Sprint("n", depth)
	tracer := tracerFor(load(t, sketch("table "+last+" type=Report;"+chain(depth, ""))))
	req := request("n0", trace.Impact)
	req.MaxNodes = depth + 1
	equal(t, "destinations", names(must(tracer.Trace(ctx, req)).Destinations()), last)
	equal(t, "hops", must(tracer.ImpactSet(ctx, impactOf("n0"))).At(depth-1).Hops, depth)
	list := must(tracer.Paths(ctx, trace.PathsRequest{Options: defaults(), Source: "db://n0", Target: full(last), First: 2}))
	equal(t, "path", len(list.Paths[0].Links), depth)

	req.Filter.HideTypesRetainLinks, req.Filter.MaxHops = []string{"Table"}, new(1)
	req.Expand = []trace.LinkRef{{Source: "db://n0", Target: full(last)}}
	equal(t, "bridged and expanded", len(must(tracer.Trace(ctx, req)).Links), depth)
}

func TestIDsAreOrderedByBytes(t *testing.T) {
	var want []string
	for i := range 400 {
		want = append(want, "db://"+strings.Repeat("prefix-", i%5)+strings.Repeat([]string{"é", "Z", "a", "\x7f"}[i%4], 1+i%11)+fmt.Sprint(i%7))
	}
	want = sorted(want)
	tracer := tracerFor(load(t, sketch("A > "+strings.Join(want, "; A > "))))
	equal(t, "order", each(slices.Collect(must(tracer.ImpactSet(ctx, impactOf("A"))).All()), func(r trace.Reached) string { return r.Asset.ID }), want)
}

func within(c *catalog.Catalog, limits lineage.Limits) trace.Tracer {
	return trace.New(must(c.Read(ctx)), limits)
}

func TestABridgedHub(t *testing.T) {
	c := load(t, sketch("table hub TEMPORARY;"+lines(2400, "A > in{i} > hub > out{i}")))
	req := request("A", trace.Impact)
	_, err := tracerFor(c).Trace(ctx, req)
	refused(t, err, lineage.LimitExceeded, "budget of 1000000 links")

	// Links that are not returned cost nothing.
	req.MaxNodes = 2402
	tr := must(tracerFor(c).Trace(ctx, req))
	equal(t, "cut", fmt.Sprint(tr.TotalNodes(), len(tr.Links), tr.Nodes[1].HasMoreImpact, tr.IncompleteReasons), "4801 4800 true [NODE_LIMIT]")
	req.MaxNodes, req.KeepEnds, req.Filter.MaxHops = 5000, true, new(0)
	equal(t, "ends", len(must(tracerFor(c).Trace(ctx, req)).Links), 2400)
	equal(t, "impact", must(tracerFor(c).ImpactSet(ctx, impactOf("A"))).Len(), 4800)
}

func TestBudgetsAtTheLimitAndOnePast(t *testing.T) {
	c := load(t, sketch("table V type=View; n0 > V > behind > far;"+chain(10, "")))
	req := request("n5", trace.Both)
	equal(t, "links", len(must(within(c, lineage.Limits{FlowsRead: 10, Links: 10}).Trace(ctx, req)).Links), 10)
	_, err := within(c, lineage.Limits{FlowsRead: 9}).Trace(ctx, req)
	refused(t, err, lineage.LimitExceeded, "budget of 9 flows read")
	_, err = within(c, lineage.Limits{Links: 9}).Trace(ctx, req)
	refused(t, err, lineage.LimitExceeded, "budget of 9 links")
	_, err = within(c, lineage.Limits{Time: time.Nanosecond}).Trace(ctx, req)
	refused(t, err, lineage.Timeout, "time budget of 1ns")
	_, err = within(c, lineage.Limits{FlowsRead: 12}).ImpactSet(ctx, impactOf("n0"))
	refused(t, err, lineage.LimitExceeded, "budget of 12 flows read")

	// What lies behind a blocked asset is not charged.
	req = request("n0", trace.Impact)
	req.Filter.HideTypesWithLinks = []string{"View"}
	equal(t, "blocked", len(must(within(c, lineage.Limits{FlowsRead: 11}).Trace(ctx, req)).Links), 10)

	gone, hangUp := context.WithCancel(ctx)
	hangUp()
	_, err = tracerFor(c).Trace(gone, req)
	equal(t, "a caller who left", errors.Is(err, context.Canceled), true)
}

func TestAFunctionWithManyCalls(t *testing.T) {
	c := load(t, sketch("job f;"+lines(3000, "call c{i} f; A > in{i}; in{i} > f > out{i} call=c{i}")))
	req := request("A", trace.Impact)
	req.MaxNodes = 10_000
	equal(t, "links", len(must(tracerFor(c).Trace(ctx, req)).Links), 6000)
	// One call needs its own flows and the function's, whatever a deep read would add.
	equal(t, "one call", linkNames(must(within(c, lineage.Limits{FlowsRead: 3001}).Trace(ctx, request("in7", trace.Impact))).Links), "in7>out7")
}
