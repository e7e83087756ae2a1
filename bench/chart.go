package main

import (
	"bytes"
	"fmt"
	"html"
	"slices"
	"strings"
	"time"
)

// chart draws the medians of the large reads as bars, each group to its own scale.
func (r *report) chart() []byte {
	const width, left, longest, line = 720, 230, 410, 22
	var body bytes.Buffer
	y := 30
	for _, work := range []string{traceWork(1000), traceWork(10_000), exportWork} {
		group := slices.DeleteFunc(slices.Clone(r.timings), func(t timing) bool { return t.work != work })
		if len(group) == 0 {
			continue
		}
		var slowest time.Duration
		for _, t := range group {
			slowest = max(slowest, quantile(t.times, 0.5))
		}
		y += line + 10
		fmt.Fprintf(&body, `<text x="16" y="%d" font-weight="bold">%s</text>`+"\n", y, html.EscapeString(work))
		for _, t := range group {
			y += line
			median, colour := quantile(t.times, 0.5), "#9aa4b1"
			if strings.HasPrefix(t.contender, "Headwater") {
				colour = "#0b6bcb"
			}
			length := max(int(longest*median/slowest), 1)
			fmt.Fprintf(&body, `<text x="%d" y="%d" text-anchor="end">%s</text>`, left-8, y, html.EscapeString(t.contender))
			fmt.Fprintf(&body, `<rect x="%d" y="%d" width="%d" height="16" fill="%s"/>`, left, y-13, length, colour)
			fmt.Fprintf(&body, `<text x="%d" y="%d">%s</text>`+"\n", left+length+6, y, short(median))
		}
	}
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" role="img" font-family="sans-serif" font-size="13" fill="#1c2430">
<title>Median times of Headwater and its baselines</title>
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="16" y="28" font-size="15">Median time, shorter is better. Headwater's includes GraphQL and HTTP.</text>
%[3]s</svg>
`, width, y+20, body.Bytes())
}
