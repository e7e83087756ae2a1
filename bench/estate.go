package main

import (
	"hash/maphash"
	"math/rand/v2"
	"slices"
	"strings"

	"headwater/internal/generate"
	"headwater/internal/lineage"
)

// supersededKind sorts after the real kinds, so one comparison chooses a walk's flows.
const supersededKind = lineage.RowControl + 1

type asset struct {
	id, assetType string
	kind          lineage.Kind
	temporary     bool
}

func (a asset) name() string { return lineage.DefaultName(a.id) }

type flow struct {
	source, target, via int32
	kind                lineage.FlowKind
	call                lineage.Call
}

// estate is the generated catalog in memory: what the baselines load, and what
// every answer is checked against. It shares no code with Headwater's walks.
type estate struct {
	lineage.Facts
	size   float64
	assets []asset
	flows  []flow
	keys   map[string]int32
	// onward lists, for each asset, the places in flows of those that leave it.
	onward [][]int32
}

func newEstate(size float64) (*estate, error) {
	e := &estate{size: size, keys: map[string]int32{}}
	return e, generate.Facts(e, e.options())
}

func (e *estate) options() generate.Options { return generate.Options{Size: e.size, Seed: 1} }

func (e *estate) key(id string) int32 {
	key, ok := e.keys[id]
	if !ok {
		key = int32(len(e.assets))
		e.keys[id], e.assets, e.onward = key, append(e.assets, asset{id: id}), append(e.onward, nil)
	}
	return key
}

func (e *estate) Asset(_ lineage.Pos, a lineage.Asset) {
	if a.Type == "" {
		a.Type = a.Kind.DefaultType()
	}
	key := e.key(a.ID)
	e.assets[key] = asset{a.ID, a.Type, a.Kind, a.Traits.Has(lineage.Temporary)}
}

func (e *estate) Context(lineage.Pos, lineage.Context) {}

func (e *estate) Flow(_ lineage.Pos, stated lineage.Flow) {
	f := flow{source: e.key(stated.Source), target: e.key(stated.Target), kind: stated.Kind, call: lineage.CallOf(stated.Context)}
	if stated.Process != "" {
		f.via = e.key(stated.Process)
	}
	if stated.Superseded {
		f.kind = supersededKind
	}
	e.onward[f.source] = append(e.onward[f.source], int32(len(e.flows)))
	e.flows = append(e.flows, f)
}

// walked is what lies downstream of some assets, with them.
type walked struct {
	keys  []int32
	hops  map[int32]int
	flows []flow
}

// walk follows flows up to a kind, and enters no asset of the blocked type.
func (e *estate) walk(starts []int32, kind lineage.FlowKind, blocked string) walked {
	w := walked{keys: slices.Clone(starts), hops: map[int32]int{}}
	for _, key := range starts {
		w.hops[key] = 0
	}
	for i := 0; i < len(w.keys); i++ {
		for _, place := range e.onward[w.keys[i]] {
			f := e.flows[place]
			if f.kind > kind || e.assets[f.target].assetType == blocked {
				continue
			}
			w.flows = append(w.flows, f)
			if _, ok := w.hops[f.target]; !ok {
				w.hops[f.target], w.keys = w.hops[f.source]+1, append(w.keys, f.target)
			}
		}
	}
	return w
}

// seeds draws up to count tables whose impact is within a fifth of so many nodes.
// Below one whole domain, the traces shrink with the estate.
func (e *estate) seeds(nodes, count int, draw uint64) []int32 {
	want := max(float64(nodes)*min(e.size/0.02, 1), 10)
	var seeds []int32
	marks := make([]int32, len(e.assets))
	for _, key := range rand.New(rand.NewPCG(uint64(nodes), draw)).Perm(len(e.assets)) {
		if e.assets[key].kind != lineage.Dataset || strings.Contains(e.assets[key].id, "/shared/") {
			continue
		}
		if n := float64(e.reach(int32(key), marks, int(1.2*want))); n >= 0.8*want && n <= 1.2*want {
			if seeds = append(seeds, int32(key)); len(seeds) == count {
				break
			}
		}
	}
	return seeds
}

// reach counts what a walk by value flows would list, and stops once past a limit.
func (e *estate) reach(start int32, marks []int32, limit int) int {
	queue := []int32{start}
	for i := 0; i < len(queue) && len(queue) <= limit; i++ {
		for _, place := range e.onward[queue[i]] {
			if f := e.flows[place]; f.kind == lineage.Value && marks[f.target] != start {
				marks[f.target], queue = start, append(queue, f.target)
			}
		}
	}
	return len(queue)
}

// wideTables gives the fields of each table that has 200 of them.
func (e *estate) wideTables() (tables []int32, fields [][]int32) {
	for key, a := range e.assets {
		var own []int32
		for next := key + 1; a.kind == lineage.Dataset && next < len(e.assets) && e.assets[next].kind == lineage.Field; next++ {
			own = append(own, int32(next))
		}
		if len(own) == 200 {
			tables, fields = append(tables, int32(key)), append(fields, own)
		}
	}
	return tables, fields
}

// digest stands for a set of rows, whatever their order.
type digest struct {
	Rows int
	Sum  uint64
}

var digestSeed = maphash.MakeSeed()

func (d *digest) add(cells ...string) {
	var h maphash.Hash
	h.SetSeed(digestSeed)
	for _, cell := range cells {
		_, _ = h.WriteString(cell)
		_ = h.WriteByte(0)
	}
	d.Rows, d.Sum = d.Rows+1, d.Sum+h.Sum64()
}

// graph is what all the contenders must agree on.
type graph struct{ Nodes, Links digest }

func (e *estate) graphOf(w walked) (g graph) {
	for _, key := range w.keys {
		a := e.assets[key]
		g.Nodes.add(a.id, a.name(), a.assetType)
	}
	for _, f := range w.flows {
		g.Links.add(e.assets[f.source].id, e.assets[f.target].id, f.kind.String())
	}
	return g
}

// arrays is a bare query's answer.
type arrays struct {
	sources, targets  []int32
	kinds             []int16
	keys              []int32
	ids, names, types []string
}

func (a arrays) graph() (g graph) {
	ids := make(map[int32]string, len(a.keys))
	for i, key := range a.keys {
		ids[key] = a.ids[i]
		g.Nodes.add(a.ids[i], a.names[i], a.types[i])
	}
	for i, kind := range a.kinds {
		g.Links.add(ids[a.sources[i]], ids[a.targets[i]], lineage.FlowKind(kind).String())
	}
	return g
}

func digestOf(ids []string) (d digest) {
	for _, id := range ids {
		d.add(id)
	}
	return d
}
