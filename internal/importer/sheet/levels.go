package sheet

import (
	"context"

	"headwater/internal/lineage"
)

// level says whether a name is a table's or a column's.
type level int

const (
	// eitherLevel ends as a table, and likelyColumn as a column, unless something shows otherwise.
	eitherLevel level = iota
	likelyColumn
	tableLevel
	columnLevel
)

// endKey holds both readings of a name. One that is impossible is empty.
type endKey struct {
	asTable         string
	owner, asColumn string
	// resource is empty where an id does not show it.
	resource string
	given    level
}

// end is a name in a sheet, shared by the rows that have it.
type end struct {
	endKey
	level level
	// peers are the other ends of its flows, but for row filters, which may join a column to a table.
	peers []*end
}

func (e *end) id() string {
	if e.level == columnLevel {
		return e.asColumn
	}
	return e.asTable
}

func (r *reader) endFor(key endKey) *end {
	e := r.ends[key]
	if e == nil {
		e = &end{endKey: key, level: key.given}
		r.ends[key], r.endList = e, append(r.endList, e)
	}
	return e
}

// decideLevels takes a name for a column's if it lies in a table that the
// catalog or the sheet has, or if a flow joins it to a column.
func (r *reader) decideLevels(ctx context.Context) error {
	tables := r.tablesInSheet()
	var columns []*end
	for _, e := range r.endList {
		if e.level == eitherLevel || e.level == likelyColumn {
			if err := r.decide(ctx, e, tables); err != nil {
				return err
			}
		}
		if e.level == columnLevel {
			columns = append(columns, e)
		}
	}
	for ; len(columns) > 0; columns = columns[1:] {
		for _, peer := range columns[0].peers {
			if peer.level == eitherLevel {
				peer.level = columnLevel
				columns = append(columns, peer)
			}
		}
	}
	return nil
}

// knownTables knows the sheet's tables, and keeps the catalog's answers.
type knownTables struct {
	// named are the mappings' ends, read as tables, and owners are what they would lie in as columns.
	named, owners map[string]bool
	inCatalog     map[string]bool
}

func (r *reader) tablesInSheet() knownTables {
	tables := knownTables{map[string]bool{}, map[string]bool{}, map[string]bool{}}
	for _, m := range r.mappings {
		for _, e := range []*end{m.source, m.target} {
			if e != nil && e.given == columnLevel {
				tables.named[e.owner], tables.owners[e.owner] = true, true
			} else if e != nil {
				tables.named[e.asTable], tables.owners[e.owner] = true, true
			}
		}
		if m.source != nil && m.flow.Kind != lineage.RowControl {
			m.source.peers, m.target.peers = append(m.source.peers, m.target), append(m.target.peers, m.source)
		}
	}
	return tables
}

func (r *reader) decide(ctx context.Context, e *end, tables knownTables) error {
	if e.asColumn == "" || tables.owners[e.asTable] {
		e.level = tableLevel
		return nil
	}
	for _, id := range []string{e.asTable, e.owner} {
		if _, asked := tables.inCatalog[id]; !asked {
			columns, err := r.opts.Columns(ctx, id)
			if err != nil {
				return err
			}
			tables.inCatalog[id] = columns != nil
		}
	}
	switch {
	case tables.inCatalog[e.asTable]:
		e.level = tableLevel
	case tables.inCatalog[e.owner], tables.named[e.owner], e.level == likelyColumn:
		e.level = columnLevel
	}
	return nil
}
