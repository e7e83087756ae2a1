package edc

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"headwater/internal/lineage"
)

type flow struct {
	at lineage.Pos
	meaning
	source, target string
}

func (e *export) readLineage() []flow {
	var flows []flow
	for _, l := range e.lineage {
		m := e.model.meaningOf(l.association)
		if !m.isFlow {
			e.warnOfUnknown(l)
			continue
		}
		source, sourceErr := e.resolve(l.from)
		target, targetErr := e.resolve(l.to)
		if err := cmp.Or(sourceErr, targetErr); err != nil {
			e.sink.Reject(l.at, err.Error())
			continue
		}
		flows = append(flows, flow{l.at, m, source, target})
	}
	return flows
}

// resolve gives the id of a lineage row's end.
func (e *export) resolve(end reference) (string, error) {
	name, identity, isFull := strings.Cut(end.object, lineage.RootMark)
	switch {
	case isFull && name != ownResource:
		return e.fullID(name, identity), nil
	case !isFull && end.connection != "":
		return idOf("#"+strings.ReplaceAll(end.connection, "/", "%2F")+"#", end.object), nil
	case !isFull:
		identity = end.object
	}
	for _, r := range e.resources {
		if o := r.byIdentity[identity]; o != nil {
			return o.asset.ID, nil
		}
	}
	switch {
	case isFull && len(e.resources) > 0:
		return idOf(e.resources[0].name, identity), nil
	case e.opts.Resource != "":
		return idOf(e.opts.Resource, identity), nil
	}
	return "", fmt.Errorf("%.200q names no resource or connection; import its objects file too, or give a resource", end.object)
}

// fullID follows a resource that an option has renamed.
func (e *export) fullID(name, identity string) string {
	for _, r := range e.resources {
		if r.stated == name {
			return idOf(r.name, identity)
		}
	}
	return idOf(name, identity)
}

// idIn gives the id of an end in a links file.
func (e *export) idIn(r *resource, end string) string {
	name, identity, isFull := strings.Cut(end, lineage.RootMark)
	switch {
	case !isFull || r.byIdentity[end] != nil:
		return idOf(r.name, end)
	case name == ownResource:
		return idOf(r.name, identity)
	}
	return e.fullID(name, identity)
}

func (e *export) stateFlows(ctx context.Context, flows []flow, declared map[string]*object) error {
	kinds := endKinds(flows, declared)
	// Where the export does not show a virtual end's kind, the catalog decides it later.
	if e.opts.DeclareTables {
		if err := e.completeKinds(ctx, kinds); err != nil {
			return err
		}
	}
	stated := map[string]bool{}
	declare := func(at lineage.Pos, id string, kind lineage.Kind) {
		if declared[id] == nil && !stated[id] && kind != 0 && lineage.CheckID(id) == nil {
			stated[id] = true
			e.sink.Asset(at, lineage.Asset{ID: id, Kind: kind, Virtual: !e.opts.DeclareTables})
		}
	}
	for _, f := range flows {
		if f.ends == lineage.Container {
			e.sink.Warn(f.at, "passed over a flow between containers; the flows between their tables carry the lineage")
			continue
		}
		for _, id := range []string{f.source, f.target} {
			owner, _ := lineage.Split(id)
			if kinds[id] == lineage.Field && declared[id] == nil {
				declare(f.at, owner, cmp.Or(kinds[owner], lineage.Dataset))
			}
			declare(f.at, id, kinds[id])
		}
		e.sink.Flow(f.at, lineage.Flow{Source: f.source, Target: f.target, Kind: f.kind})
	}
	return nil
}

// completeKinds takes each end of no known kind for a column if the catalog has its table, and else for a table.
func (e *export) completeKinds(ctx context.Context, kinds map[string]lineage.Kind) error {
	var ends, owners []string
	for id, kind := range kinds {
		if owner, _ := lineage.Split(id); kind == 0 {
			ends, owners = append(ends, id), append(owners, owner)
		}
	}
	known, err := e.opts.Kinds(ctx, owners)
	for i, kind := range known {
		if kinds[ends[i]] = lineage.Dataset; kind == lineage.Dataset {
			kinds[ends[i]] = lineage.Field
		}
	}
	return err
}

// endKinds tells tables from columns: by their objects, else by their flows'
// associations, else by what lies in what, else by their flows' other ends.
func endKinds(flows []flow, declared map[string]*object) map[string]lineage.Kind {
	kinds := map[string]lineage.Kind{}
	for id, o := range declared {
		kinds[id] = dataKinds[o.asset.Kind.Level()]
	}
	// A control flow may join a column to a whole table, so value flows are asked first.
	holdsFields := map[string]bool{}
	for _, kind := range []lineage.FlowKind{lineage.Value, lineage.RowControl} {
		for _, f := range flows {
			if f.kind != kind || f.ends == lineage.Container {
				continue
			}
			for _, id := range []string{f.source, f.target} {
				if kind != lineage.Value && holdsFields[id] {
					kinds[id] = cmp.Or(kinds[id], lineage.Dataset)
				}
				if kinds[id] = cmp.Or(kinds[id], f.ends); kinds[id] == lineage.Field {
					owner, _ := lineage.Split(id)
					holdsFields[owner] = true
				}
			}
		}
	}
	for _, f := range flows {
		for _, id := range []string{f.source, f.target} {
			owner, _ := lineage.Split(id)
			if kind, named := kinds[owner]; named && kinds[id] == 0 && (declared[owner] == nil || kind != 0) {
				kinds[id], kinds[owner] = lineage.Field, cmp.Or(kind, lineage.Dataset)
			}
		}
	}
	for _, f := range flows {
		kinds[f.source], kinds[f.target] = cmp.Or(kinds[f.source], kinds[f.target]), cmp.Or(kinds[f.target], kinds[f.source])
	}
	return kinds
}

var dataKinds = map[lineage.Level]lineage.Kind{lineage.TableLevel: lineage.Dataset, lineage.ColumnLevel: lineage.Field}
