package svg

import (
	"bufio"
	"encoding/xml"
	"math"
	"strconv"
	"strings"
)

// pen writes SVG. Its writer remembers the first error, for Flush to give.
type pen struct{ *bufio.Writer }

// put writes markup with each ? replaced by the next value. Every string is
// escaped, so that no name can become markup.
func (p pen) put(markup string, values ...any) {
	for _, value := range values {
		before, after, _ := strings.Cut(markup, "?")
		_, _ = p.WriteString(before)
		switch v := value.(type) {
		case string:
			_ = xml.EscapeText(p, []byte(v))
		case int:
			_, _ = p.WriteString(strconv.Itoa(v))
		case float64:
			_, _ = p.WriteString(number(v))
		}
		markup = after
	}
	_, _ = p.WriteString(markup)
}

// number is exact to a tenth of a pixel. Adding 0 turns -0 into 0.
func number(v float64) string { return strconv.FormatFloat(math.Round(v*10)/10+0, 'f', -1, 64) }

// paragraph writes text whose first line's box has its top left corner at x, y.
func (p pen) paragraph(text paragraph, x, y float64) {
	baseline := y + text.lineHeight/2 + text.size*0.35
	p.put(`<text class="?" x="?" y="?" font-size="?" fill="?"`, text.class, x, baseline, text.size, text.colour)
	if text.bold {
		p.put(` font-weight="bold"`)
	}
	p.put(`>`)
	for i, line := range text.lines {
		if i == 0 {
			p.put(`?`, line)
		} else {
			p.put(`<tspan x="?" dy="?">?</tspan>`, x, text.lineHeight, line)
		}
	}
	p.put(`</text>`)
}

// classIf gives a class to append to others.
func classIf(condition bool, class string) string {
	if condition {
		return " " + class
	}
	return ""
}
