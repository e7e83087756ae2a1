package faults

import (
	"errors"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestKilledAtRandomMoments(t *testing.T) {
	eachStore(t, func(t *testing.T, at site) {
		// At full size an import takes several of the store's batches.
		tables := sized(300, 40_000)
		if strings.HasSuffix(t.Name(), "neo4j") {
			tables = sized(300, 5000)
		}
		p := serve(t, at)
		l := newLedger(t, p, tables)
		// The first replacement is slow, as Neo4j plans its statements.
		must(t, l.imports.send(p))
		started := time.Now()
		must(t, l.imports.send(p))
		span := 3 * time.Since(started) / 2

		random, kills, undone := rand.New(rand.NewPCG(7, 9)), sized(2, 50), 0
		var slowest time.Duration
		for range kills {
			stop := repeat(l.writers(p, 2)...)
			time.Sleep(time.Duration(random.Int64N(int64(span))))
			p.end(syscall.SIGKILL)
			for _, err := range stop() {
				if err != nil && !errors.Is(err, errNoAnswer) {
					t.Fatalf("before the kill: %v", err)
				}
			}
			started = time.Now()
			p = serve(t, at)
			slowest = max(slowest, time.Since(started))
			if l.audit(t, p) < l.imports.sent {
				undone++
			}
		}
		t.Logf("%d kills within %v of the start of writing, %d of which undid an import; slowest restart %v; %v",
			kills, span.Round(time.Millisecond), undone, slowest.Round(time.Millisecond), l)
	})
}

func TestSecondProcessOnAFolderIsRefused(t *testing.T) {
	at := folderSite(t.TempDir())
	p := serve(t, at)
	l := newLedger(t, p, 2)
	if output, err := command(at, "serve", "--listen", "127.0.0.1:0"); err == nil || !strings.Contains(output, "in use by another Headwater process") {
		t.Fatalf("got %v: %s", err, output)
	}
	l.audit(t, p)
}
