package codec

import (
	"bytes"

	"headwater/internal/lineage"
	"headwater/internal/pack"
)

// An edge's flags: its type in the low three bits, its kind in the next two, then these.
const (
	edgeBare uint64 = 1 << (5 + iota)
	edgeSuperseded
	edgeHasVia
	edgeHasCall
)

// AppendEdgeAttributes appends all of an edge but its ends. A plain edge takes one byte.
func AppendEdgeAttributes(buf []byte, e *lineage.Edge) []byte {
	flags := uint64(e.Type) | uint64(e.Kind)<<3
	if e.Bare {
		flags |= edgeBare
	}
	if e.Superseded {
		flags |= edgeSuperseded
	}
	if e.Via != 0 {
		flags |= edgeHasVia
	}
	if e.Call != 0 {
		flags |= edgeHasCall
	}
	buf = pack.Uint(buf, flags)
	if e.Via != 0 {
		buf = pack.Uint(buf, e.Via)
	}
	if e.Call != 0 {
		buf = pack.Uint(buf, e.Call)
	}
	return buf
}

// ReadEdgeAttributes sets all of an edge but its ends.
func ReadEdgeAttributes(r *pack.Reader, e *lineage.Edge) {
	flags := r.Uint()
	e.Type, e.Kind = lineage.EdgeType(flags&7), lineage.FlowKind(flags>>3&3)
	e.Bare, e.Superseded = flags&edgeBare != 0, flags&edgeSuperseded != 0
	e.Via, e.Call = 0, 0
	if flags&edgeHasVia != 0 {
		e.Via = lineage.Key(r.Uint())
	}
	if flags&edgeHasCall != 0 {
		e.Call = lineage.Call(r.Uint())
	}
}

// Rows counts what a delta holds.
func Rows(d *lineage.Delta) int {
	return len(d.Registered) + len(d.Nodes) + len(d.RemovedNodes) + len(d.Edges) + len(d.RemovedEdges) +
		len(d.Records) + len(d.RemovedRecords)
}

// AppendDelta appends a whole delta.
func AppendDelta(buf []byte, d *lineage.Delta) []byte {
	buf = pack.Uint(buf, len(d.Registered))
	for _, reg := range d.Registered {
		buf = pack.String(pack.Uint(buf, reg.Key), reg.ID)
	}
	buf = pack.Uint(buf, len(d.Nodes))
	var body []byte
	for i := range d.Nodes {
		n := &d.Nodes[i]
		body = AppendNode(body[:0], n)
		buf = pack.String(pack.String(pack.Uint(buf, n.Key), n.ID), body)
	}
	buf = pack.Uint(buf, len(d.RemovedNodes))
	for _, key := range d.RemovedNodes {
		buf = pack.Uint(buf, key)
	}
	buf = appendEdges(appendEdges(buf, d.Edges), d.RemovedEdges)
	buf = pack.Uint(buf, len(d.Records))
	for _, rec := range d.Records {
		buf = pack.String(pack.String(buf, rec.Key), rec.Value)
	}
	return pack.Strings(buf, d.RemovedRecords)
}

func appendEdges(buf []byte, edges []lineage.Edge) []byte {
	buf = pack.Uint(buf, len(edges))
	for i := range edges {
		e := &edges[i]
		buf = AppendEdgeAttributes(pack.Uint(pack.Uint(buf, e.Source), e.Target), e)
	}
	return buf
}

// Delta decodes what AppendDelta wrote.
func (d *Decoder) Delta(data []byte) (lineage.Delta, error) {
	r := pack.NewReader(data)
	var delta lineage.Delta
	delta.Registered = readList(&r, func(reg *lineage.Registration) {
		reg.Key, reg.ID = lineage.Key(r.Uint()), r.Text()
	})
	delta.Nodes = readList(&r, func(n *lineage.Node) {
		if d.Node(n, lineage.Key(r.Uint()), r.Text(), r.Bytes()) != nil {
			r.Fail()
		}
	})
	delta.RemovedNodes = readList(&r, func(key *lineage.Key) { *key = lineage.Key(r.Uint()) })
	readEdge := func(e *lineage.Edge) {
		e.Source, e.Target = lineage.Key(r.Uint()), lineage.Key(r.Uint())
		ReadEdgeAttributes(&r, e)
	}
	delta.Edges = readList(&r, readEdge)
	delta.RemovedEdges = readList(&r, readEdge)
	delta.Records = readList(&r, func(rec *lineage.Record) { rec.Key, rec.Value = r.Text(), bytes.Clone(r.Bytes()) })
	delta.RemovedRecords = r.Strings()
	if r.More() || r.Err() != nil {
		return lineage.Delta{}, pack.ErrCorrupt
	}
	return delta, nil
}

func readList[T any](r *pack.Reader, read func(*T)) []T {
	n := r.Count()
	if n == 0 {
		return nil
	}
	list := make([]T, n)
	for i := range list {
		read(&list[i])
	}
	return list
}
