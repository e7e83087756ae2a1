package trace_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"headwater/internal/lineage"
	"headwater/internal/trace"
)

func TestRequestsThatAreRefused(t *testing.T) {
	tracer := tracerFor(load(t, sketch(`folder s; table s/A; field s/A/x; table s/B; field s/B/x; table s/empty; job J
		field s/A/one; field s/A/two; field s/A/one/n; field s/A/two/n; s/A/x > s/B/x`)))
	for _, c := range []struct {
		words  string
		code   lineage.Code
		change func(*trace.Request)
	}{
		{"s/nothing", lineage.NotFound, func(r *trace.Request) { r.Name = "db://s/nothing" }},
		{"x", lineage.Ambiguous, func(r *trace.Request) { r.Name = "x" }},
		{"overview or its impactSet", lineage.BadUserInput, func(r *trace.Request) { r.Name = "db://s" }},
		{"not a field or port under db://s/A", lineage.BadUserInput, func(r *trace.Request) { r.Fields = []string{"db://s/B/x"} }},
		{"names 2 fields", lineage.Ambiguous, func(r *trace.Request) { r.Fields = []string{"n"} }},
		{"no field to start from", lineage.BadUserInput, func(r *trace.Request) { r.Fields = []string{} }},
		{"has no fields", lineage.BadUserInput, func(r *trace.Request) { r.Name, r.AllFields = "db://s/empty", true }},
		{"maxHops is -1", lineage.BadUserInput, func(r *trace.Request) { r.Filter.MaxHops = new(-1) }},
		{"maxImpactHops is -2", lineage.BadUserInput, func(r *trace.Request) { r.ImpactHops = trace.HopLimit{Set: true, Max: new(-2)} }},
		{"maxNodes is -1", lineage.BadUserInput, func(r *trace.Request) { r.MaxNodes = -1 }},
		{`direction is "UP"`, lineage.BadUserInput, func(r *trace.Request) { r.Filter.Direction = "UP" }},
		{"no business lineage", lineage.BadUserInput, func(r *trace.Request) { r.Name, r.Filter.Report = "db://J", trace.BusinessReport }},
		{"outside the chosen configuration", lineage.BadUserInput, func(r *trace.Request) { r.Resources = []string{"bi"} }},
		{"never", lineage.NotFound, func(r *trace.Request) { r.Context = "never" }},
	} {
		t.Run(c.words, func(t *testing.T) {
			req := request("s/A", "")
			c.change(&req)
			_, err := tracer.Trace(ctx, req)
			refused(t, err, c.code, c.words)
		})
	}
}

func TestFieldsAreNamedAsPeopleTypeThem(t *testing.T) {
	// Another table's x must not make the name ambiguous.
	tracer := tracerFor(load(t, sketch(`A/x > B/x; A/y > B/y; field A/s; field A/s/z`)))
	req := request("A", trace.Impact)
	req.Fields = []string{"X", "a.s"}
	equal(t, "nodes", nodeNames(must(tracer.Trace(ctx, req)).Diagram), "A/s A/s/z A/x B/x")
}

func TestAJobThatFlowsNameCanBeTheSeed(t *testing.T) {
	tracer := tracerFor(load(t, sketch(`job J; call old J; A > X via=J; B/b > Y/y via=J; X > Z; C > X via=J call=old superseded`)))
	req := request("J", trace.Both)
	equal(t, "links", linkNames(must(tracer.Trace(ctx, req)).Links), "A>J B>J J>X J>Y X>Z")
	req.Context = "old"
	equal(t, "links in the old run", linkNames(must(tracer.Trace(ctx, req)).Links), "A>J B>J C>J J>X J>Y X>Z")
}

func TestExpandingALink(t *testing.T) {
	tracer := tracerFor(load(t, sketch(`table t1 TEMPORARY; table t2 TEMPORARY; job J; A > t1 > J > t2 > B > C; t2 > D`)))
	req := request("A", trace.Impact)
	tr := must(tracer.Trace(ctx, req))
	link, found := tr.Link("db://A", "db://B", lineage.Value)
	equal(t, "found", found, true)
	equal(t, "through", names(must(trace.Through(ctx, []trace.Link{link}))[0]), "J t1 t2")
	_, found = tr.Link("db://A", "db://B", lineage.RowControl)
	equal(t, "found in another kind", found, false)

	req.Expand = []trace.LinkRef{{Source: "db://A", Target: "db://B"}, {Source: "db://A", Target: "db://gone"}}
	tr = must(tracer.Trace(ctx, req))
	equal(t, "links", linkNames(tr.Links), "A>D(2) A>t1 B>C J>t2 t1>J t2>B")
	equal(t, "nodes", nodeNames(tr.Diagram), "A B D t1 C J t2")
	equal(t, "paths", tr.ExpandedPaths, []trace.ExpandedPath{{Name: "B", Source: "db://A", Target: "db://B"}})

	req.Name, req.Filter.Direction = "db://C", trace.Lineage
	equal(t, "name upstream", must(tracer.Trace(ctx, req)).ExpandedPaths[0].Name, "A")
}

// chain states length flows in a row from n0 on.
func chain(length int, words string) string {
	var text strings.Builder
	for i := range length {
		fmt.Fprintf(&text, "n%d > n%d %s\n", i, i+1, words)
	}
	return text.String()
}

