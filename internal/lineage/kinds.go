package lineage

import (
	"slices"
	"strings"
)

// The numbers of the constants in this file are stored. Add, never renumber.

// Kind says what an asset is. The zero Kind means "not stated".
type Kind uint8

// The kinds of asset.
const (
	Container Kind = iota + 1
	Dataset
	Field
	Process
	Port
)

var (
	kindNames    = []string{"", "CONTAINER", "DATASET", "FIELD", "PROCESS", "PORT"}
	defaultTypes = []string{"", "Container", "Table", "Column", "Process", "Port"}
)

func (k Kind) String() string { return kindNames[k] }

// DefaultType is the type of an asset that states none.
func (k Kind) DefaultType() string { return defaultTypes[k] }

// IsStep reports whether k is a process or a port.
func (k Kind) IsStep() bool { return k == Process || k == Port }

// IsData reports whether k is a dataset or a field.
func (k Kind) IsData() bool { return k == Dataset || k == Field }

// Level is the level at which assets of this kind are traced; containers have none.
func (k Kind) Level() Level {
	switch k {
	case Dataset, Process:
		return TableLevel
	case Field, Port:
		return ColumnLevel
	default:
		return 0
	}
}

// ParseKind reads a kind's name in any letter case.
func ParseKind(name string) (Kind, bool) {
	i := indexFold(kindNames, name)
	return Kind(max(i, 0)), i > 0
}

// Level is the grain of a trace.
type Level uint8

// The levels.
const (
	TableLevel Level = iota + 1
	ColumnLevel
)

func (l Level) String() string { return []string{"", "TABLE", "COLUMN"}[l] }

// FlowKind says what a flow decides. The kinds are ordered: a link takes the
// greatest kind of the flows under it.
type FlowKind uint8

// The kinds of flow.
const (
	Value FlowKind = iota
	ColumnControl
	RowControl
)

var flowKindNames = []string{"VALUE", "COLUMN_CONTROL", "ROW_CONTROL"}

func (k FlowKind) String() string { return flowKindNames[k] }

// ParseFlowKind reads a flow kind's name in any letter case.
func ParseFlowKind(name string) (FlowKind, bool) {
	i := indexFold(flowKindNames, name)
	return FlowKind(max(i, 0)), i >= 0
}

// Traits is a set of traits.
type Traits uint8

// The traits.
const (
	Temporary Traits = 1 << iota
	Internal
	External
	ExternalLocation
	Constant
	PseudoColumn
)

var traitNames = []string{"TEMPORARY", "INTERNAL", "EXTERNAL", "EXTERNAL_LOCATION", "CONSTANT", "PSEUDO_COLUMN"}

// Has reports whether t holds any of the given traits.
func (t Traits) Has(others Traits) bool { return t&others != 0 }

// Names lists the traits in t by their API names.
func (t Traits) Names() []string {
	names := []string{}
	for i, name := range traitNames {
		if t.Has(1 << i) {
			names = append(names, name)
		}
	}
	return names
}

// ParseTrait reads one trait's name in any letter case.
func ParseTrait(name string) (Traits, bool) {
	i := indexFold(traitNames, name)
	if i < 0 {
		return 0, false
	}
	return 1 << i, true
}

// RunState is how far an execution got. It is empty where that is unknown.
type RunState string

// The states of a run.
const (
	Running  RunState = "RUNNING"
	Complete RunState = "COMPLETE"
	Failed   RunState = "FAILED"
	Aborted  RunState = "ABORTED"
)

// ParseRunState reads a run state's name in any letter case.
func ParseRunState(name string) (RunState, bool) {
	state := RunState(strings.ToUpper(name))
	return state, slices.Contains([]RunState{Running, Complete, Failed, Aborted}, state)
}

func indexFold(names []string, name string) int {
	return slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}
