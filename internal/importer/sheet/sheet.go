// Package sheet reads mapping sheets, IBM extension mappings and sheets of
// business terms, from CSV, TSV and xlsx.
package sheet

import (
	"context"
	"errors"
	"fmt"

	"headwater/internal/importer"
	"headwater/internal/importer/table"
	"headwater/internal/lineage"
)

// Format is the format "sheet".
type Format struct{}

// Name implements importer.Format.
func (Format) Name() string { return "sheet" }

// Detect implements importer.Format.
func (Format) Detect(name string, head []byte) bool {
	return importer.IsWorkbook(head) || table.Detect(name, head, isHeader)
}

// Read implements importer.Format.
func (Format) Read(ctx context.Context, files []importer.File, opts importer.Options, sink lineage.Sink) (importer.Summary, error) {
	r := &reader{opts: opts, sink: sink, ends: map[endKey]*end{}, declared: map[string]bool{}}
	tables := table.Reader{IsHeader: isHeader, Start: r.start, Limits: opts.Limits, Sink: sink}
	for _, f := range files {
		if err := tables.Read(ctx, f); err != nil {
			return importer.Summary{}, err
		}
	}
	if tables.Rows == 0 {
		return importer.Summary{}, files[0].NoFacts("the file has no rows under a header of mappings or terms")
	}
	if err := r.decideLevels(ctx); err != nil {
		return importer.Summary{}, err
	}
	r.state()
	return importer.Summary{Figures: []importer.Figure{{Name: "rows", Value: float64(tables.Rows)}}}, nil
}

// reader gathers all rows before it states any, since one row can show that another's name is a column.
type reader struct {
	opts importer.Options
	sink lineage.Sink

	mappings []mapping
	terms    []term
	ends     map[endKey]*end
	// endList holds the ends in the order of their rows.
	endList  []*end
	declared map[string]bool
	// inCatalog holds the kinds of the ids that the names could stand for.
	inCatalog map[string]lineage.Kind
	// defaulted says that a name has been put in the default resource.
	defaulted bool
}

// mapping is one flow, whose ids wait for the levels of its ends.
type mapping struct {
	at             lineage.Pos
	source, target *end
	flow           lineage.Flow
	process        *lineage.Asset
}

type term struct {
	at    lineage.Pos
	asset *end
	lineage.BusinessTerm
}

func (r *reader) start(h *table.Header) func(table.Row) error {
	l := layoutOf(h)
	for i, name := range h.Names {
		if name != "" && !l.reads(i) {
			r.sink.Warn(h.At, fmt.Sprintf("passed over the column %q", name))
		}
	}
	return func(row table.Row) error {
		cell := func(f field) string { return row.Cell(l.columns[f]) }
		if l.shape == termShape {
			return r.addTerm(row.At, cell)
		}
		return r.addMappings(row.At, l.shape, cell)
	}
}

func (r *reader) addTerm(at lineage.Pos, cell func(field) string) error {
	if cell(assetField) == "" || cell(termField) == "" {
		return errors.New("the row needs both an asset and a term")
	}
	asset, err := r.namedEnd(at, r.place(), cell(assetField), eitherLevel)
	if err != nil {
		return err
	}
	r.terms = append(r.terms, term{at, asset, lineage.BusinessTerm{Name: cell(termField), Description: cell(descriptionField)}})
	return nil
}

func (r *reader) addMappings(at lineage.Pos, s shape, cell func(field) string) error {
	flow, err := flowOf(cell)
	if err != nil {
		return err
	}
	sources, err := r.endsOf(at, s, cell, sourceSide)
	if err != nil {
		return err
	}
	targets, err := r.endsOf(at, s, cell, targetSide)
	switch {
	case err != nil:
		return err
	case len(targets) == 0:
		return errors.New("the row names no target")
	case len(sources) == 0 && flow.Expression == "":
		return errors.New("the row names no source, and no expression that would make its target a constant")
	case len(sources)*len(targets) > maxFlowsInRow:
		return fmt.Errorf("the row makes more than the limit of %d flows", maxFlowsInRow)
	case len(sources) == 0:
		sources = []*end{nil}
	}
	process := r.processOf(at, s, cell)
	for _, target := range targets {
		for _, source := range sources {
			r.mappings = append(r.mappings, mapping{at, source, target, flow, process})
		}
	}
	return nil
}

