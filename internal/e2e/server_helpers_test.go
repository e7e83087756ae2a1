package e2e

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"

	"headwater/internal/lineage"
	"headwater/internal/server"
)

// tableChain is a catalog in which db://t0 flows to db://t1, and so on for that many flows.
func tableChain(flows int) string {
	var b strings.Builder
	for i := range flows + 1 {
		fmt.Fprintf(&b, `{"asset":{"id":"db://t%d","kind":"DATASET"}}`+"\n", i)
		if i > 0 {
			fmt.Fprintf(&b, `{"flow":{"source":"db://t%d","target":"db://t%d"}}`+"\n", i-1, i)
		}
	}
	return b.String()
}

func completedRun(job string) string {
	return `{"eventType":"COMPLETE","eventTime":"2026-03-01T00:00:00Z","producer":"test","run":{"runId":"` + job + `-1"},` +
		`"job":{"namespace":"etl","name":"` + job + `"},"inputs":[{"namespace":"pg://db","name":"in"}],"outputs":[{"namespace":"pg://db","name":"` + job + `_out"}]}`
}

func gzipOf(text string) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte(text)) // a buffer takes every write
	w.Close()
	return b.Bytes()
}

// wantStatus checks a reply's status, and that its body mentions some texts.
func (h *harness) wantStatus(status int, r *reply, mentions ...string) *reply {
	h.t.Helper()
	if r.Status != status {
		h.t.Errorf("got %d %.500s, want %d", r.Status, r.Body, status)
	}
	for _, text := range mentions {
		if !bytes.Contains(r.Body, []byte(text)) {
			h.t.Errorf("%.500s does not mention %s", r.Body, text)
		}
	}
	return r
}

// background sends a query that the test does not wait for, and gives its status or 0.
func (h *harness) background(ctx context.Context, query string) <-chan int {
	status := make(chan int, 1)
	go func() {
		defer close(status)
		request, _ := http.NewRequestWithContext(ctx, http.MethodPost, h.URL+"/graphql", strings.NewReader(`{"query":"`+query+`"}`))
		request.Header.Set("Content-Type", "application/json")
		if response, err := http.DefaultClient.Do(request); err == nil {
			response.Body.Close()
			status <- response.StatusCode
		}
	}()
	return status
}

// stallingStore holds walks, or all reads of the head, until it is released or the caller gives up.
type stallingStore struct {
	lineage.Store
	walks, heads    atomic.Bool
	entered, gaveUp chan struct{}
	released        chan struct{}
}

func newStallingStore() (*stallingStore, option) {
	s := &stallingStore{entered: make(chan struct{}, 100), gaveUp: make(chan struct{}, 100), released: make(chan struct{})}
	return s, withStore(func(store lineage.Store) lineage.Store { s.Store = store; return s })
}

func (s *stallingStore) Head(ctx context.Context) (lineage.Revision, error) {
	if s.heads.Load() {
		<-s.released // as a driver that does not heed its context
	}
	return s.Store.Head(ctx)
}

func (s *stallingStore) At(rev lineage.Revision) lineage.View {
	return stallingView{s.Store.At(rev), s}
}

type stallingView struct {
	lineage.View
	store *stallingStore
}

func (v stallingView) Expand(ctx context.Context, reach lineage.Reach) (lineage.Subgraph, error) {
	if v.store.walks.Load() {
		v.store.entered <- struct{}{}
		select {
		case <-v.store.released:
		case <-ctx.Done():
			v.store.gaveUp <- struct{}{}
			return lineage.Subgraph{}, ctx.Err()
		}
	}
	return v.View.Expand(ctx, reach)
}

// serverLog keeps all that a server logs.
type serverLog struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *serverLog) option() option {
	return withConfig(func(c *server.Config) { c.Log = zerolog.New(l) })
}

func (l *serverLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *serverLog) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}
