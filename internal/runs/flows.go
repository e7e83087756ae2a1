package runs

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	ol "headwater/internal/importer/openlineage"
	"headwater/internal/lineage"
)

// end is one end of a flow as an event names it: a job, a dataset, or a field of one.
type end struct {
	ol.Name
	Job   bool   `json:"job,omitempty"`
	Field string `json:"field,omitempty"`
}

// id is that of the job or the dataset.
func (e end) id() string {
	if e.Job {
		return e.JobID()
	}
	return e.DatasetID()
}

func (e end) compare(o end) int {
	return cmp.Or(cmp.Compare(e.Namespace, o.Namespace), cmp.Compare(e.Name.Name, o.Name.Name), cmp.Compare(e.Field, o.Field))
}

type flow struct {
	From       end              `json:"from"`
	To         end              `json:"to"`
	Kind       lineage.FlowKind `json:"kind,omitempty"`
	Operation  string           `json:"operation,omitempty"`
	Expression string           `json:"expression,omitempty"`
	// Joint marks a flow that explicit lineage leads into or out of a job. It
	// carries no context, so that it joins up with the flows of other outputs.
	Joint bool `json:"joint,omitempty"`
}

func (f flow) compare(o flow) int {
	return cmp.Or(f.To.compare(o.To), f.From.compare(o.From), cmp.Compare(f.Kind, o.Kind),
		cmp.Compare(f.Operation, o.Operation), cmp.Compare(f.Expression, o.Expression))
}

// flowsOf works out a run's flows, by the id of what they lead into. A run that
// writes nothing leads its inputs into its job, under the empty id.
func (f *fold) flowsOf(r *run) map[string][]flow {
	job := end{Name: r.Job, Job: true}
	flows := r.explicitFlows()
	columns, mentioned := r.columnFlows()
	fromSQL := sync.OnceValue(func() map[string][]flow { return f.sqlFlows(r) })
	for id, out := range r.Outputs {
		if _, explicit := flows[id]; explicit || out.dropped() {
			continue
		}
		list, known := columns[id]
		covered := mentioned
		if !known {
			list, covered = fromSQL()[id], map[string]bool{}
			for _, fl := range list {
				covered[fl.From.id()] = true
			}
		}
		for input, name := range r.Inputs {
			if !covered[input] {
				list = append(list, flow{From: end{Name: name}, To: end{Name: out.Name}})
			}
		}
		if len(list) == 0 && r.process() != "" {
			list = []flow{{From: job, To: end{Name: out.Name}}}
		}
		flows[id] = list
	}
	if len(flows) == 0 && len(r.Outputs) == 0 {
		for _, name := range r.Inputs {
			flows[""] = append(flows[""], flow{From: end{Name: name}, To: job})
		}
	}
	for id, list := range flows {
		slices.SortFunc(list, flow.compare)
		flows[id] = slices.Compact(list)
	}
	return flows
}

// explicitFlows reads the lineage facets. An output that they give no source has an empty list.
func (r *run) explicitFlows() map[string][]flow {
	flows := map[string][]flow{}
	for _, entry := range facet[ol.JobLineage](r.JobFacets, "lineage").Entries {
		if target := r.endOf(ol.Input{Name: entry.Name, Type: entry.Type}); entry.Stated() {
			flows[target.id()] = append(flows[target.id()], r.flowsInto(target, entry.Lineage)...)
		}
	}
	for id, out := range r.Outputs {
		if stated := facet[ol.Lineage](out.Facets, "lineage"); stated.Stated() {
			flows[id] = append(flows[id], r.flowsInto(end{Name: out.Name}, stated)...)
		}
	}
	return flows
}

// columnFlows reads the outputs' column lineage, and gives the datasets that it mentions.
func (r *run) columnFlows() (flows map[string][]flow, mentioned map[string]bool) {
	flows, mentioned = map[string][]flow{}, map[string]bool{}
	for _, id := range slices.Sorted(maps.Keys(r.Outputs)) {
		out := r.Outputs[id]
		list := r.flowsInto(end{Name: out.Name}, facet[ol.ColumnLineage](out.Facets, "columnLineage").Lineage())
		for _, f := range list {
			flows[id], mentioned[f.From.id()] = list, true
		}
	}
	return flows, mentioned
}

func (r *run) endOf(in ol.Input) end {
	if in.IsJob() {
		return end{Name: cmp.Or(in.Name, r.Job), Job: true}
	}
	return end{Name: in.Name, Field: in.Field}
}

func (r *run) flowsInto(target end, l ol.Lineage) []flow {
	flows := r.flowsFrom(l.Inputs, target)
	for name, field := range l.Fields {
		if !target.Job {
			target.Field = name
		}
		flows = append(flows, r.flowsFrom(field.Inputs, target)...)
	}
	return flows
}

func (r *run) flowsFrom(inputs []ol.Input, target end) (flows []flow) {
	for _, in := range inputs {
		f := flow{From: r.endOf(in), To: target}
		if f.Joint = f.From.Job || target.Job; f.From.Name == (ol.Name{}) {
			continue
		}
		if len(in.Transformations) == 0 {
			// A field that bears on a whole dataset decides its rows.
			if f.From.Field != "" && target.Field == "" && !target.Job {
				f.Kind = lineage.RowControl
			}
			flows = append(flows, f)
		}
		for _, t := range in.Transformations {
			f.Kind, f.Operation, f.Expression = t.Kind(), title(t.Subtype), t.Description
			flows = append(flows, f)
		}
	}
	return flows
}
