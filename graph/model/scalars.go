package model

import "github.com/99designs/gqlgen/graphql"

// MarshalInt writes the schema's Int.
func MarshalInt(n int) graphql.Marshaler { return graphql.MarshalInt(n) }

// UnmarshalInt reads the schema's Int, which GraphQL bounds to 32 bits.
func UnmarshalInt(v any) (int, error) {
	n, err := graphql.UnmarshalInt32(v)
	return int(n), err
}
