package edc

import (
	"context"
	"slices"

	"headwater/internal/lineage"
)

// vertex is an asset in the export. Only a copy of a step has a call.
type vertex struct {
	*asset
	call lineage.Call
}

type flow struct {
	source, target  vertex
	control, detail bool
}

// contraction joins the kept assets through those that are left out.
type contraction struct {
	keepsStep func(*asset) bool
	// control follows control flows too, and copies gives a step one vertex for each call.
	control, copies bool
}

func (g *graph) contract(ctx context.Context, opts Options) ([]flow, error) {
	all := func(*asset) bool { return true }
	switch opts.Mode {
	case Context:
		return contraction{all, opts.ControlFlow, true}.run(ctx, g)
	case Standard:
		last := g.lastSteps()
		return contraction{func(a *asset) bool { return last[a] }, opts.ControlFlow, false}.run(ctx, g)
	}
	summary, err := contraction{func(*asset) bool { return false }, opts.ControlFlow, false}.run(ctx, g)
	if err != nil {
		return nil, err
	}
	detail, err := contraction{keepsStep: all}.run(ctx, g)
	for _, f := range detail {
		if f.detail = true; f.source.Kind.IsStep() || f.target.Kind.IsStep() {
			summary = append(summary, f)
		}
	}
	return summary, err
}

// lastSteps finds the steps that end a chain: those that write kept data, also
// through data that is left out, and processes that write nothing.
func (g *graph) lastSteps() map[*asset]bool {
	last, seen := map[*asset]bool{}, map[*asset]bool{}
	queue := slices.DeleteFunc(slices.Clone(g.assets), func(a *asset) bool { return !a.Kind.IsData() || a.leftOut != "" })
	for ; len(queue) > 0; queue = queue[1:] {
		for _, e := range queue[0].in {
			if a := e.source; a.leftOut == "" && a.Kind.IsStep() {
				last[a] = true
			} else if a.leftOut != "" && !seen[a] {
				seen[a], queue = true, append(queue, a)
			}
		}
	}
	for _, a := range g.assets {
		if a.Kind.IsStep() && !a.table().feeds {
			last[a] = true
		}
	}
	return last
}

func (c contraction) keeps(a *asset) bool {
	return a.leftOut == "" && (a.Kind.IsData() || c.keepsStep(a))
}

// run starts from the data, which brings each step up with its calls, and then takes the steps that lead to none.
func (c contraction) run(ctx context.Context, g *graph) ([]flow, error) {
	var flows []flow
	queued, reached := map[vertex]bool{}, map[*asset]bool{}
	for _, starts := range []func(*asset) bool{
		func(a *asset) bool { return a.Kind.IsData() },
		func(a *asset) bool { return a.Kind.IsStep() && !a.feeds },
		func(a *asset) bool { return a.Kind.IsStep() && !reached[a] },
	} {
		for _, a := range g.assets {
			if len(a.in) == 0 || !starts(a) || !c.keeps(a) {
				continue
			}
			for queue := c.startsAt(a, queued); len(queue) > 0; queue = queue[1:] {
				if err := ctx.Err(); err != nil {
					return nil, err
				}
				for _, f := range c.into(queue[0]) {
					if flows = append(flows, f); f.source.Kind.IsStep() && !queued[f.source] {
						queued[f.source], reached[f.source.asset], queue = true, true, append(queue, f.source)
					}
				}
			}
		}
	}
	return flows, nil
}

// startsAt gives an asset's vertices: of a step that is copied, one for each call that enters it.
func (c contraction) startsAt(a *asset, queued map[vertex]bool) []vertex {
	if a.Kind.IsData() {
		return []vertex{{asset: a}}
	}
	var starts []vertex
	for _, e := range a.in {
		if v := c.vertexOf(a, e.call); !queued[v] {
			queued[v], starts = true, append(starts, v)
		}
	}
	return starts
}

func (c contraction) vertexOf(a *asset, call lineage.Call) vertex {
	if c.copies && a.Kind.IsStep() {
		return vertex{a, call}
	}
	return vertex{asset: a}
}

// into walks back from a vertex to the nearest kept ones. Between two data assets it stays within one call.
func (c contraction) into(target vertex) []flow {
	var flows []flow
	seen := map[edge]bool{}
	for queue := []edge{{source: target.asset, call: target.call}}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		for _, e := range at.source.in {
			if e.control && !c.control || e.call != 0 && at.call != 0 && e.call != at.call {
				continue
			}
			next := edge{e.source, max(e.call, at.call), e.control || at.control}
			kept := c.keeps(e.source)
			if e.source.Kind.IsData() || kept && !c.copies {
				next.call = 0
			}
			if seen[next] {
				continue
			}
			if seen[next] = true; kept {
				flows = append(flows, flow{source: vertex{next.source, next.call}, target: target, control: next.control})
			} else {
				queue = append(queue, next)
			}
		}
	}
	return flows
}
