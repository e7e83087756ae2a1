package layout

import "slices"

// socket is a port on one side of its box.
type socket struct {
	port  Port
	right bool
}

// spreadPorts moves apart the edges that meet at one socket but differ in style
// or direction, which would otherwise hide each other.
func spreadPorts(edges []Edge) {
	const widestStep = 9
	looks := map[socket][]int{}
	eachEnd := func(do func(port *Port, at socket, look int)) {
		for i := range edges {
			e := &edges[i]
			do(&e.From, socket{e.From, !e.backward}, 2*e.Style)
			do(&e.To, socket{e.To, e.backward || e.IsLoop()}, 2*e.Style+1)
		}
	}
	eachEnd(func(_ *Port, at socket, look int) {
		if i, known := slices.BinarySearch(looks[at], look); !known {
			looks[at] = slices.Insert(looks[at], i, look)
		}
	})
	eachEnd(func(port *Port, at socket, look int) {
		if gaps := float64(len(looks[at]) - 1); gaps > 0 {
			step := min(widestStep, port.Room/gaps)
			port.Y += step * (float64(slices.Index(looks[at], look)) - gaps/2)
		}
	})
}
