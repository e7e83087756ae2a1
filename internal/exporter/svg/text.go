package svg

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
)

// fontFamily lists fonts with the same widths, one of which nearly every system has.
const fontFamily = "Arial, 'Liberation Sans', Helvetica, Arimo, sans-serif"

// font is a way to set text.
type font struct {
	size, lineHeight float64
	bold             bool
}

// The widths of printable ASCII in those fonts, in thousandths of the size.
var (
	regularWidths = [95]uint16{
		278, 278, 355, 556, 556, 889, 667, 191, 333, 333, 389, 584, 278, 333, 278, 278,
		556, 556, 556, 556, 556, 556, 556, 556, 556, 556, 278, 278, 584, 584, 584, 556,
		1015, 667, 667, 722, 722, 667, 611, 778, 722, 278, 500, 667, 556, 833, 722, 778,
		667, 778, 722, 667, 611, 722, 667, 944, 667, 667, 611, 278, 278, 278, 469, 556,
		333, 556, 556, 500, 556, 556, 278, 556, 556, 222, 222, 500, 222, 833, 556, 556,
		556, 556, 333, 500, 278, 556, 500, 722, 500, 500, 500, 334, 260, 334, 584,
	}
	boldWidths = [95]uint16{
		278, 333, 474, 556, 556, 889, 722, 238, 333, 333, 389, 584, 278, 333, 278, 278,
		556, 556, 556, 556, 556, 556, 556, 556, 556, 556, 333, 333, 584, 584, 584, 611,
		975, 722, 722, 722, 722, 667, 611, 778, 722, 278, 556, 722, 611, 833, 722, 778,
		667, 778, 722, 667, 611, 722, 667, 944, 667, 667, 611, 333, 278, 333, 584, 556,
		333, 556, 611, 556, 611, 556, 333, 611, 611, 278, 278, 556, 278, 889, 611, 611,
		611, 611, 389, 556, 333, 611, 556, 778, 556, 556, 500, 389, 280, 389, 584,
	}
)

// advance is the width of a character, in units of the font's size. The reader's
// system picks the font for other scripts, so their widths err on the wide side.
func (f font) advance(r rune) float64 {
	switch {
	case r >= ' ' && r <= '~' && f.bold:
		return float64(boldWidths[r-' ']) / 1000
	case r >= ' ' && r <= '~':
		return float64(regularWidths[r-' ']) / 1000
	case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		return 0
	case r == '\uFDFD': // a whole phrase in one character
		return 12
	case r >= '\uFDF0' && r <= '\uFDFC', r == '\u2E3A', r == '\u2E3B', unicode.In(r, unicode.Cuneiform, unicode.Javanese):
		return 4.5
	case unicode.In(r, unicode.So, unicode.Sk, unicode.Tamil, unicode.Malayalam, unicode.Myanmar, unicode.Sinhala, unicode.Khmer):
		return 1.4
	case isWide(r):
		return 1.02
	case unicode.Is(unicode.Latin, r):
		if base := norm.NFD.String(string(r))[0]; base <= '~' {
			return f.advance(rune(base)) + 0.04
		}
		return 1.05
	case unicode.In(r, unicode.Cyrillic, unicode.Greek, unicode.Hebrew, unicode.Thai) && !unicode.IsUpper(r):
		return 0.82
	default:
		return 1.1
	}
}

func isWide(r rune) bool {
	kind := width.LookupRune(r).Kind()
	return kind == width.EastAsianWide || kind == width.EastAsianFullwidth
}

// measure leaves some slack, since renderers round the widths of small text.
func (f font) measure(text string) float64 {
	const slack = 1.04
	total := 0.0
	for _, r := range text {
		total += f.advance(r)
	}
	return total * f.size * slack
}

// paragraph is a text broken into lines which, joined, are the whole text.
type paragraph struct {
	font
	class, colour string
	lines         []string
	width         float64
}

func (p paragraph) height() float64 { return float64(len(p.lines)) * p.lineHeight }

// wrap breaks a text into lines no wider than limit: after a separator if one
// is near, and never between a letter and its marks.
func (f font) wrap(text string, limit float64, class, colour string) paragraph {
	p := paragraph{font: f, class: class, colour: colour}
	for text != "" {
		line := text[:f.fit(text, limit)]
		p.lines = append(p.lines, line)
		p.width = max(p.width, f.measure(line))
		text = text[len(line):]
	}
	return p
}

// fit gives the length of the first line of a text.
func (f font) fit(text string, limit float64) int {
	const joiner = '\u200D'
	var used float64
	var afterSeparator int
	var previous rune
	for i, r := range text {
		if used > limit/2 && strings.ContainsRune(" _./-:,", previous) {
			afterSeparator = i
		}
		used += f.measure(string(r))
		joined := previous == joiner || unicode.In(r, unicode.M, unicode.Cf, unicode.Sk)
		if used > limit && i > 0 && (!joined || used > 2*limit) {
			if afterSeparator > 0 {
				return afterSeparator
			}
			return i
		}
		previous = r
	}
	return len(text)
}
