// Package e2e holds the tests that go through the real handler, on both stores.
// They are in one package so that they share one Neo4j; -run 'TestX/embedded' starts none.
package e2e
