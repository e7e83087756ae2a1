package layout

import (
	"context"
	"math"
)

const (
	// centringSweeps put each cell amid its neighbours.
	centringSweeps = 24
	// levellingSweeps then favour the ties that are nearly level, until they are.
	levellingSweeps = 24
)

// straighten gives the cells heights that keep their order and gaps, and make ties short.
func (g *grid) straighten(ctx context.Context) error {
	for _, column := range g.columns {
		g.settle(column, func(*cell) (float64, float64) { return 0, 1 })
	}
	if len(g.columns) == 1 {
		return nil
	}
	for turn := range centringSweeps + levellingSweeps {
		tolerance := math.Inf(1)
		if turn >= centringSweeps {
			tolerance = 40 * math.Pow(0.75, float64(turn-centringSweeps))
		}
		err := g.sweep(ctx, turn, func(column []*cell, _ int) {
			g.settle(column, func(c *cell) (float64, float64) { return c.pull(tolerance) })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// pull gives the height that a cell's ties draw it to, and how hard. A tie that
// is further from level than the tolerance pulls no harder for that.
func (c *cell) pull(tolerance float64) (y, weight float64) {
	for _, ties := range c.ties {
		for _, t := range ties {
			level := t.other.y + t.there - t.here
			w := 1 / (1 + math.Abs(level-c.y)/tolerance)
			if c.box == lane && t.other.box == lane {
				w *= 4 // a long edge that wavers is harder to follow than a short one that slopes
			}
			y += w * level
			weight += w
		}
	}
	return y / weight, weight
}

// settle moves a column's cells as near to where they are pulled as their gaps
// allow. Cells that press on each other move as one run, which is least squares
// by pooling adjacent violators.
func (g *grid) settle(column []*cell, pull func(*cell) (y, weight float64)) {
	type run struct {
		cells       int
		sum, weight float64
	}
	runs := make([]run, 0, len(column))
	// stacked is where each cell would lie with no slack above it.
	stacked := make([]float64, len(column))
	for i, c := range column {
		if i > 0 {
			stacked[i] = stacked[i-1] + column[i-1].height + g.gap(column[i-1], c)
		}
		y, weight := pull(c)
		r := run{1, (y - stacked[i]) * weight, weight}
		for len(runs) > 0 {
			above := runs[len(runs)-1]
			if above.sum/above.weight <= r.sum/r.weight {
				break
			}
			r = run{above.cells + r.cells, above.sum + r.sum, above.weight + r.weight}
			runs = runs[:len(runs)-1]
		}
		runs = append(runs, r)
	}
	i := 0
	for _, r := range runs {
		for range r.cells {
			column[i].y = stacked[i] + r.sum/r.weight
			i++
		}
	}
}

func (g *grid) gap(above, below *cell) float64 {
	switch {
	case above.box == lane && below.box == lane:
		return g.spacing.Lanes
	case above.box == lane || below.box == lane:
		return (g.spacing.Lanes + g.spacing.Boxes) / 2
	default:
		return g.spacing.Boxes
	}
}
