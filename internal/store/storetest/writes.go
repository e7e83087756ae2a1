package storetest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"headwater/internal/lineage"
)

func testEmpty(s *suite) {
	s.checkHead()
	s.checkOldest(0)
	s.checkFacts(0)
	s.checkRegistry(0)
	s.checkExpand(0, downstream(1))
	s.checkRevisions(10, time.Time{}, 10)
	s.equal("the snapshot", newModel(), newModel().with(s.snapshot(0)...))
}

// testRandomHistory mixes commits, aborts, crashes and prunes. Every kept
// revision must answer as the model does, also while a write is staged.
func testRandomHistory(s *suite) {
	g := newGenerator(1)
	var oldest lineage.Revision
	anyKept := func() lineage.Revision { return oldest + lineage.Revision(g.IntN(int(s.head()-oldest)+1)) }
	for step := range 24 {
		deltas := g.write(s.latest())
		w := s.stage(deltas...)
		s.checkQuestions(g, s.head())
		switch step % 8 {
		case 2:
			s.ok(w.Abort(s.Context()))
		case 5:
			s.crash()
		default:
			s.publish(w, nil, deltas...)
		}
		if step%8 == 7 {
			oldest = min(oldest+3, s.head())
			s.prune(oldest)
		}
		s.checkFacts(s.head())
		s.checkQuestions(g, anyKept())
	}
	s.checkRegistry(oldest)
	for rev := oldest; rev <= s.head(); rev++ {
		s.checkFacts(rev)
	}
}

// testCrashAfterEveryDelta holds that the next write does not publish what a dead one left.
func testCrashAfterEveryDelta(s *suite) {
	g := newGenerator(2)
	s.commit(g.write(s.latest())...)
	for staged := range 4 {
		deltas := g.write(s.latest())
		s.stage(deltas[:staged]...)
		s.crash()
		s.checkHead()
		s.checkFacts(s.head())

		next := lineage.Delta{Records: []lineage.Record{{Key: "next", Value: fmt.Append(nil, staged)}}}
		s.commit(next)
		s.checkFacts(s.head())
		s.checkRegistry(s.head(), deltas[0].Registered...)
		s.equal("the journal after a crash", s.latest(), s.models[s.head()-1].with(s.journal(s.head())...))

		// The dead write's keys are free for other ids.
		s.commit(g.write(s.latest())...)
	}
	s.crash()
	s.checkFacts(s.head())
	s.checkFacts(1)
}

// testLargeWrite makes a hub with more rows than a store is likely to put in a small batch.
func testLargeWrite(s *suite) {
	const last = 6000
	s.commit(tables(1, 1))
	hub := tables(2, last)
	for i := range hub.Nodes {
		hub.Nodes[i].Parent = 1
		hub.Edges = append(hub.Edges, flow(1, hub.Nodes[i].Key))
	}
	s.stage(hub)
	s.crash()
	s.commit(lineage.Delta{Edges: []lineage.Edge{flow(1, 1)}})
	s.checkFacts(2)
	s.checkRegistry(2, hub.Registered[0], hub.Registered[last-2])

	s.commit(hub)
	s.commit(lineage.Delta{RemovedEdges: hub.Edges[1000:1500], RemovedNodes: []lineage.Key{1002, 1200}}, tables(last+1, last+1),
		lineage.Delta{Edges: []lineage.Edge{flow(1, last+1)}})
	s.checkFacts(4)
	for rev := lineage.Revision(2); rev <= 4; rev++ {
		s.checkExpand(rev, downstream(1))
		for _, part := range []string{"t1200", "120", ".t6001\n", "t"} {
			s.checkFind(rev, lineage.AssetQuery{Contains: part, Limit: 20, After: "db://t11", Count: rev == 3})
		}
	}
}

func testNothingStaged(s *suite) {
	s.commit(tables(1, 1))
	w := s.stage(lineage.Delta{})
	rev, err := w.Commit(s.Context(), metaOf(2), nil)
	s.ok(err)
	s.equal("the revision of an empty write", lineage.Revision(1), rev)
	s.ok(w.Abort(s.Context()))
	s.checkHead()
	s.checkRevisions(10, time.Time{}, 10, 1)
}

func testOneWriterAtATime(s *suite) {
	first := s.stage(tables(1, 1))
	ctx, cancel := context.WithTimeout(s.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := s.store.Begin(ctx); !errors.Is(err, context.DeadlineExceeded) {
		s.Fatalf("a second Begin gave %v, want it to wait until its deadline", err)
	}
	bases := make(chan lineage.Revision)
	go func() {
		defer close(bases)
		if second, err := s.store.Begin(s.Context()); err == nil && second.Abort(s.Context()) == nil {
			bases <- second.Base()
		}
	}()
	s.publish(first, nil, tables(1, 1))
	s.equal("the base of the writer that waited", lineage.Revision(1), <-bases)

	// A late Abort must not end the writer that came after.
	third := s.stage(tables(2, 2))
	s.ok(first.Abort(s.Context()))
	s.publish(third, nil, tables(2, 2))
	s.checkFacts(2)
}

func testCancelled(s *suite) {
	s.commit(tables(1, 2), lineage.Delta{Edges: []lineage.Edge{flow(1, 2)}})
	ctx, cancel := context.WithCancel(s.Context())
	cancel()
	for name, err := range readErrors(ctx, s.store.At(1)) {
		if !errors.Is(err, context.Canceled) {
			s.Errorf("%s with a cancelled context gave %v", name, err)
		}
	}
	// A writer whose caller has gone still ends.
	if _, err := s.stage(tables(3, 3)).Commit(ctx, metaOf(2), nil); !errors.Is(err, context.Canceled) {
		s.Fatalf("Commit with a cancelled context gave %v", err)
	}
	_ = s.stage(tables(3, 4)).Abort(ctx)
	s.commit(tables(5, 5))
	s.checkFacts(2)
}

// readErrors tries each way to read a revision.
func readErrors(ctx context.Context, view lineage.View) map[string]error {
	errs, keys := map[string]error{}, []lineage.Key{1}
	_, errs["Nodes"] = view.Nodes(ctx, keys)
	_, errs["Lookup"] = view.Lookup(ctx, []string{"db://t1"})
	_, errs["Children"] = view.Children(ctx, keys)
	_, errs["Find"] = view.Find(ctx, lineage.AssetQuery{Limit: 1})
	_, errs["Expand"] = view.Expand(ctx, downstream(1))
	_, errs["Incoming"] = view.Incoming(ctx, keys)
	_, errs["Records"] = view.Records(ctx, everything, 0)
	return errs
}
