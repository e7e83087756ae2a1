package graph

import (
	"context"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
)

// gqlgen spends a goroutine and several allocations on each row of a list. For
// the lists that grow long, a selection is instead compiled once to a function
// that appends a row's bytes. A selection with any field that the compiler does
// not know, may not give or fails to load is left to gqlgen whole.

// quickLister is an object with lists that can be compiled.
type quickLister interface {
	// quickList gives a list's length and the encoder of its rows, or a nil encoder.
	quickList(ctx context.Context, field graphql.CollectedField) (int, encoder[int])
}

func (r *request) quickList(ctx context.Context, field *graphql.FieldContext) graphql.Marshaler {
	parent, ok := field.Parent.Result.(quickLister)
	if !ok || r.api.config.PlainLists {
		return nil
	}
	length, row := parent.quickList(ctx, field.Field)
	if row == nil {
		return nil
	}
	return &rowList{r, length, row}
}

// compileObject gives the encoder of a selection on a type, or nil.
func compileObject[T any](ctx context.Context, object string, selections ast.SelectionSet, compile func(graphql.CollectedField) encoder[T]) encoder[T] {
	type member struct {
		// lead is all that stands between the value before and this one.
		lead  string
		value encoder[T]
	}
	fields := graphql.CollectFields(graphql.GetOperationContext(ctx), selections, []string{object})
	members := make([]member, 0, len(fields))
	text := "{"
	for i, field := range fields {
		if i > 0 {
			text += `,"` + field.Alias + `":`
		} else {
			text += `"` + field.Alias + `":`
		}
		if field.Name == "__typename" {
			text += `"` + object + `"`
			continue
		}
		if checkAccess(ctx, object, field.Name) != nil {
			return nil
		}
		value := compile(field)
		if value == nil {
			return nil
		}
		members, text = append(members, member{text, value}), ""
	}
	end := text + "}"
	return func(buf []byte, row T) []byte {
		for i := range members {
			buf = members[i].value(append(buf, members[i].lead...), row)
		}
		return append(buf, end...)
	}
}

// through encodes a value that is got from another. It gives nil for a nil encoder.
func through[A, B any](encode encoder[B], get func(A) B) encoder[A] {
	if encode == nil {
		return nil
	}
	return func(buf []byte, a A) []byte { return encode(buf, get(a)) }
}

// eachOf encodes a list that is got from a value. It gives nil for a nil encoder.
func eachOf[A, B any](encode encoder[B], get func(A) []B) encoder[A] {
	if encode == nil {
		return nil
	}
	return func(buf []byte, a A) []byte { return appendEach(buf, get(a), encode) }
}

// orNull encodes a nil pointer as null. It gives nil for a nil encoder.
func orNull[T any](encode encoder[*T]) encoder[*T] {
	if encode == nil {
		return nil
	}
	return func(buf []byte, value *T) []byte {
		if value == nil {
			return appendNull(buf)
		}
		return encode(buf, value)
	}
}
