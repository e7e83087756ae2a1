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

// routine is a function or procedure. Its process has a port for each parameter that takes a value.
type routine struct {
	*tree.Routine
	process *object
	// name is its full name, without its parameters' types.
	name  tree.Name
	place place
	// result is a process with a port for each column that it returns, and body its flows.
	// Each is made when first needed.
	result *object
	body   *unit
	// triggered says that its body was analysed for a trigger.
	dropped, triggered bool
}

func (db *database) defineRoutine(e *entry, c *tree.Routine) {
	r := &routine{Routine: c, place: e.place}
	name := e.place.qualify(c.Name)
	if c.SearchPath != nil {
		r.place.path = db.searchPath(c.SearchPath)
	} else if !slices.Contains(r.place.path, name.Schema) {
		// Its callers' search path is unknown, and likely to hold the routine's own schema.
		r.place.path = append(slices.Clip(r.place.path), name.Schema)
	}
	r.process = &object{kind: lineage.Process, typ: "Function", defined: true, at: lineage.Pos{File: e.script.file, Line: e.Line}}
	if c.Procedure {
		r.process.typ = "Procedure"
	}
	r.process.Expression = e.Text
	db.newObject(r.process, []string{})
	db.ordered = append(db.ordered, r)
	db.register(r, name)
}

func (db *database) register(r *routine, name tree.Name) {
	db.dropRoutine(r.place, tree.Signature{Name: name, Types: r.Types})
	db.routines[name] = append(db.routines[name], r)
	r.name, r.dropped = name, false
	name.Name += "(" + strings.Join(r.Types, ", ") + ")"
	r.process.name, r.process.Name = name, shortName(name)
}

// dropRoutine drops the routines of a signature, and gives one of them.
func (db *database) dropRoutine(here place, s tree.Signature) (dropped *routine) {
	for _, name := range here.candidates(s.Name) {
		db.routines[name] = slices.DeleteFunc(db.routines[name], func(r *routine) bool {
			if r.dropped = s.Types == nil || slices.Equal(s.Types, r.Types); r.dropped {
				dropped = r
			}
			return r.dropped
		})
		if dropped != nil {
			break
		}
	}
	return dropped
}

func (db *database) renameRoutine(here place, c *tree.RenameRoutine) {
	if r := db.dropRoutine(here, c.Routine); r != nil {
		db.register(r, renamed(r.name, c.To))
	}
}

// paramName names a parameter's port.
func (r *routine) paramName(i int) string { return cmp.Or(r.Params[i].Name, fmt.Sprint("$", i+1)) }

// scalarTypes are built-in types that the grammar does not mark as such.
var scalarTypes = strings.Fields(`anyarray anyelement bool bytea date float4 float8 inet int2 int4 int8 json jsonb money
	name oid text timestamptz trigger tsvector uuid void xml`)

// rowType gives the table or composite type that a type's name means, or nil.
func (db *database) rowType(here place, name tree.Name, at lineage.Pos) *object {
	if name.Name == "" || name.Name == "record" || isScalar(name) {
		return nil
	}
	return db.known(here, name, at)
}

func isScalar(name tree.Name) bool {
	return name.Schema == "pg_catalog" || slices.Contains(scalarTypes, name.Name)
}

func (db *database) resultOf(r *routine) *object {
	if r.result != nil {
		return r.result
	}
	var columns []string
	for i, p := range r.Params {
		if p.Out {
			columns = append(columns, r.paramName(i))
		}
	}
	open := false
	if columns == nil {
		if row := db.rowType(r.place, r.Returns, r.process.at); row != nil && !row.Open {
			columns = columnNames(row.Relation)
		} else {
			columns, open = []string{analysis.ScalarResult}, r.Returns.Name != "" && !isScalar(r.Returns)
		}
	}
	if r.result == nil {
		result := &object{name: tree.Name{Name: "(result)"}, parent: r.process, kind: lineage.Process, typ: "Result", traits: lineage.Internal, defined: true, at: r.process.at}
		r.result = db.newObject(result, columns)
		r.result.Open, r.result.Name = open, r.process.Name
	}
	return r.result
}

func (db *database) analyseRoutine(r *routine) {
	if r.body != nil {
		return
	}
	r.body = &unit{at: r.process.at}
	run := db.bodyRunner(r, r.body)
	if r.Trigger {
		run.bindRow(run.newVariable("new", true).object, nil)
	}
	run.statements(r.Body)
	if run.blurred {
		// What could not be read may carry any argument to the result.
		for _, param := range r.process.Columns {
			for _, port := range db.resultOf(r).Columns {
				r.body.edges = append(r.body.edges, edge{from: param, to: port, logic: analysis.Logic{Operation: analysis.OpExpression, Expression: r.process.Name}})
			}
		}
	}
}

