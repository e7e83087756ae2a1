package views

import (
	"context"
	"strings"

	"headwater/internal/lineage"
	"headwater/internal/trace"
)

// Exclusions gives the types of asset that a report bridges.
func (s *Service) Exclusions(ctx context.Context, report trace.Report) ([]string, error) {
	views, err := s.read(ctx, lineage.Prefixed(exclusionsPrefix))
	if err != nil {
		return nil, err
	}
	types := views.exclusions(report)
	return types, views.err
}

// SetExclusions replaces the types of asset that a report bridges. It gives them without repeats.
func (s *Service) SetExclusions(ctx context.Context, report trace.Report, types []string) ([]string, error) {
	distinct, seen := []string{}, map[string]bool{}
	for _, name := range types {
		name = strings.TrimSpace(name)
		if err := checkName("name of a type", name); err != nil {
			return nil, err
		}
		if folded := lineage.Fold(name); !seen[folded] {
			seen[folded], distinct = true, append(distinct, name)
		}
	}
	return distinct, s.edit(ctx, func(views *snapshot) error {
		views.put(exclusionsPrefix+string(report), distinct)
		return views.requireAdmin("set a report's exclusions")
	})
}

func (s *snapshot) exclusions(report trace.Report) []string {
	if types := get[[]string](s, exclusionsPrefix+string(report)); types != nil {
		return *types
	}
	return nil
}
