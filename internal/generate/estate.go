package generate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"headwater/internal/lineage"
)

const (
	domainsPerSize = 50
	layers         = 30
	fullWidth      = 400
	minWidth       = 8
	tablesPerJob   = 4
	// One table in so many of each layer has columns, and lineage between them.
	modelledShare = 20
	// The first modelled tables of a domain's first layer are wide.
	wideTables, wideColumns = 2, 200
	// The hub feeds each domain's first layer and so many more of its tables, per 400 of width.
	hubExtras   = 720
	cycleLength = 600
)

var firstRun = time.Date(2026, 3, 2, 1, 0, 0, 0, time.UTC)

// table is a dataset with all that leads into it.
type table struct {
	place
	assetType string
	temporary bool
	owner     string
	columns   []string
	// job is empty for a view, and for a table that is loaded from outside.
	job     string
	started time.Time
	inputs  []input
	// formerInput was read by the job's run of the day before, and is no longer.
	formerInput *place
}

type input struct {
	place
	kind lineage.FlowKind
	// copies holds pairs of the input's column and the table's.
	copies [][2]string
	// filter is the input's column that decides the table's rows.
	filter string
}

type estate struct {
	seed           uint64
	domains, width int
}

// tables yields every table after those that it reads, but for the cycle's first.
func (e estate) tables(yield func(*table) bool) {
	if !yield(&table{place: hub, assetType: "Table", owner: "Data platform"}) {
		return
	}
	// A domain reads from the one after it, so adding domains adds nothing downstream of the first ones.
	for d := e.domains - 1; d >= 0; d-- {
		dom := domain{estate: e, number: d, random: rand.New(rand.NewPCG(e.seed, uint64(d)))}
		for layer := range layers {
			for position := range e.width {
				if !yield(dom.table(layer, position)) {
					return
				}
			}
		}
	}
	for i := range cycleLength {
		t := &table{place: ledger(i), assetType: "Table", inputs: []input{{place: ledger((i + cycleLength - 1) % cycleLength)}}}
		if i == 0 {
			t.inputs = append(t.inputs, input{place: hub})
		}
		if !yield(t) {
			return
		}
	}
}

// domain makes the tables of one part of the business.
type domain struct {
	estate
	number int
	random *rand.Rand
}

func (d domain) percent(n int) bool { return d.random.IntN(100) < n }

func (d domain) modelled() int { return max(d.width/modelledShare, wideTables) }

func (d domain) columns(layer, position int) []string {
	switch {
	case position >= d.modelled():
		return nil
	case layer == 0 && position < wideTables:
		return columnNames
	default:
		return columnNames[:10]
	}
}

func (d domain) table(layer, position int) *table {
	t := &table{place: d.place(d.number, layer, position), columns: d.columns(layer, position)}
	d.classify(t, layer, position)
	if layer > 0 {
		d.addInputs(t, layer, position)
	}
	if nth := (layer-1)*d.width + position; layer == 0 || nth*hubExtras%((layers-1)*fullWidth) < hubExtras {
		t.inputs = append(t.inputs, input{place: hub})
	}
	if layer == layers-1 && d.number < d.domains-1 && position%50 == 49 {
		t.inputs = append(t.inputs, input{place: d.place(d.number+1, layer-1, position)})
	}
	return t
}

// classify gives half of the tables a job, and makes the others views.
func (d domain) classify(t *table, layer, position int) {
	group := position / tablesPerJob
	switch {
	case layer == 0:
		t.assetType = "Table"
	case layer == layers-1:
		t.assetType, t.owner = []string{"Dashboard", "Report"}[d.random.IntN(2)], teamOf(d.number)
	case (group+layer)%2 == 0:
		t.assetType, t.temporary = "Table", d.percent(4)
		if d.percent(2) {
			t.assetType = "Snapshot"
		}
		t.job = fmt.Sprintf("%s.build_%s_%d", t.database, t.schema, group)
		t.started = firstRun.Add(time.Duration(layer)*10*time.Minute + time.Duration(group)*time.Second)
		if position%tablesPerJob == 0 && d.percent(5) {
			former := d.place(d.number, layer-1, d.random.IntN(d.width))
			t.formerInput = &former
		}
	case d.percent(10):
		t.assetType = "Materialized view"
	default:
		t.assetType = "View"
	}
}

// addInputs draws one to five tables, mostly from the layer before. A table with
// columns reads only others that have them.
func (d domain) addInputs(t *table, layer, position int) {
	choice := d.width
	if t.columns != nil {
		choice = d.modelled()
	}
	count := 1 + d.random.IntN(4)
	if d.percent(8) {
		count++
	}
	for i := range count {
		from, at, kind := layer-1, d.random.IntN(choice), lineage.Value
		switch {
		case i == 0 && layer == 1 && t.columns != nil:
			at = position % wideTables
		case i > 0 && d.percent(12):
			kind = lineage.RowControl
		case i > 0 && d.percent(3):
			from = d.random.IntN(layer)
		}
		in := input{place: d.place(d.number, from, at), kind: kind}
		if slices.ContainsFunc(t.inputs, func(other input) bool { return other.place == in.place }) {
			continue
		}
		if t.columns != nil {
			d.mapColumns(&in, d.columns(from, at), t.columns)
		}
		t.inputs = append(t.inputs, in)
	}
}

func (d domain) mapColumns(in *input, from, to []string) {
	if in.kind == lineage.RowControl {
		in.filter = from[d.random.IntN(len(from))]
		return
	}
	for _, column := range to {
		in.copies = append(in.copies, [2]string{from[d.random.IntN(len(from))], column})
	}
}
