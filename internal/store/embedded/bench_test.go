package embedded

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"headwater/internal/lineage"
)

// The estate has benchTables tables of benchColumns columns, in layers. Each
// table and column draws on two or three in the layer before.
const (
	benchTables  = 100_000
	benchColumns = 9
	benchLayer   = 2_500
)

func tableKey(table int) lineage.Key { return lineage.Key(1 + table*(benchColumns+1)) }

func estateNodes(first, last int) (d lineage.Delta) {
	column := &lineage.Class{Kind: lineage.Field, Type: "Column", Resource: "warehouse", AncestorTypes: "database\x00schema\x00table\x00"}
	table := &lineage.Class{Kind: lineage.Dataset, Type: "Table", Resource: "warehouse", AncestorTypes: "database\x00schema\x00"}
	words := []string{"orders", "customers", "payments", "sessions", "invoices", "returns", "stock", "leads", "shipments"}
	for i := first; i < last; i++ {
		key, name := tableKey(i), fmt.Sprint(words[i%len(words)], "_", i)
		id := lineage.ID("warehouse", "analytics", fmt.Sprint("layer", i/benchLayer), name)
		d.Nodes = append(d.Nodes, lineage.Node{Key: key, ID: id, Name: name, Class: table})
		for c, word := range words[:benchColumns] {
			name := word + "_id"
			d.Nodes = append(d.Nodes, lineage.Node{Key: key + lineage.Key(c+1), Parent: key, Owner: key, ID: id + "/" + name, Name: name, Class: column})
		}
	}
	for _, n := range d.Nodes {
		d.Registered = append(d.Registered, lineage.Registration{Key: n.Key, ID: n.ID})
	}
	return d
}

func estateEdges(random *rand.Rand, first, last int) (d lineage.Delta) {
	for i := max(first, benchLayer); i < last; i++ {
		for range 2 + min(i%4, 1)*(i%2) {
			source := tableKey((i/benchLayer-1)*benchLayer + random.IntN(benchLayer))
			d.Edges = append(d.Edges, lineage.Edge{Source: source, Target: tableKey(i), Type: lineage.TableFlow})
			for c := range lineage.Key(benchColumns - 1) {
				d.Edges = append(d.Edges, lineage.Edge{Source: source + c + 1, Target: tableKey(i) + c + 1, Type: lineage.ColumnFlow})
			}
		}
	}
	slices.SortFunc(d.Edges, lineage.Edge.Compare)
	d.Edges = slices.Compact(d.Edges)
	return d
}

func loadEstate(b *testing.B, s *Store) {
	w, err := s.Begin(b.Context())
	must(b, err)
	random := rand.New(rand.NewPCG(1, 2))
	const step = 5000
	for i := 0; i < benchTables; i += step {
		must(b, w.Stage(b.Context(), estateNodes(i, i+step)))
	}
	for i := 0; i < benchTables; i += step {
		must(b, w.Stage(b.Context(), estateEdges(random, i, i+step)))
	}
	_, err = w.Commit(b.Context(), lineage.Meta{}, nil)
	must(b, err)
}

// BenchmarkMillionAssets times the store alone on a million nodes and 2.2 million edges.
func BenchmarkMillionAssets(b *testing.B) {
	var dir string
	root := b.TempDir()
	b.Run("Load", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			dir = filepath.Join(root, fmt.Sprint(i))
			s := open(b, dir)
			loadEstate(b, s)
			must(b, s.Close())
		}
		info, err := os.Stat(filepath.Join(dir, FileName))
		must(b, err)
		b.ReportMetric(float64(info.Size())/1e6, "MB")
	})
	if dir == "" {
		b.Skip("the others need Load")
	}
	b.Run("Open", func(b *testing.B) {
		for b.Loop() {
			must(b, open(b, dir).Close())
		}
	})
	s := open(b, dir)
	for _, depth := range []int{3, 7, 12} {
		benchRead(b, fmt.Sprint("Expand/depth", depth), func(i int) (int, error) {
			graph, err := s.At(1).Expand(b.Context(), lineage.Reach{
				From: []lineage.Key{tableKey(50_000 + i*37%benchLayer)}, Side: lineage.Upstream, Level: lineage.TableLevel, Depth: depth,
			})
			return len(graph.Nodes), err
		})
	}
	for name, query := range map[string]lineage.AssetQuery{
		"rare":     {Contains: "orders_459", Limit: 50, Count: true},
		"tail":     {Contains: lineage.TailPattern("orders_45909.stock_id"), Limit: 50},
		"common":   {Contains: "stock", Limit: 50},
		"countAll": {Limit: 50, Count: true},
		"virtual":  {OnlyVirtual: true, Limit: 50, Count: true},
	} {
		benchRead(b, "Find/"+name, func(int) (int, error) {
			page, err := s.At(1).Find(b.Context(), query)
			return max(page.Total, len(page.Nodes)), err
		})
	}
	next := benchTables
	b.Run("SmallCommit", func(b *testing.B) {
		for ; b.Loop(); next++ {
			d := estateNodes(next, next+1)
			d.Edges = []lineage.Edge{{Source: tableKey(next * 37 % benchTables), Target: tableKey(next), Type: lineage.TableFlow}}
			commit(b, s, d)
		}
	})
	b.Run("BareCommit", func(b *testing.B) {
		for b.Loop() {
			must(b, s.WriteState(b.Context(), []lineage.StateWrite{{Key: "k", Value: []byte("v")}}))
		}
	})
}

func benchRead(b *testing.B, name string, read func(i int) (found int, err error)) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		total := 0
		for i := 0; b.Loop(); i++ {
			found, err := read(i)
			must(b, err)
			total += found
		}
		b.ReportMetric(float64(total)/float64(b.N), "nodes")
	})
}
