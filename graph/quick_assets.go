package graph

import (
	"context"
	"strconv"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"

	"headwater/graph/model"
	"headwater/internal/lineage"
)

type nodeEncoder = encoder[*lineage.Node]

// compileList gives the length and the rows of a list of assets, as a group of their own.
func (s *scope) compileList(ctx context.Context, nodes []*lineage.Node, selections ast.SelectionSet) (int, encoder[int]) {
	return s.group(nodes...).compileMembers(ctx, nodes, selections)
}

func (g *group) compileMembers(ctx context.Context, nodes []*lineage.Node, selections ast.SelectionSet) (int, encoder[int]) {
	return len(nodes), through(g.compile(ctx, selections), func(i int) *lineage.Node { return nodes[i] })
}

// compile gives the encoder of a selection on the group's members, or nil.
func (g *group) compile(ctx context.Context, selections ast.SelectionSet) nodeEncoder {
	return compileObject(ctx, "Asset", selections, func(field graphql.CollectedField) nodeEncoder {
		switch field.Name {
		case "revision":
			revision := g.revision()
			return func(buf []byte, _ *lineage.Node) []byte { return appendName(buf, revision) }
		case "resource":
			return g.compileResource(ctx, field.Selections)
		case "parent":
			return compileRelative(ctx, g.parents, field.Selections)
		case "dataset":
			return compileRelative(ctx, g.datasets, field.Selections)
		case "ancestors":
			ancestors, err := g.ancestors(ctx)
			if err != nil {
				return nil
			}
			return eachOf(ancestors.compile(ctx, field.Selections), ancestors.of)
		case "description", "expression", "url", "tags", "owners", "businessTerms", "properties":
			return g.compileDetail(ctx, field)
		default:
			return nodeFields[field.Name]
		}
	})
}

// nodeFields encodes the fields of Asset that need nothing but the node.
var nodeFields = map[string]nodeEncoder{
	"id":            func(buf []byte, n *lineage.Node) []byte { return appendString(buf, n.ID) },
	"name":          func(buf []byte, n *lineage.Node) []byte { return appendString(buf, n.Name) },
	"qualifiedName": func(buf []byte, n *lineage.Node) []byte { return appendString(buf, n.QualifiedName()) },
	"otherNames":    func(buf []byte, n *lineage.Node) []byte { return appendEach(buf, n.OtherNames(), appendString) },
	"kind":          func(buf []byte, n *lineage.Node) []byte { return appendName(buf, n.Kind.String()) },
	"type":          func(buf []byte, n *lineage.Node) []byte { return appendString(buf, n.Type) },
	"traits":        func(buf []byte, n *lineage.Node) []byte { return appendEach(buf, n.Traits.Names(), appendName) },
	"virtual":       func(buf []byte, n *lineage.Node) []byte { return strconv.AppendBool(buf, n.Virtual) },
}

func compileRelative(ctx context.Context, load func(context.Context) (*relatives[*lineage.Node], error), selections ast.SelectionSet) nodeEncoder {
	related, err := load(ctx)
	if err != nil {
		return nil
	}
	return through(orNull(related.compile(ctx, selections)), related.of)
}

func (g *group) compileResource(ctx context.Context, selections ast.SelectionSet) nodeEncoder {
	resources, err := g.resources(ctx)
	if err != nil {
		return nil
	}
	return through(compileFields(ctx, "Resource", selections, resourceFields),
		func(n *lineage.Node) *model.Resource { return resources.named(n.Resource) })
}

var resourceFields = map[string]encoder[*model.Resource]{
	"name": func(buf []byte, r *model.Resource) []byte { return appendString(buf, r.Name) },
	"type": func(buf []byte, r *model.Resource) []byte { return appendString(buf, r.Type) },
	"updatedAt": func(buf []byte, r *model.Resource) []byte {
		return appendName(buf, r.UpdatedAt.Format(time.RFC3339Nano))
	},
}

func (g *group) compileDetail(ctx context.Context, field graphql.CollectedField) nodeEncoder {
	details, err := g.details(ctx)
	if err != nil {
		return nil
	}
	switch field.Name {
	case "description":
		return func(buf []byte, n *lineage.Node) []byte { return appendOptional(buf, details[n.Key].Description) }
	case "expression":
		return func(buf []byte, n *lineage.Node) []byte { return appendOptional(buf, details[n.Key].Expression) }
	case "url":
		return func(buf []byte, n *lineage.Node) []byte { return appendOptional(buf, details[n.Key].URL) }
	case "tags":
		return eachOf(appendString, func(n *lineage.Node) []string { return details[n.Key].Tags })
	case "owners":
		return eachOf(compileFields(ctx, "Owner", field.Selections, ownerFields),
			func(n *lineage.Node) []lineage.Owner { return details[n.Key].Owners })
	case "businessTerms":
		return eachOf(compileFields(ctx, "BusinessTerm", field.Selections, termFields),
			func(n *lineage.Node) []lineage.BusinessTerm { return details[n.Key].BusinessTerms })
	default:
		return eachOf(compileFields(ctx, "Property", field.Selections, propertyFields),
			func(n *lineage.Node) []lineage.Property { return details[n.Key].Properties })
	}
}

func compileFields[T any](ctx context.Context, object string, selections ast.SelectionSet, fields map[string]encoder[T]) encoder[T] {
	return compileObject(ctx, object, selections, func(field graphql.CollectedField) encoder[T] { return fields[field.Name] })
}

var (
	ownerFields = map[string]encoder[lineage.Owner]{
		"name":  func(buf []byte, o lineage.Owner) []byte { return appendString(buf, o.Name) },
		"email": func(buf []byte, o lineage.Owner) []byte { return appendOptional(buf, o.Email) },
	}
	termFields = map[string]encoder[lineage.BusinessTerm]{
		"name":        func(buf []byte, t lineage.BusinessTerm) []byte { return appendString(buf, t.Name) },
		"description": func(buf []byte, t lineage.BusinessTerm) []byte { return appendOptional(buf, t.Description) },
	}
	propertyFields = map[string]encoder[lineage.Property]{
		"key":   func(buf []byte, p lineage.Property) []byte { return appendString(buf, p.Key) },
		"value": func(buf []byte, p lineage.Property) []byte { return appendString(buf, p.Value) },
	}
)

func (c *assetPage) quickList(ctx context.Context, field graphql.CollectedField) (int, encoder[int]) {
	if field.Name != "nodes" {
		return 0, nil
	}
	return c.group.compileMembers(ctx, c.nodes, field.Selections)
}
