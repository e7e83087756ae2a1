package neo4jtest

import (
	"cmp"
	"context"
	"fmt"
	"time"

	bolt "github.com/neo4j/neo4j-go-driver/v5/neo4j"
	"github.com/neo4j/neo4j-go-driver/v5/neo4j/config"

	"headwater/internal/store/neo4j"
)

// Driver connects to a server past Headwater's store. The caller closes it.
func Driver(c neo4j.Config) (bolt.DriverWithContext, error) {
	auth := bolt.NoAuth()
	if c.Password != "" {
		auth = bolt.BasicAuth(cmp.Or(c.User, "neo4j"), c.Password, "")
	}
	return bolt.NewDriverWithContext(c.URI, auth, func(o *config.Config) {
		o.TelemetryDisabled = true
		o.FetchSize = bolt.FetchAll
		o.ReadBufferSize = 64 << 10
	})
}

// Cypher runs one statement on a connection of its own, and gives the values of its rows.
func Cypher(ctx context.Context, c neo4j.Config, statement string, params map[string]any) ([][]any, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	driver, err := Driver(c)
	if err != nil {
		return nil, err
	}
	defer driver.Close(ctx)
	session := driver.NewSession(ctx, bolt.SessionConfig{DatabaseName: c.Database})
	defer session.Close(ctx)
	result, err := session.Run(ctx, statement, params)
	if err != nil {
		return nil, err
	}
	var rows [][]any
	for result.Next(ctx) {
		rows = append(rows, result.Record().Values)
	}
	return rows, result.Err()
}

// Erase deletes Headwater's nodes. It leaves a mark in a database that it finds
// empty, and refuses one that has no mark or that holds any other node.
func Erase(ctx context.Context, c neo4j.Config) error {
	rows, err := Cypher(ctx, c, `
		WITH EXISTS { (:HwTestDatabase) } AS marked
		WHERE NOT EXISTS { MATCH (n) WHERE NOT marked OR none(label IN labels(n) WHERE label STARTS WITH 'Hw') }
		MERGE (mark:HwTestDatabase) RETURN true`, nil)
	if err != nil {
		return err
	}
	if len(rows) == 0 {
		return fmt.Errorf("the database at %s holds data that no test wrote, so it is not erased", c.URI)
	}
	_, err = Cypher(ctx, c, `MATCH (n:!HwTestDatabase) CALL (n) { DETACH DELETE n } IN TRANSACTIONS OF 5000 ROWS`, nil)
	return err
}
