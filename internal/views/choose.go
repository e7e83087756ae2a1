package views

import (
	"cmp"
	"context"

	"headwater/internal/lineage"
	"headwater/internal/trace"
)

// Choice is what a request says about its view. Nil is "not given".
type Choice struct {
	Filter        *trace.Filter
	SavedFilter   *string
	Configuration *string
	// Defaults lets the caller's default view, or else the catalog's, stand in for a missing filter.
	Defaults bool
}

// View is what applies to a request.
type View struct {
	// Options hold the filter, its report's exclusions and the configuration's resources.
	trace.Options
	// Saved is the saved filter that the filter came from, or nil.
	Saved *SavedFilter
}

// Choose settles a request's view, with one read of the store.
func (s *Service) Choose(ctx context.Context, choice Choice) (View, error) {
	own := ownDefaultKey(ctx)
	ranges, err := choice.ranges(own)
	if err != nil {
		return View{}, err
	}
	views, err := s.read(ctx, ranges...)
	if err != nil {
		return View{}, err
	}
	view, err := views.choose(choice, own)
	return view, views.or(err)
}

func (c Choice) ranges(own string) ([]lineage.Range, error) {
	ranges := append(make([]lineage.Range, 0, 4), lineage.Prefixed(exclusionsPrefix))
	var err error
	switch {
	case c.Filter != nil && c.SavedFilter != nil:
		err = lineage.Errorf(lineage.BadUserInput, "give either filter or savedFilter, not both")
	case c.SavedFilter != nil:
		err = checkName("saved filter's id", *c.SavedFilter)
		ranges = append(ranges, lineage.Exactly(catalogDefaultKey), lineage.Exactly(filterPrefix+*c.SavedFilter))
	case c.Filter == nil && c.Defaults:
		ranges = append(ranges, lineage.Exactly(catalogDefaultKey), lineage.Exactly(own))
	}
	if c.Configuration != nil {
		err = cmp.Or(err, checkName("configuration's name", *c.Configuration))
		ranges = append(ranges, lineage.Exactly(configurationPrefix+*c.Configuration))
	}
	return ranges, err
}

func (s *snapshot) choose(choice Choice, own string) (view View, err error) {
	view.Filter = trace.DefaultFilter()
	switch {
	case choice.Filter != nil:
		view.Filter = *choice.Filter
	case choice.SavedFilter != nil:
		if view.Saved, err = s.filter(*choice.SavedFilter); err != nil {
			return view, err
		}
	case choice.Defaults:
		if view.Saved = s.usable(own); view.Saved == nil {
			view.Saved = s.usable(catalogDefaultKey)
		}
	}
	if view.Saved = s.present(view.Saved); view.Saved != nil {
		view.Filter = view.Saved.Filter
	}
	view.ReportExclusions = s.exclusions(cmp.Or(view.Filter.Report, trace.DataReport))
	if choice.Configuration != nil {
		c, err := s.configuration(*choice.Configuration)
		if err != nil {
			return view, err
		}
		view.Resources = c.Resources
	}
	return view, nil
}
