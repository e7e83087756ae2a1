package backup

import (
	"bytes"
	"context"
	"io"
	"time"

	"headwater/internal/lineage"
	"headwater/internal/pack"
	"headwater/internal/store/codec"
)

// sink takes the parts of a backup, in their order.
type sink interface {
	revision(context.Context, lineage.RevisionInfo) error
	delta(context.Context, lineage.Delta) error
	state(context.Context, []lineage.StateWrite) error
}

type discard struct{}

func (discard) revision(context.Context, lineage.RevisionInfo) error { return nil }
func (discard) delta(context.Context, lineage.Delta) error           { return nil }
func (discard) state(context.Context, []lineage.StateWrite) error    { return nil }

// Verify reads a whole backup. It fails with BadUserInput if that is cut off or damaged.
func Verify(ctx context.Context, r io.Reader) (Summary, error) {
	p, err := parse(ctx, r, discard{})
	return p.Summary, err
}

// parser decodes frames, and holds them to their order.
type parser struct {
	Summary
	checksum []byte
	decoder  codec.Decoder
	// last is the kind of the frame before, and next the revision that is due.
	last byte
	next lineage.Revision
}

func parse(ctx context.Context, r io.Reader, to sink) (parser, error) {
	frames, err := newFrameReader(r)
	if err != nil {
		return parser{}, err
	}
	defer frames.zstd.Close()
	var p parser
	for p.last != endFrame {
		kind, payload, err := frames.next()
		if err == nil {
			err = ctx.Err()
		}
		if err == nil && !p.expects(kind) {
			err = damaged("its parts are out of order")
		}
		if err == nil {
			err = p.take(ctx, kind, payload, to)
		}
		if err != nil {
			return parser{}, err
		}
		p.last = kind
	}
	p.Bytes = frames.source.n
	return p, nil
}

func (p *parser) expects(kind byte) bool {
	switch {
	case p.last == 0:
		return kind == spanFrame
	case kind == deltaFrame:
		return p.last == revisionFrame || p.last == deltaFrame
	case p.next <= p.Head:
		return kind == revisionFrame
	default:
		return kind == stateFrame || kind == endFrame
	}
}

func (p *parser) take(ctx context.Context, kind byte, payload []byte, to sink) error {
	r := pack.NewReader(payload)
	switch kind {
	case spanFrame:
		p.Oldest, p.Head = lineage.Revision(r.Uint()), lineage.Revision(r.Uint())
		if p.next = max(p.Oldest, 1); r.Err() == nil && p.Oldest <= p.Head {
			return nil
		}
	case revisionFrame:
		info := lineage.RevisionInfo{Revision: lineage.Revision(r.Uint())}
		info.Meta = lineage.Meta{Time: time.UnixMicro(int64(r.Uint())).UTC(), Source: r.Text(), Author: r.Text()}
		if r.Err() == nil && info.Revision == p.next {
			p.next++
			return to.revision(ctx, info)
		}
	case deltaFrame:
		if d, err := p.decoder.Delta(payload); err == nil {
			return to.delta(ctx, d)
		}
	case stateFrame:
		var writes []lineage.StateWrite
		for r.More() {
			writes = append(writes, lineage.StateWrite{Key: r.Text(), Value: bytes.Clone(r.Bytes())})
		}
		if p.StateEntries += len(writes); r.Err() == nil {
			return to.state(ctx, writes)
		}
	case endFrame:
		p.checksum = bytes.Clone(payload)
		return nil
	}
	return damaged("a part of it does not decode")
}
