package table

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"

	"headwater/internal/importer"
	"headwater/internal/lineage"
)

const delimiters = ",;\t|"

// findDelimiter gives the delimiter with which one of the first lines is a header.
func findDelimiter(head []byte, isHeader func(*Header) bool) (byte, bool) {
	rows := 0
	for line := range bytes.Lines(head) {
		if len(bytes.Trim(line, delimiters+" \n")) == 0 {
			continue
		}
		if rows++; rows > maxTitleRows {
			break
		}
		for _, delimiter := range []byte(delimiters) {
			if bytes.IndexByte(line, delimiter) < 0 {
				continue
			}
			row, err := newScanner(bytes.NewReader(line), "", delimiter, len(line)).next()
			if err == nil && isHeader(newHeader(row.At, row.Cells)) {
				return delimiter, true
			}
		}
	}
	return 0, false
}

func (r *Reader) readCSV(f importer.File, delimiter byte) error {
	in, err := f.Open()
	if err != nil {
		return err
	}
	defer in.Close()
	s := newScanner(in, f.Name, delimiter, r.Limits.LineBytes)
	table := feed{Reader: r}
	full, short := 0, 0
	for {
		row, err := s.next()
		if errors.Is(err, io.EOF) && table.header == nil {
			return f.Errorf(0, "the header lies inside a quoted cell; close the quote above it")
		} else if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		switch {
		case len(row.Cells) == 1 && strings.HasPrefix(row.Cells[0], "```"), table.header == nil && strings.HasPrefix(row.Cells[0], "sep="):
			// Markdown's fence, and Excel's note of the delimiter.
			continue
		case table.header == nil, strings.TrimSpace(strings.Join(row.Cells, "")) == "":
		case len(row.Cells) >= len(table.header.Names):
			full++
		case s.unended && full > 0 && short == 0:
			return f.Errorf(row.At.Line, "the file is cut off: its last row has %d of %d cells", len(row.Cells), len(table.header.Names))
		default:
			short++
		}
		if err := table.add(row); err != nil {
			return err
		}
	}
}

// scanner splits CSV into rows. Unlike encoding/csv it bounds a row's size, and
// takes the stray quotes of typed SQL as text without also taking a cut-off file.
type scanner struct {
	in        *bufio.Reader
	at        lineage.Pos
	delimiter byte
	limit     int

	// rest is what is left of the line, and size counts the row's bytes.
	rest  string
	size  int
	cells []string
	// unended says that the line had no line end.
	unended bool
}

func newScanner(r io.Reader, file string, delimiter byte, limit int) *scanner {
	return &scanner{in: bufio.NewReader(r), at: lineage.Pos{File: file}, delimiter: delimiter, limit: limit}
}

// next gives io.EOF after the last row.
func (s *scanner) next() (Row, error) {
	s.size, s.cells = 0, s.cells[:0]
	start := lineage.Pos{File: s.at.File, Line: s.at.Line + 1}
	if err := s.readLine(start); err != nil {
		return Row{}, err
	}
	for {
		cell, err := s.cell(start)
		if err != nil {
			return Row{}, err
		}
		if s.cells = append(s.cells, cell); s.rest == "" {
			return Row{At: start, Cells: s.cells}, nil
		}
		s.rest = s.rest[1:]
	}
}

func (s *scanner) readLine(row lineage.Pos) error {
	var line strings.Builder
	for {
		part, err := s.in.ReadSlice('\n')
		line.Write(part)
		if s.size += len(part); s.size > s.limit+1 {
			return importer.LineTooLong(row, s.limit)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if s.unended = errors.Is(err, io.EOF) && line.Len() > 0; err != nil && !s.unended {
			return err
		}
		s.at.Line++
		s.rest = strings.TrimSuffix(line.String(), "\n")
		return nil
	}
}

// cell reads up to the next delimiter or the row's end.
func (s *scanner) cell(row lineage.Pos) (string, error) {
	whole, opened := s.rest, s.at
	if inside, ok := strings.CutPrefix(strings.TrimLeft(whole, " "), `"`); ok {
		s.rest = inside
		text, err := s.quoted(row, opened)
		if err != nil {
			return "", err
		}
		if s.rest = strings.TrimLeft(s.rest, " "); s.rest == "" || s.rest[0] == s.delimiter {
			return text, nil
		}
		if s.at != opened || strings.IndexByte(text, s.delimiter) >= 0 {
			return "", opened.Errorf(lineage.BadUserInput, `a quoted cell goes on after its closing quote; write a quote inside a cell as ""`)
		}
		// The quotes belong to the text, as in "Orders".total.
	}
	end := strings.IndexByte(whole, s.delimiter)
	if end < 0 {
		end = len(whole)
	}
	s.rest = whole[end:]
	return whole[:end], nil
}

// quoted reads up to and including the closing quote.
func (s *scanner) quoted(row, opened lineage.Pos) (string, error) {
	var text strings.Builder
	for {
		before, after, found := strings.Cut(s.rest, `"`)
		text.WriteString(before)
		switch {
		case found && strings.HasPrefix(after, `"`):
			text.WriteByte('"')
			s.rest = after[1:]
		case found:
			s.rest = after
			return text.String(), nil
		default:
			text.WriteByte('\n')
			if err := s.readLine(row); errors.Is(err, io.EOF) {
				return "", opened.Errorf(lineage.BadUserInput, "the file is cut off, or the quote that opens here is never closed")
			} else if err != nil {
				return "", err
			}
		}
	}
}
