package openlineage

import (
	"cmp"
	"slices"
	"strings"

	"headwater/internal/lineage"
)

// Input is a dataset, a field or a job that feeds something.
type Input struct {
	// Name is empty for the event's own job.
	Name
	Type            string           `json:"type,omitempty"`
	Field           string           `json:"field,omitempty"`
	Transformations []Transformation `json:"transformations,omitempty"`
}

// IsJob reports whether the input is a job.
func (in Input) IsJob() bool { return strings.EqualFold(in.Type, "JOB") }

// Transformation says how an input is used.
type Transformation struct {
	Type        string `json:"type"`
	Subtype     string `json:"subtype,omitempty"`
	Description string `json:"description,omitempty"`
}

// Kind is the kind of flow that a transformation makes.
func (t Transformation) Kind() lineage.FlowKind {
	switch {
	case !strings.EqualFold(t.Type, "INDIRECT"):
		return lineage.Value
	case strings.EqualFold(t.Subtype, "CONDITIONAL") || strings.EqualFold(t.Subtype, "WINDOW"):
		return lineage.ColumnControl
	default:
		return lineage.RowControl
	}
}

// Lineage is the explicit lineage of one target.
type Lineage struct {
	// Inputs feed the target as a whole. An empty list, unlike none, says that nothing does.
	Inputs []Input                 `json:"inputs,omitzero"`
	Fields map[string]FieldLineage `json:"fields,omitempty"`
}

// FieldLineage lists what feeds one field.
type FieldLineage struct {
	Inputs []Input `json:"inputs"`
}

// Stated reports whether the facet says anything, even if only that there are no inputs.
func (l Lineage) Stated() bool { return l.Inputs != nil || len(l.Fields) > 0 }

// All lists the inputs of the target and of its fields.
func (l Lineage) All() []Input {
	all := slices.Clone(l.Inputs)
	for _, field := range l.Fields {
		all = append(all, field.Inputs...)
	}
	return all
}

// JobLineage is the explicit lineage of a job's targets.
type JobLineage struct {
	Entries []Entry `json:"entries"`
}

// Entry is a target, a dataset or a job, with its lineage.
type Entry struct {
	// Name is empty for the event's own job.
	Name
	Type string `json:"type,omitempty"`
	Lineage
}

// IsJob reports whether the target is a job.
func (e Entry) IsJob() bool { return Input{Type: e.Type}.IsJob() }

// ColumnLineage is the older facet for a dataset's fields.
type ColumnLineage struct {
	Fields map[string]struct {
		Inputs []Input `json:"inputFields"`
		// Description is deprecated, and still all that many producers send.
		Description string `json:"transformationDescription,omitempty"`
	} `json:"fields,omitempty"`
	// Dataset holds the fields that decide the dataset's rows.
	Dataset []Input `json:"dataset,omitempty"`
}

// Lineage says the same as explicit lineage.
func (c ColumnLineage) Lineage() Lineage {
	l := Lineage{Fields: map[string]FieldLineage{}}
	for _, in := range c.Dataset {
		in.Transformations = slices.Clone(in.Transformations)
		for i, t := range in.Transformations {
			if t.Kind() != lineage.RowControl {
				in.Transformations[i] = Transformation{Type: "INDIRECT", Description: cmp.Or(t.Description, t.Subtype)}
			}
		}
		l.Inputs = append(l.Inputs, in)
	}
	for name, field := range c.Fields {
		inputs := slices.Clone(field.Inputs)
		for i := range inputs {
			if len(inputs[i].Transformations) == 0 {
				inputs[i].Transformations = []Transformation{{Type: "DIRECT", Description: field.Description}}
			}
		}
		l.Fields[name] = FieldLineage{inputs}
	}
	return l
}
