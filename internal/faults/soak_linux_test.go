package faults

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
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

var residentAnonymous = regexp.MustCompile(`RssAnon:\s+(\d+) kB`)

// sampleMemory gives the median, in MB, of a process's own memory in each fifth
// of a time. That leaves out the store's mapped file, which the kernel may take back.
func sampleMemory(t *testing.T, p *process, span time.Duration) (medians [5]int) {
	for i := range medians {
		var samples [21]int
		for j := range samples {
			time.Sleep(span / time.Duration(len(medians)*len(samples)))
			status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
			must(t, err)
			match := residentAnonymous.FindSubmatch(status)
			if match == nil {
				t.Fatal("the server has ended")
			}
			samples[j], _ = strconv.Atoi(string(match[1]))
		}
		slices.Sort(samples[:])
		medians[i] = samples[len(samples)/2] >> 10
	}
	return medians
}
