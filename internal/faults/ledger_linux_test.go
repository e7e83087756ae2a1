package faults

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// imports replaces one source with version after version, and knows which may
// be showing. A version is a hub that feeds some tables, each named for the
// version. It keeps half of the tables before it, drops half, and adds or
// revives as many, so any mix of two versions can be told from a whole one.
type imports struct {
	source string
	tables int

	mu sync.Mutex
	// acked is the last version to be acknowledged, and sent the last to be tried.
	acked, sent int
}

func (im *imports) table(version, i int) string {
	return fmt.Sprintf("%s://t%d", im.source, (version*im.tables/2+i)%(3*im.tables))
}

func (im *imports) content(version int) []byte {
	var b bytes.Buffer
	fmt.Fprintf(&b, `{"asset":{"id":"%s://hub","kind":"DATASET"}}`+"\n", im.source)
	for i := range im.tables {
		id := im.table(version, i)
		fmt.Fprintf(&b, `{"asset":{"id":%q,"kind":"DATASET","name":"%d","description":"%[2]d"}}`+"\n", id, version)
		fmt.Fprintf(&b, `{"flow":{"source":"%s://hub","target":%q}}`+"\n", im.source, id)
	}
	return b.Bytes()
}

func (im *imports) send(p *process) error {
	im.mu.Lock()
	im.sent++
	version := im.sent
	im.mu.Unlock()
	err := p.load(im.source, im.content(version))
	if err == nil {
		im.mu.Lock()
		im.acked = max(im.acked, version)
		im.mu.Unlock()
	}
	return err
}

func (im *imports) bounds() (acked, sent int) {
	im.mu.Lock()
	defer im.mu.Unlock()
	return im.acked, im.sent
}

// check fails unless one whole version shows, no older than the last acknowledged.
func (im *imports) check(p *process) error {
	_, err := im.checked(p)
	return err
}

// checked is check that also gives the version.
func (im *imports) checked(p *process) (int, error) {
	least, _ := im.bounds()
	version, err := im.showing(p)
	if _, most := im.bounds(); err == nil && (version < least || version > most) {
		err = fmt.Errorf("version %d of %s shows, want one from %d to %d", version, im.source, least, most)
	}
	return version, err
}

// showing gives the version that a server shows, by way of both the graph and the search.
func (im *imports) showing(p *process) (int, error) {
	var set struct {
		ImpactSet struct {
			Revision string
			Nodes    []struct {
				Asset struct{ ID, Name, Description string }
			}
		}
	}
	err := p.query(&set, `{ impactSet(input: {seeds: ["%s://hub"]}, first: 100000) { revision nodes { asset { id name description } } } }`, im.source)
	if err != nil {
		return 0, err
	}
	var search struct{ Assets struct{ TotalCount int } }
	err = p.query(&search, `{ assets(resources: [%q], includeVirtual: true, atRevision: %q) { totalCount } }`, im.source, set.ImpactSet.Revision)
	if err != nil {
		return 0, err
	}
	nodes := set.ImpactSet.Nodes
	if len(nodes) != im.tables || search.Assets.TotalCount != im.tables+1 {
		return 0, fmt.Errorf("%s is not whole: the hub feeds %d of %d tables, among %d assets", im.source, len(nodes), im.tables, search.Assets.TotalCount)
	}
	version, _ := strconv.Atoi(nodes[0].Asset.Name)
	wanted := map[string]bool{}
	for i := range im.tables {
		wanted[im.table(version, i)] = true
	}
	for _, n := range nodes {
		if a := n.Asset; !wanted[a.ID] || a.Name != nodes[0].Asset.Name || a.Description != a.Name {
			return 0, fmt.Errorf("version %d of %s is mixed with %+v", version, im.source, a)
		}
	}
	return version, nil
}

// events sends OpenLineage events, in each of which a new job writes two new
// tables from the one source, and knows which were acknowledged.
type events struct {
	mu    sync.Mutex
	sent  int
	acked []int
}

