package render

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// EscapeControls returns text with control characters written out (\t, \n, \r,
// \x1b, \u009b), so that it stays on one line and cannot drive a terminal.
// Bytes that are not UTF-8 become \xNN. All else, backslashes included, is kept.
func EscapeControls(text string) string {
	if !strings.ContainsFunc(text[PlainLength(text):], func(r rune) bool { return isControl(r) || r == utf8.RuneError }) {
		return text
	}
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == '\t':
			out.WriteString(`\t`)
		case r == '\n':
			out.WriteString(`\n`)
		case r == '\r':
			out.WriteString(`\r`)
		case size == 1 && (isControl(r) || r == utf8.RuneError):
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case isControl(r):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}

// isControl includes the line separators and the bidirectional overrides, which
// would reorder the cells that follow.
func isControl(r rune) bool {
	return unicode.IsControl(r) || r >= '\u2028' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069'
}

// PlainLength counts the printable ASCII, other than " and \, at the start of text.
func PlainLength[T string | []byte](text T) (n int) {
	for ; n+8 <= len(text); n += 8 {
		t := text[n : n+8]
		if !arePlain(uint64(t[0]) | uint64(t[1])<<8 | uint64(t[2])<<16 | uint64(t[3])<<24 |
			uint64(t[4])<<32 | uint64(t[5])<<40 | uint64(t[6])<<48 | uint64(t[7])<<56) {
			break
		}
	}
	for n < len(text) && arePlain(uint64(text[n])*eachByte) {
		n++
	}
	return n
}

const eachByte = 0x0101010101010101

// arePlain tests eight bytes at once. Each term sets the top bit of the bytes
// that it objects to: from 0x80, 0x7F, below a space, a quote, a backslash.
func arePlain(word uint64) bool {
	odd := word | (word + eachByte) | (word - ' '*eachByte) | (word ^ '"'*eachByte - eachByte) | (word ^ '\\'*eachByte - eachByte)
	return odd&(0x80*eachByte) == 0
}
