package sheet

import (
	"slices"

	"headwater/internal/importer/table"
)

// shape is how a sheet names the ends of its flows.
type shape int

const (
	noShape shape = iota
	// pairShape has a cell for the table and one for the column.
	pairShape
	// nameShape has one cell with a whole name.
	nameShape
	// listShape, IBM's, has one cell with a list of columns' whole names.
	listShape
	// termShape has no flows, but assets and their terms.
	termShape
)

// field is a column that we read.
type field int

const (
	kindField field = iota
	levelField
	processField
	operationField
	expressionField
	descriptionField
	assetField
	termField

	sourceSide
	targetSide = sourceSide + sideFields
	fieldCount = targetSide + sideFields
)

// The fields of a side, counted from it.
const (
	nameField field = iota
	tableField
	columnField
	resourceField
	databaseField
	schemaField
	sideFields
)

var sideWords = map[field][]string{sourceSide: {"source", "src", "from"}, targetSide: {"target", "tgt", "to", "destination"}}

var columnWords = []string{"column", "columnname", "field", "fieldname", "attribute"}

// layout places each field in a header, at -1 if it is absent.
type layout struct {
	shape   shape
	columns [fieldCount]int
}

func isHeader(h *table.Header) bool { return layoutOf(h).shape != noShape }

func (l layout) reads(column int) bool { return slices.Contains(l.columns[:], column) }

func layoutOf(h *table.Header) layout {
	var l layout
	for f := range l.columns {
		l.columns[f] = -1
	}
	switch {
	case l.findPair(h, tableField, "table", "tablename", "dataset", "entity"):
		l.shape = pairShape
		l.findSides(h, columnField, columnWords...)
	case l.findPair(h, columnField, columnWords...) && l.findPair(h, tableField, ""):
		l.shape = pairShape
	case l.findPair(h, nameField, "", "id", "asset"):
		l.shape = nameShape
		l.columns[levelField] = h.Index("level")
	case l.findPair(h, nameField, "columns", "column"):
		l.shape = listShape
		l.columns[descriptionField] = h.Index("specificationdescription")
	default:
		return l.withTerms(h)
	}
	l.findSides(h, resourceField, "resource", "system")
	l.findSides(h, databaseField, "database", "db")
	l.findSides(h, schemaField, "schema")
	l.columns[kindField] = h.Index("kind", "flowkind")
	l.columns[processField] = h.Index("process", "job")
	l.columns[operationField] = h.Index("operation", "function")
	l.columns[expressionField] = h.Index("expression", "rule", "transformation", "transformationrule", "transformationlogic")
	if l.shape == listShape {
		l.columns[processField] = h.Index("name", "process", "job")
	}
	return l
}

func (l layout) withTerms(h *table.Header) layout {
	l.columns[assetField] = h.Index("asset", "assetid")
	l.columns[termField] = h.Index("businessterm", "term", "glossaryterm")
	l.columns[descriptionField] = h.Index("definition", "description", "termdescription")
	if l.columns[assetField] >= 0 && l.columns[termField] >= 0 {
		l.shape = termShape
	}
	return l
}

// findSides looks for a side's word followed by one of the endings.
func (l *layout) findSides(h *table.Header, f field, endings ...string) {
	for side, words := range sideWords {
		var keys []string
		for _, word := range words {
			for _, ending := range endings {
				keys = append(keys, word+ending)
			}
		}
		l.columns[side+f] = h.Index(keys...)
	}
}

// findPair is findSides for a field that both sides must have.
func (l *layout) findPair(h *table.Header, f field, endings ...string) bool {
	l.findSides(h, f, endings...)
	if l.columns[sourceSide+f] < 0 || l.columns[targetSide+f] < 0 {
		l.columns[sourceSide+f], l.columns[targetSide+f] = -1, -1
		return false
	}
	return true
}
