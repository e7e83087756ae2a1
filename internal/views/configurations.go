package views

import (
	"cmp"
	"context"
	"slices"

	"headwater/internal/lineage"
)

// Configuration is a named set of resources to trace within.
type Configuration struct {
	Name      string   `json:"name"`
	Resources []string `json:"resources"`
}

// Configurations lists, by name, those whose resources the caller may all view.
func (s *Service) Configurations(ctx context.Context) ([]*Configuration, error) {
	views, err := s.read(ctx, lineage.Prefixed(configurationPrefix))
	if err != nil {
		return nil, err
	}
	var list []*Configuration
	for _, key := range views.keys(configurationPrefix) {
		if c := get[Configuration](views, key); views.checkRights(c) == nil {
			list = append(list, c)
		}
	}
	return list, views.err
}

// SaveConfiguration makes or replaces a configuration.
func (s *Service) SaveConfiguration(ctx context.Context, name string, resources []string) (*Configuration, error) {
	saved := &Configuration{Name: name, Resources: slices.Compact(slices.Sorted(slices.Values(resources)))}
	return saved, s.edit(ctx, func(views *snapshot) error {
		err := cmp.Or(views.requireAdmin("save a configuration"), checkName("configuration's name", name),
			views.checkRights(saved), views.checkRights(get[Configuration](views, configurationPrefix+name)))
		if err == nil && len(resources) == 0 {
			err = lineage.Errorf(lineage.BadUserInput, "a configuration needs at least one resource")
		}
		views.put(configurationPrefix+name, saved)
		return err
	})
}

// DeleteConfiguration deletes a configuration.
func (s *Service) DeleteConfiguration(ctx context.Context, name string) error {
	return s.edit(ctx, func(views *snapshot) error {
		_, err := views.configuration(name)
		views.remove(configurationPrefix + name)
		return cmp.Or(views.requireAdmin("delete a configuration"), err)
	})
}

func (s *snapshot) configuration(name string) (*Configuration, error) {
	c := get[Configuration](s, configurationPrefix+name)
	if c == nil {
		return nil, lineage.Errorf(lineage.NotFound, "there is no configuration named %q", name)
	}
	return c, s.checkRights(c)
}

func (s *snapshot) checkRights(c *Configuration) error {
	if c != nil && slices.ContainsFunc(c.Resources, func(r string) bool { return !s.caller.MayView(r) }) {
		return lineage.Errorf(lineage.Forbidden, "the configuration %q holds a resource that you may not view", c.Name)
	}
	return nil
}
