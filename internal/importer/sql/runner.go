package sql

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"headwater/internal/importer/sql/analysis"
	"headwater/internal/importer/sql/tree"
	"headwater/internal/lineage"
)

// MaxFlows bounds the flows of one import, which calls and conditions multiply.
const MaxFlows = 10_000_000

// runner works through one statement of a script, or one body of a routine.
type runner struct {
	*database
	*session
	place place
	unit  *unit
	// entry is nil in a routine.
	entry *entry
	procedure
	current
}

// current is what a runner knows of the statement at hand.
type current struct {
	source *tree.Statement
	// firstEdge and firstCall are where its own begin in the unit.
	firstEdge, firstCall int
	calls                map[*tree.Call][]*analysis.Relation
	holes                map[*object]*object
	// blind holds what it reads of which the columns are unknown.
	blind []analysis.Dependency
}

func (r *runner) at() lineage.Pos { return lineage.Pos{File: r.unit.at.File, Line: r.source.Line} }

func (r *runner) doubt(line int, message string) {
	r.tally.doubted[r.source] = true
	r.warn(lineage.Pos{File: r.unit.at.File, Line: cmp.Or(line, r.source.Line)}, "%s", message)
}

func (r *runner) statements(body []tree.Statement) {
	for i := range body {
		r.statement(&body[i])
	}
}

func (r *runner) statement(s *tree.Statement) {
	if r.err = cmp.Or(r.err, r.ctx.Err()); r.err != nil {
		return
	}
	r.current = current{source: s, firstEdge: len(r.unit.edges), firstCall: len(r.unit.calls)}
	if r.structure(s.Command) {
		return
	}
	r.tally.count(s)
	switch c := s.Command.(type) {
	case *tree.Unread:
		r.doubt(c.Line, c.Reason)
		r.blurred = true
	case *tree.Run:
		r.perform(c.Query)
	case *tree.Invoke:
		r.invoke(c.Call)
	case *tree.Assign:
		r.assign(c)
	case *tree.Open:
		r.open(c)
	case *tree.Return:
		r.giveBack(c.Query)
	case *tree.Load:
		r.load(c)
	case *tree.Unload:
		r.unload(c)
	case *tree.Truncate:
		for _, name := range c.Tables {
			r.write(&analysis.Write{Verb: "TRUNCATE", Target: r.table(name, s.Line).Relation, WholeRows: true})
		}
	default:
		r.define(c)
	}
	r.finish()
}

// finish ends the statement at hand.
func (r *runner) finish() {
	if len(r.blind) > 0 && !r.tally.doubted[r.source] {
		r.doubt(0, fmt.Sprintf("the columns of %s are unknown, so only table lineage is kept from there", analysis.Names(r.blind)))
	}
	own := r.tidy(r.unit.edges[r.firstEdge:])
	r.unit.edges = r.unit.edges[:r.firstEdge+len(own)]
	r.spend(len(own), r.at())
}

func (db *database) spend(flows int, at lineage.Pos) {
	if db.flows += flows; db.flows > MaxFlows && db.err == nil {
		db.err = at.Errorf(lineage.LimitExceeded, "the scripts make more than the limit of %d flows", MaxFlows)
	}
}

// tidy drops repeats, and the flows from a table as a whole that its columns' flows already imply.
func (r *runner) tidy(edges []edge) []edge {
	type pair struct {
		from, to *analysis.Relation
		value    bool
	}
	implied := map[pair]bool{}
	for _, e := range edges {
		switch {
		case e.to == nil:
		case r.owner(e.to).typ == unresolvedType:
			implied[pair{from: e.from.Relation}] = true
		case !e.from.IsNamed():
			whole := pair{e.from.Relation, e.to.Relation, false}
			implied[whole] = implied[whole] || e.kind == lineage.Value
		default:
			implied[pair{e.from.Relation, e.to.Relation, false}] = true
			implied[pair{e.from.Relation, e.to.Relation, e.kind == lineage.Value}] = true
			if e.into != nil {
				implied[pair{from: e.from.Relation}] = true
			}
		}
	}
	seen := make(map[edge]bool, len(edges))
	return slices.DeleteFunc(edges, func(e edge) bool {
		if e.from.IsRows() && e.to != nil && r.owner(e.from).typ != unresolvedType && r.owner(e.to).typ != unresolvedType {
			control := e.kind != lineage.Value
			if e.from == e.to || implied[pair{e.from.Relation, e.to.Relation, !control}] || control && implied[pair{from: e.from.Relation}] {
				return true
			}
		}
		e.logic = analysis.Logic{}
		repeat := seen[e]
		seen[e] = true
		return repeat
	})
}

