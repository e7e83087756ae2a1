package trace_test

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"testing"

	"headwater/internal/lineage"
	"headwater/internal/trace"
)

// workedCase is one of the worked traces that also test the API, whose shape its input has.
type workedCase struct {
	Name   string
	Import struct {
		ImportSource string
		Assets       []struct {
			ID, Kind, Type string
			Traits         []string
		}
		Flows    []struct{ Source, Target, Kind, Process, Context string }
		Contexts []lineage.Context
	}
	Input  json.RawMessage
	Expect workedAnswer
}

type workedAnswer struct {
	Lineage, Impact               map[string]int32
	Links                         [][]any
	Origins, Destinations         []string
	HasMoreLineage, HasMoreImpact []string
}

func decode(t *testing.T, data []byte, into any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		t.Fatal(err)
	}
}

func TestWorkedCases(t *testing.T) {
	var cases []workedCase
	decode(t, must(os.ReadFile("../e2e/testdata/api/traces.json")), &cases)
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			tr := must(tracerFor(load(t, c.facts())).Trace(ctx, c.request(t)))
			equal(t, "answer", answerOf(tr), c.Expect)
		})
	}
}

func (c workedCase) facts() *lineage.Facts {
	facts := &lineage.Facts{Contexts: c.Import.Contexts}
	for _, a := range c.Import.Assets {
		asset := lineage.Asset{ID: a.ID, Type: a.Type}
		asset.Kind, _ = lineage.ParseKind(a.Kind)
		for _, name := range a.Traits {
			trait, _ := lineage.ParseTrait(name)
			asset.Traits |= trait
		}
		facts.Assets = append(facts.Assets, asset)
	}
	for _, f := range c.Import.Flows {
		kind, _ := lineage.ParseFlowKind(f.Kind)
		facts.Flows = append(facts.Flows, lineage.Flow{Source: f.Source, Target: f.Target, Kind: kind, Process: f.Process, Context: f.Context})
	}
	return facts
}

func (c workedCase) request(t *testing.T) trace.Request {
	input := struct {
		trace.Request
		Direction                              trace.Direction
		ControlFlow                            trace.ControlFlow
		MaxHops, MaxLineageHops, MaxImpactHops *int
	}{Request: request("", "")}
	decode(t, c.Input, &input)
	req := input.Request
	req.Filter.Direction, req.Filter.ControlFlow, req.Filter.MaxHops = input.Direction, input.ControlFlow, input.MaxHops
	req.LineageHops = trace.HopLimit{Set: input.MaxLineageHops != nil, Max: input.MaxLineageHops}
	req.ImpactHops = trace.HopLimit{Set: input.MaxImpactHops != nil, Max: input.MaxImpactHops}
	return req
}

func answerOf(tr *trace.Trace) workedAnswer {
	a := workedAnswer{Lineage: map[string]int32{}, Impact: map[string]int32{}, Origins: ids(tr.Origins()), Destinations: ids(tr.Destinations())}
	for _, n := range tr.Nodes {
		if n.LineageHops != trace.NoHops {
			a.Lineage[n.Asset.ID] = n.LineageHops
		}
		if n.ImpactHops != trace.NoHops {
			a.Impact[n.Asset.ID] = n.ImpactHops
		}
		if n.HasMoreLineage {
			a.HasMoreLineage = append(a.HasMoreLineage, n.Asset.ID)
		}
		if n.HasMoreImpact {
			a.HasMoreImpact = append(a.HasMoreImpact, n.Asset.ID)
		}
	}
	slices.Sort(a.HasMoreLineage)
	slices.Sort(a.HasMoreImpact)
	for _, l := range tr.Links {
		a.Links = append(a.Links, []any{l.Source.ID, l.Target.ID, l.Kind.String(), float64(l.HiddenCount)})
	}
	return a
}
