package words

import (
	"context"
	"maps"
	"slices"
	"strings"
)

// Rules say how a load cut prose into words. A relation of prose stores them, so
// that edits and questions cut their texts in the same way.
type Rules struct {
	Stop StopList
	// Whitespace takes the text as it is already cut: whatever lies between spaces is a word.
	Whitespace bool
	// Phrases holds the pairs of words that become one, as they are then spelled.
	Phrases map[string]struct{}
}

// NewCutter returns a cutter that follows the rules.
func (r Rules) NewCutter() *Cutter { return &Cutter{rules: r} }

// AddStopWords adds the words of text to the stop list.
func (r *Rules) AddStopWords(text string) {
	if r.Stop == nil {
		r.Stop = StopList{}
	}
	Rules{Whitespace: r.Whitespace}.NewCutter().Cut([]byte(text), func(word []byte) { r.Stop[string(word)] = struct{}{} })
}

// Counted is a word and the number of times that a text has it.
type Counted struct {
	Word  string
	Count int
}

// Count returns each word of text once, in alphabetical order, but for stop words.
func (r Rules) Count(ctx context.Context, text string) ([]Counted, error) {
	counts := map[string]int{}
	cutter := r.NewCutter()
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
		if !r.Stop.Has([]byte(word)) {
			counted = append(counted, Counted{word, counts[word]})
		}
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

// String returns the rules as they are stored and exported: an option on each line. No word holds a space.
func (r Rules) String() string {
	stop := list(r.Stop)
	switch {
	case len(r.Stop) == 0:
		stop = "none"
	case maps.Equal(r.Stop, english()):
		stop = "english"
	}
	text := "stopwords = " + stop
	if r.Whitespace {
		text += "\ntokens = whitespace"
	}
	if len(r.Phrases) > 0 {
		text += "\nphrases = " + list(r.Phrases)
	}
	return text
}

func list(set map[string]struct{}) string {
	return "(" + strings.Join(slices.Sorted(maps.Keys(set)), " ") + ")"
}

// ParseRules reads what String wrote.
func ParseRules(text string) (r Rules, ok bool) {
	for line := range strings.SplitSeq(text, "\n") {
		name, setting, _ := strings.Cut(line, " = ")
		switch set, isList := parseList(setting); {
		case name == "stopwords" && setting == "none":
		case name == "stopwords" && setting == "english":
			r.Stop = English()
		case name == "stopwords" && isList:
			r.Stop = set
		case name == "tokens" && setting == "whitespace":
			r.Whitespace = true
		case name == "phrases" && isList:
			r.Phrases = set
		default:
			return Rules{}, false
		}
	}
	return r, true
}

func parseList(text string) (set map[string]struct{}, ok bool) {
	text, opens := strings.CutPrefix(text, "(")
	text, closes := strings.CutSuffix(text, ")")
	set = map[string]struct{}{}
	for word := range strings.FieldsSeq(text) {
		set[word] = struct{}{}
	}
	return set, opens && closes
}
