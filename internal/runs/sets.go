package runs

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"headwater/internal/lineage"
)

// flowSet holds the flows into one output of one job. Runs with the same flows share it.
type flowSet struct {
	Job    string `json:"job,omitempty"`
	Output string `json:"output,omitempty"`
	Flows  []flow `json:"flows,omitempty"`
	// Last is the time of the latest event of any run that had it.
	Last    time.Time `json:"last,omitzero"`
	Current bool      `json:"current,omitempty"`
	// Stated is the fingerprint of its facts.
	Stated string `json:"stated,omitempty"`
}

// contextOf is what a set's flows carry in place of a run's id.
func contextOf(set string) string { return "flows:" + set }

func (f *fold) set(id string) *flowSet { return get[flowSet](f.memory, setPrefix+id) }

func (s *flowSet) ends() []end {
	var ends []end
	for _, f := range s.Flows {
		ends = append(ends, end{Name: f.From.Name, Job: f.From.Job}, end{Name: f.To.Name, Job: f.To.Job})
	}
	slices.SortFunc(ends, end.compare)
	return slices.Compact(ends)
}

func (s *flowSet) datasets() (ids []string) {
	for _, e := range s.ends() {
		if !e.Job {
			ids = append(ids, e.id())
		}
	}
	return ids
}

// standingFlows gives a set's flows, less those whose dataset or column has gone since they ran.
// Where that would part two datasets, a table flow stays: the job still reads one and writes the other.
func (f *fold) standingFlows(s *flowSet) (flows []flow) {
	joined := map[[2]end]bool{}
	var orphans []flow
	for _, fl := range s.Flows {
		whole := flow{From: end{Name: fl.From.Name, Job: fl.From.Job}, To: end{Name: fl.To.Name, Job: fl.To.Job}, Kind: fl.Kind, Joint: fl.Joint}
		switch {
		case fl.Joint && !s.Current || f.lost(whole.From, s.Last) || f.lost(whole.To, s.Last) || f.renames(fl):
		case f.lost(fl.From, s.Last) || f.lost(fl.To, s.Last):
			orphans = append(orphans, whole)
		default:
			joined[[2]end{whole.From, whole.To}] = true
			flows = append(append(flows, fl), f.nestedFlows(fl)...)
		}
	}
	return append(flows, slices.DeleteFunc(orphans, func(fl flow) bool { return joined[[2]end{fl.From, fl.To}] })...)
}

func (f *fold) setFacts(id string) (facts lineage.Facts) {
	s := f.set(id)
	declared := map[string]bool{}
	place := func(e end) string {
		asset := f.assetOf(e)
		if asset.Kind != 0 && !declared[asset.ID] {
			// Only today's flows vouch for a column that no schema lists.
			asset.Virtual = asset.Virtual || !s.Current
			declared[asset.ID], facts.Assets = true, append(facts.Assets, asset)
		}
		return asset.ID
	}
	for _, stated := range f.standingFlows(s) {
		flow := lineage.Flow{
			Source: place(stated.From), Target: place(stated.To), Kind: stated.Kind,
			Operation: stated.Operation, Expression: stated.Expression,
		}
		if !stated.Joint {
			flow.Context, flow.Superseded = contextOf(id), !s.Current
		}
		if flow.Source != s.Job && flow.Target != s.Job {
			flow.Process = s.Job
		}
		facts.Flows = append(facts.Flows, flow)
	}
	return facts
}

// assetOf gives the asset at a flow's end, with a kind if nothing else declares it.
func (f *fold) assetOf(e end) lineage.Asset {
	id := e.id()
	switch {
	case e.Job:
		return lineage.Asset{ID: id, Kind: lineage.Process, Type: "Job", Virtual: true}
	case e.Field == "":
		return lineage.Asset{ID: id}
	}
	if path := f.table(id).path(e.Field); path != nil {
		return lineage.Asset{ID: lineage.ID(id, path...)}
	}
	if outer, inner, nested := strings.Cut(e.Field, "."); nested && f.table(id).path(outer) != nil {
		return lineage.Asset{ID: lineage.ID(lineage.ID(id, f.table(id).path(outer)...), inner), Kind: lineage.Field}
	}
	return lineage.Asset{ID: lineage.ID(id, e.Field), Kind: lineage.Field}
}

func (f *fold) lost(e end, since time.Time) bool {
	return !e.Job && f.table(e.id()).lost(e.Field, since)
}

// renames reports whether a flow only leads from a dataset's old name to its new one.
func (f *fold) renames(fl flow) bool {
	if fl.From.Job || fl.To.Job {
		return false
	}
	from, to := fl.From.id(), fl.To.id()
	return from != to && f.table(from) == f.table(to) && f.dataset(from).renamedTo() != ""
}

// contest holds the best of the runs that wrote one output of one job.
type contest struct {
	Runs []contender `json:"runs,omitempty"`
	// Current is the set that is marked as today's.
	Current string `json:"current,omitempty"`
}

// maxContenders is how many runs are kept to step in when the best one turns
// out to have failed. It would take that many to fail, in turn, to exhaust them.
const maxContenders = 16

type contender struct {
	// Key is the run's key in memory, and ID its id, if it has one.
	Key      string    `json:"key"`
	ID       string    `json:"id,omitempty"`
	Set      string    `json:"set"`
	Standing standing  `json:"standing"`
	At       time.Time `json:"at"`
}

func (c *contest) leave(key string) {
	c.Runs = slices.DeleteFunc(c.Runs, func(r contender) bool { return r.Key == key })
}

func (c *contest) enter(r contender) {
	c.Runs = append(c.Runs, r)
	slices.SortFunc(c.Runs, func(a, b contender) int {
		return cmp.Or(cmp.Compare(b.Standing, a.Standing), b.At.Compare(a.At), cmp.Compare(b.ID, a.ID))
	})
	c.Runs = c.Runs[:min(len(c.Runs), maxContenders)]
}

// winner is the set of the best run, or nothing if none has the standing asked for.
func (c *contest) winner(least standing) string {
	if len(c.Runs) == 0 || c.Runs[0].Standing < least {
		return ""
	}
	return c.Runs[0].Set
}