// table gives the relation of a name, which is virtual if nothing defines it.
func (r *runner) table(name tree.Name, line int) *object {
	at := lineage.Pos{File: r.unit.at.File, Line: line}
	if o := r.existing(name, at); o != nil {
		return o
	}
	if name.Schema == "" && strings.HasPrefix(name.Name, "pg_") {
		name.Schema = "pg_catalog"
	}
	full := r.place.qualify(name)
	if name.Schema == "" && len(r.place.path) > 1 && r.tables[full] == nil && r.entry != nil {
		r.warn(at, "nothing defines %s; it is taken to be in %s, the first schema of the search path", name.Name, full.Schema)
	}
	return r.virtual(full, nil, at)
}

func (r *runner) existing(name tree.Name, at lineage.Pos) *object {
	if o := r.temps[name.Name]; o != nil && (name.Schema == "" || name.Schema == "pg_temp") {
		return o
	}
	return r.known(r.place, name, at)
}

// query analyses a query and states what it writes. One that is too large gives nothing.
func (r *runner) query(q *tree.Query) *analysis.Result {
	env := analysis.Env{
		Table:    func(t *tree.Table) *analysis.Relation { return r.table(t.Name, t.Line).Relation },
		Doubt:    r.doubt,
		Variable: r.readVariable,
		Call:     r.call,
		Write:    r.write,
	}
	result, err := env.Query(q)
	if err != nil {
		r.doubt(0, err.Error())
		r.blurred = true
		return &analysis.Result{}
	}
	return result
}

// connect states flows into a column or, given an object's Rows, into the object.
func (r *runner) connect(sources []analysis.Dependency, to *analysis.Column, into *call) {
	for _, d := range sources {
		e := edge{from: d.Column, to: to, kind: d.Kind, logic: d.Describe(), into: into}
		if site := r.owner(d.Column); site.call != nil {
			e.outOf, e.from = site.call, site.call.resultPort(d.Column)
		}
		switch {
		case e.from.IsUnknown():
			r.blind = append(r.blind, d)
			if e.from = e.from.Relation.Rows(); to != nil {
				r.hole(e)
				continue
			}
		case e.from.IsRows() && to != nil:
			e.to = to.Relation.Rows()
		}
		r.unit.edges = append(r.unit.edges, e)
	}
}

const unresolvedType = "Unresolved SQL"

// hole states that unknown columns of one object reach another. The flow runs through a process
// with no ports, so that it stays a hole even where other columns of the pair were resolved.
func (r *runner) hole(e edge) {
	target := r.owner(e.to)
	target = cmp.Or(target.feeds, target)
	if r.holes[target] == nil {
		if r.holes == nil {
			r.holes = map[*object]*object{}
		}
		r.holes[target] = r.step("unresolved " + target.name.Name)
		r.holes[target].typ = unresolvedType
	}
	through := r.holes[target].Rows()
	r.unit.edges = append(r.unit.edges,
		edge{from: e.from, to: through, kind: e.kind, outOf: e.outOf},
		edge{from: through, to: target.Rows(), kind: e.kind, into: e.into})
}

// step makes the process for the statement at hand.
func (r *runner) step(name string) *object {
	step := &object{name: r.unique(name), parent: r.process, kind: lineage.Process, typ: "Statement", defined: true, at: r.at()}
	step.Expression = r.source.Text
	return r.newObject(step, []string{})
}

// pass states that a step computes a column and hands it to a target.
func (r *runner) pass(step *object, column analysis.Output, target *analysis.Column) {
	port := step.Add(column.Name)
	step.info(port).expression = column.Expression
	r.connect(column.Sources, port, nil)
	r.unit.edges = append(r.unit.edges, edge{from: port, to: target, logic: analysis.Logic{Operation: analysis.OpCopy, Expression: cmp.Or(column.Expression, column.Name)}})
}

