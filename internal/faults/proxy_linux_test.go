package faults

import (
	"bytes"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// proxy stands between a server and the trial's Neo4j, on loopback.
type proxy struct {
	uri string
	// down drops every connection that is used, and stalled answers none.
	down, stalled atomic.Bool

	mu  sync.Mutex
	cut *cut
}

// cut ends a connection at one of a writer's statements, all of which name the lease.
type cut struct {
	// skip is how many statements pass first.
	skip int
	// delivered loses the reply and not the statement.
	delivered bool
	// outage also takes the proxy down, so that asking again fails too.
	outage bool
}

func startProxy(t *testing.T, uri string) *proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	p := &proxy{uri: "bolt://" + listener.Addr().String()}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go p.relay(conn, strings.TrimPrefix(uri, "bolt://"))
		}
	}()
	return p
}

// plan sets the next cut, and reports whether the one before was made.
func (p *proxy) plan(next *cut) (made bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	made, p.cut = p.cut == nil, next
	return made
}

// due gives the cut that falls on some data, if any.
func (p *proxy) due(data []byte) *cut {
	p.mu.Lock()
	defer p.mu.Unlock()
	c := p.cut
	if c == nil || !bytes.Contains(data, []byte("HwLease")) {
		return nil
	}
	if c.skip--; c.skip >= 0 {
		return nil
	}
	p.cut = nil
	return c
}

func (p *proxy) relay(client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	replies := &replies{to: client}
	go func() {
		defer client.Close()
		_, _ = io.Copy(replies, server)
	}()
	buf := make([]byte, 1<<20)
	for {
		n, err := client.Read(buf)
		if err != nil || p.down.Load() {
			return
		}
		if p.stalled.Load() {
			continue
		}
		if c := p.due(buf[:n]); c != nil {
			if p.down.Store(c.outage); !c.delivered {
				return
			}
			replies.lose.Store(true)
		}
		if _, err := server.Write(buf[:n]); err != nil {
			return
		}
	}
}

// replies passes on what Neo4j says or, once told to lose it, fails when Neo4j has committed.
type replies struct {
	to   io.Writer
	lose atomic.Bool
}

func (r *replies) Write(data []byte) (int, error) {
	switch {
	case !r.lose.Load():
		return r.to.Write(data)
	case bytes.Contains(data, []byte("bookmark")):
		return 0, net.ErrClosed
	default:
		return len(data), nil
	}
}
