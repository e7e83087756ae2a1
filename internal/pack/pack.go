// Package pack is the binary encoding that Headwater's stored values share:
// unsigned varints, and strings with their length in front.
package pack

import (
	"encoding/binary"
	"errors"
)

// ErrCorrupt reports a stored value that does not decode.
var ErrCorrupt = errors.New("a stored value is damaged")

type unsigned interface {
	~uint8 | ~uint32 | ~uint64 | ~int | ~int64
}

// Uint appends a number, which must not be negative.
func Uint[T unsigned](buf []byte, v T) []byte { return binary.AppendUvarint(buf, uint64(v)) }

// Bool appends a truth value.
func Bool(buf []byte, v bool) []byte {
	if v {
		return append(buf, 1)
	}
	return append(buf, 0)
}

// String appends a string or a byte slice.
func String[T ~string | ~[]byte](buf []byte, s T) []byte { return append(Uint(buf, len(s)), s...) }

// Strings appends a list of strings.
func Strings(buf []byte, list []string) []byte {
	buf = Uint(buf, len(list))
	for _, s := range list {
		buf = String(buf, s)
	}
	return buf
}

// Reader decodes a value. After a fault it gives zeros, and Err reports it.
type Reader struct {
	rest   []byte
	broken bool
}

// NewReader reads buf, which it does not copy.
func NewReader(buf []byte) Reader { return Reader{rest: buf} }

// More reports whether anything is left to read.
func (r *Reader) More() bool { return len(r.rest) > 0 }

// Rest gives what is left to read.
func (r *Reader) Rest() []byte { return r.rest }

// Err is ErrCorrupt if any read failed.
func (r *Reader) Err() error {
	if r.broken {
		return ErrCorrupt
	}
	return nil
}

// Fail marks the value as damaged.
func (r *Reader) Fail() { r.rest, r.broken = nil, true }

// Uint reads a number.
func (r *Reader) Uint() uint64 {
	v, n := binary.Uvarint(r.rest)
	if n <= 0 {
		r.Fail()
		return 0
	}
	r.rest = r.rest[n:]
	return v
}

// Bool reads a truth value.
func (r *Reader) Bool() bool { return r.Uint() != 0 }

// Count reads the length of a list whose items take a byte or more each.
func (r *Reader) Count() int {
	n := r.Uint()
	if n > uint64(len(r.rest)) {
		r.Fail()
		return 0
	}
	return int(n)
}

// Bytes reads a string without copying it.
func (r *Reader) Bytes() []byte {
	n := r.Count()
	b := r.rest[:n:n]
	r.rest = r.rest[n:]
	return b
}

// Text reads a string.
func (r *Reader) Text() string { return string(r.Bytes()) }

// Strings reads a list of strings.
func (r *Reader) Strings() []string {
	var list []string
	for range r.Count() {
		list = append(list, r.Text())
	}
	return list
}
