package storetest

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"headwater/internal/lineage"
)

func (s *suite) writeState(writes ...lineage.StateWrite) {
	s.Helper()
	s.ok(s.store.WriteState(s.Context(), writes))
}

// state gives one entry, or the zero entry.
func (s *suite) state(key string) lineage.StateEntry {
	s.Helper()
	entries, err := s.store.ReadState(s.Context(), []lineage.Range{lineage.Exactly(key)}, 0)
	s.ok(err)
	return append(entries, lineage.StateEntry{})[0]
}

func (s *suite) checkState(ranges []lineage.Range, limit int, want ...string) {
	s.Helper()
	entries, err := s.store.ReadState(s.Context(), ranges, limit)
	s.ok(err)
	var got []string
	for _, e := range entries {
		got = append(got, e.Key+"="+string(e.Value))
	}
	s.equal("the state", want, got)
}

func set(key, value string) lineage.StateWrite {
	return lineage.StateWrite{Key: key, Value: []byte(value)}
}

func swap(key string, version uint64, value string) lineage.StateWrite {
	return lineage.StateWrite{Key: key, Value: []byte(value), Check: true, Version: version}
}

func testState(s *suite) {
	s.writeState(set("b/😀", "4"), swap("a/1", 0, "1"), set("b/\uffee", "3"), set("a/2", "2"), set("absent", ""))
	s.checkState(everything, 0, "a/1=1", "a/2=2", "b/\uffee=3", "b/😀=4")
	s.checkState([]lineage.Range{lineage.Prefixed("b/"), lineage.Exactly("a/2")}, 2, "a/2=2", "b/\uffee=3")
	s.checkState(nil, 0)

	first := s.state("a/1").Version
	for _, stale := range []lineage.StateWrite{swap("a/1", 0, "x"), swap("a/1", first+1, ""), swap("absent", first, "x")} {
		err := s.store.WriteState(s.Context(), []lineage.StateWrite{set("a/0", "x"), set("a/2", ""), stale})
		s.fails(fmt.Sprintf("the stale write %+v", stale), lineage.Conflict, err)
	}
	s.checkState([]lineage.Range{lineage.Prefixed("a")}, 0, "a/1=1", "a/2=2")

	// A version must not come back, not even for the same value after a delete.
	seen := map[uint64]bool{0: true, first: true}
	for _, value := range []string{"1", "", "1", "", "1"} {
		s.writeState(swap("a/1", s.state("a/1").Version, value))
		version := s.state("a/1").Version
		if value != "" && seen[version] {
			s.Fatalf("version %d was given twice", version)
		}
		seen[version] = true
	}
	s.crash()
	s.checkState([]lineage.Range{lineage.Prefixed("a")}, 0, "a/1=1", "a/2=2")
	s.checkHead()
}

// testStateCounter has several clients count on one entry while a writer is at work.
func testStateCounter(s *suite) {
	const clients, each = 4, 5
	w := s.stage(tables(1, 10))
	ctx, cancel := context.WithTimeout(s.Context(), time.Minute)
	defer cancel()
	var group errgroup.Group
	for range clients {
		group.Go(func() error {
			for counted := 0; counted < each; {
				entries, err := s.store.ReadState(ctx, everything, 0)
				if err == nil {
					e := append(entries, lineage.StateEntry{})[0]
					err = s.store.WriteState(ctx, []lineage.StateWrite{swap("count", e.Version, string(e.Value)+"|")})
				}
				if err == nil {
					counted++
				} else if lineage.CodeOf(err) != lineage.Conflict {
					return err
				}
			}
			return nil
		})
	}
	s.ok(group.Wait())
	s.ok(w.Abort(ctx))
	s.equal("the count", clients*each, len(s.state("count").Value))
}

func testStateInCommit(s *suite) {
	s.writeState(set("inbox/1", "event"), set("kept", "yes"))
	before := s.state("kept").Version
	s.publish(s.stage(tables(1, 1)), []lineage.StateWrite{set("inbox/1", ""), set("run/1", "done"), swap("kept", before+9, "still")}, tables(1, 1))
	s.checkState(everything, 0, "kept=still", "run/1=done")
	if s.state("kept").Version == before {
		s.Fatal("a write in a commit left the version as it was")
	}

	many := make([]lineage.StateWrite, 12_000)
	for i := range many {
		many[i] = set(fmt.Sprint("many/", i), "x")
	}
	rev, err := s.stage().Commit(s.Context(), metaOf(2), many)
	s.ok(err)
	s.equal("the head after a commit of state alone", lineage.Revision(1), rev)
	s.crash()
	entries, err := s.store.ReadState(s.Context(), []lineage.Range{lineage.Prefixed("many/")}, 0)
	s.ok(err)
	s.equal("the entries", len(many), len(entries))
	s.checkFacts(1)
}