// bodyRunner makes the runner for a routine's body, with its parameters for variables.
func (db *database) bodyRunner(r *routine, body *unit) *runner {
	run := &runner{database: db, session: newSession(r.process), place: r.place, unit: body}
	run.source = &tree.Statement{Line: r.process.at.Line}
	run.inRoutine, run.routine = true, r
	params := run.push(r.name.Name)
	for i, p := range r.Params {
		v := &variable{object: r.process}
		if p.In {
			v.Whole = r.process.Add(r.paramName(i))
		}
		if p.Out {
			v.object = db.resultOf(r)
			out := v.object.Add(r.paramName(i))
			if p.In {
				run.connect([]analysis.Dependency{{Column: v.Whole}}, out, nil)
			}
			v.Whole = out
		}
		params.variables[p.Name], params.variables[fmt.Sprint("$", i+1)] = v, v
	}
	return run
}

// call is one place where a routine is called.
type call struct {
	routine *routine
	// site is the view, table, script or routine that makes the call.
	site *object
	at   lineage.Pos
	// group is the outermost of the calls that share a context with this one, if that is another.
	group *call
}

// resultPort gives the port of the routine's result that a column of the call's stand-in means.
func (c *call) resultPort(column *analysis.Column) *analysis.Column {
	result := c.routine.result
	if column.IsRows() {
		return result.Rows()
	}
	if column.IsUnknown() && !result.Open {
		return result.Unknown()
	}
	if port := result.Find(column.Name, false); port != nil {
		return port
	}
	return result.Columns[0]
}

// bind gives for each argument the parameter that takes it, or nil if they do not fit.
func (r *routine) bind(args []tree.Argument) []int {
	var takers []int
	for i, p := range r.Params {
		if p.In || r.Procedure {
			takers = append(takers, i)
		}
	}
	bound := make([]int, len(args))
	for i, arg := range args {
		switch last := len(takers) - 1; {
		case arg.Name != "":
			bound[i] = slices.IndexFunc(r.Params, func(p tree.Param) bool { return p.Name == arg.Name })
		case i <= last:
			bound[i] = takers[i]
		case last >= 0 && r.Params[takers[last]].Variadic:
			bound[i] = takers[last]
		default:
			return nil
		}
	}
	missing := func(i int) bool { return r.Params[i].In && !r.Params[i].Optional && !slices.Contains(bound, i) }
	if slices.Contains(bound, -1) || slices.ContainsFunc(takers, missing) {
		return nil
	}
	return bound
}

// callees lists the routines that a call fits. Types are not known, so there may be several.
func (r *runner) callees(c *tree.Call) []*routine {
	for _, name := range r.place.candidates(c.Name) {
		fitting := slices.DeleteFunc(slices.Clone(r.routines[name]), func(callee *routine) bool { return callee.bind(c.Args) == nil })
		if len(fitting) > 0 {
			return fitting
		}
	}
	return nil
}

// call states a call's arguments, and gives a stand-in for the result at this call alone.
func (r *runner) call(c *tree.Call, arguments func() [][]analysis.Dependency) []*analysis.Relation {
	callees := r.callees(c)
	if len(callees) == 0 && c.Name.Schema != "" && c.Name.Schema != "pg_catalog" {
		r.warn(lineage.Pos{File: r.unit.at.File, Line: c.Line}, "nothing defines %s; it is taken to read only its arguments", c.Name)
	}
	if len(callees) == 0 || slices.ContainsFunc(callees, func(callee *routine) bool { return callee.Opaque || callee.Trigger }) {
		return nil
	}
	if len(callees) > 1 {
		r.warn(lineage.Pos{File: r.unit.at.File, Line: c.Line}, "%d routines named %s fit this call; all are followed", len(callees), c.Name)
	}
	if r.calls == nil {
		r.calls = map[*tree.Call][]*analysis.Relation{}
	}
	if r.calls[c] == nil {
		for _, callee := range callees {
			made := &call{routine: callee, site: r.process, at: lineage.Pos{File: r.unit.at.File, Line: c.Line}}
			result := r.resultOf(callee)
			standIn := r.newObject(&object{name: callee.name, call: made}, columnNames(result.Relation))
			standIn.Open = result.Open
			r.unit.calls, r.calls[c] = append(r.unit.calls, made), append(r.calls[c], standIn.Relation)
			r.connect(r.conditions(lineage.RowControl), nil, made)
		}
	}
	args := arguments()
	for _, standIn := range r.calls[c] {
		made := r.objects[standIn].call
		for i, param := range made.routine.bind(c.Args) {
			if made.routine.Params[param].In {
				r.connect(args[i], made.routine.process.Add(made.routine.paramName(param)), made)
			}
		}
	}
	return r.calls[c]
}

// invoke calls a procedure, and hands its output parameters to the variables given for them.
func (r *runner) invoke(c *tree.Call) {
	if len(r.callees(c)) == 0 {
		r.doubt(c.Line, fmt.Sprintf("nothing defines the procedure %s, so what it does is unknown", c.Name))
		return
	}
	r.query(tree.SelectOf(tree.Clause{Expr: c}))
	for _, standIn := range r.calls[c] {
		callee := r.objects[standIn].call.routine
		for i, param := range callee.bind(c.Args) {
			if name, ok := c.Args[i].Value.(*tree.Column); ok && callee.Params[param].Out {
				for _, target := range r.targetPorts(name.Path) {
					r.connect([]analysis.Dependency{{Column: standIn.Find(callee.paramName(param), false)}}, target, nil)
				}
			}
		}
	}
}
