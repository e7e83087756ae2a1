package layout

import (
	"context"
	"math"
	"slices"
)

// cell is a box, or a lane that carries edges through a column.
type cell struct {
	box       int // or lane
	y, height float64
	// index is the cell's place in its column, and key what it is next sorted by.
	index int
	key   float64
	// ties holds the cell's ties to the columns on its left and right.
	ties [2][]tie
}

const lane = -1

// The sides of a cell.
const (
	leftSide = iota
	rightSide
)

// tie is one step of an edge, seen from one of its two cells.
type tie struct {
	other *cell
	// here and there are measured from the tops of the two cells.
	here, there float64
}

// grid holds the columns of one connected part.
type grid struct {
	spacing Spacing
	columns [][]*cell
	cellOf  map[int]*cell
	// columnOf is the column of a box, counted from the part's first.
	columnOf func(box int) int
	edges    []*Edge
	// lanes holds, for each edge, the cells that it passes from left to right.
	lanes [][]*cell
}

// trunk names the long edges that run together: those of one look at one port.
type trunk struct {
	port             Port
	style            int
	merges, backward bool
}

func newGrid(p *part, boxes []Box, columns []int, spacing Spacing) *grid {
	first, last := math.MaxInt, 0
	for _, box := range p.boxes {
		first, last = min(first, columns[box]), max(last, columns[box])
	}
	g := &grid{
		spacing:  spacing,
		columns:  make([][]*cell, last-first+1),
		cellOf:   make(map[int]*cell, len(p.boxes)),
		columnOf: func(box int) int { return columns[box] - first },
		edges:    p.edges,
		lanes:    make([][]*cell, len(p.edges)),
	}
	for _, box := range p.boxes {
		g.cellOf[box] = g.add(g.columnOf(box), &cell{box: box, height: boxes[box].H})
	}
	return g
}

func (g *grid) add(column int, c *cell) *cell {
	g.columns[column] = append(g.columns[column], c)
	return c
}

// span gives the columns of an edge's left and right ends.
func (g *grid) span(e *Edge) (left, right int) {
	a, b := e.ends()
	return g.columnOf(a.Box), g.columnOf(b.Box)
}

// layLanes gives each long edge the lanes of the busier of its two trunks. A
// lane so has one source or one target, and never suggests a flow that is not there.
func (g *grid) layLanes(ctx context.Context) error {
	trunksOf := func(e *Edge) (from, to trunk) {
		return trunk{e.From, e.Style, false, e.backward}, trunk{e.To, e.Style, true, e.backward}
	}
	load := map[trunk]int{}
	for _, e := range g.edges {
		if left, right := g.span(e); right-left > 1 {
			from, to := trunksOf(e)
			load[from]++
			load[to]++
		}
	}
	type place struct {
		trunk
		column int
	}
	laid := map[place]*cell{}
	for i, e := range g.edges {
		if err := ctx.Err(); err != nil {
			return err
		}
		chosen, to := trunksOf(e)
		if e.Merges = load[to] > load[chosen]; e.Merges {
			chosen = to
		}
		left, right := g.span(e)
		for column := left + 1; column < right; column++ {
			at := place{chosen, column}
			if laid[at] == nil {
				laid[at] = g.add(column, &cell{box: lane})
			}
			g.lanes[i] = append(g.lanes[i], laid[at])
		}
	}
	return nil
}

// tieCells records each step of each edge, once however many edges share it.
func (g *grid) tieCells(ctx context.Context) error {
	type step struct {
		left *cell
		tie
	}
	tied := map[step]bool{}
	for i, e := range g.edges {
		if err := ctx.Err(); err != nil {
			return err
		}
		if e.IsLoop() {
			continue
		}
		left, right := e.ends()
		at, y := g.cellOf[left.Box], left.Y
		stepTo := func(next *cell, nextY float64) {
			if s := (step{at, tie{next, y, nextY}}); !tied[s] {
				tied[s] = true
				at.ties[rightSide] = append(at.ties[rightSide], s.tie)
				next.ties[leftSide] = append(next.ties[leftSide], tie{at, nextY, y})
			}
			at, y = next, nextY
		}
		for _, next := range g.lanes[i] {
			stepTo(next, 0)
		}
		stepTo(g.cellOf[right.Box], right.Y)
	}
	return nil
}

// place turns the grid into coordinates and routes, and gives their extent.
func (g *grid) place(boxes []Box) (size Point) {
	top := math.Inf(1)
	for _, column := range g.columns {
		top = min(top, column[0].y)
	}
	lefts, rights := make([]float64, len(g.columns)), make([]float64, len(g.columns))
	for i, column := range g.columns {
		width := 0.0
		for _, c := range column {
			c.y = math.Round(c.y - top)
			size.Y = max(size.Y, c.y+c.height)
			if c.box != lane {
				width = max(width, boxes[c.box].W)
			}
		}
		if i > 0 {
			lefts[i] = rights[i-1] + g.gapBefore(column)
		}
		rights[i] = lefts[i] + width
		for _, c := range column {
			if c.box != lane {
				boxes[c.box] = Box{X: lefts[i], Y: c.y, W: width, H: c.height}
			}
		}
	}
	size.X = rights[len(rights)-1]
	for i, e := range g.edges {
		e.Route = g.route(i, lefts, rights)
		if e.IsLoop() {
			size.X = max(size.X, e.Route[0].X+g.spacing.Loop)
		}
	}
	return size
}

// gapBefore widens the gap where edges are many or climb far, so that they stay apart.
func (g *grid) gapBefore(column []*cell) float64 {
	const widthPerClimb, widthPerCrowding, mostExtra = 0.09, 5, 160
	climb, crowding := 0.0, 0
	for _, c := range column {
		crowding = max(crowding, len(c.ties[leftSide])-3)
		for _, t := range c.ties[leftSide] {
			climb = max(climb, math.Abs(t.other.y+t.there-c.y-t.here))
		}
	}
	extra := max(climb*widthPerClimb, float64(crowding)*widthPerCrowding)
	return math.Round(g.spacing.Columns + min(extra, mostExtra))
}

func (g *grid) route(edge int, lefts, rights []float64) []Point {
	e := g.edges[edge]
	left, right := e.ends()
	first, last := g.span(e)
	start := Point{rights[first], g.cellOf[left.Box].y + left.Y}
	end := Point{lefts[last], g.cellOf[right.Box].y + right.Y}
	if e.IsLoop() {
		return []Point{start, {start.X, end.Y}}
	}
	route := append(make([]Point, 0, 2*(last-first)), start)
	for i, c := range g.lanes[edge] {
		route = append(route, Point{lefts[first+1+i], c.y}, Point{rights[first+1+i], c.y})
	}
	route = append(route, end)
	if e.backward {
		slices.Reverse(route)
	}
	return route
}
