package match

import (
	"unicode"
	"unicode/utf8"
)

// likePattern is the runes of a LIKE pattern with their case folded, and these
// two for % and _.
type likePattern []rune

const (
	anyText rune = -1 - iota
	anyRune
)

// compileLike appends the pattern that text stands for. A backslash makes the
// next character stand for itself.
func compileLike(p likePattern, text string) likePattern {
	escaped := false
	for i, r := range text {
		switch {
		case escaped:
			p, escaped = append(p, fold(r)), false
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

// matches reports whether p matches all of name. After a mismatch it goes back
// only to the last %, since an earlier one could not do better.
func (p likePattern) matches(m *machine, name string) bool {
	next, retryNext, retryName := 0, 0, ""
	for name != "" {
		r, size := utf8.DecodeRuneInString(name)
		switch {
		case next < len(p) && p[next] == anyText:
			if next++; next == len(p) {
				return true
			}
			retryNext, retryName = next, name
		case next < len(p) && (p[next] == anyRune || p[next] == fold(r)):
			next, name = next+1, name[size:]
		case retryName == "":
			return false
		default:
			m.tick(1 + (next-retryNext)/16)
			_, size = utf8.DecodeRuneInString(retryName)
			retryName = retryName[size:]
			next, name = retryNext, retryName
		}
	}
	for next < len(p) && p[next] == anyText {
		next++
	}
	return next == len(p)
}