func (r *runner) write(w *analysis.Write) {
	target := r.objects[w.Target]
	rows := analysis.Merge(w.Rows, r.conditions(lineage.RowControl))
	r.found = w.Rows
	reads := len(rows)+len(w.Unplaced) > 0 || slices.ContainsFunc(w.Columns, func(c analysis.Output) bool { return len(c.Sources) > 0 })
	if !reads && w.Verb == tree.Insert && r.entry != nil {
		return
	}
	// With its schema in the name, a dotted tail that means the table would match the statement too.
	step := r.step(string(w.Verb) + " " + target.name.Name)
	step.feeds = target
	r.unit.targets, r.unit.writers = append(r.unit.targets, target), append(r.unit.writers, step)
	for _, c := range w.Columns {
		r.pass(step, c, target.Infer(c.Name, false))
	}
	r.connect(rows, step.Rows(), nil)
	r.connect(w.Unplaced, step.Rows(), nil)
	if all := !target.Open && len(w.Columns) == len(target.Columns); w.WholeRows && (len(w.Columns) == 0 || !all && len(rows) > 0 || w.Verb == tree.Merge) {
		r.unit.edges = append(r.unit.edges, edge{
			from: step.port(rowsPort), to: target.Rows(), kind: lineage.RowControl,
			logic: analysis.Logic{Operation: analysis.OpFilter, Expression: string(w.Verb)},
		})
	}
	r.writeThrough(target, map[*object]bool{})
}

// writeThrough states that what is written to a view lands in the tables whose columns it copies.
func (r *runner) writeThrough(view *object, seen map[*object]bool) {
	if view.typ != string(tree.View) || view.definition == nil || seen[view] {
		return
	}
	seen[view] = true
	for _, e := range view.definition.edges {
		if base := r.owner(e.from); e.logic.Operation == analysis.OpCopy && base.kind == lineage.Dataset && e.from.IsNamed() && e.to != nil && e.to.Relation == view.Relation {
			r.unit.edges = append(r.unit.edges, edge{from: e.to, to: e.from, logic: e.logic})
			r.writeThrough(base, seen)
		}
	}
}

// perform runs a query for what it writes and calls.
func (r *runner) perform(q *tree.Query) {
	result := r.query(q)
	r.found = result.Rows
	for _, c := range r.unit.calls[r.firstCall:] {
		own := func(d analysis.Dependency) bool { return !d.Column.IsNamed() || r.owner(d.Column).call != nil }
		if _, writes := q.Body.(*tree.Write); !writes {
			r.connect(slices.DeleteFunc(slices.Clone(result.Rows), own), nil, c)
		}
	}
}

func (r *runner) load(c *tree.Load) {
	target, file := r.table(c.Table, r.source.Line), r.file(c.File, r.at())
	w := &analysis.Write{Verb: "COPY", Target: target.Relation, WholeRows: true}
	names := c.Columns
	if names == nil && target.Open {
		r.doubt(0, fmt.Sprintf("the COPY lists no columns, and those of %s are unknown", target.Name))
		w.Unplaced = []analysis.Dependency{{Column: file.Unknown()}}
	} else if names == nil {
		names = columnNames(target.Relation)
	}
	for _, name := range names {
		w.Columns = append(w.Columns, analysis.Output{Name: name, Sources: []analysis.Dependency{{Column: file.Infer(name, false)}}})
	}
	for _, d := range r.over(c.Table, c.Where).Sources {
		if d.Column.IsNamed() {
			filter := &analysis.Logic{Operation: analysis.OpFilter, Expression: c.Where.Text}
			w.Rows = append(w.Rows, analysis.Dependency{Column: file.Infer(d.Column.Name, false), Kind: lineage.RowControl, Logic: filter})
		}
	}
	r.write(w)
}

// over analyses an expression on the columns of one table.
func (r *runner) over(table tree.Name, c tree.Clause) analysis.Output {
	q := tree.SelectOf(c)
	q.Body.(*tree.Select).From = []tree.Source{&tree.Table{Name: table, Line: r.source.Line}}
	return r.query(q).At(0)
}

func (r *runner) unload(c *tree.Unload) {
	result := r.query(c.Query)
	r.write(&analysis.Write{
		Verb: "COPY", Target: r.file(c.File, r.at()).Relation,
		Columns: result.Columns, Unplaced: result.Unlisted(), Rows: result.Rows,
	})
}

func columnNames(relation *analysis.Relation) []string {
	names := make([]string, len(relation.Columns))
	for i, c := range relation.Columns {
		names[i] = c.Name
	}
	return names
}
