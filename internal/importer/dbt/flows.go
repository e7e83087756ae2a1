package dbt

import (
	"cmp"
	"context"
)

// stateColumnFlows counts the models whose SQL can be analysed.
func (p *project) stateColumnFlows(ctx context.Context, total *counts) error {
	for _, r := range p.relations {
		if cmp.Or(r.nodes[0].CompiledCode, r.nodes[0].CompiledSQL) != "" {
			total.compiled++
		}
	}
	return ctx.Err()
}
