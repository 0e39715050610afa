package words

import (
	"context"
	"maps"
	"slices"
	"strings"
)

// Counted is a word and the number of times that a text has it.
type Counted struct {
	Word  string
	Count int
}

// Count returns each word of text once, in alphabetical order.
func Count(ctx context.Context, text string) ([]Counted, error) {
	counts := map[string]int{}
	var cutter Cutter
	for text != "" {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		end := pieceEnd(text)
		cutter.Cut([]byte(text[:end]), func(word []byte) { counts[string(word)]++ })
		text = text[end:]
	}
	counted := make([]Counted, 0, len(counts))
	for _, word := range slices.Sorted(maps.Keys(counts)) {
		counted = append(counted, Counted{word, counts[word]})
	}
	return counted, nil
}

// pieceEnd returns a place between words, far enough into text to be worth a
// look at the context.
func pieceEnd(text string) int {
	const least = 64 << 10
	if len(text) > least {
		if gap := strings.IndexFunc(text[least:], func(r rune) bool { return r <= ' ' }); gap >= 0 {
			return least + gap
		}
	}
	return len(text)
}
