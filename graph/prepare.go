package graph

import (
	"errors"
	"slices"

	"github.com/99designs/gqlgen/graphql/errcode"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"github.com/vektah/gqlparser/v2/parser"
	"github.com/vektah/gqlparser/v2/validator"
	"github.com/vektah/gqlparser/v2/validator/rules"

	"headwater/internal/lineage"
)

// maxCachedQueryBytes keeps a query with an import written into it from emptying the cache.
const maxCachedQueryBytes = 32 << 10

// operation is a request that is valid and within the limits.
type operation struct {
	document   *ast.QueryDocument
	definition *ast.OperationDefinition
	variables  map[string]any
}

func (a *API) prepare(p params) (*operation, gqlerror.List) {
	document, ok := a.queries.get(p.Query)
	if !ok {
		var errs gqlerror.List
		if document, errs = a.parse(p.Query); errs != nil {
			return nil, errs
		}
		if len(p.Query) <= maxCachedQueryBytes {
			a.queries.put(p.Query, document, len(p.Query))
		}
	}
	definition := document.Operations.ForName(p.OperationName)
	switch {
	case definition == nil && p.OperationName == "":
		return nil, listOf(errors.New("the query holds several operations; choose one with operationName"), errcode.ValidationFailed)
	case definition == nil:
		return nil, listOf(gqlerror.Errorf("the query holds no operation named %q", p.OperationName), errcode.ValidationFailed)
	}
	variables, err := validator.VariableValues(a.schema.Schema(), definition, p.Variables)
	if err != nil {
		return nil, listOf(err, errcode.ValidationFailed)
	}
	return &operation{document, definition, variables}, nil
}

// parse checks each limit before the step whose cost it bounds.
func (a *API) parse(text string) (*ast.QueryDocument, gqlerror.List) {
	source := &ast.Source{Input: text}
	if err := checkTokens(source, a.config.Limits); err != nil {
		return nil, listOf(err, string(lineage.LimitExceeded))
	}
	document, err := parser.ParseQuery(source)
	if err != nil {
		return nil, listOf(err, errcode.ParseFailed)
	}
	if len(document.Operations) == 0 {
		return nil, listOf(errors.New("the request holds no query"), errcode.ValidationFailed)
	}
	if err := checkCost(document, a.config.Limits); err != nil {
		return nil, listOf(err, string(lineage.LimitExceeded))
	}
	if errs := validator.ValidateWithRules(a.schema.Schema(), document, rules.NewDefaultRules()); len(errs) > 0 {
		for _, err := range errs {
			withCode(err, errcode.ValidationFailed)
		}
		return nil, errs
	}
	for _, definition := range document.Operations {
		dropDefer(definition.SelectionSet)
	}
	for _, fragment := range document.Fragments {
		dropDefer(fragment.SelectionSet)
	}
	return document, nil
}

func listOf(err error, code string) gqlerror.List {
	return gqlerror.List{withCode(gqlerror.WrapIfUnwrapped(err), code)}
}

// dropDefer makes deferred fields come with the rest, as a server may. An answer
// has one part only, in which gqlgen would leave them null.
func dropDefer(selections ast.SelectionSet) {
	isDefer := func(d *ast.Directive) bool { return d.Name == "defer" }
	for _, selection := range selections {
		switch s := selection.(type) {
		case *ast.Field:
			dropDefer(s.SelectionSet)
		case *ast.InlineFragment:
			s.Directives = slices.DeleteFunc(s.Directives, isDefer)
			dropDefer(s.SelectionSet)
		case *ast.FragmentSpread:
			s.Directives = slices.DeleteFunc(s.Directives, isDefer)
		}
	}
}
