package words

import (
	"unicode"
	"unicode/utf8"
)

// script is a way of writing, as far as it matters to finding words.
type script int

const (
	spaced     script = iota // words have spaces between them
	ideographs               // Han, and the Hiragana between them
	katakana                 // a run of it is one word, mostly a borrowed one
	thai                     // also Lao, Khmer and Myanmar
)

// longestWord is, by script, the most characters of a run that is taken as one word.
var longestWord = [...]int{ideographs: 4, katakana: 16, thai: 10}

func scriptOf(r rune) script {
	switch {
	case r < 0x0E00 || !unicode.IsLetter(r):
		return spaced
	case unicode.In(r, unicode.Han, unicode.Hiragana):
		return ideographs
	case unicode.Is(unicode.Katakana, r):
		return katakana
	case unicode.In(r, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar):
		return thai
	}
	return spaced
}

// nextCharacter returns the first rune of text, and its size with the marks that follow it.
func nextCharacter(text []byte) (first rune, size int) {
	first, size = utf8.DecodeRune(text)
	for size < len(text) && text[size] >= utf8.RuneSelf {
		r, width := utf8.DecodeRune(text[size:])
		// The marks of a long or voiced kana are letters to Unicode, and of no script.
		if !unicode.IsMark(r) && r != 'ー' && r != 'ｰ' && r != 'ﾞ' && r != 'ﾟ' {
			break
		}
		size += width
	}
	return first, size
}

// leadingScript returns the script with which text starts, and how many bytes are in it.
func leadingScript(text []byte) (s script, size int) {
	for size < len(text) {
		r, width := nextCharacter(text[size:])
		if size > 0 && scriptOf(r) != s {
			break
		}
		s = scriptOf(r)
		size += width
	}
	return s, size
}

// eachCharacter passes on each character of text, with its marks.
func eachCharacter(text []byte, found func([]byte)) {
	for len(text) > 0 {
		_, size := nextCharacter(text)
		found(text[:size])
		text = text[size:]
	}
}

func countCharacters(text []byte) (count int) {
	eachCharacter(text, func([]byte) { count++ })
	return count
}

// eachPair passes on the overlapping pairs of characters of text. A single character has none.
func eachPair(text []byte, found func(word []byte)) {
	var start, end int // of the previous character
	eachCharacter(text, func(character []byte) {
		if pair := text[start : end+len(character)]; end > 0 && len(pair) <= maxLength {
			found(pair)
		}
		start = end
		end += len(character)
	})
}

// cutAlone cuts a stretch whose ends are known to be those of words.
func (s script) cutAlone(text []byte, found func(word []byte)) {
	// One character with a mark, such as น้ำ or キー, can be a word. A bare one says too little.
	if utf8.RuneCount(text) > 1 && countCharacters(text) <= longestWord[s] && len(text) <= maxLength {
		found(text)
	} else {
		eachPair(text, found)
	}
}
