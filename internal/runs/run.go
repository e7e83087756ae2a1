package runs

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	ol "headwater/internal/importer/openlineage"
	"headwater/internal/lineage"
)

// run is the union of one run's events. What a job event or a dataset event
// declares is kept as a run too: one with no ID, which each later event replaces.
type run struct {
	ID string `json:"id,omitempty"`
	// Job is as the latest event named it; Spark renames a job while it runs.
	Job   ol.Name   `json:"job,omitzero"`
	First time.Time `json:"first,omitzero"`
	Last  time.Time `json:"last,omitzero"`
	Ended time.Time `json:"ended,omitzero"`
	// End is the state that its latest closing event gave it.
	End lineage.RunState `json:"end,omitempty"`

	Facets    facets              `json:"facets,omitempty"`
	JobFacets facets              `json:"jobFacets,omitempty"`
	Inputs    map[string]ol.Name  `json:"inputs,omitempty"`
	Outputs   map[string]*written `json:"outputs,omitempty"`

	// Entered lists the outputs that it competes for, with its set of flows for each.
	Entered []entry `json:"entered,omitempty"`
	// Received is when an event last changed it, which retention goes by.
	Received time.Time `json:"received,omitzero"`
}

type written struct {
	ol.Name
	Facets facets `json:"facets,omitempty"`
}

type entry struct {
	Job    string `json:"job,omitempty"`
	Output string `json:"output,omitempty"`
	Set    string `json:"set"`
}

// keyOf is the key of the run that an event belongs to, or nothing if it states no lineage.
func keyOf(e ol.Event) string {
	switch {
	case e.Run != nil:
		return runKey(e.Run.ID)
	case e.Job != nil && (len(e.Inputs)+len(e.Outputs) > 0 || e.Job.Facets["lineage"] != nil):
		return runKey("\x00" + e.Job.JobID())
	case e.Job == nil && (e.Dataset.Facets["lineage"] != nil || e.Dataset.Facets["columnLineage"] != nil):
		return runKey("\x00\x00" + e.Dataset.DatasetID())
	default:
		return ""
	}
}

var endStates = map[string]lineage.RunState{"COMPLETE": lineage.Complete, "FAIL": lineage.Failed, "ABORT": lineage.Aborted}

func (r *run) take(e ol.Event) {
	at, outputs := e.Time.Time, e.Outputs
	end := endStates[e.Type]
	switch {
	case e.Run != nil:
		r.ID = e.Run.ID
		r.Facets.take(at, e.Run.Facets, "parent", "nominalTime", "errorMessage", "tags")
	case e.Job == nil:
		outputs, end = []ol.Entity{*e.Dataset}, lineage.Complete
	case at.Before(r.Last):
		return
	default:
		if end = lineage.Complete; at.After(r.Last) {
			*r = run{Entered: r.Entered, Received: r.Received}
		}
	}
	if e.Job != nil {
		if cmp.Or(at.Compare(r.Last), cmp.Compare(e.Job.JobID(), r.Job.JobID())) > 0 {
			r.Job = e.Job.Name
		}
		r.JobFacets.take(at, e.Job.Facets, "lineage", "sql", "jobType")
	}
	if r.Last = later(r.Last, at); r.First.IsZero() || at.Before(r.First) {
		r.First = at
	}
	if end != "" && cmp.Or(at.Compare(r.Ended), cmp.Compare(end, r.End)) > 0 {
		r.End, r.Ended = end, at
	}
	r.takeDatasets(at, e.Inputs, outputs)
}

func (r *run) takeDatasets(at time.Time, inputs, outputs []ol.Entity) {
	if r.Inputs == nil {
		r.Inputs = map[string]ol.Name{}
	}
	if r.Outputs == nil {
		r.Outputs = map[string]*written{}
	}
	for _, in := range inputs {
		r.Inputs[in.DatasetID()] = in.Name
	}
	for _, out := range outputs {
		id := out.DatasetID()
		if r.Outputs[id] == nil {
			r.Outputs[id] = &written{Name: out.Name}
		}
		r.Outputs[id].Facets.take(at, out.Facets, "lineage", "columnLineage", "lifecycleStateChange")
	}
}

func (w *written) dropped() bool {
	return isDrop(facet[ol.Lifecycle](w.Facets, "lifecycleStateChange"))
}

func isDrop(l ol.Lifecycle) bool { return strings.EqualFold(l.Change, "DROP") }

// process is the id of the run's job, or nothing for a dataset's own lineage.
func (r *run) process() string {
	if r.Job == (ol.Name{}) {
		return ""
	}
	return r.Job.JobID()
}

// standing ranks the runs that wrote one output; among equals the latest wins.
type standing int

const (
	failed standing = iota + 1
	running
	completed
)

func (r *run) standing() standing {
	switch processing := strings.ToUpper(facet[ol.JobType](r.JobFacets, "jobType").Processing); {
	case r.End == lineage.Complete, r.End == "" && (processing == "STREAMING" || processing == "SERVICE"):
		return completed
	case r.End == "":
		return running
	default:
		return failed
	}
}

func (r *run) context() lineage.Context {
	parent, nominal := facet[ol.Parent](r.Facets, "parent"), facet[ol.NominalTime](r.Facets, "nominalTime")
	c := lineage.Context{
		ID: r.ID, Process: r.process(), Name: r.Job.Name + " " + r.First.Format(time.RFC3339),
		State: cmp.Or(r.End, lineage.Running), StartedAt: r.First, EndedAt: r.Ended,
		Properties: properties(
			"parentRun", parent.Run.ID, "parentJob", parent.Job.Name,
			"nominalStartTime", nominal.Start, "nominalEndTime", nominal.End,
			"error", facet[ol.ErrorMessage](r.Facets, "errorMessage").Message,
			"tags", strings.Join(r.Facets.tags()[""], ", ")),
	}
	if lineage.CheckName(c.Name) != nil {
		c.Name = ""
	}
	for _, e := range r.Entered {
		c.FlowSets = append(c.FlowSets, contextOf(e.Set))
	}
	return c
}

// datasets lists the ids of the run's inputs and outputs.
func (r *run) datasets() []string {
	return slices.AppendSeq(slices.Collect(maps.Keys(r.Inputs)), maps.Keys(r.Outputs))
}
