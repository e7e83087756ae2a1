package ingest

import (
	"context"
	"encoding/json"
	"strings"

	"headwater/internal/catalog"
	"headwater/internal/importer/openlineage"
	"headwater/internal/lineage"
)

// The inbox is in the store's state, so any replica may fold it. Its keys follow
// from the content, so a post that is sent again is kept once.
const (
	inboxPrefix   = "inbox/"
	refusedPrefix = "refused/"
	// inboxPage bounds the posts that one write takes from the inbox.
	inboxPage = 500
)

// keptPost is a post in the inbox.
type keptPost struct {
	Author string              `json:"author"`
	Events []openlineage.Event `json:"events"`
	entry  lineage.StateEntry
}

// keep makes a post durable without the writer.
func (s *Service) keep(ctx context.Context, p *post) error {
	value, err := json.Marshal(keptPost{Author: p.author, Events: p.events})
	if err != nil {
		return err
	}
	write := lineage.StateWrite{Key: inboxPrefix + catalog.Digest(string(value)), Value: value}
	if err := s.catalog.Store().WriteState(ctx, []lineage.StateWrite{write}); err != nil {
		return err
	}
	s.wake(func(q *queue) { q.inboxFilled = true })
	return nil
}

func (s *Service) readInbox(ctx context.Context) ([]keptPost, error) {
	entries, err := s.catalog.Store().ReadState(ctx, []lineage.Range{lineage.Prefixed(inboxPrefix)}, inboxPage)
	if len(entries) == inboxPage {
		s.wake(func(q *queue) { q.inboxFilled = true })
	}
	var posts []keptPost
	for _, entry := range entries {
		k := keptPost{entry: entry}
		if err := json.Unmarshal(entry.Value, &k); err != nil {
			s.setAside(ctx, k, err)
		} else {
			posts = append(posts, k)
		}
	}
	return posts, err
}

// checkInbox looks for what another replica, an earlier process or a failed fold has left.
func (s *Service) checkInbox(ctx context.Context) error {
	entries, err := s.catalog.Store().ReadState(ctx, []lineage.Range{lineage.Prefixed(inboxPrefix)}, 1)
	if len(entries) > 0 {
		s.wake(func(q *queue) { q.inboxFilled = true })
	}
	return err
}

// setAside moves a post that can never be folded out of the way, and keeps it.
func (s *Service) setAside(ctx context.Context, k keptPost, cause error) {
	key := refusedPrefix + strings.TrimPrefix(k.entry.Key, inboxPrefix)
	err := s.catalog.Store().WriteState(ctx, []lineage.StateWrite{{Key: k.entry.Key}, {Key: key, Value: k.entry.Value}})
	s.log.Error().Err(cause).AnErr("moveError", err).Str("key", key).Msg("events from the inbox were refused, and are set aside")
}
