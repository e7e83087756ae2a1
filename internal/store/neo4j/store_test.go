package neo4j_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"headwater/internal/lineage"
	"headwater/internal/store/neo4j"
	"headwater/internal/store/neo4jtest"
)

func TestTheGraphReadsNaturally(t *testing.T) {
	config := neo4jtest.Config(t)
	commit(t, open(t, config), chain(1, 2))
	got := cypher(t, config, `MATCH (a:HwAsset {id: 'db://t1'})-[f:TABLE_FLOW]->(b)
		RETURN a.name, f.kind, f.born, f.ended, b.name, b.kind, b.type, b.resource`)
	equal(t, "the flow", "[[t1 VALUE 1 9999999999 t2 DATASET table db]]", fmt.Sprint(got))
}

func TestOtherNodesAreLeftAlone(t *testing.T) {
	config := neo4jtest.Config(t)
	cypher(t, config, `CREATE (:Guest {key: 1, id: 'db://t1', ended: 1})-[:TABLE_FLOW {born: 1, ended: 1}]->(:Guest {key: 2})`)
	defer cypher(t, config, `MATCH (n:Guest) DETACH DELETE n`)
	store := open(t, config)
	commit(t, store, chain(1, 2))
	commit(t, store, lineage.Delta{RemovedNodes: []lineage.Key{1, 2}, RemovedEdges: []lineage.Edge{flow(1, 2)}})
	w := must(store.Begin(t.Context()))
	check(t, w.Prune(t.Context(), 2))
	check(t, w.Abort(t.Context()))
	equal(t, "what is left", "[[[Guest]]]", fmt.Sprint(cypher(t, config, `MATCH (a)-->() RETURN labels(a)`)))
	equal(t, "history", "[[0]]", fmt.Sprint(cypher(t, config, `MATCH (n:HwPastAsset|HwJournal) RETURN count(n)`)))
	if neo4jtest.Erase(t.Context(), config) == nil {
		t.Error("the tests erased a database that holds others' nodes")
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	config := neo4jtest.Config(t)
	open(t, config)
	cypher(t, config, `MATCH (h:HwHead) SET h.format = 99`)
	if _, err := neo4j.Open(t.Context(), config); err == nil || !strings.Contains(err.Error(), "format 99, from a newer Headwater") {
		t.Errorf("got %v", err)
	}
}

func TestABadURIIsRefusedAndNotRepeated(t *testing.T) {
	for _, uri := range []string{"", "127.0.0.1:7687", "bolt://neo4j:hunter2@127.0.0.1:1", "http://127.0.0.1:1"} {
		_, err := neo4j.Open(t.Context(), neo4j.Config{URI: uri})
		if lineage.CodeOf(err) != lineage.BadUserInput || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v", uri, err)
		}
	}
}

func TestEachReadIsOneStatementAndASmallWriteFour(t *testing.T) {
	config := neo4jtest.Config(t)
	config.Lease = time.Hour // so that no heartbeat is counted
	ctx, store := t.Context(), open(t, config)
	statements := func(work func()) uint64 {
		before := store.Statements()
		work()
		return store.Statements() - before
	}
	delta := chain(1, 50)
	delta.Records = []lineage.Record{{Key: "note", Value: []byte("x")}}
	commit(t, store, delta)
	equal(t, "a write", 4, statements(func() { commit(t, store, lineage.Delta{Records: delta.Records}) }))
	view, notes := store.At(2), []lineage.Range{lineage.Exactly("note"), lineage.Prefixed("other/")}
	for name, read := range map[string]func(){
		"Head":      func() { must(store.Head(ctx)) },
		"ReadState": func() { must(store.ReadState(ctx, notes, 0)) },
		"Records":   func() { must(view.Records(ctx, notes, 0)) },
		"Lookup":    func() { must(view.Lookup(ctx, []string{"db://t1"})) },
		"Children":  func() { must(view.Children(ctx, []lineage.Key{1}, lineage.Dataset)) },
		"Expand":    func() { must(view.Expand(ctx, downstream(1))) },
		"Find":      func() { must(view.Find(ctx, lineage.AssetQuery{Contains: "t4", Limit: 5, Count: true})) },
	} {
		equal(t, name, 1, statements(read))
	}
}

// A walk changes between many hops a statement and one, and must give the same either way.
func TestAWalkTooLargeForOneStatementIsWhole(t *testing.T) {
	store := open(t, neo4jtest.Config(t))
	delta := chain(1, 60)
	for key := lineage.Key(3); key <= 20; key++ {
		delta.Edges = append(delta.Edges, flow(1, key))
	}
	delta.Edges = append(delta.Edges, flow(60, 1))
	want := slices.SortedFunc(slices.Values(delta.Edges), lineage.Edge.Compare)
	commit(t, store, delta)
	for _, edgesPerDive := range []int{1, 7, 19, 30, len(want)} {
		restore := neo4j.SetEdgesPerDive(edgesPerDive)
		got := must(store.At(1).Expand(t.Context(), downstream(1)))
		restore()
		slices.SortFunc(got.Edges, lineage.Edge.Compare)
		if !slices.Equal(got.Edges, want) || len(got.Nodes) != 60 || len(got.Open) > 0 {
			t.Errorf("at %d edges a statement: %d edges, %d nodes, open %v", edgesPerDive, len(got.Edges), len(got.Nodes), got.Open)
		}
	}
}

// More matches than are sorted in Go, some of them renamed since the revision.
func TestABroadSearchPagesThroughAnOldRevision(t *testing.T) {
	const tables = 2100
	store := open(t, neo4jtest.Config(t))
	delta := chain(1, tables)
	want := make([]string, tables)
	for i, n := range delta.Nodes {
		want[i] = n.ID
	}
	slices.Sort(want)
	commit(t, store, delta)
	renamed := table(1000)
	renamed.Names = &lineage.Names{Qualified: "gone"}
	commit(t, store, lineage.Delta{Nodes: []lineage.Node{renamed}, RemovedNodes: []lineage.Key{7}})
	equal(t, "matches now", tables-2, must(store.At(2).Find(t.Context(), lineage.AssetQuery{Contains: ".t", Count: true})).Total)
	var got []string
	for query := (lineage.AssetQuery{Contains: ".t", Limit: 800, Count: true}); ; query.After = got[len(got)-1] {
		page := must(store.At(1).Find(t.Context(), query))
		equal(t, "matches then", tables, page.Total)
		for _, n := range page.Nodes {
			got = append(got, n.ID)
		}
		if !page.More {
			break
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %d ids, or in another order", len(got))
	}
}
