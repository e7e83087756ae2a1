package importer

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"headwater/internal/lineage"
)

// maxAccents is the most letters outside ASCII that a western language puts in
// a row. A longer run is Cyrillic, Greek or an Asian encoding.
const maxAccents = 3

var utf8BOM = []byte("\xef\xbb\xbf")

// encodingError marks bytes that are not text.
type encodingError struct {
	error
	cause string
}

func (e *encodingError) Unwrap() error { return e.error }

// decoded makes a file give UTF-8 with LF line ends and no byte order mark.
func decoded(f File, sink lineage.Sink) File {
	raw, warned := f, false
	warn := func(line int) {
		if !warned {
			sink.Warn(lineage.Pos{File: f.Name, Line: line}, "the file is not UTF-8, and was read as Windows-1252")
		}
		warned = true
	}
	f.Open = func() (io.ReadCloser, error) {
		r, err := raw.Open()
		if err != nil {
			return nil, err
		}
		d := &decoder{file: raw, in: bufio.NewReaderSize(r, headBytes), line: 1, warn: warn}
		return readCloser{Closer: r, readFunc: d.read}, nil
	}
	return f
}

// decoder works on one window of the input at a time. Until the first byte
// outside ASCII it need not know whether it reads UTF-8 or Windows-1252.
type decoder struct {
	file File
	in   *bufio.Reader
	warn func(line int)

	started        bool
	utf16          binary.ByteOrder
	isUTF8, is1252 bool
	afterCR        bool
	line           int

	// out is what is decoded and not yet read. It lies in buffer.
	out, buffer []byte
	err         error
}

func (d *decoder) read(p []byte) (int, error) {
	for len(d.out) == 0 {
		if d.err != nil {
			return 0, d.err
		}
		d.fill()
	}
	n := copy(p, d.out)
	d.out = d.out[n:]
	return n, nil
}

func (d *decoder) fill() {
	window, err := d.in.Peek(headBytes)
	last := errors.Is(err, io.EOF)
	if d.err = err; err != nil && !last {
		return
	}
	skip := 0
	if !d.started {
		skip = d.start(window)
	}
	var used int
	var fault string
	if d.utf16 != nil {
		used, fault = d.decodeUTF16(window[skip:], last)
	} else {
		used, fault = d.decodeBytes(window[skip:], last)
	}
	_, _ = d.in.Discard(skip + used)
	d.out = d.unifyLineEnds(d.buffer)
	d.line += bytes.Count(d.out, []byte{'\n'})
	if fault != "" {
		d.err = &encodingError{d.file.Errorf(d.line, "%s", fault), fault}
	}
}

// start looks at the first window, and gives the length of its byte order mark.
func (d *decoder) start(window []byte) int {
	d.started = true
	if d.utf16 = utf16Order(window); d.utf16 != nil && d.utf16.Uint16(window) == 0xfeff {
		return 2
	}
	if d.isUTF8 = bytes.HasPrefix(window, utf8BOM); d.isUTF8 {
		return len(utf8BOM)
	}
	return 0
}

// utf16Order tells UTF-16 by its byte order mark or by starting in ASCII, as all formats do.
func utf16Order(head []byte) binary.ByteOrder {
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		ascii := func(i int) bool { return order.Uint16(head[i:]) >= '\t' && order.Uint16(head[i:]) < utf8.RuneSelf }
		if len(head) >= 2 && order.Uint16(head) == 0xfeff || len(head) >= 6 && ascii(0) && ascii(2) && ascii(4) {
			return order
		}
	}
	return nil
}

func (d *decoder) decodeUTF16(window []byte, last bool) (used int, fault string) {
	d.buffer = d.buffer[:0]
	for used+2 <= len(window) {
		r, size := rune(d.utf16.Uint16(window[used:])), 2
		if utf16.IsSurrogate(r) {
			if size = 4; used+size > len(window) {
				break
			}
			if r = utf16.DecodeRune(r, rune(d.utf16.Uint16(window[used+2:]))); r == utf8.RuneError {
				return used, "the file starts as UTF-16, but this line is not"
			}
		}
		d.buffer = utf8.AppendRune(d.buffer, r)
		used += size
	}
	if last && used < len(window) {
		return used, "the file is cut off within a character"
	}
	return used, ""
}

func (d *decoder) decodeBytes(window []byte, last bool) (used int, fault string) {
	if !last {
		window = wholeRunes(window)
	}
	if !d.is1252 && utf8.Valid(window) {
		d.isUTF8 = d.isUTF8 || utf8.RuneCount(window) < len(window)
		d.buffer = append(d.buffer[:0], window...)
		return len(window), ""
	}
	if !d.is1252 {
		valid, wide := surveyUTF8(window)
		if d.isUTF8 || wide {
			d.buffer = append(d.buffer[:0], window[:valid]...)
			if !utf8.FullRune(window[valid:]) {
				return valid, "the file is cut off within a character"
			}
			return valid, "the file is partly UTF-8, but this line is not; save it as UTF-8"
		}
		d.is1252 = true
		d.warn(d.line + bytes.Count(window[:valid], []byte{'\n'}))
	}
	return d.decode1252(window)
}

// wholeRunes cuts off a character that the window's end may have split.
func wholeRunes(window []byte) []byte {
	for i := len(window) - 1; i > 0 && i > len(window)-utf8.UTFMax; i-- {
		if utf8.RuneStart(window[i]) {
			if !utf8.FullRune(window[i:]) {
				return window[:i]
			}
			break
		}
	}
	return window
}

// surveyUTF8 gives the length of the valid start, and whether there is any valid character outside ASCII.
func surveyUTF8(window []byte) (valid int, wide bool) {
	valid = len(window)
	for i := 0; i < len(window); {
		r, size := utf8.DecodeRune(window[i:])
		if r == utf8.RuneError && size == 1 {
			valid = min(valid, i)
		}
		wide = wide || size > 1
		i += size
	}
	return valid, wide
}

func (d *decoder) decode1252(window []byte) (used int, fault string) {
	d.buffer = d.buffer[:0]
	accents := 0
	for i, b := range window {
		if b < utf8.RuneSelf {
			d.buffer, accents = append(d.buffer, b), 0
			continue
		}
		r := charmap.Windows1252.DecodeByte(b)
		if accents++; accents > maxAccents || r == utf8.RuneError || r < 0xa0 {
			return i, "the file is neither UTF-8, UTF-16 nor Windows-1252; save it as UTF-8"
		}
		d.buffer = utf8.AppendRune(d.buffer, r)
	}
	return len(window), ""
}

// unifyLineEnds turns CRLF and CR into LF, in place.
func (d *decoder) unifyLineEnds(text []byte) []byte {
	if !d.afterCR && bytes.IndexByte(text, '\r') < 0 {
		return text
	}
	out := text[:0]
	for _, b := range text {
		switch {
		case b == '\r':
			out = append(out, '\n')
		case b != '\n' || !d.afterCR:
			out = append(out, b)
		}
		d.afterCR = b == '\r'
	}
	return out
}
