package lineage

import (
	"crypto/sha256"
	"encoding/binary"
	"time"
)

// Resource is one system or model, as a source states it.
type Resource struct {
	Name string
	Type string
}

// Asset is an asset as a source states it. Only ID is required: with no Kind it
// describes an asset (attaches terms, say) without declaring it.
type Asset struct {
	ID       string
	Kind     Kind
	Name     string
	Type     string
	Parent   string
	Resource string
	Traits   Traits
	Virtual  bool
	// OtherNames also find the asset as a seed, such as a dbt model's name.
	OtherNames []string
	Details
}

// Details is what an asset says of itself that no walk needs.
type Details struct {
	Description   string
	Expression    string
	URL           string
	Owners        []Owner
	Tags          []string
	BusinessTerms []BusinessTerm
	Properties    []Property
}

// Owner is a person or team that answers for an asset.
type Owner struct {
	Name  string `json:"name"`
	Email string `json:"email,omitempty"`
}

// BusinessTerm is a glossary entry attached to an asset.
type BusinessTerm struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
}

// Property is a free attribute.
type Property struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Flow is an edge as a source states it.
type Flow struct {
	Source     string
	Target     string
	Kind       FlowKind
	Process    string
	Context    string
	Operation  string
	Expression string
	// Superseded marks a flow that a later run replaced. Only a trace within
	// its context follows it.
	Superseded bool
}

// Context is one execution or call of a process.
type Context struct {
	ID         string     `json:"id"`
	Process    string     `json:"process"`
	Name       string     `json:"name,omitempty"`
	State      RunState   `json:"state,omitempty"`
	StartedAt  time.Time  `json:"startedAt,omitzero"`
	EndedAt    time.Time  `json:"endedAt,omitzero"`
	Properties []Property `json:"properties,omitempty"`
	// FlowSets are further values of Flow.Context that belong to this context.
	// Runs with the same flows share them this way.
	FlowSets []string `json:"flowSets,omitempty"`
}

// Calls lists the marks that the context's edges carry.
func (c Context) Calls() []Call {
	calls := []Call{CallOf(c.ID)}
	for _, set := range c.FlowSets {
		calls = append(calls, CallOf(set))
	}
	return calls
}

// Call stands for a Flow.Context on an edge: a positive 63-bit number, or 0 for none.
type Call int64

// CallOf derives the Call of a Flow.Context. It is stored, so it must not change.
func CallOf(context string) Call {
	if context == "" {
		return 0
	}
	sum := sha256.Sum256([]byte(context))
	return Call(binary.BigEndian.Uint64(sum[:])>>1 | 1)
}

// Stitch says that what lies under Alias is what lies under Target. Each is an
// id or a resource's name.
type Stitch struct {
	Alias      string `json:"alias"`
	Target     string `json:"target"`
	IgnoreCase bool   `json:"ignoreCase,omitempty"`
}

// Pos is a place in an input. Line counts from 1, and is 0 where none applies.
type Pos struct {
	File string
	Line int
}

// Sink takes facts in any order. It checks them itself, so a reader rejects
// only what it cannot turn into a fact. It is not safe for concurrent use.
type Sink interface {
	Resource(Pos, Resource)
	// Asset may be given one id several times; later attributes add to earlier ones.
	Asset(Pos, Asset)
	Context(Pos, Context)
	Flow(Pos, Flow)
	Stitch(Pos, Stitch)
	// Warn reports something that was passed over or assumed.
	Warn(at Pos, message string)
	// Reject reports a bad row, which refuses the import unless bad rows are to be skipped.
	Reject(at Pos, message string)
}

// Facts is a Sink that keeps what it is given, unchecked.
type Facts struct {
	Resources []Resource
	Assets    []Asset
	Contexts  []Context
	Flows     []Flow
	Stitches  []Stitch
	Warnings  []Problem
	Rejected  []Problem
}

// Resource implements Sink.
func (f *Facts) Resource(_ Pos, r Resource) { f.Resources = append(f.Resources, r) }

// Asset implements Sink.
func (f *Facts) Asset(_ Pos, a Asset) { f.Assets = append(f.Assets, a) }

// Context implements Sink.
func (f *Facts) Context(_ Pos, c Context) { f.Contexts = append(f.Contexts, c) }

// Flow implements Sink.
func (f *Facts) Flow(_ Pos, flow Flow) { f.Flows = append(f.Flows, flow) }

// Stitch implements Sink.
func (f *Facts) Stitch(_ Pos, s Stitch) { f.Stitches = append(f.Stitches, s) }

// Warn implements Sink.
func (f *Facts) Warn(at Pos, message string) { f.Warnings = append(f.Warnings, at.Problem(message)) }

// Reject implements Sink.
func (f *Facts) Reject(at Pos, message string) { f.Rejected = append(f.Rejected, at.Problem(message)) }

// Replay gives everything in f to another sink, with the facts placed at one position.
func (f *Facts) Replay(at Pos, to Sink) {
	for _, r := range f.Resources {
		to.Resource(at, r)
	}
	for _, a := range f.Assets {
		to.Asset(at, a)
	}
	for _, c := range f.Contexts {
		to.Context(at, c)
	}
	for _, flow := range f.Flows {
		to.Flow(at, flow)
	}
	for _, s := range f.Stitches {
		to.Stitch(at, s)
	}
	for _, p := range f.Warnings {
		to.Warn(Pos{p.File, p.Line}, p.Message)
	}
	for _, p := range f.Rejected {
		to.Reject(Pos{p.File, p.Line}, p.Message)
	}
}
