package views

import (
	"context"

	"headwater/internal/lineage"
)

// SetDefault makes a saved filter the catalog's default, in place of any other.
func (s *Service) SetDefault(ctx context.Context, id string) (*SavedFilter, error) {
	return s.editFilter(ctx, func(views *snapshot) (*SavedFilter, error) {
		if err := views.requireAdmin("set the catalog's default filter"); err != nil {
			return nil, err
		}
		saved, err := views.filter(id)
		if err != nil {
			return nil, err
		}
		saved.IsDefault = true
		views.put(catalogDefaultKey, saved)
		return saved, nil
	})
}

// ClearDefault leaves the catalog with no default filter, and reports whether it had one.
func (s *Service) ClearDefault(ctx context.Context) (had bool, err error) {
	err = s.edit(ctx, func(views *snapshot) error {
		had = views.remove(catalogDefaultKey)
		return views.requireAdmin("clear the catalog's default filter")
	})
	return had && err == nil, err
}

// OwnDefault gives the caller's default view, or nil. A filter that is no longer shared does not count.
func (s *Service) OwnDefault(ctx context.Context) (*SavedFilter, error) {
	key := ownDefaultKey(ctx)
	views, err := s.read(ctx, lineage.Exactly(catalogDefaultKey), lineage.Exactly(key))
	if err != nil {
		return nil, err
	}
	saved := views.present(views.usable(key))
	return saved, views.err
}

// SetOwnDefault makes a saved filter the caller's default view.
func (s *Service) SetOwnDefault(ctx context.Context, id string) (*SavedFilter, error) {
	return s.editFilter(ctx, func(views *snapshot) (*SavedFilter, error) {
		saved, err := views.filter(id)
		if err == nil {
			views.put(ownDefaultKey(ctx), saved)
		}
		return saved, err
	})
}

// ClearOwnDefault leaves the caller with no default view, and reports whether there was one.
func (s *Service) ClearOwnDefault(ctx context.Context) (had bool, err error) {
	err = s.edit(ctx, func(views *snapshot) error {
		had = views.remove(ownDefaultKey(ctx))
		return nil
	})
	return had && err == nil, err
}

func ownDefaultKey(ctx context.Context) string { return ownDefaultPrefix + lineage.CallerOf(ctx).Name }
