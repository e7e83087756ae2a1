package layout

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

var spacing = Spacing{Columns: 60, Boxes: 16, Lanes: 8, Loop: 30}

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "8") // the command line may still choose another
	os.Exit(m.Run())
}

func join(from, to int) Edge { return Edge{From: Port{from, 20, 10}, To: Port{to, 20, 10}} }

func equalBoxes(n int) []Box { return slices.Repeat([]Box{{W: 100, H: 40}}, n) }

func arrange(t rapid.TB, boxes []Box, edges []Edge) Point {
	size, err := Arrange(context.Background(), boxes, edges, spacing)
	if err != nil {
		t.Fatal(err)
	}
	return size
}

func anyGraph(t *rapid.T) ([]Box, []Edge) {
	rows := rapid.SliceOfN(rapid.IntRange(1, 5), 1, 25).Draw(t, "rows")
	boxes := make([]Box, len(rows))
	for i, n := range rows {
		boxes[i] = Box{W: float64(rapid.IntRange(40, 300).Draw(t, "width")), H: float64(20 * n)}
	}
	port := func() Port {
		box := rapid.IntRange(0, len(boxes)-1).Draw(t, "box")
		return Port{box, float64(20*rapid.IntRange(0, rows[box]-1).Draw(t, "row") + 10), 12}
	}
	edges := make([]Edge, rapid.IntRange(0, 60).Draw(t, "edges"))
	for i := range edges {
		edges[i] = Edge{From: port(), To: port(), Style: rapid.IntRange(0, 2).Draw(t, "style")}
	}
	return boxes, edges
}

func overlap(a, b Box) bool { return a.X < b.X+b.W && b.X < a.X+a.W && a.Y < b.Y+b.H && b.Y < a.Y+a.H }

func between(a, b Point) Box {
	return Box{min(a.X, b.X), min(a.Y, b.Y), max(a.X, b.X) - min(a.X, b.X), max(a.Y, b.Y) - min(a.Y, b.Y)}
}

func TestNothingOverlapsOrIsCutOff(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		boxes, edges := anyGraph(t)
		asked := slices.Clone(boxes)
		size := arrange(t, boxes, edges)
		for i, b := range boxes {
			if b.X < 0 || b.Y < 0 || b.X+b.W > size.X || b.Y+b.H > size.Y || b.W < asked[i].W || b.H != asked[i].H {
				t.Fatalf("box %v, asked as %v, in %v", b, asked[i], size)
			}
			if slices.ContainsFunc(boxes[:i], func(other Box) bool { return overlap(b, other) }) {
				t.Fatalf("box %d overlaps another: %v", i, boxes)
			}
		}
		for _, e := range edges {
			for i, p := range e.Route[1:] {
				step := between(e.Route[i], p)
				if p.Y < 0 || p.Y > size.Y || slices.ContainsFunc(boxes, func(b Box) bool { return overlap(b, step) }) {
					t.Fatalf("route %v leaves %v or passes through one of %v", e.Route, size, boxes)
				}
			}
		}
	})
}

func TestEdgesEndAtTheirPorts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		boxes, edges := anyGraph(t)
		asked := slices.Clone(edges)
		arrange(t, boxes, edges)
		check := func(p Point, port Port) {
			b := boxes[port.Box]
			if off := p.Y - b.Y - port.Y; p.X != b.X && p.X != b.X+b.W || max(off, -off) > port.Room/2+1e-6 {
				t.Fatalf("%v is not at %v of %v", p, port, b)
			}
		}
		for i, e := range edges {
			check(e.Route[0], asked[i].From)
			check(e.Route[len(e.Route)-1], asked[i].To)
		}
	})
}

func TestAcyclicGraphsRunLeftToRightAndRepeat(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		boxes, edges := anyGraph(t)
		edges = slices.DeleteFunc(edges, func(e Edge) bool { return e.From.Box <= e.To.Box })
		again, edgesAgain := slices.Clone(boxes), slices.Clone(edges)
		arrange(t, boxes, edges)
		for _, e := range edges {
			if from, to := boxes[e.From.Box], boxes[e.To.Box]; from.X+from.W >= to.X {
				t.Fatalf("%v is not left of %v", from, to)
			}
		}
		arrange(t, again, edgesAgain)
		if diff := cmp.Diff(boxes, again); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestAChainIsLevel(t *testing.T) {
	boxes := []Box{{W: 80, H: 40}, {W: 80, H: 200}, {W: 80, H: 60}}
	edges := []Edge{{From: Port{0, 20, 0}, To: Port{1, 170, 0}}, {From: Port{1, 30, 0}, To: Port{2, 50, 0}}}
	arrange(t, boxes, edges)
	for _, e := range edges {
		if e.Route[0].Y != e.Route[1].Y {
			t.Errorf("route %v slopes", e.Route)
		}
	}
}

func TestAShortBranchMovesUpToWhatItFeeds(t *testing.T) {
	boxes := equalBoxes(7)
	arrange(t, boxes, []Edge{join(0, 1), join(1, 2), join(2, 3), join(4, 6), join(5, 6), join(6, 3)})
	if boxes[6].X != boxes[2].X || boxes[4].X != boxes[1].X {
		t.Errorf("the boxes are %v", boxes)
	}
}

func TestATreeHasNoCrossings(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var edges []Edge
	for child := 1; child < 80; child++ {
		edges = append(edges, join(random.IntN(child), child))
	}
	arrange(t, equalBoxes(80), edges)
	for _, a := range edges {
		for _, b := range edges {
			if a.Route[0].X == b.Route[0].X && a.Route[0].Y < b.Route[0].Y && a.Route[1].Y > b.Route[1].Y {
				t.Fatalf("%v crosses %v", a.Route, b.Route)
			}
		}
	}
}

func TestLoneBoxesFillAScreenNotAColumn(t *testing.T) {
	if size := arrange(t, equalBoxes(400), nil); size.X < size.Y || size.X > 3*size.Y {
		t.Errorf("size is %v", size)
	}
}

func TestInversions(t *testing.T) {
	if got := inversions([]float64{3, 1, 2, 2, 0}, nil); got != 7 {
		t.Errorf("got %d, want 7", got)
	}
}

func TestStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	boxes, edges := estate(300)
	if _, err := Arrange(ctx, boxes, edges, spacing); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestRefusesTooManyLongEdges(t *testing.T) {
	const n = 2100
	var edges []Edge
	for i := 1; i < n; i++ {
		edges = append(edges, join(i-1, i), join(0, i))
	}
	if _, err := Arrange(context.Background(), equalBoxes(n), edges, spacing); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

// estate has ten tiers. Each box reads three from earlier tiers, mostly from the one before.
func estate(n int) ([]Box, []Edge) {
	random := rand.New(rand.NewPCG(3, 4))
	tier := n / 10
	var edges []Edge
	for to := tier; to < n; to++ {
		start := to / tier * tier
		edges = append(edges, join(start-1-random.IntN(tier), to), join(start-1-random.IntN(tier), to), join(random.IntN(start), to))
	}
	return equalBoxes(n), edges
}

func BenchmarkArrange(b *testing.B) {
	for _, n := range []int{100, 1000, 10000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			boxes, edges := estate(n)
			for b.Loop() {
				arrange(b, slices.Clone(boxes), slices.Clone(edges))
			}
		})
	}
}
