package generate

import (
	"time"

	"headwater/internal/lineage"
)

const runTime = 4 * time.Minute

// stater turns tables into facts. Tables come grouped by database, schema and job.
type stater struct {
	to      lineage.Sink
	last    place
	lastJob string
}

var nowhere lineage.Pos

func newStater(to lineage.Sink) *stater {
	to.Resource(nowhere, lineage.Resource{Name: warehouse, Type: "Snowflake"})
	to.Resource(nowhere, lineage.Resource{Name: reporting, Type: "Tableau"})
	to.Resource(nowhere, lineage.Resource{Name: "job://" + scheduler, Type: "Airflow"})
	return &stater{to: to}
}

func (s *stater) table(t *table) {
	s.containers(t.place)
	id := t.id()
	asset := lineage.Asset{ID: id, Kind: lineage.Dataset, Type: t.assetType}
	if t.temporary {
		asset.Traits = lineage.Temporary
	}
	if t.owner != "" {
		asset.Owners = []lineage.Owner{{Name: t.owner}}
	}
	s.to.Asset(nowhere, asset)
	for _, column := range t.columns {
		s.to.Asset(nowhere, lineage.Asset{ID: id + "/" + column, Kind: lineage.Field})
	}
	var by lineage.Flow
	if t.job != "" {
		by = s.job(t)
	}
	flow := func(source, target string, kind lineage.FlowKind) {
		s.to.Flow(nowhere, lineage.Flow{Source: source, Target: target, Kind: kind, Process: by.Process, Context: by.Context})
	}
	for _, in := range t.inputs {
		source := in.id()
		flow(source, id, in.kind)
		for _, pair := range in.copies {
			flow(source+"/"+pair[0], id+"/"+pair[1], lineage.Value)
		}
		if in.filter != "" {
			flow(source+"/"+in.filter, id, lineage.RowControl)
		}
	}
}

func (s *stater) containers(p place) {
	databaseType, schemaType := "Database", "Schema"
	if p.resource == reporting {
		databaseType, schemaType = "Project", "Folder"
	}
	if p.database != s.last.database || p.resource != s.last.resource {
		s.to.Asset(nowhere, lineage.Asset{ID: p.resource + "/" + p.database, Kind: lineage.Container, Type: databaseType, Resource: p.resource})
	}
	if p.schema != s.last.schema || p.database != s.last.database {
		s.to.Asset(nowhere, lineage.Asset{ID: p.schemaID(), Kind: lineage.Container, Type: schemaType})
	}
	s.last = p
}

// job states a table's job and its runs, and gives the process and context of its flows.
func (s *stater) job(t *table) lineage.Flow {
	process := jobID(t.job)
	if t.job != s.lastJob {
		s.to.Asset(nowhere, lineage.Asset{ID: process, Kind: lineage.Process, Type: "Job", Resource: "job://" + scheduler})
		s.to.Context(nowhere, run(t.job, t.started))
		s.lastJob = t.job
	}
	if t.formerInput != nil {
		former := run(t.job, t.started.AddDate(0, 0, -1))
		s.to.Context(nowhere, former)
		s.to.Flow(nowhere, lineage.Flow{Source: t.formerInput.id(), Target: t.id(), Process: process, Context: former.ID, Superseded: true})
	}
	return lineage.Flow{Process: process, Context: runID(t.job, t.started)}
}

func runID(job string, started time.Time) string { return job + "@" + started.Format(time.DateOnly) }

func run(job string, started time.Time) lineage.Context {
	return lineage.Context{
		ID: runID(job, started), Process: jobID(job), State: lineage.Complete, StartedAt: started, EndedAt: started.Add(runTime),
	}
}