const eventFormat = `{"eventType":"COMPLETE","eventTime":%[2]q,"producer":"trial",
"run":{"runId":"00000000-0000-4000-8000-%012[1]d"},"job":{"namespace":"trial","name":"job%[1]d",
"facets":{"documentation":{"description":%[3]q}}},
"inputs":[{"namespace":"trial://events","name":"source"}],
"outputs":[{"namespace":"trial://events","name":"%[1]d_a"},{"namespace":"trial://events","name":"%[1]d_b"}]}`

func (ev *events) send(p *process) error { return ev.sendDescribed(p, "") }

func (ev *events) sendDescribed(p *process, description string) error {
	ev.mu.Lock()
	ev.sent++
	number := ev.sent
	ev.mu.Unlock()
	_, err := p.call("/api/v1/lineage", fmt.Appendf(nil, eventFormat, number, time.Now().Format(time.RFC3339), description))
	if err == nil {
		ev.mu.Lock()
		ev.acked = append(ev.acked, number)
		ev.mu.Unlock()
	}
	return err
}

// missing counts the acknowledged events that do not show, and fails if any event shows in part.
func (ev *events) missing(p *process) (int, error) {
	ev.mu.Lock()
	acked := slices.Clone(ev.acked)
	ev.mu.Unlock()
	outputs := map[int]int{}
	for after := "null"; after != ""; {
		var set struct {
			ImpactSet struct {
				IDs      []string
				PageInfo struct {
					HasNextPage bool
					EndCursor   string
				}
			}
		}
		err := p.query(&set, `{ impactSet(input: {seeds: ["trial://events/source"], skipUnresolved: true}, first: 100000, after: %s) {
			ids pageInfo { hasNextPage endCursor } } }`, after)
		if err != nil {
			return 0, err
		}
		for _, id := range set.ImpactSet.IDs {
			number, _ := strconv.Atoi(strings.TrimPrefix(id[:len(id)-len("_a")], "trial://events/"))
			outputs[number]++
		}
		if after = ""; set.ImpactSet.PageInfo.HasNextPage {
			after = strconv.Quote(set.ImpactSet.PageInfo.EndCursor)
		}
	}
	for number, count := range outputs {
		if count != 2 {
			return 0, fmt.Errorf("event %d shows with %d of its 2 outputs", number, count)
		}
	}
	return len(slices.DeleteFunc(acked, func(number int) bool { return outputs[number] > 0 })), nil
}

// checkWhole may run while events are being sent.
func (ev *events) checkWhole(p *process) error {
	_, err := ev.missing(p)
	return err
}

// awaitAll waits until the inbox has given up every acknowledged event.
func (ev *events) awaitAll(t *testing.T, p *process) {
	t.Helper()
	eventually(t, func() error {
		missing, err := ev.missing(p)
		if must(t, err); missing > 0 {
			return fmt.Errorf("%d acknowledged events do not show", missing)
		}
		return nil
	})
}

// ledger is all that a trial has written.
type ledger struct {
	imports imports
	events  events
}

// newLedger writes a first version and event.
func newLedger(t *testing.T, p *process, tables int) *ledger {
	t.Helper()
	l := &ledger{imports: imports{source: "main", tables: tables}}
	must(t, l.imports.send(p))
	must(t, l.events.send(p))
	return l
}

// writers are one client that imports, and some that send events.
func (l *ledger) writers(p *process, senders int) []func() error {
	send := func() error { return l.events.send(p) }
	return append(slices.Repeat([]func() error{send}, senders), func() error { return l.imports.send(p) })
}

// audit holds that nothing is lost or partial, and that another write, which
// would publish whatever a dead one left behind, changes nothing in that. It
// gives the version that shows.
func (l *ledger) audit(t *testing.T, p *process) int {
	t.Helper()
	must(t, l.imports.check(p))
	must(t, l.events.checkWhole(p))
	next := imports{source: "next", tables: 2, sent: l.imports.sent + l.events.sent}
	must(t, next.send(p))
	must(t, next.check(p))
	version, err := l.imports.checked(p)
	must(t, err)
	l.events.awaitAll(t, p)
	return version
}

func (l *ledger) String() string {
	return fmt.Sprintf("%d imports of %d tables tried; %d events acknowledged of %d sent", l.imports.sent, l.imports.tables, len(l.events.acked), l.events.sent)
}
