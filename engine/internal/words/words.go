// Package words cuts prose into the lower-case words that LOAD stores and that
// questions about new text look up.
package words

import (
	"bytes"
	"unicode"

	segment "github.com/clipperhouse/uax29/v2/words"
	"golang.org/x/text/unicode/norm"
)

// Type is the type of the nodes that words become, and their relation's name.
const Type = "word"

// maxLength is the size in bytes past which a run of letters is data, such as a
// gene sequence or base64, and no word.
const maxLength = 100

// Split returns the words of text in order, repeats included, less those of
// stop, which may be nil.
func Split(text string, stop StopList) []string {
	var found []string
	new(Cutter).Cut([]byte(text), func(word []byte) {
		if !stop.Has(word) {
			found = append(found, string(word))
		}
	})
	return found
}

// Cutter cuts many texts without allocating. Its zero value is ready, and
// serves one goroutine.
type Cutter struct {
	lower []byte
}

// Cut passes each word of text to found, valid only during the call. Words are
// the segments of Unicode's UAX #29 that hold a letter, in lower case and NFC,
// without a possessive 's.
func (c *Cutter) Cut(text []byte, found func(word []byte)) {
	for start := 0; start < len(text); {
		end, seen := start, class(0)
		for ; end < len(text) && text[end] > ' '; end++ {
			seen |= classes[text[end]]
		}
		if end > start {
			c.cutRun(text[start:end], seen, found)
		}
		start = end + 1
	}
}

// cutRun cuts text that has no spaces. Most runs are one ASCII word, perhaps
// before a comma or full stop, and need no segmenter.
func (c *Cutter) cutRun(run []byte, seen class, found func(word []byte)) {
	if last := len(run) - 1; seen&other != 0 && (run[last] == ',' || run[last] == '.') {
		run, seen = run[:last], 0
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

func segmentRun(run []byte, found func(word []byte)) {
	for segments := segment.FromBytes(norm.NFC.Bytes(bytes.Map(fold, run))); segments.Next(); {
		word := bytes.TrimSuffix(segments.Value(), []byte("'s"))
		if len(word) <= maxLength && bytes.ContainsFunc(word, unicode.IsLetter) {
			found(word)
		}
	}
}

// fold lowers r, and gives the apostrophe one form.
func fold(r rune) rune {
	if r == '’' {
		return '\''
	}
	return unicode.ToLower(r)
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
