package cli

import (
	"context"
	"errors"
)

const kindOfTypeQuery = `query($type: String!, $atRevision: ID) {
	assets(types: [$type], includeVirtual: true, first: 1, atRevision: $atRevision) { nodes { kind } } }`

// chooseLevel lists the level that the types asked for are of. A change to a column
// reaches a report's fields, and --type Report would otherwise find nothing.
func (c *client) chooseLevel(ctx context.Context, input object) error {
	types, _ := input["types"].([]string)
	if input["level"] != nil {
		return nil
	}
	var ofTables, ofColumns bool
	for _, name := range types {
		var found page[asset]
		if err := c.graphql(ctx, kindOfTypeQuery, object{"type": name, "atRevision": input["atRevision"]}, &found); err != nil {
			return err
		}
		for _, example := range found.Nodes {
			ofColumns, ofTables = ofColumns || example.isColumn(), ofTables || !example.isColumn()
		}
	}
	switch {
	case ofTables && ofColumns:
		return errors.New("--type mixes types of tables and of columns; list one or the other, or choose with --level")
	case ofTables:
		input["level"] = "TABLE"
	case ofColumns:
		input["level"] = "COLUMN"
	}
	return nil
}
