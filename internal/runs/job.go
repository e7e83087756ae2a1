package runs

import (
	ol "headwater/internal/importer/openlineage"
	"headwater/internal/lineage"
)

// job is what the events say of one job.
type job struct {
	ol.Name
	Facets facets `json:"facets,omitempty"`
	// Writes says that some run of it has named an output.
	Writes bool `json:"writes,omitempty"`
	// Stated is the fingerprint of its facts.
	Stated string `json:"stated,omitempty"`
}

func (j *job) take(e ol.Event) {
	j.Name = e.Job.Name
	j.Facets.take(e.Time.Time, e.Job.Facets, append([]string{"sql", "jobType", "sourceCodeLocation"}, describing...)...)
	if e.Run != nil {
		j.Facets.take(e.Time.Time, e.Run.Facets, "parent")
	}
}

func (j *job) facts() lineage.Facts {
	typ := facet[ol.JobType](j.Facets, "jobType")
	details := j.Facets.details()
	details.Expression = facet[ol.SQL](j.Facets, "sql").Query
	details.URL = facet[ol.SourceCodeLocation](j.Facets, "sourceCodeLocation").URL
	details.Properties = properties("jobType", typ.Type, "integration", typ.Integration, "processingType", typ.Processing,
		"parentJob", facet[ol.Parent](j.Facets, "parent").Job.Name)
	return lineage.Facts{Assets: []lineage.Asset{{ID: j.JobID(), Kind: lineage.Process, Type: "Job", Details: details}}}
}
