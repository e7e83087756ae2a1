package graph

import "strconv"

// encoder appends a value as JSON, in exactly the bytes that gqlgen would write.
type encoder[T any] func([]byte, T) []byte

const (
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
	hexDigit = "0123456789ABCDEF"
)

// appendString looks at eight bytes at a time, since ids make up most of a long answer.
func appendString(buf []byte, s string) []byte {
	buf = append(buf, '"')
	rest := s
	for ; len(rest) >= 8; rest = rest[8:] {
		word := uint64(rest[0]) | uint64(rest[1])<<8 | uint64(rest[2])<<16 | uint64(rest[3])<<24 |
			uint64(rest[4])<<32 | uint64(rest[5])<<40 | uint64(rest[6])<<48 | uint64(rest[7])<<56
		// Subtracting borrows into the high bit of a byte that is a control character, a quote or a backslash.
		control, quote, backslash := word-' '*eachByte, (word^'"'*eachByte)-eachByte, (word^'\\'*eachByte)-eachByte
		if (control|quote|backslash)&^word&highBits != 0 {
			return appendEscaped(buf, s)
		}
	}
	for i := range len(rest) {
		if c := rest[i]; c < ' ' || c == '"' || c == '\\' {
			return appendEscaped(buf, s)
		}
	}
	return append(append(buf, s...), '"')
}

func appendEscaped(buf []byte, s string) []byte {
	for i := range len(s) {
		switch c := s[i]; {
		case c == '"' || c == '\\':
			buf = append(buf, '\\', c)
		case c == '\t':
			buf = append(buf, `\t`...)
		case c == '\r':
			buf = append(buf, `\r`...)
		case c == '\n':
			buf = append(buf, `\n`...)
		case c < ' ':
			buf = append(buf, '\\', 'u', '0', '0', hexDigit[c>>4], hexDigit[c&0xf])
		default:
			buf = append(buf, c)
		}
	}
	return append(buf, '"')
}

// appendName appends an enum's value or another text that needs no escapes.
func appendName(buf []byte, name string) []byte {
	return append(append(append(buf, '"'), name...), '"')
}

func appendNull(buf []byte) []byte { return append(buf, "null"...) }

// appendOptional appends null for an empty text.
func appendOptional(buf []byte, s string) []byte {
	if s == "" {
		return appendNull(buf)
	}
	return appendString(buf, s)
}

func appendInt[T int | int32](buf []byte, n T) []byte {
	if 0 <= n && n < 10 {
		return append(buf, '0'+byte(n))
	}
	return strconv.AppendInt(buf, int64(n), 10)
}

func appendEach[T any](buf []byte, list []T, item encoder[T]) []byte {
	buf = append(buf, '[')
	for i, value := range list {
		if i > 0 {
			buf = append(buf, ',')
		}
		buf = item(buf, value)
	}
	return append(buf, ']')
}
