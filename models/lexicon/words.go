package lexicon

import (
	"slices"
	"unicode"
	"unicode/utf8"
)

// maxNameBytes is the length past which a name is a text, and has no words.
const maxNameBytes = 256

// appendHashes appends the hashes of a name's distinct words. A word is a run of letters
// and digits, cut again where lower case turns to upper. Case is ignored. Digits alone are
// no word: user:7 has nothing in common with film:7.
func appendHashes(hashes []uint64, name []byte) []uint64 {
	const offset, prime = 14695981039346656037, 1099511628211 // FNV-1a
	if len(name) > maxNameBytes {
		return hashes
	}
	first := len(hashes)
	hash := uint64(offset)
	var hasLetter, afterLower bool
	endWord := func() {
		if hasLetter && !slices.Contains(hashes[first:], hash) {
			hashes = append(hashes, hash)
		}
		hash = offset
		hasLetter = false
	}
	for len(name) > 0 {
		if c := name[0]; 'a' <= c && c <= 'z' { // most are, and need no tables
			hash = (hash ^ uint64(c)) * prime
			hasLetter = true
			afterLower = true
			name = name[1:]
			continue
		}
		r, size := utf8.DecodeRune(name)
		name = name[size:]
		isLetter := unicode.IsLetter(r)
		inWord := isLetter || unicode.IsDigit(r) || r >= utf8.RuneSelf && unicode.IsMark(r)
		if !inWord || afterLower && unicode.IsUpper(r) {
			endWord()
		}
		if inWord {
			hash = (hash ^ uint64(unicode.ToLower(r))) * prime
			hasLetter = hasLetter || isLetter
		}
		afterLower = unicode.IsLower(r)
	}
	endWord()
	return hashes
}
