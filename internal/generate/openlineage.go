package generate

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"time"
)

const (
	producer = "urn:headwater:generate"
	spec     = "https://openlineage.io/spec/"
)

type object = map[string]any

// OpenLineage writes the estate as events, one a line: a completed run for each
// table that has inputs. A view gets a job of its own, and a control flow with
// no columns becomes a plain input, since events can say no more.
func OpenLineage(w io.Writer, o Options) error {
	e, err := o.estate()
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, 64<<10)
	encoder := json.NewEncoder(out)
	for t := range e.tables {
		if t.formerInput != nil {
			former := table{place: t.place, job: t.job, started: t.started.AddDate(0, 0, -1), inputs: []input{{place: *t.formerInput}}}
			if err := encoder.Encode(event(&former)); err != nil {
				return err
			}
		}
		if len(t.inputs) > 0 {
			if err := encoder.Encode(event(t)); err != nil {
				return err
			}
		}
	}
	return out.Flush()
}

func event(t *table) object {
	ended := cmp.Or(t.started, firstRun).Add(runTime).Format(time.RFC3339)
	inputs := make([]object, len(t.inputs))
	for i, in := range t.inputs {
		inputs[i] = dataset(in.place)
	}
	output := dataset(t.place)
	output["facets"] = outputFacets(t)
	return object{
		"eventType": "COMPLETE", "eventTime": ended,
		"producer": producer, "schemaURL": spec + "2-0-2/OpenLineage.json#/$defs/RunEvent",
		"run":    object{"runId": uuidOf(t.id() + ended)},
		"job":    object{"namespace": scheduler, "name": cmp.Or(t.job, t.database+".refresh_"+t.name)},
		"inputs": inputs, "outputs": []object{output},
	}
}

func dataset(p place) object { return object{"namespace": p.resource, "name": p.dotted()} }

func uuidOf(text string) string {
	b := sha256.Sum256([]byte(text))
	b[6], b[8] = b[6]&0x0f|0x80, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:16])
}

func facet(name, version string, fields object) object {
	fields["_producer"], fields["_schemaURL"] = producer, spec+"facets/"+version+"/"+name+".json#/$defs/"+name
	return fields
}

func outputFacets(t *table) object {
	facets := object{}
	if t.assetType != "" {
		facets["datasetType"] = facet("DatasetTypeDatasetFacet", "1-0-0", object{"datasetType": t.assetType})
	}
	if t.columns == nil {
		return facets
	}
	fields := make([]object, len(t.columns))
	for i, column := range t.columns {
		fields[i] = object{"name": column}
	}
	facets["schema"] = facet("SchemaDatasetFacet", "1-1-1", object{"fields": fields})
	facets["columnLineage"] = facet("ColumnLineageDatasetFacet", "1-2-0", columnLineage(t))
	return facets
}

func columnLineage(t *table) object {
	field := func(in input, column, kind, subtype string) object {
		f := dataset(in.place)
		f["field"], f["transformations"] = column, []object{{"type": kind, "subtype": subtype}}
		return f
	}
	sources, filters := map[string][]object{}, []object{}
	for _, in := range t.inputs {
		for _, pair := range in.copies {
			sources[pair[1]] = append(sources[pair[1]], field(in, pair[0], "DIRECT", "TRANSFORMATION"))
		}
		if in.filter != "" {
			filters = append(filters, field(in, in.filter, "INDIRECT", "FILTER"))
		}
	}
	fields := object{}
	for column, list := range sources {
		fields[column] = object{"inputFields": list}
	}
	return object{"fields": fields, "dataset": filters}
}
