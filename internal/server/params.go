package server

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"headwater/internal/lineage"
)

// params says where each parameter of a route goes: a *string, *bool or *[]string.
// Unknown ones are refused, since a mistyped dryRun must not write.
type params map[string]any

func (p params) readQuery(rawQuery string) error {
	for pair := range strings.SplitSeq(rawQuery, "&") {
		if pair == "" {
			continue
		}
		name, escaped, hasValue := strings.Cut(pair, "=")
		value, err := url.QueryUnescape(escaped)
		if err != nil {
			return lineage.Errorf(lineage.BadUserInput, "the parameter %.40q is not URL-encoded", name)
		}
		if _, isSwitch := p[name].(*bool); isSwitch && !hasValue {
			value = "true"
		}
		if err := p.set(name, value); err != nil {
			return err
		}
	}
	return nil
}

// set takes an empty value for none, but not for a switch, where it could mean either.
func (p params) set(name, value string) (err error) {
	target, known := p[name]
	if !known {
		names := strings.Join(slices.Sorted(maps.Keys(p)), ", ")
		return lineage.Errorf(lineage.BadUserInput, "unknown parameter %.40q; this route takes %s", name, names)
	}
	if _, isSwitch := target.(*bool); value == "" && !isSwitch {
		return nil
	}
	switch target := target.(type) {
	case *string:
		*target = value
	case *[]string:
		*target = append(*target, value)
	case *bool:
		if *target, err = strconv.ParseBool(value); err != nil {
			return lineage.Errorf(lineage.BadUserInput, "%s must be true or false, not %.40q", name, value)
		}
	}
	return nil
}
