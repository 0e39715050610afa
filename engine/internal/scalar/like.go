package scalar

import (
	"slices"
	"unicode"
	"unicode/utf8"
)

// Pattern is the runes of a LIKE pattern with their case folded, and two
// negative ones for % and _.
type Pattern []rune

const (
	anyText rune = -1 - iota
	anyRune
)

// NewPattern reads a pattern. A backslash makes the next character stand for itself.
func NewPattern(text string) (p Pattern) {
	escaped := false
	for i, r := range text {
		switch {
		case escaped:
			p = append(p, fold(r))
			escaped = false
		case r == '\\' && i+1 < len(text):
			escaped = true
		case r == '%':
			p = append(p, anyText)
		case r == '_':
			p = append(p, anyRune)
		default:
			p = append(p, fold(r))
		}
	}
	return p
}

// fold goes by upper case so that letters with two lower cases, such as σ and ς, meet.
func fold(r rune) rune {
	if r < 'A' || 'Z' < r && r < utf8.RuneSelf {
		return r
	}
	return unicode.ToLower(unicode.ToUpper(r))
}

// Prefix returns the runes before the first wildcard.
func (p Pattern) Prefix() []rune {
	if at := slices.IndexFunc(p, func(r rune) bool { return r < 0 }); at >= 0 {
		return p[:at]
	}
	return p
}

// Cases returns every rune that matches one of a pattern.
func Cases(r rune) []rune {
	// The Turkish dotted and dotless i fold to i, but are not in its orbit.
	cases := []rune{r, 'İ', 'ı'}
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		cases = append(cases, other)
	}
	return slices.DeleteFunc(cases, func(other rune) bool { return fold(other) != r })
}

// Matches reports whether p matches all of name. After a mismatch it goes back
// only to the last %, since an earlier one could not do better. It tells poll
// of the work that this repeats.
func (p Pattern) Matches(name string, poll func(work int)) bool {
	var next, retryNext int
	var retryName string
	for name != "" {
		r, size := utf8.DecodeRuneInString(name)
		switch {
		case next < len(p) && p[next] == anyText:
			if next++; next == len(p) {
				return true
			}
			retryNext = next
			retryName = name
		case next < len(p) && (p[next] == anyRune || p[next] == fold(r)):
			next++
			name = name[size:]
		case retryName == "":
			return false
		default:
			poll(1 + (next-retryNext)/16)
			_, size = utf8.DecodeRuneInString(retryName)
			retryName = retryName[size:]
			next = retryNext
			name = retryName
		}
	}
	for next < len(p) && p[next] == anyText {
		next++
	}
	return next == len(p)
}
