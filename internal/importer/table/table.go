// Package table reads rows under a header, from CSV with any usual delimiter
// and from xlsx workbooks, for the formats that are tables.
package table

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"headwater/internal/importer"
	"headwater/internal/lineage"
)

// maxTitleRows is how many rows may stand above the header.
const maxTitleRows = 50

// Key is what a column's name is known by: its letters and digits, in lower case.
func Key(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// Header is the row that names the columns.
type Header struct {
	At lineage.Pos
	// Names are as written, and Keys as they are known.
	Names, Keys []string
}

func newHeader(at lineage.Pos, cells []string) *Header {
	h := &Header{At: at, Names: slices.Clone(cells)}
	for _, name := range cells {
		h.Keys = append(h.Keys, Key(name))
	}
	return h
}

// Index gives the place of the first of the keys that the header has, or -1.
func (h *Header) Index(keys ...string) int {
	for _, key := range keys {
		if i := slices.Index(h.Keys, key); i >= 0 {
			return i
		}
	}
	return -1
}

// Has reports whether the header has all the keys.
func (h *Header) Has(keys ...string) bool {
	return !slices.ContainsFunc(keys, func(key string) bool { return h.Index(key) < 0 })
}

// Row is a row that is not blank. Its cells are trimmed, and valid until the next row is read.
type Row struct {
	At    lineage.Pos
	Cells []string
}

// Cell gives "" for a column that the header or the row lacks.
func (r Row) Cell(index int) string {
	if index < 0 || index >= len(r.Cells) {
		return ""
	}
	return r.Cells[index]
}

// Reader reads tables of one format.
type Reader struct {
	// IsHeader tells the header from the titles above it.
	IsHeader func(*Header) bool
	// Start is called with each table's header, and gives what takes its rows.
	// An error from that rejects the row.
	Start  func(*Header) func(Row) error
	Limits lineage.Limits
	Sink   lineage.Sink
	// Rows counts the rows read so far, good or bad.
	Rows int
}

// Read reads a CSV file, or each sheet of a workbook.
func (r *Reader) Read(ctx context.Context, f importer.File) error {
	head, err := f.Head()
	if err != nil {
		return err
	}
	if importer.IsWorkbook(head) {
		return r.readWorkbook(ctx, f)
	}
	delimiter, ok := findDelimiter(head, r.IsHeader)
	if !ok {
		return f.Errorf(0, "none of the first %d rows is a header of this format", maxTitleRows)
	}
	return r.readCSV(f, delimiter)
}

// Code and prose hold lines such as "source, target" too.
var (
	codeName  = regexp.MustCompile(`(?i)\.(sql|ddl|md|rst|py|go|java|js|ts|sh|json|jsonl|ya?ml|html?|log)(\.gz)?$`)
	codeStart = regexp.MustCompile(`(?i)\A\s*(--\s|/\*|\{|(select|with|insert|copy|begin|create (or|table|view|temp\w*|materialized))[\s;])`)
)

// Detect reports whether a file starts as a table with such a header.
func Detect(name string, head []byte, isHeader func(*Header) bool) bool {
	if codeName.MatchString(name) || codeStart.Match(head) {
		return false
	}
	_, ok := findDelimiter(head, isHeader)
	return ok
}

// feed takes the rows of one table, from its first title on.
type feed struct {
	*Reader
	header  *Header
	take    func(Row) error
	titles  []lineage.Pos
	hasRows bool
}

func (f *feed) add(row Row) error {
	last := -1
	for i, cell := range row.Cells {
		if row.Cells[i] = strings.TrimFunc(cell, isPadding); row.Cells[i] != "" {
			last = i
		}
	}
	switch {
	case last < 0:
	case f.header == nil:
		return f.tryHeader(row)
	case slices.Equal(row.Cells, f.header.Names):
		// Files that were joined repeat their header.
	case f.supersedes(row):
		if !f.hasRows {
			f.titles = append(f.titles, f.header.At)
		}
		return f.tryHeader(row)
	default:
		f.hasRows = true
		if f.Rows++; last >= len(f.header.Names) {
			f.Sink.Reject(row.At, fmt.Sprintf("the row has %d cells and the header %d; a cell that holds the delimiter needs quotes",
				last+1, len(f.header.Names)))
		} else if err := f.take(row); err != nil {
			f.Sink.Reject(row.At, err.Error())
		}
	}
	return nil
}

// supersedes reports whether a row is a new header: the same columns in another order or
// spelling, or more columns right under a title such as "Source, Target".
func (f *feed) supersedes(row Row) bool {
	// This spares nearly every row the rest.
	first := slices.IndexFunc(row.Cells, func(cell string) bool { return cell != "" })
	if f.hasRows && !slices.Contains(f.header.Keys, Key(row.Cells[first])) {
		return false
	}
	next := newHeader(row.At, row.Cells)
	named := func(h *Header) []string {
		return slices.DeleteFunc(slices.Sorted(slices.Values(h.Keys)), func(key string) bool { return key == "" })
	}
	was, now := named(f.header), named(next)
	return (slices.Equal(was, now) || !f.hasRows && len(now) > len(was)) && f.IsHeader(next)
}

func isPadding(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' }

func (f *feed) tryHeader(row Row) error {
	header := newHeader(row.At, row.Cells)
	if !f.IsHeader(header) {
		f.titles = append(f.titles, row.At)
		return nil
	}
	seen := map[string]bool{}
	for _, name := range header.Names {
		if name != "" && seen[lineage.Fold(name)] {
			return row.At.Errorf(lineage.BadUserInput, "the header names the column %q twice", name)
		}
		seen[lineage.Fold(name)] = true
	}
	if len(f.titles) > 0 {
		f.Sink.Warn(f.titles[0], fmt.Sprintf("passed over what stands above the header in line %d", row.At.Line))
	}
	f.header, f.take, f.titles = header, f.Start(header), nil
	return nil
}
