package storetest

import (
	"errors"
	"fmt"
	"time"

	"headwater/internal/lineage"
)

func (s *suite) checkOldest(want lineage.Revision) {
	s.Helper()
	oldest, err := s.store.Oldest(s.Context())
	s.ok(err)
	s.equal("the oldest revision", want, oldest)
}

func (s *suite) checkRevisions(from lineage.Revision, until time.Time, limit int, revisions ...lineage.Revision) {
	s.Helper()
	var want []lineage.RevisionInfo
	for _, rev := range revisions {
		want = append(want, lineage.RevisionInfo{Revision: rev, Meta: metaOf(rev)})
	}
	got, err := s.store.Revisions(s.Context(), from, until, limit)
	s.ok(err)
	s.equal(fmt.Sprintf("Revisions(%d, %v, %d)", from, until, limit), want, got)
}

func collect(deltas *[]lineage.Delta) func(lineage.Delta) error {
	return func(d lineage.Delta) error {
		*deltas = append(*deltas, cloneDelta(d))
		return nil
	}
}

func (s *suite) snapshot(rev lineage.Revision) (deltas []lineage.Delta) {
	s.Helper()
	s.ok(s.store.Snapshot(s.Context(), rev, collect(&deltas)))
	return deltas
}

func (s *suite) journal(rev lineage.Revision) (deltas []lineage.Delta) {
	s.Helper()
	s.ok(s.store.Journal(s.Context(), rev, collect(&deltas)))
	return deltas
}

func testRevisions(s *suite) {
	for key := range lineage.Key(5) {
		s.commit(tables(key+1, key+1))
	}
	w := s.stage(tables(6, 6))
	s.checkRevisions(100, time.Time{}, 10, 5, 4, 3, 2, 1)
	s.checkRevisions(4, time.Time{}, 2, 4, 3)
	s.checkRevisions(0, time.Time{}, 2)
	s.checkRevisions(5, metaOf(3).Time, 2, 3, 2)
	s.checkRevisions(5, metaOf(3).Time.Add(-time.Microsecond), 10, 2, 1)

	meta := metaOf(6)
	meta.Time = meta.Time.Add(999 * time.Nanosecond).In(time.FixedZone("", 3600))
	_, err := w.Commit(s.Context(), meta, nil)
	s.ok(err)
	s.checkRevisions(6, time.Time{}, 1, 6)
}

func testPrune(s *suite) {
	g := newGenerator(3)
	for range 5 {
		s.commit(g.write(s.latest())...)
	}
	s.prune(3)
	s.crash()
	s.prune(2)
	s.checkOldest(3)
	s.checkRevisions(5, time.Time{}, 10, 5, 4, 3)
	for name, err := range readErrors(s.Context(), s.store.At(2)) {
		s.fails(name+" of a pruned revision", lineage.NotFound, err)
	}
	s.fails("a pruned snapshot", lineage.NotFound, s.store.Snapshot(s.Context(), 2, collect(new([]lineage.Delta))))
	for _, rev := range []lineage.Revision{0, 2, 3, 6} {
		s.fails(fmt.Sprint("the journal of ", rev), lineage.NotFound, s.store.Journal(s.Context(), rev, collect(new([]lineage.Delta))))
	}
	for rev := lineage.Revision(3); rev <= 5; rev++ {
		s.checkFacts(rev)
	}

	// One writer may prune up to the head and then write.
	deltas, w := g.write(s.latest()), s.stage()
	s.ok(w.Prune(s.Context(), 5))
	for _, d := range deltas {
		s.ok(w.Stage(s.Context(), cloneDelta(d)))
	}
	s.publish(w, nil, deltas...)
	s.checkFacts(5)
	s.checkFacts(6)
	s.checkRegistry(6)
}

// testReplay copies a store by a snapshot and journals, as a restore does.
func testReplay(s *suite) {
	const first, last = 3, 6
	g := newGenerator(4)
	for range last {
		s.commit(g.write(s.latest())...)
	}
	s.prune(first)
	unpublished := s.stage(g.write(s.latest())...)
	writes := map[lineage.Revision][]lineage.Delta{first: s.snapshot(first)}
	s.equal("the snapshot", s.models[first], newModel().with(writes[first]...))
	s.equal("the head's snapshot", s.latest(), newModel().with(s.snapshot(last)...))
	s.checkRegisteredFirst(newModel(), writes[first])
	for rev := lineage.Revision(first + 1); rev <= last; rev++ {
		writes[rev] = s.journal(rev)
		s.equal(fmt.Sprint("the journal of ", rev), s.models[rev], s.models[rev-1].with(writes[rev]...))
		s.checkRegisteredFirst(s.models[rev-1], writes[rev])
	}
	enough := errors.New("enough")
	stop := func(lineage.Delta) error { return enough }
	if !errors.Is(s.store.Snapshot(s.Context(), last, stop), enough) || !errors.Is(s.store.Journal(s.Context(), last, stop), enough) {
		s.Fatal("the taker's error was not passed on")
	}
	s.ok(unpublished.Abort(s.Context()))

	models := s.models
	s.reset()
	s.skipTo(first+5, writes[first])
	s.crash()
	s.checkOldest(0)
	w := s.skipTo(first, writes[first])
	s.models = append(models[:first-1:first-1], newModel())
	s.publish(w, nil, writes[first]...)
	s.checkOldest(first)
	for rev := lineage.Revision(first + 1); rev <= last; rev++ {
		s.commit(writes[rev]...)
	}
	s.checkRevisions(last, time.Time{}, 10, 6, 5, 4, 3)
	s.checkRegistry(last)
	for rev := lineage.Revision(first); rev <= last; rev++ {
		s.checkFacts(rev)
	}
}

func (s *suite) skipTo(rev lineage.Revision, deltas []lineage.Delta) lineage.Writer {
	s.Helper()
	w := s.stage()
	s.ok(w.SkipTo(s.Context(), rev))
	for _, d := range deltas {
		s.ok(w.Stage(s.Context(), cloneDelta(d)))
	}
	return w
}

// checkRegisteredFirst holds that no delta uses a key that only a later one registers.
func (s *suite) checkRegisteredFirst(m *model, deltas []lineage.Delta) {
	s.Helper()
	m = m.with()
	for _, d := range deltas {
		for _, reg := range d.Registered {
			m.IDs[reg.Key] = reg.ID
		}
		var used []lineage.Key
		for _, n := range d.Nodes {
			used = append(used, n.Key, n.Parent, n.Owner)
		}
		for _, e := range d.Edges {
			used = append(used, e.Source, e.Target, e.Via)
		}
		for _, key := range used {
			if key != 0 && m.IDs[key] == "" {
				s.Fatalf("key %d is used before it is registered", key)
			}
		}
	}
}
