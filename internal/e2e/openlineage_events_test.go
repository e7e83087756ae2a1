package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// olEvent builds events in the namespace "wh", for jobs in the namespace "etl".
type olEvent map[string]any

func olTime(minute int) string {
	return time.Date(2026, 3, 1, 0, minute, 0, 0, time.UTC).Format(time.RFC3339)
}

func olRun(minute int, eventType, job, run string) olEvent {
	return olEvent{"eventTime": olTime(minute), "eventType": eventType, "run": vars{"runId": run}, "job": vars{"namespace": "etl", "name": job}}
}

func olDone(minute int, job string) olEvent {
	return olRun(minute, "COMPLETE", job, fmt.Sprintf("%s-%d", job, minute))
}

func (e olEvent) reads(datasets ...any) olEvent  { e["inputs"] = olDatasets(datasets); return e }
func (e olEvent) writes(datasets ...any) olEvent { e["outputs"] = olDatasets(datasets); return e }

func (e olEvent) jobFacet(name string, facet vars) olEvent {
	e["job"].(vars)["facets"] = vars{name: facet}
	return e
}

func olDatasets(datasets []any) []any {
	for i, d := range datasets {
		if name, ok := d.(string); ok {
			datasets[i] = olDataset(name)
		}
	}
	return datasets
}

func olDataset(name string, facets ...vars) vars {
	all := vars{}
	for _, facet := range facets {
		for key, value := range facet {
			all[key] = value
		}
	}
	return vars{"namespace": "wh", "name": name, "facets": all}
}

func olSchema(columns ...string) vars {
	var fields []vars
	for _, name := range columns {
		fields = append(fields, vars{"name": name, "type": "text"})
	}
	return vars{"schema": vars{"fields": fields}}
}

// olColumns takes "column<table.column", with ":TYPE/SUBTYPE" for each transformation.
func olColumns(flows ...string) vars {
	inputs := map[string][]vars{}
	for _, flow := range flows {
		parts := strings.Split(flow, ":")
		target, source, _ := strings.Cut(parts[0], "<")
		dot := strings.LastIndex(source, ".")
		transformations := []vars{}
		for _, part := range parts[1:] {
			typ, subtype, _ := strings.Cut(part, "/")
			transformations = append(transformations, vars{"type": typ, "subtype": subtype})
		}
		inputs[target] = append(inputs[target], vars{"namespace": "wh", "name": source[:dot], "field": source[dot+1:], "transformations": transformations})
	}
	fields := vars{}
	for target, list := range inputs {
		if target != "" {
			fields[target] = vars{"inputFields": list}
		}
	}
	return vars{"columnLineage": vars{"fields": fields, "dataset": inputs[""]}}
}

func olLifecycle(change, previous string) vars {
	facet := vars{"lifecycleStateChange": change}
	if previous != "" {
		facet["previousIdentifier"] = vars{"namespace": "wh", "name": previous}
	}
	return vars{"lifecycleStateChange": facet}
}

// emit posts events one by one.
func (h *harness) emit(events ...olEvent) {
	h.t.Helper()
	for _, e := range events {
		body, _ := json.Marshal(e)
		if r := h.post("/api/v1/lineage", body, "Content-Type", "application/json"); r.Status != http.StatusCreated {
			h.t.Fatalf("the event %s got %d: %s", body, r.Status, r.Body)
		}
	}
}

// wantLinks checks a trace's links, written "source>target" without "wh://", and with the kind of a control flow.
func (h *harness) wantLinks(input vars, want ...string) {
	h.t.Helper()
	var answer struct {
		Trace struct {
			Links []struct{ Source, Target, Kind string }
		}
	}
	h.must(`query($input: TraceInput!) { trace(input: $input) { links { source target kind } } }`, vars{"input": input}, &answer)
	var got []string
	for _, l := range answer.Trace.Links {
		got = append(got, strings.TrimSuffix(strings.ReplaceAll(l.Source+">"+l.Target, "wh://", "")+" "+l.Kind, " VALUE"))
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		h.t.Errorf("the trace of %v has the links %q, want %q", input, got, want)
	}
}

func (h *harness) headRevision() string {
	var answer struct{ Revision struct{ ID string } }
	h.must(`{ revision { id } }`, nil, &answer)
	return answer.Revision.ID
}

func around(seed string) vars { return vars{"seed": "wh://" + seed, "controlFlow": "COMPLETE"} }
