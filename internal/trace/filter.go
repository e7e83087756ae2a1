package trace

// Direction says which sides of the seed to walk. Empty leaves it to the query.
type Direction string

// The directions.
const (
	Lineage Direction = "LINEAGE"
	Impact  Direction = "IMPACT"
	Both    Direction = "BOTH"
)

// ControlFlow says how far control flows are followed. Empty leaves it to the query.
type ControlFlow string

// The control-flow modes.
const (
	ControlNone     ControlFlow = "NONE"
	ControlLimited  ControlFlow = "LIMITED"
	ControlComplete ControlFlow = "COMPLETE"
)

// ProcessDisplay says which steps are shown. Empty means HideProcesses.
type ProcessDisplay string

// The ways to display steps.
const (
	HideProcesses ProcessDisplay = "HIDE"
	LastProcess   ProcessDisplay = "LAST"
	ShowProcesses ProcessDisplay = "SHOW"
)

// Report names the audience of a trace. Empty means DataReport.
type Report string

// The reports.
const (
	DataReport     Report = "DATA"
	BusinessReport Report = "BUSINESS"
)

// Filter decides what a walk follows and shows. Its JSON form is stored.
type Filter struct {
	Direction   Direction   `json:"direction,omitempty"`
	ControlFlow ControlFlow `json:"controlFlow,omitempty"`
	// MaxHops is nil for no limit.
	MaxHops   *int           `json:"maxHops,omitempty"`
	Processes ProcessDisplay `json:"processes"`
	Report    Report         `json:"report"`

	HideTypesRetainLinks []string `json:"hideTypesRetainLinks,omitempty"`
	HideTypesWithLinks   []string `json:"hideTypesWithLinks,omitempty"`
	HideLeafTypes        []string `json:"hideLeafTypes,omitempty"`
	ExcludeTypes         []string `json:"excludeTypes,omitempty"`
	ExcludeResources     []string `json:"excludeResources,omitempty"`
	ExcludeResourceTypes []string `json:"excludeResourceTypes,omitempty"`

	ShowTemporary         bool `json:"showTemporary"`
	ShowInternal          bool `json:"showInternal"`
	ShowExternal          bool `json:"showExternal"`
	ShowExternalLocations bool `json:"showExternalLocations"`
}

// DefaultFilter gives the built-in defaults.
func DefaultFilter() Filter {
	return Filter{Processes: HideProcesses, Report: DataReport, ShowExternal: true}
}
