package ingest

import (
	"context"
	"time"

	"headwater/internal/catalog"
	"headwater/internal/runs"
)

// Retention says how long history is kept. Zero keeps it for good.
type Retention struct {
	// Revisions counts from when a revision was replaced.
	Revisions time.Duration
	// Runs counts from when a run's last event arrived.
	Runs time.Duration
}

const (
	inboxInterval = 2 * time.Second
	// Pruning runs ten times in the shortest retention, within these bounds.
	minPruneInterval, maxPruneInterval = time.Second, time.Hour
)

// Run folds the inbox and prunes history until its context ends, and then waits
// for the events that are being folded.
func (s *Service) Run(ctx context.Context, keep Retention) {
	defer s.queue.close()
	interval := maxPruneInterval
	for _, d := range []time.Duration{keep.Revisions, keep.Runs} {
		if d > 0 {
			interval = min(interval, max(d/10, minPruneInterval))
		}
	}
	// The first pruning comes soon, or a server that is restarted often would never prune.
	inbox, prune := time.NewTimer(0), time.NewTimer(min(interval, time.Minute))
	for {
		var err error
		select {
		case <-ctx.Done():
			return
		case <-inbox.C:
			err = s.checkInbox(ctx)
			inbox.Reset(inboxInterval)
		case <-prune.C:
			err = s.Prune(ctx, keep, time.Now())
			prune.Reset(interval)
		}
		if err != nil && ctx.Err() == nil {
			s.log.Warn().Err(err).Msg("upkeep failed, and will be tried again")
		}
	}
}

func (q *queue) close() {
	q.mu.Lock()
	q.stop()
	q.mu.Unlock()
	q.work.Wait()
}

// Prune forgets the runs and revisions that are past their retention at a given time.
func (s *Service) Prune(ctx context.Context, keep Retention, now time.Time) error {
	if keep.Runs > 0 {
		sources, err := s.catalog.RunSources(ctx)
		if err != nil {
			return err
		}
		for _, source := range sources {
			_, err := s.catalog.Write(ctx, catalog.Import{Source: source, SkipInvalid: true}, func(tx *catalog.Tx) error {
				return runs.Prune(ctx, tx, now.Add(-keep.Runs))
			})
			if err != nil {
				return err
			}
		}
	}
	if keep.Revisions > 0 {
		return s.catalog.Prune(ctx, now.Add(-keep.Revisions))
	}
	return nil
}
