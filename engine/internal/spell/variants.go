package spell

import (
	"iter"
	"slices"
	"strings"
	"unicode/utf8"
)

// commonCharacters are those that a typing error may have left out or replaced, besides the name's own.
const commonCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 _-.,'/&àáâäãåçèéêëìíîïñòóôöõøùúûüß"

// Variants yields name itself, its spellings in other cases, and what one edit
// makes of it: a character dropped, added, replaced or swapped with the next.
// Some come more than once. Looking these up is quicker than a search of many names.
func Variants(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if len(name) > longestCompared {
			return
		}
		if !yield(name) || !yield(strings.ToLower(name)) || !yield(strings.ToUpper(name)) {
			return
		}
		alphabet := slices.Compact(slices.Sorted(strings.SplitSeq(commonCharacters+name, "")))
		for at := range name + " " {
			if !editsAt(name[:at], name[at:], alphabet, yield) {
				return
			}
		}
	}
}

// editsAt yields the edits of the start of tail.
func editsAt(head, tail string, alphabet []string, yield func(string) bool) bool {
	_, size := utf8.DecodeRuneInString(tail)
	first, rest := tail[:size], tail[size:]
	_, size = utf8.DecodeRuneInString(rest)
	more := yield(head+rest) && yield(head+rest[:size]+first+rest[size:])
	for _, c := range alphabet {
		more = more && yield(head+c+tail) && yield(head+c+rest)
	}
	return more
}
