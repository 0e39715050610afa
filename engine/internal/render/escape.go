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
	if !strings.ContainsFunc(text, func(r rune) bool { return isControl(r) || r == utf8.RuneError }) {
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