func TestSliderStopsIgnoreDirectionAndLimit(t *testing.T) {
	tracer := tracerFor(load(t, sketch(chain(26, ""))))
	req := request("n3", trace.Lineage)
	req.Filter.MaxHops = new(1)
	equal(t, "stops", must(must(tracer.Trace(ctx, req)).SliderStops(ctx)),
		trace.SliderStops{Lineage: []int{0, 1, 2, 3}, Impact: []int{0, 3, 6, 9, 12, 15, 18, 21, 23}})
	equal(t, "stops at the end", must(must(tracer.Trace(ctx, request("n26", ""))).SliderStops(ctx)).Impact, []int{0})
}

func TestAssetTypesCountWhatTheFilterHides(t *testing.T) {
	c := load(t, sketch(`table V type=View; table S type=Synonym; job J type=Job; job K type=Job; table hr://pay type=Payroll
		A > J > V; V > B via=K; A > S > hr://pay > C`))
	req := request("A", trace.Impact)
	req.Filter.HideTypesWithLinks, req.Filter.HideTypesRetainLinks = []string{"view", "Payroll"}, []string{"Synonym", "Tabel"}
	req.Filter.ExcludeResources, req.Filter.ExcludeResourceTypes = []string{"hr"}, []string{"Oracle"}
	tr := must(tracerFor(c, "db").Trace(ctx, req))
	equal(t, "links", linkNames(tr.Links), "A>C(2)")
	equal(t, "reasons", tr.IncompleteReasons, []trace.Reason{trace.Access})
	equal(t, "types", must(tr.AssetTypes(ctx)), []trace.Facet{{"Job", 2}, {"Synonym", 1}, {"Table", 3}, {"View", 1}})
	// To this caller, what lies in hr is as unknown as a typing error.
	equal(t, "warnings", each(tr.Warnings, func(w trace.Warning) string { return w.Code + " " + w.Subject }),
		[]string{"UNKNOWN_TYPE Tabel", "UNKNOWN_TYPE Payroll", "UNKNOWN_RESOURCE hr", "UNKNOWN_RESOURCE_TYPE Oracle"})
	equal(t, "warnings with all rights", len(must(tracerFor(c).Trace(ctx, req)).Warnings), 2)
}

func transformationNames(list []trace.Transformation) string {
	return strings.Join(each(list, func(t trace.Transformation) string {
		name := strings.Join([]string{short(t.Process), t.Operation, t.Expression}, "|")
		if t.Context != nil {
			name += "@" + t.Context.ID
		}
		return name
	}), " ")
}

func TestTransformations(t *testing.T) {
	c := load(t, sketch(`job J; port J/p sql=upper(x); job etl://K; call one J; call two J
		A/x > J/p call=one; J/p > B/x call=one; Z/x > J/p call=two op=Other
		A/y > B/y op=Expression sql=y+1; A/f > B row op=Filter sql=f>0
		B/x > C/x via=etl://K sql=secret(x); C/x > D/x`))
	ofAll := func(tracer trace.Tracer, req trace.Request) map[string]string {
		req.Filter.ControlFlow = trace.ControlComplete
		links, found := must(tracer.Trace(ctx, req)).Links, map[string]string{}
		for i, list := range must(trace.Transformations(ctx, links)) {
			found[linkNames(links[i:i+1])] = transformationNames(list)
		}
		return found
	}
	tables := request("A", trace.Impact)
	equal(t, "table level", ofAll(tracerFor(c), tables), map[string]string{
		"A>B": "J||upper(x)@one -|Expression|y+1", "A>B:ROW_CONTROL": "-|Filter|f>0", "B>C": "etl://K||secret(x)", "C>D": "",
	})
	columns := request("C/x", trace.Lineage)
	equal(t, "column level", ofAll(tracerFor(c), columns), map[string]string{
		"A/x>B/x": "J||upper(x)@one", "A/f>B/x:ROW_CONTROL": "-|Filter|f>0", "B/x>C/x": "etl://K||secret(x)",
	})
	equal(t, "without rights", ofAll(tracerFor(c, "db"), tables)["B>C"]+ofAll(tracerFor(c, "db"), columns)["B/x>C/x"], "")
	equal(t, "reasons", must(tracerFor(c, "db").Trace(ctx, columns)).IncompleteReasons, []trace.Reason{trace.Access})
}

func TestLazyPartsMayBeAskedForAtOnce(t *testing.T) {
	req := request("n3", trace.Both)
	req.Filter.MaxHops, req.Filter.HideTypesWithLinks = new(2), []string{"View"}
	tr := must(tracerFor(load(t, sketch("job J;"+chain(8, "via=J")))).Trace(ctx, req))
	answers := make([]string, 8)
	var group sync.WaitGroup
	for i := range answers {
		group.Go(func() {
			answers[i] = fmt.Sprint(must(tr.SliderStops(ctx)).Impact, must(tr.AssetTypes(ctx)), len(tr.Origins()),
				names(must(trace.Through(ctx, tr.Links))[0]), transformationNames(must(trace.Transformations(ctx, tr.Links))[0]))
		})
	}
	group.Wait()
	equal(t, "answers", sorted(answers), []string{"[0 1 2 3 4 5] [{Process 1} {Table 5}] 0JJ||"})
}
