package rdf

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

var notInIRI = [256]bool{'<': true, '>': true, '"': true, '{': true, '}': true, '|': true, '^': true, '`': true, '\\': true}

// iriLength counts the bytes at the start of text that an IRI may hold unescaped.
func iriLength(text []byte) int {
	for at, b := range text {
		if b <= ' ' || notInIRI[b] {
			return at
		}
	}
	return len(text)
}

// languageLength measures the tag, such as @en-GB, at the start of text.
func languageLength(text []byte) (length int) {
	for separator := byte('@'); length < len(text) && text[length] == separator; separator = '-' {
		end := length + 1
		for end < len(text) && (isLetter(text[end]) || separator == '-' && isDigit(text[end])) {
			end++
		}
		if end == length+1 {
			break
		}
		length = end
	}
	return length
}

// blankLength measures the blank node at the start of text. A label does not end
// with a full stop.
func blankLength(text []byte) (length int) {
	if !bytes.HasPrefix(text, []byte("_:")) {
		return 0
	}
	for at := 2; at < len(text); {
		size, canStart := nameCharacter(text[at:])
		if size == 0 || at == 2 && !canStart {
			break
		}
		if at += size; text[at-1] != '.' {
			length = at
		}
	}
	return length
}

// The characters of BLANK_NODE_LABEL in the N-Triples grammar, less the colon,
// which its errata and test suite remove.
var (
	labelStart = []rune{'0', '9', 'A', 'Z', '_', '_', 'a', 'z', 0xC0, 0xD6, 0xD8, 0xF6, 0xF8, 0x2FF, 0x370, 0x37D,
		0x37F, 0x1FFF, 0x200C, 0x200D, 0x2070, 0x218F, 0x2C00, 0x2FEF, 0x3001, 0xD7FF, 0xF900, 0xFDCF, 0xFDF0, 0xFFFD, 0x10000, 0xEFFFF}
	labelRest = []rune{'-', '.', 0xB7, 0xB7, 0x300, 0x36F, 0x203F, 0x2040}
)

// within reports whether r is in one of some ranges, given as first and last characters in order.
func within(bounds []rune, r rune) bool {
	at, isBound := slices.BinarySearch(bounds, r)
	return isBound || at%2 == 1
}

func isLetter(b byte) bool { return b|0x20 >= 'a' && b|0x20 <= 'z' }

func isDigit(b byte) bool { return b >= '0' && b <= '9' }

// numberLength measures the number at the start of text, and names its datatype.
func numberLength(text []byte) (length int, datatype string) {
	signed := func(at int) int {
		if at < len(text) && (text[at] == '+' || text[at] == '-') {
			return at + 1
		}
		return at
	}
	digits := func(at int) int {
		for at < len(text) && isDigit(text[at]) {
			at++
		}
		return at
	}
	start := signed(0)
	end := digits(start)
	if end > start {
		length, datatype = end, "integer"
	}
	if end < len(text) && text[end] == '.' {
		point := end
		if end = digits(point + 1); end > point+1 {
			length, datatype = end, "decimal"
		}
	}
	if length > 0 && end < len(text) && text[end]|0x20 == 'e' {
		if exponent := signed(end + 1); digits(exponent) > exponent {
			return digits(exponent), "double"
		}
	}
	return length, datatype
}

// nameCharacter measures the character at the start of text, if a name can hold
// it: PN_CHARS or a full stop.
func nameCharacter(text []byte) (size int, canStart bool) {
	if b := text[0]; b < utf8.RuneSelf {
		switch {
		case isLetter(b) || isDigit(b) || b == '_':
			return 1, true
		case b == '-' || b == '.':
			return 1, false
		}
		return 0, false
	}
	r, size := utf8.DecodeRune(text)
	if canStart = within(labelStart, r); !canStart && !within(labelRest, r) {
		return 0, false
	}
	return size, canStart
}

// prefixLength measures PN_PREFIX.
func prefixLength(text []byte) (length int) {
	for at := 0; at < len(text); {
		size, canStart := nameCharacter(text[at:])
		if size == 0 || at == 0 && (!canStart || isDigit(text[0]) || text[0] == '_') {
			break
		}
		if at += size; text[at-1] != '.' {
			length = at
		}
	}
	return length
}

// isAlwaysLocal marks the ASCII characters that may stand anywhere in a local name.
var isAlwaysLocal = func() (is [256]bool) {
	for b := range byte(utf8.RuneSelf) {
		is[b] = isLetter(b) || isDigit(b) || b == '_' || b == ':'
	}
	return is
}()

// localLength measures PN_LOCAL.
func localLength(text []byte) (length int) {
	isHex := func(b byte) bool { return isDigit(b) || b|0x20 >= 'a' && b|0x20 <= 'f' }
	for at := 0; at < len(text); {
		if isAlwaysLocal[text[at]] {
			at++
			length = at
			continue
		}
		size, canStart := nameCharacter(text[at:])
		switch rest := text[at:]; {
		case size > 0 && (at > 0 || canStart):
		case rest[0] == '%' && len(rest) > 2 && isHex(rest[1]) && isHex(rest[2]):
			size = 3
		case rest[0] == '\\' && len(rest) > 1 && strings.IndexByte(`_~.-!$&'()*+,;=/?#@%`, rest[1]) >= 0:
			size = 2
		default:
			return length
		}
		if text[at] != '.' {
			length = at + size
		}
		at += size
	}
	return length
}
