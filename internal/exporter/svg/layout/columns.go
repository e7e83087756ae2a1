package layout

import (
	"math"
	"slices"
)

// assignColumns marks the edges that must run backward, and gives each box a
// column such that all others run from left to right and few are long.
func assignColumns(boxes int, edges []Edge) []int {
	order := flowOrder(boxes, edges)
	place := make([]int, boxes)
	for i, box := range order {
		place[box] = i
	}
	before, after := make([][]int, boxes), make([][]int, boxes)
	for i := range edges {
		e := &edges[i]
		e.backward = place[e.From.Box] > place[e.To.Box]
		if left, right := e.ends(); !e.IsLoop() {
			after[left.Box] = append(after[left.Box], right.Box)
			before[right.Box] = append(before[right.Box], left.Box)
		}
	}

	column := make([]int, boxes)
	pullLeft := func(box int) {
		column[box] = 0
		for _, other := range before[box] {
			column[box] = max(column[box], column[other]+1)
		}
	}
	pullRight := func(box int) {
		column[box] = math.MaxInt
		for _, other := range after[box] {
			column[box] = min(column[box], column[other]-1)
		}
	}
	// held counts the boxes before a box that would not follow it to the right:
	// all but the trees that feed nothing else.
	held := make([]int, boxes)
	for _, box := range order {
		pullLeft(box)
		if len(after[box]) > 0 && (held[box] > 0 || slices.Min(after[box]) != slices.Max(after[box])) {
			for _, other := range after[box] {
				held[other]++
			}
		}
	}
	// A box moves toward the side that has more of its edges. Ties move too,
	// which lets a whole chain follow.
	for range 2 {
		for _, box := range slices.Backward(order) {
			if len(after[box]) > 0 && len(after[box]) >= held[box] {
				pullRight(box)
			}
		}
		for _, box := range order {
			if len(before[box]) > 0 && len(before[box]) >= len(after[box]) {
				pullLeft(box)
			}
		}
	}
	return column
}

// flowOrder lists the boxes so that only edges that close a cycle point to an
// earlier one. Searching from the sources first cuts a cycle where it is entered.
func flowOrder(boxes int, edges []Edge) []int {
	next := make([][]int, boxes)
	fed := make([]bool, boxes)
	for _, e := range edges {
		if !e.IsLoop() {
			next[e.From.Box] = append(next[e.From.Box], e.To.Box)
			fed[e.To.Box] = true
		}
	}
	order := make([]int, 0, boxes)
	seen := make([]bool, boxes)
	var visit func(int)
	visit = func(box int) {
		if seen[box] {
			return
		}
		seen[box] = true
		for _, other := range next[box] {
			visit(other)
		}
		order = append(order, box)
	}
	for box := range boxes {
		if !fed[box] {
			visit(box)
		}
	}
	for box := range boxes {
		visit(box)
	}
	slices.Reverse(order)
	return order
}
