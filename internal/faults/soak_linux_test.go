package faults

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"headwater/internal/generate"
)

const (
	soakClients = 64
	soakQuery   = `{ trace(input: {seed: %q, maxHops: 3, controlFlow: COMPLETE}) {
		nodes { lineageHops impactHops asset { id name type } } links { source target kind } } }`
)

func TestManyClientsTraceDuringImports(t *testing.T) {
	var estate bytes.Buffer
	must(t, generate.Native(&estate, generate.Options{Size: sized(0.002, 0.05), Seed: 1}))
	eachStore(t, func(t *testing.T, at site) {
		p := serve(t, at)
		must(t, p.load("estate", estate.Bytes()))
		l := newLedger(t, p, sized(100, 2000))
		var found struct {
			Assets struct{ Nodes []struct{ ID string } }
		}
		must(t, p.query(&found, `{ assets(kinds: [DATASET], first: 3000) { nodes { id } } }`))
		seeds := slices.DeleteFunc(found.Assets.Nodes, func(n struct{ ID string }) bool { return strings.HasPrefix(n.ID, l.imports.source+":") })

		var traces atomic.Int64
		trace := func() error {
			traces.Add(1)
			return p.query(nil, soakQuery, seeds[rand.IntN(len(seeds))].ID)
		}
		stop := repeat(append(slices.Repeat([]func() error{trace}, soakClients),
			func() error { return l.imports.send(p) }, func() error { return l.imports.check(p) })...)
		defer stop()
		memory := sampleMemory(t, p, sized(time.Second, 5*time.Minute))
		must(t, errors.Join(stop()...))
		l.audit(t, p)
		t.Logf("%d traces from %d seeds; %v; median MB in each fifth of the time: %v", traces.Load(), len(seeds), l, memory)
		// A short run is all warming up.
		if full && memory[4] > memory[1]*5/4 {
			t.Errorf("memory grew from %d to %d MB", memory[1], memory[4])
		}
	})
}

var (
	takenBytes    = regexp.MustCompile(`(?m)^go_memstats_sys_bytes (\S+)$`)
	returnedBytes = regexp.MustCompile(`(?m)^go_memstats_heap_released_bytes (\S+)$`)
)

// sampleMemory gives the median, in MB, of what the Go runtime holds in each fifth of a
// time. That leaves out the store's mapped file, and the race detector's own growing memory.
func sampleMemory(t *testing.T, p *process, span time.Duration) (medians [5]int) {
	for i := range medians {
		var samples []float64
		for began := time.Now(); time.Since(began) < span/time.Duration(len(medians)); time.Sleep(span / 100) {
			metrics, err := p.call("/metrics", nil)
			must(t, err)
			samples = append(samples, numberIn(t, metrics, takenBytes)-numberIn(t, metrics, returnedBytes))
		}
		slices.Sort(samples)
		medians[i] = int(samples[len(samples)/2]) >> 20
	}
	return medians
}

func numberIn(t *testing.T, text []byte, pattern *regexp.Regexp) float64 {
	match := pattern.FindSubmatch(text)
	if match == nil {
		t.Fatalf("nothing matches %s", pattern)
	}
	number, err := strconv.ParseFloat(string(match[1]), 64)
	must(t, err)
	return number
}
