package catalog

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"headwater/internal/lineage"
	"headwater/internal/pack"
)

// write is the working set of one write: what it has read of the base
// revision, and what it has worked out for the next.
type write struct {
	*pages
	tx      *Tx
	options Import
	caller  lineage.Caller
	now     time.Time
	rev     lineage.Revision

	counters  counters
	resources map[string]*resource
	source    source
	stitches  *stitchTable

	// fresh holds the items whose keys this write gives out, in key order.
	fresh   []*item
	known   map[lineage.Key]*item
	byID    map[string]*item
	classes map[lineage.Class]*lineage.Class
	// bequests caches typesDownTo.
	bequests map[*lineage.Class]string

	// touched holds the raw ids whose claims changed, and dirty the assets to derive again.
	touched, dirty []*item
	// rebuilt holds the assets whose node was derived again.
	rebuilt []*item
	// members holds the fields and ports of the groups that are derived, by owner.
	members map[lineage.Key][]*item
	// steps holds the steps that derived edges touch.
	steps []*item
	// rollup and claimBuffer are reused from one group to the next.
	rollup      rollup
	claimBuffer []flowClaim

	// records holds the new value of each changed record; nil removes it.
	records        map[string][]byte
	added, removed []lineage.Edge

	flowsAdded, flowsRemoved int
	// skipped holds why stated flows give no edge, by their ends' raw keys.
	skipped map[[2]lineage.Key]string
	faults  []fault
}

// counters is the catalog's one record about itself.
type counters struct {
	nextKey lineage.Key
	// stitched is the revision at which stitches last changed, or 0.
	stitched lineage.Revision
}

// fault is a declaration or a stitch that cannot stand beside the other claims.
type fault struct {
	id      string
	stitch  bool
	message string
}

func newWrite(tx *Tx, options Import, caller lineage.Caller, now time.Time) *write {
	return &write{
		pages: newPages(tx.base.View), tx: tx, options: options, caller: caller, now: now, rev: tx.base.Revision() + 1,
		counters: counters{nextKey: 1}, resources: map[string]*resource{},
		known: map[lineage.Key]*item{}, classes: map[lineage.Class]*lineage.Class{}, bequests: map[*lineage.Class]string{},
		records: map[string][]byte{}, skipped: map[[2]lineage.Key]string{},
	}
}

func (w *write) run(ctx context.Context) error {
	if len(w.tx.parts) == 0 && !w.tx.cleared {
		return nil
	}
	steps := []func(context.Context) error{
		w.restate, w.deriveRoots, w.restitch, w.deriveAssets, w.deriveEdges, w.account,
	}
	for i, step := range steps {
		w.progress("linking", i, len(steps))
		if err := cmp.Or(step(ctx), w.damaged, ctx.Err()); err != nil {
			return err
		}
		if len(w.records) == 0 || len(w.faults) > 0 {
			break
		}
	}
	return nil
}

func (w *write) progress(stage string, done, total int) {
	if w.options.Progress != nil {
		w.options.Progress(stage, done, total)
	}
}

func (c counters) encode() []byte { return pack.Uint(pack.Uint(nil, c.nextKey), c.stitched) }

func decodeCounters(value []byte) (counters, error) {
	r := pack.NewReader(value)
	return counters{nextKey: lineage.Key(r.Uint()), stitched: lineage.Revision(r.Uint())}, r.Err()
}

// stageRows bounds one delta, and so the memory that staging takes.
const stageRows = 100_000

// stage hands the write to the store, in key order.
func (w *write) stage(ctx context.Context, writer lineage.Writer) error {
	if len(w.records) == 0 {
		return nil
	}
	// Only the results are needed from here on, and a large import is at its peak.
	w.byID, w.cached = nil, nil
	changed := w.changedAssets()
	total := len(w.fresh) + len(changed) + len(w.added) + len(w.removed) + len(w.records)
	s := stager{stage: func(delta lineage.Delta, done int) error {
		w.progress("storing", done, total)
		return writer.Stage(ctx, delta)
	}}
	w.stageAssets(&s, changed)
	for _, edge := range w.removed {
		s.delta.RemovedEdges = append(s.delta.RemovedEdges, edge)
		s.count(1)
	}
	for _, edge := range w.added {
		s.delta.Edges = append(s.delta.Edges, edge)
		s.count(1)
	}
	for _, key := range slices.Sorted(maps.Keys(w.records)) {
		if value := w.records[key]; value == nil {
			s.delta.RemovedRecords = append(s.delta.RemovedRecords, key)
		} else {
			s.delta.Records = append(s.delta.Records, lineage.Record{Key: key, Value: value})
		}
		s.count(1)
	}
	s.flush()
	return s.err
}

// stageAssets stages each new id with its node, and all of them before any
// older node that may come to point at one.
func (w *write) stageAssets(s *stager, changed []*item) {
	// A parent mostly has a smaller key than its child. Where not, it goes first.
	early := map[*item]bool{}
	for _, it := range w.fresh {
		if it.node != nil && it.node.Parent > it.key {
			early[w.item(it.node.Parent)] = true
		}
		if it.node != nil && it.node.Owner > it.key {
			early[w.item(it.node.Owner)] = true
		}
	}
	for _, it := range slices.SortedFunc(maps.Keys(early), byKey) {
		s.delta.Registered = append(s.delta.Registered, lineage.Registration{Key: it.key, ID: it.id})
	}
	for _, it := range w.fresh {
		if !early[it] {
			s.delta.Registered = append(s.delta.Registered, lineage.Registration{Key: it.key, ID: it.id})
		}
		if it.node == nil {
			s.count(1)
			continue
		}
		s.delta.Nodes = append(s.delta.Nodes, *it.node)
		s.count(2)
	}
	for _, it := range changed {
		switch {
		case it.key >= w.stored:
			continue
		case it.node == nil:
			s.delta.RemovedNodes = append(s.delta.RemovedNodes, it.key)
		default:
			s.delta.Nodes = append(s.delta.Nodes, *it.node)
		}
		s.count(1)
	}
}

// stager gathers rows into deltas of a bounded size. It keeps the first error.
type stager struct {
	stage        func(delta lineage.Delta, done int) error
	delta        lineage.Delta
	done, staged int
	err          error
}

func (s *stager) count(rows int) {
	if s.done += rows; s.done-s.staged >= stageRows {
		s.flush()
	}
}

func (s *stager) flush() {
	if s.err == nil && s.done > s.staged {
		s.err = s.stage(s.delta, s.done)
	}
	s.delta, s.staged = lineage.Delta{}, s.done
}
