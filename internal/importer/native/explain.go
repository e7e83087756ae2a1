package native

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// explain words a decoder's error in terms of the file, not of Go.
func explain(err error) error {
	var syntax *jsontext.SyntacticError
	var meaning *json.SemanticError
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the line is cut off: its JSON does not end")
	case errors.As(err, &syntax):
		return fmt.Errorf("the line is not valid JSON at column %d: %w", syntax.ByteOffset+1, syntax.Err)
	case !errors.As(err, &meaning) || meaning.GoType == nil:
		return err
	case errors.Is(err, json.ErrUnknownName):
		return unknownField(meaning.JSONPointer.LastToken(), meaning.GoType)
	}
	place := strings.Join(slices.Collect(meaning.JSONPointer.Tokens()), ".")
	if place == "" {
		place = "the line"
	}
	return fmt.Errorf("%s must be %s", place, expected(meaning.GoType))
}

func unknownField(name string, in reflect.Type) error {
	var known []string
	for field := range in.Fields() {
		tag, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		// The test of lengths keeps a huge name cheap.
		if len(name) < 2*len(tag) && levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(tag)) <= 1+len(tag)/5 {
			return fmt.Errorf("there is no field %q; did you mean %q?", name, tag)
		}
		known = append(known, tag)
	}
	return fmt.Errorf("there is no field %.80q; the fields here are %s", name, list(known))
}

func expected(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	default:
		return "an object"
	}
}

func list(words []string) string {
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " and " + words[last]
}
