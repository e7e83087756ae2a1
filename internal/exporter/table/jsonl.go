package table

import (
	"io"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"headwater/internal/lineage"
)

// jsonWriter writes an object on each line. It appends, since reflection would
// take longer than the walk that found the rows.
type jsonWriter struct {
	w   io.Writer
	buf []byte
	// leads holds what comes before each cell, and tail what ends a line.
	leads []string
	tail  string
	cell  int
}

// newJSON nests each object under a key, unless that is empty.
func newJSON(w io.Writer, key string, columns []column) *jsonWriter {
	j, lead := &jsonWriter{w: w, tail: "}\n"}, "{"
	if key != "" {
		lead, j.tail = `{"`+key+`":{`, "}}\n"
	}
	for _, col := range columns {
		j.leads, lead = append(j.leads, lead+`"`+col.name+`":`), ","
	}
	return j
}

func (j *jsonWriter) lead() []byte {
	j.cell++
	return append(j.buf, j.leads[j.cell-1]...)
}

func (j *jsonWriter) text(s string) { j.buf = appendText(j.lead(), s) }
func (j *jsonWriter) number(n int)  { j.buf = strconv.AppendInt(j.lead(), int64(n), 10) }
func (j *jsonWriter) flag(b bool)   { j.buf = strconv.AppendBool(j.lead(), b) }

func (j *jsonWriter) owners(list []lineage.Owner) {
	j.buf = append(j.lead(), '[')
	for i, owner := range list {
		if i > 0 {
			j.buf = append(j.buf, ',')
		}
		j.buf = appendText(append(j.buf, `{"name":`...), owner.Name)
		j.buf = append(appendText(append(j.buf, `,"email":`...), owner.Email), '}')
	}
	j.buf = append(j.buf, ']')
}

func appendText(buf []byte, s string) []byte {
	if s == "" {
		return append(buf, "null"...)
	}
	// The only error is for bytes that are not UTF-8, which it replaces, as the API does.
	buf, _ = jsontext.AppendQuote(buf, s)
	return buf
}

func (j *jsonWriter) endRow() error {
	if j.buf, j.cell = append(j.buf, j.tail...), 0; len(j.buf) < bufferBytes {
		return nil
	}
	return j.finish()
}

func (j *jsonWriter) finish() (err error) {
	if len(j.buf) > 0 {
		_, err = j.w.Write(j.buf)
	}
	j.buf = j.buf[:0]
	return err
}