// maxFlowsInRow bounds the product of a row's lists of sources and targets.
const maxFlowsInRow = 100_000

// kinds are the words that people use for a flow's kind. Some also name its operation.
var kinds = map[string]lineage.Flow{
	"": {}, "value": {}, "direct": {}, "data": {}, "copy": {}, "derived": {},
	"columncontrol": {Kind: lineage.ColumnControl},
	"lookup":        {Kind: lineage.ColumnControl, Operation: "Lookup"},
	"rowcontrol":    {Kind: lineage.RowControl},
	"control":       {Kind: lineage.RowControl},
	"indirect":      {Kind: lineage.RowControl},
	"filter":        {Kind: lineage.RowControl, Operation: "Filter"},
	"join":          {Kind: lineage.RowControl, Operation: "Joiner"},
}

func flowOf(cell func(field) string) (lineage.Flow, error) {
	flow, ok := kinds[table.Key(cell(kindField))]
	if !ok {
		return flow, fmt.Errorf("the kind %q is none of value, column control, row control, lookup, filter and join", cell(kindField))
	}
	if operation := cell(operationField); operation != "" {
		flow.Operation = operation
	}
	flow.Expression = cell(expressionField)
	return flow, nil
}

func (r *reader) processOf(at lineage.Pos, s shape, cell func(field) string) *lineage.Asset {
	name := cell(processField)
	if name == "" {
		return nil
	}
	process := &lineage.Asset{ID: name, Kind: lineage.Process}
	if !isID(name) {
		// The folder keeps a job apart from the table that it is named for.
		process.Resource = r.resourceOr(at, r.opts.Resource)
		process.ID = lineage.ID(process.Resource, "processes", name)
	}
	if s == listShape {
		process.Type, process.Description = "Mapping", cell(descriptionField)
	}
	return process
}

func (r *reader) state() {
	for _, m := range r.mappings {
		r.declare(m.at, m.target)
		if m.source == nil {
			r.sink.Asset(m.at, lineage.Asset{ID: m.target.id(), Details: lineage.Details{Expression: m.flow.Expression}})
			continue
		}
		r.declare(m.at, m.source)
		m.flow.Source, m.flow.Target = m.source.id(), m.target.id()
		if m.source.level != columnLevel && m.target.level == columnLevel {
			r.sink.Warn(m.at, "the target is a column and the source a whole table, so the row joins the two tables")
			m.flow.Target = m.target.owner
		}
		if m.process != nil {
			m.flow.Process = m.process.ID
			r.declareOnce(m.at, *m.process)
		}
		r.sink.Flow(m.at, m.flow)
	}
	for _, t := range r.terms {
		r.sink.Asset(t.at, lineage.Asset{ID: t.asset.id(), Details: lineage.Details{BusinessTerms: []lineage.BusinessTerm{t.BusinessTerm}}})
	}
}

func (r *reader) declare(at lineage.Pos, e *end) {
	if e.level != columnLevel {
		r.declareOnce(at, lineage.Asset{ID: e.asTable, Kind: lineage.Dataset, Resource: e.resource})
		return
	}
	r.declareOnce(at, lineage.Asset{ID: e.owner, Kind: lineage.Dataset, Resource: e.resource})
	r.declareOnce(at, lineage.Asset{ID: e.asColumn, Kind: lineage.Field})
}

func (r *reader) declareOnce(at lineage.Pos, a lineage.Asset) {
	// A sheet cannot say that an end is a step, so it does not contradict the catalog there.
	if known := r.inCatalog[a.ID]; known.IsStep() && a.Kind.IsData() {
		return
	}
	if !r.declared[a.ID] {
		r.declared[a.ID] = true
		r.sink.Asset(at, a)
	}
}
