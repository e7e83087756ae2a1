package table

import (
	"bufio"
	"encoding/csv"
	"io"
	"strconv"
	"strings"

	"headwater/internal/exporter"
	"headwater/internal/lineage"
)

// bufferBytes makes few, large writes to a connection.
const bufferBytes = 64 << 10

type csvWriter struct {
	out *csv.Writer
	row []string
}

// newCSV starts with the header, which stays in the buffer until rows follow.
func newCSV(w io.Writer, columns []column) (rowWriter, error) {
	c := &csvWriter{out: csv.NewWriter(bufio.NewWriterSize(w, bufferBytes))}
	for _, col := range columns {
		c.text(col.name)
	}
	return c, c.endRow()
}

func (c *csvWriter) text(s string)               { c.row = append(c.row, defuse(s)) }
func (c *csvWriter) number(n int)                { c.row = append(c.row, strconv.Itoa(n)) }
func (c *csvWriter) flag(b bool)                 { c.row = append(c.row, strconv.FormatBool(b)) }
func (c *csvWriter) owners(list []lineage.Owner) { c.text(exporter.Owners(list)) }

func (c *csvWriter) endRow() error {
	row := c.row
	c.row = row[:0]
	return c.out.Write(row)
}

func (c *csvWriter) finish() error {
	c.out.Flush()
	return c.out.Error()
}

// defuse puts an apostrophe before what a spreadsheet would take for a formula.
// It looks past apostrophes that are there, so that a script can undo it exactly.
func defuse(s string) string {
	for _, r := range s {
		switch {
		case r >= 'A' && r <= 'z':
			return s
		case strings.ContainsRune("=+-@\t\r\n＝＋－＠", r):
			return "'" + s
		case r != '\'' && r != ' ':
			return s
		}
	}
	return s
}
