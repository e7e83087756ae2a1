// Package views keeps what people save about how to look at lineage: filters,
// defaults, configurations and report exclusions. It decides which filter
// applies to a request. The caller comes from the context.
package views

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"headwater/internal/lineage"
)

// The keys in the store's state. They and their JSON values are a stored format.
const (
	prefix              = "view/"
	filterPrefix        = prefix + "filter/"
	configurationPrefix = prefix + "configuration/"
	exclusionsPrefix    = prefix + "exclusions/"
	// Defaults hold a copy of their filter, so that one read serves a trace.
	catalogDefaultKey = prefix + "default"
	ownDefaultPrefix  = prefix + "default/"
	// Every edit rewrites the guard, which orders edits across processes.
	guardKey = prefix + "guard"
)

const (
	maxNameBytes = 200
	// maxValueBytes bounds what each trace may have to read.
	maxValueBytes = 256 << 10
	editAttempts  = 20
)

// Service reads and edits views. It is safe for concurrent use.
type Service struct {
	state lineage.State
	// turn keeps this process's edits from racing each other for the guard.
	turn chan struct{}
}

// New keeps views in a store's state.
func New(state lineage.State) *Service {
	return &Service{state: state, turn: make(chan struct{}, 1)}
}

// snapshot is some of the state as read at one moment, with the edits made to it since.
type snapshot struct {
	caller  lineage.Caller
	entries []lineage.StateEntry
	writes  []lineage.StateWrite
	// err is the first value that would not decode or encode.
	err error
}

func (s *Service) read(ctx context.Context, ranges ...lineage.Range) (*snapshot, error) {
	caller := lineage.CallerOf(ctx)
	if caller.Role == 0 {
		return nil, lineage.Errorf(lineage.Unauthenticated, "sign in first")
	}
	slices.SortFunc(ranges, func(a, b lineage.Range) int { return strings.Compare(a.Start, b.Start) })
	entries, err := s.state.ReadState(ctx, ranges, 0)
	return &snapshot{caller: caller, entries: entries}, err
}

// edit applies change to all the views, and starts again if another process got in between.
func (s *Service) edit(ctx context.Context, change func(*snapshot) error) error {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for attempt := 1; ; attempt++ {
		writes, err := s.plan(ctx, change)
		if err != nil || len(writes) == 0 {
			return err
		}
		err = s.state.WriteState(ctx, writes)
		if lineage.CodeOf(err) != lineage.Conflict || attempt == editAttempts {
			return err
		}
		time.Sleep(rand.N(time.Duration(attempt) * 5 * time.Millisecond))
	}
}

func (s *Service) plan(ctx context.Context, change func(*snapshot) error) ([]lineage.StateWrite, error) {
	// Were the guard read with the rest, a store without snapshots could give a newer one than the rest.
	guard, err := s.read(ctx, lineage.Exactly(guardKey))
	if err != nil {
		return nil, err
	}
	all, err := s.read(ctx, lineage.Prefixed(prefix))
	if err != nil {
		return nil, err
	}
	if err := all.or(change(all)); err != nil || len(all.writes) == 0 {
		return nil, err
	}
	check := lineage.StateWrite{Key: guardKey, Value: []byte("1"), Check: true, Version: guard.entry(guardKey).Version}
	return append(all.writes, check), nil
}

// or gives the snapshot's own failure if it had one, since that may have caused err.
func (s *snapshot) or(err error) error {
	if s.err != nil {
		return s.err
	}
	return err
}

func (s *snapshot) entry(key string) lineage.StateEntry {
	i, found := slices.BinarySearchFunc(s.entries, key, func(e lineage.StateEntry, key string) int {
		return strings.Compare(e.Key, key)
	})
	if !found {
		return lineage.StateEntry{}
	}
	return s.entries[i]
}

func (s *snapshot) keys(prefix string) []string {
	var keys []string
	for _, e := range s.entries {
		if strings.HasPrefix(e.Key, prefix) {
			keys = append(keys, e.Key)
		}
	}
	return keys
}

// get decodes the value at a key, or gives nil if there is none.
func get[T any](s *snapshot, key string) *T {
	data := s.entry(key).Value
	if data == nil {
		return nil
	}
	value := new(T)
	if err := json.Unmarshal(data, value); err != nil && s.err == nil {
		s.err = fmt.Errorf("reading %s: %w", key, err)
	}
	return value
}

func (s *snapshot) put(key string, value any) {
	data, err := json.Marshal(value)
	if len(data) > maxValueBytes {
		err = lineage.Errorf(lineage.LimitExceeded, "this takes %d bytes to store, over the limit of %d", len(data), maxValueBytes)
	}
	if s.err == nil {
		s.err = err
	}
	s.writes = append(s.writes, lineage.StateWrite{Key: key, Value: data})
}

// remove deletes a key, and reports whether it was there.
func (s *snapshot) remove(key string) bool {
	if s.entry(key).Value == nil {
		return false
	}
	s.writes = append(s.writes, lineage.StateWrite{Key: key})
	return true
}

func (s *snapshot) isAdmin() bool { return s.caller.Role >= lineage.Admin }

func (s *snapshot) requireAdmin(action string) error {
	if !s.isAdmin() {
		return lineage.Errorf(lineage.Forbidden, "only an administrator may %s", action)
	}
	return nil
}

func checkName(of, name string) error {
	switch err := lineage.CheckName(name); {
	case strings.TrimSpace(name) == "":
		return lineage.Errorf(lineage.BadUserInput, "the %s is empty", of)
	case len(name) > maxNameBytes:
		return lineage.Errorf(lineage.BadUserInput, "the %s is %d bytes long, over the limit of %d", of, len(name), maxNameBytes)
	case err != nil:
		return lineage.Errorf(lineage.BadUserInput, "the %s %w", of, err)
	}
	return nil
}
