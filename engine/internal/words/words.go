// Package words cuts prose into the words that LOAD stores and that questions
// about new text look up.
//
// Text is first cut at spaces, into runs. A run's words are its segments by
// Unicode's UAX #29 that hold a letter, in lower case and NFC, without a
// possessive 's. There are two exceptions:
//
//   - A hyphenated name, such as t-SNE or IL-6, stays whole.
//   - Chinese, Japanese, Thai and their like put no spaces between words, and
//     UAX #29 gives their single characters. A short run of such a script is taken
//     as a word that the writer cut; anything longer gives its overlapping pairs of
//     characters, as Lucene's CJK analyzer does.
//
// No rule depends on case, so a word is cut alike wherever it stands. Rules hold
// what a load may choose (rules.go), such as pairs of words to join (phrases.go).
package words

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	segment "github.com/clipperhouse/uax29/v2/words"
	"golang.org/x/text/unicode/norm"
)

// Type is the type of the nodes that words become, and their relation's name.
const Type = "word"

// maxLength is the size in bytes past which a run of letters is data, such as a
// gene sequence or base64, and no word.
const maxLength = 100

// Cutter cuts many texts, and allocates nothing for plain words. It serves one goroutine.
type Cutter struct {
	rules Rules
	lower []byte
}

// Cut passes each word of text to found, valid only during the call. That includes
// stop words, which a caller that counts can leave out more cheaply, once for each distinct word.
func (c *Cutter) Cut(text []byte, found func(word []byte)) {
	if len(c.rules.Phrases) > 0 {
		c.cutPhrases(text, found)
	} else {
		c.cutWords(text, found)
	}
}

func (c *Cutter) cutWords(text []byte, found func(word []byte)) {
	for start := 0; start < len(text); {
		end := start
		var seen class
		for ; end < len(text) && text[end] > ' '; end++ {
			seen |= classes[text[end]]
		}
		switch run := text[start:end]; {
		case len(run) == 0:
		case c.rules.Whitespace:
			cutAtSpaces(run, found)
		default:
			c.cutRun(run, seen, found)
		}
		start = end + 1
	}
}

// cutAtSpaces cuts only at the spaces beyond ASCII.
func cutAtSpaces(run []byte, found func(word []byte)) {
	for token := range bytes.FieldsSeq(normalize(run)) {
		if len(token) <= maxLength {
			found(token)
		}
	}
}

// cutRun cuts text that has no ASCII spaces. Most runs are one ASCII word, perhaps
// before a comma or full stop, and need no segmenter.
func (c *Cutter) cutRun(run []byte, seen class, found func(word []byte)) {
	if last := len(run) - 1; seen&other != 0 && (run[last] == ',' || run[last] == '.') {
		run = run[:last]
		seen = 0
		for _, b := range run {
			seen |= classes[b]
		}
	}
	switch {
	case seen&other != 0:
		segmentRun(run, found)
	case len(run) > maxLength:
	case seen&upper != 0:
		c.lower = c.lower[:0]
		for _, b := range run {
			c.lower = append(c.lower, b|0x20) // Digits have that bit already.
		}
		found(c.lower)
	case seen&lower != 0:
		found(run)
	}
}

// segmentRun cuts a run into stretches of one script, and each of those in its own way.
func segmentRun(run []byte, found func(word []byte)) {
	for piece := range bytes.FieldsSeq(normalize(run)) {
		standsAlone := true
		for len(piece) > 0 {
			s, size := leadingScript(piece)
			switch stretch := piece[:size]; {
			case s == spaced:
				segmentSpaced(stretch, found)
			case standsAlone && size == len(piece) || s == katakana:
				s.cutAlone(stretch, found)
			default:
				eachPair(stretch, found)
			}
			piece = piece[size:]
			standsAlone = false
		}
	}
}

// segmentSpaced cuts text in scripts that put spaces between words.
func segmentSpaced(text []byte, found func(word []byte)) {
	var parts [][]byte // of a compound: segments with one hyphen between each
	hyphenated := false
	for segments := segment.FromBytes(text); segments.Next(); {
		part := segments.Value()
		if string(part) == "-" && len(parts) > 0 && !hyphenated {
			hyphenated = true
			continue
		}
		isWord := bytes.ContainsFunc(part, isLetterOrDigit)
		if !hyphenated || !isWord {
			cutCompound(parts, found)
			parts = parts[:0]
		}
		if isWord {
			parts = append(parts, bytes.TrimSuffix(part, []byte("'s")))
		}
		hyphenated = false
	}
	cutCompound(parts, found)
}

// cutCompound keeps a name whole, and gives the parts of any other compound, such as real-time.
func cutCompound(parts [][]byte, found func(word []byte)) {
	if len(parts) > 1 && isName(parts) {
		if name := bytes.Join(parts, []byte("-")); len(name) <= maxLength {
			parts = [][]byte{name}
		}
	}
	for _, word := range parts {
		if len(word) <= maxLength && bytes.ContainsFunc(word, unicode.IsLetter) {
			found(word)
		}
	}
}

// isName reports whether a compound has a part that would be lost or mean nothing by
// itself: a number, a letter, or two characters that are not a word as in up-to-date.
func isName(parts [][]byte) bool {
	for _, part := range parts {
		length := utf8.RuneCount(part)
		if length == 1 || length == 2 && !english().Has(part) || !bytes.ContainsFunc(part, unicode.IsLetter) {
			return true
		}
	}
	return false
}

func isLetterOrDigit(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// normalize gives text in lower case and NFC, with one form of the apostrophe and of the hyphen.
func normalize(text []byte) []byte {
	return norm.NFC.Bytes(bytes.Map(func(r rune) rune {
		switch r {
		case '’':
			return '\''
		case '‐', '‑':
			return '-'
		}
		return unicode.ToLower(r)
	}, text))
}

// class is a set of kinds of byte. Digits are of none.
type class uint8

const (
	lower class = 1 << iota
	upper
	other
)

var classes = func() (table [256]class) {
	for b := range table {
		switch {
		case b >= 'a' && b <= 'z':
			table[b] = lower
		case b >= 'A' && b <= 'Z':
			table[b] = upper
		case b < '0' || b > '9':
			table[b] = other
		}
	}
	return table
}()
