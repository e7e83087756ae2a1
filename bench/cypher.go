package main

import (
	"context"
	"fmt"
	"math"
	"slices"

	bolt "github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"headwater/internal/lineage"
)

// bareCypher is the catalog in a Neo4j of its own, queried straight through the driver.
type bareCypher struct {
	ctx    context.Context
	driver bolt.DriverWithContext
}

const (
	loadBatch = 10_000
	// Lists come back in slices, because the driver takes quadratic time over one huge row.
	cypherWalk = `
		MATCH (:Asset {id: $seed})-[path:TABLE_FLOW*0..]->(m)
		WHERE all(e IN path WHERE e.born <= $rev AND e.ended > $rev AND e.kind <= $kind)
		WITH DISTINCT m `
	cypherTrace = cypherWalk + `
		WITH collect(m) AS nodes
		CALL (nodes) {
			UNWIND nodes AS m MATCH (m)-[e:TABLE_FLOW]->(t) WHERE e.born <= $rev AND e.ended > $rev AND e.kind <= $kind
			RETURN collect(m.key) AS sources, collect(t.key) AS targets, collect(e.kind) AS kinds }
		UNWIND range(0, size(kinds), 4000) AS i
		WITH sources[i..i + 4000] AS sources, targets[i..i + 4000] AS targets, kinds[i..i + 4000] AS kinds, nodes[i..i + 4000] AS nodes
		RETURN sources, targets, kinds, [n IN nodes | n.key], [n IN nodes | n.id], [n IN nodes | n.name], [n IN nodes | n.type]`
	cypherIDs = cypherWalk + `WITH collect(m.id) AS ids UNWIND range(0, size(ids), 4000) AS i RETURN ids[i..i + 4000]`
)

func (c bareCypher) run(statement string, params object, each func([]any)) error {
	session := c.driver.NewSession(c.ctx, bolt.SessionConfig{DatabaseName: "neo4j"})
	defer session.Close(c.ctx)
	result, err := session.Run(c.ctx, statement, params)
	if err != nil {
		return err
	}
	for result.Next(c.ctx) {
		each(result.Record().Values)
	}
	return result.Err()
}

func (c bareCypher) exec(statement string, params object) error {
	return c.run(statement, params, func([]any) {})
}

// load is the bare UNWIND loader: two constraints, no search, no history and no checks.
func (c bareCypher) load(e *estate) error {
	for _, property := range []string{"key", "id"} {
		if err := c.exec("CREATE CONSTRAINT FOR (a:Asset) REQUIRE a."+property+" IS UNIQUE", nil); err != nil {
			return err
		}
	}
	assets := make([]any, len(e.assets))
	for key, a := range e.assets {
		assets[key] = []any{key, a.id, a.name(), a.assetType, int(a.kind)}
	}
	flows := map[lineage.Kind][]any{}
	for _, f := range e.flows {
		from := e.assets[f.source].kind
		flows[from] = append(flows[from], []int64{int64(f.source), int64(f.target), int64(f.kind), int64(f.via), int64(f.call)})
	}
	flowsOf := func(relationship string) string {
		return fmt.Sprintf(`MATCH (a:Asset {key: r[0]}) USING INDEX a:Asset(key) MATCH (b:Asset {key: r[1]}) USING INDEX b:Asset(key)
			CREATE (a)-[:%s {kind: r[2], via: r[3], call: r[4], born: 1, ended: %d}]->(b)`, relationship, math.MaxInt32)
	}
	for _, step := range []struct {
		statement string
		rows      []any
	}{
		{`CREATE (:Asset {key: r[0], id: r[1], name: r[2], type: r[3], kind: r[4]})`, assets},
		{flowsOf("TABLE_FLOW"), flows[lineage.Dataset]},
		{flowsOf("COLUMN_FLOW"), flows[lineage.Field]},
	} {
		for rows := range slices.Chunk(step.rows, loadBatch) {
			if err := c.exec("UNWIND $rows AS r "+step.statement, object{"rows": rows}); err != nil {
				return err
			}
		}
	}
	return nil
}

func walkParams(seed string, kind lineage.FlowKind) object {
	return object{"seed": seed, "kind": int(kind), "rev": 1}
}

func appendNumbers[T int16 | int32](to []T, list any) []T {
	for _, item := range list.([]any) {
		to = append(to, T(item.(int64)))
	}
	return to
}

func appendTexts(to []string, list any) []string {
	for _, item := range list.([]any) {
		to = append(to, item.(string))
	}
	return to
}

func (c bareCypher) trace(seed string, kind lineage.FlowKind) (a arrays, err error) {
	err = c.run(cypherTrace, walkParams(seed, kind), func(r []any) {
		a.sources, a.targets, a.kinds = appendNumbers(a.sources, r[0]), appendNumbers(a.targets, r[1]), appendNumbers(a.kinds, r[2])
		a.keys, a.ids, a.names, a.types = appendNumbers(a.keys, r[3]), appendTexts(a.ids, r[4]), appendTexts(a.names, r[5]), appendTexts(a.types, r[6])
	})
	return a, err
}

func (c bareCypher) ids(seed string, kind lineage.FlowKind) (ids []string, err error) {
	err = c.run(cypherIDs, walkParams(seed, kind), func(r []any) { ids = appendTexts(ids, r[0]) })
	return ids, err
}
