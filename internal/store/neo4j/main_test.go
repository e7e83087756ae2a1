package neo4j_test

import (
	"context"
	"os"
	"testing"

	"headwater/internal/store/neo4j"
	"headwater/internal/store/neo4jtest"
)

func TestMain(m *testing.M) { os.Exit(neo4jtest.Main(m)) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, config neo4j.Config) *neo4j.Store {
	t.Helper()
	store, err := neo4j.Open(t.Context(), config)
	check(t, err)
	t.Cleanup(func() { _ = store.Close() })
	return store
}

func cypher(t *testing.T, config neo4j.Config, statement string) [][]any {
	t.Helper()
	rows, err := neo4jtest.Cypher(context.Background(), config, statement, nil)
	check(t, err)
	return rows
}
