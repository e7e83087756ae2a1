package layout

import (
	"cmp"
	"context"
	"math"
	"slices"
)

const orderSweeps = 12

// order sorts each column by where its neighbours lie, back and forth, and
// keeps the arrangement with the fewest crossings.
func (g *grid) order(ctx context.Context) error {
	g.orderByDepth()
	best, fewest := g.snapshot(), g.crossings()
	for sweep := 0; sweep < orderSweeps && fewest > 0; sweep++ {
		err := g.sweep(ctx, sweep, sortByNeighbours)
		if err != nil {
			return err
		}
		if n := g.crossings(); n < fewest {
			best, fewest = g.snapshot(), n
		}
	}
	g.columns = best
	return ctx.Err()
}

// sweep visits the columns from the left on even turns and from the right on
// odd ones, and tells visit on which side those already visited lie.
func (g *grid) sweep(ctx context.Context, turn int, visit func(column []*cell, behind int)) error {
	columns, behind := slices.All(g.columns), leftSide
	if turn%2 == 1 {
		columns, behind = slices.Backward(g.columns), rightSide
	}
	for _, column := range columns {
		if err := ctx.Err(); err != nil {
			return err
		}
		visit(column, behind)
	}
	return nil
}

// orderByDepth starts from a depth-first search, which draws a tree with no crossing.
func (g *grid) orderByDepth() {
	var start *cell
	for _, column := range g.columns {
		for _, c := range column {
			c.key = 0
			if c.box != lane && (start == nil || c.box < start.box) {
				start = c
			}
		}
	}
	visited := 0.0
	var visit func(*cell)
	visit = func(c *cell) {
		visited++
		c.key = visited
		for _, ties := range c.ties {
			slices.SortStableFunc(ties, func(a, b tie) int { return cmp.Compare(a.here, b.here) })
			for _, t := range ties {
				if t.other.key == 0 {
					visit(t.other)
				}
			}
		}
	}
	visit(start)
	for _, column := range g.columns {
		sortByKey(column)
		renumber(column)
	}
}

// sortByNeighbours moves each cell to the mean place of its ties on one side.
// Cells with none there keep their places.
func sortByNeighbours(column []*cell, side int) {
	var moving []*cell
	for _, c := range column {
		if ties := c.ties[side]; len(ties) > 0 {
			c.key = 0
			for _, t := range ties {
				c.key += t.other.rankAt(t.there) / float64(len(ties))
			}
			moving = append(moving, c)
		}
	}
	sortByKey(moving)
	for i, c := range column {
		if len(c.ties[side]) > 0 {
			column[i], moving = moving[0], moving[1:]
		}
	}
	renumber(column)
}

// rankAt orders the points on the sides of a column's cells from top to bottom.
func (c *cell) rankAt(y float64) float64 { return float64(c.index) + (y+1)/(c.height+2) }

func sortByKey(cells []*cell) {
	slices.SortStableFunc(cells, func(a, b *cell) int { return cmp.Compare(a.key, b.key) })
}

func renumber(column []*cell) {
	for i, c := range column {
		c.index = i
	}
}

func (g *grid) snapshot() [][]*cell {
	columns := make([][]*cell, len(g.columns))
	for i, column := range g.columns {
		columns[i] = slices.Clone(column)
	}
	return columns
}

// crossings counts the pairs of ties that cross.
func (g *grid) crossings() (count int) {
	var steps []Point
	var ends []float64
	for _, column := range g.columns {
		steps, ends = steps[:0], ends[:0]
		for _, c := range column {
			for _, t := range c.ties[rightSide] {
				steps = append(steps, Point{c.rankAt(t.here), t.other.rankAt(t.there)})
			}
		}
		slices.SortFunc(steps, func(a, b Point) int { return cmp.Or(cmp.Compare(a.X, b.X), cmp.Compare(a.Y, b.Y)) })
		for _, s := range steps {
			ends = append(ends, s.Y)
		}
		count += inversions(ends, make([]float64, 0, len(ends)+1))
	}
	return count
}

// inversions counts the pairs that are out of order, by merge-sorting them.
func inversions(values, scratch []float64) int {
	if len(values) < 2 {
		return 0
	}
	half := len(values) / 2
	count := inversions(values[:half], scratch) + inversions(values[half:], scratch)
	first, second := append(append(scratch, values[:half]...), math.Inf(1)), values[half:]
	for i := range values {
		if len(second) > 0 && second[0] < first[0] {
			values[i], second = second[0], second[1:]
			count += len(first) - 1
		} else {
			values[i], first = first[0], first[1:]
		}
	}
	return count
}
