package native

import (
	"bytes"

	"headwater/internal/lineage"
)

// plainReader reads the lines that make up most of a large file, about twice as
// fast as the JSON decoder: an asset or a flow whose values are all strings
// without escapes. Any other line, and so every faulty one, it leaves to readLine.
type plainReader struct {
	rest []byte
	// Each line's values are compared with the last one's, to spare copies of those that repeat.
	lastAsset asset
	lastFlow  flow
}

func (p *plainReader) read(at lineage.Pos, line []byte, sink lineage.Sink) bool {
	p.rest = line
	if !p.take('{') {
		return false
	}
	key, ok := p.text()
	if !ok || !p.take(':') || !p.take('{') {
		return false
	}
	switch string(key) {
	case "flow":
		return p.flow() && p.lastFlow.state(at, sink) == nil
	case "asset":
		return p.asset() && p.lastAsset.state(at, sink) == nil
	}
	return false
}

var (
	flowFields  = []string{"source", "target", "kind", "process", "context", "operation", "expression"}
	assetFields = []string{"id", "kind", "name", "type", "parent", "resource", "description", "expression", "url"}
)

func (p *plainReader) flow() bool {
	f := &p.lastFlow
	return p.members(flowFields, []*string{&f.Source, &f.Target, &f.Kind, &f.Process, &f.Context, &f.Operation, &f.Expression})
}

func (p *plainReader) asset() bool {
	a := &p.lastAsset
	return p.members(assetFields, []*string{&a.ID, &a.Kind, &a.Name, &a.Type, &a.Parent, &a.Resource, &a.Description, &a.Expression, &a.URL})
}

// members reads to the end of the line, and sets every value: to "" if its name is absent.
func (p *plainReader) members(names []string, values []*string) bool {
	var seen uint
	for more := true; more; more = p.take(',') {
		key, ok := p.text()
		if !ok || !p.take(':') {
			return false
		}
		i := 0
		for i < len(names) && names[i] != string(key) {
			i++
		}
		value, ok := p.text()
		if !ok || i == len(names) || seen&(1<<i) != 0 {
			return false
		}
		if seen |= 1 << i; *values[i] != string(value) {
			*values[i] = string(value)
		}
	}
	for i, value := range values {
		if seen&(1<<i) == 0 {
			*value = ""
		}
	}
	closed := p.take('}')
	return closed && p.take('}') && len(p.rest) == 0
}

// take passes over spaces, and over c if that comes next.
func (p *plainReader) take(c byte) bool {
	for len(p.rest) > 0 && p.rest[0] == ' ' {
		p.rest = p.rest[1:]
	}
	if len(p.rest) == 0 || p.rest[0] != c {
		return false
	}
	p.rest = p.rest[1:]
	return true
}

// text reads a string without escapes. The file is known to be UTF-8.
func (p *plainReader) text() ([]byte, bool) {
	if !p.take('"') {
		return nil, false
	}
	end := bytes.IndexByte(p.rest, '"')
	if end < 0 {
		return nil, false
	}
	text := p.rest[:end]
	for _, c := range text {
		if c < ' ' || c == '\\' {
			return nil, false
		}
	}
	p.rest = p.rest[end+1:]
	return text, true
}
