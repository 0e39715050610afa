package words

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/storage"
)

// Finder finds the stored words of new texts, which it cuts as the stored prose was cut. It ends with its transaction.
type Finder struct {
	tx    *storage.Tx
	rules []Rules
	// verbatim is set if no rules are known. The words may then be a list's items, which are stored as they were written.
	verbatim bool
}

// Found is a stored word and the number of times that a text has it.
type Found struct {
	Node  storage.NodeID
	Count int
}

// NewFinder follows every set of rules that a relation was loaded with, or the usual ones if none is known.
func NewFinder(tx *storage.Tx) Finder {
	distinct := map[string]bool{}
	for r := range tx.Relations() {
		distinct[r.Prose] = true
	}
	f := Finder{tx: tx}
	for _, text := range slices.Sorted(maps.Keys(distinct)) {
		if rules, ok := ParseRules(text); ok {
			f.rules = append(f.rules, rules)
		}
	}
	if f.rules == nil {
		f.rules = []Rules{{}}
		f.verbatim = true
	}
	return f
}

// Find returns the words of text that are nodes, in alphabetical order, and the others but for stop words.
//
// For a word that is not stored it looks for the parts: those of a hyphenated name,
// or pairs of characters, and then single ones. Other texts may have been cut finer,
// and those of file format 1 always were.
func (f Finder) Find(ctx context.Context, text string) (found []Found, unknown []string, err error) {
	counts, unknown, err := f.count(ctx, text, func(word string) bool {
		_, ok := f.node(word)
		return ok
	})
	for _, word := range slices.Sorted(maps.Keys(counts)) {
		n, _ := f.node(word)
		found = append(found, Found{n, counts[word]})
	}
	return found, unknown, err
}

// vocabulary reports whether a word is stored.
type vocabulary func(word string) bool

// count counts the stored words of text. Without known rules, what lies between spaces is cut only if it is not stored.
func (f Finder) count(ctx context.Context, text string, stored vocabulary) (counts map[string]int, unknown []string, err error) {
	if !f.verbatim {
		return countStored(ctx, text, f.rules, stored)
	}
	var whole, rest []string
	for token := range strings.FieldsSeq(text) {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		if stored(token) {
			whole = append(whole, token)
		} else {
			rest = append(rest, token)
		}
	}
	if counts, unknown, err = countStored(ctx, strings.Join(rest, " "), f.rules, stored); err != nil {
		return nil, nil, err
	}
	for _, token := range whole {
		counts[token]++
	}
	return counts, unknown, nil
}

// countStored gives each stored word of text the highest count that any of the rules gives it.
func countStored(ctx context.Context, text string, allRules []Rules, stored vocabulary) (counts map[string]int, unknown []string, err error) {
	counts = map[string]int{}
	for _, rules := range allRules {
		counted, err := rules.Count(ctx, text)
		if err != nil {
			return nil, nil, err
		}
		own := map[string]int{}
		for _, c := range counted {
			if err := ctx.Err(); err != nil {
				return nil, nil, err
			}
			if !stored.add(own, []byte(c.Word), c.Count) && !english().Has([]byte(c.Word)) {
				unknown = append(unknown, c.Word)
			}
		}
		for word, count := range own {
			counts[word] = max(counts[word], count)
		}
	}
	slices.Sort(unknown)
	return counts, slices.Compact(unknown), nil
}

// node looks first among the targets of the word edges, which a user may have given another type, or none.
func (f Finder) node(word string) (storage.NodeID, bool) {
	if r := f.tx.RelationNamed(Type); r != nil {
		if typ, shared := r.Ends[storage.Backward].SharedType(); shared && f.tx.Type(typ).Name != Type {
			if n, ok := f.tx.NodeOf(typ, word); ok {
				return n, true
			}
		}
	}
	return f.tx.Node(Type + ":" + word)
}

// add counts a word if it is stored, or else its parts, and reports whether it counted anything.
func (stored vocabulary) add(counts map[string]int, word []byte, count int) (added bool) {
	if stored(string(word)) {
		counts[string(word)] += count
		return true
	}
	eachPart(word, func(part []byte) { added = stored.add(counts, part, count) || added })
	return added
}

// eachPart passes on the next finer cut of a word, if there is one.
func eachPart(word []byte, found func(part []byte)) {
	s, _ := leadingScript(word)
	switch characters := countCharacters(word); {
	case bytes.Contains(word, []byte("-")):
		for part := range bytes.SplitSeq(word, []byte("-")) {
			found(part)
		}
	case s != spaced && characters > 2:
		eachPair(word, found)
	case s != spaced && characters == 2:
		eachCharacter(word, found)
	}
}
