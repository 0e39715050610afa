package words

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// A pair of words is a phrase if it occurs at least minPhraseCount times, with at least
// minPhraseNPMI. The maxPhrases commonest are kept, since a relation stores the list.
const (
	minPhraseCount = 5
	minPhraseNPMI  = 0.5
	maxPhrases     = 5000
)

// phraseJoint stands between the two words of a phrase.
const phraseJoint = '_'

// eachNeighbour cuts text into single words, and says of each whether only spaces or a hyphen part it from the one before.
func (c *Cutter) eachNeighbour(text []byte, found func(word []byte, adjoins bool)) {
	adjoins := false
	for run := range bytes.FieldsSeq(text) {
		first, _ := utf8.DecodeRune(run)
		last, _ := utf8.DecodeLastRune(run)
		adjoins = adjoins && (c.rules.Whitespace || isLetterOrDigit(first))
		isCompound := bytes.IndexByte(run, '-') > 0 && !bytes.Contains(run, []byte("--"))
		hasWords := false
		c.cutWords(run, func(word []byte) {
			found(word, adjoins)
			adjoins = isCompound
			hasWords = true
		})
		adjoins = hasWords && (c.rules.Whitespace || isLetterOrDigit(last))
	}
}

// cutPhrases joins the rules' phrases, from left to right.
func (c *Cutter) cutPhrases(text []byte, found func(word []byte)) {
	var pending []byte // the word before, unless it ended a phrase
	c.eachNeighbour(text, func(word []byte, adjoins bool) {
		if size := len(pending); size > 0 {
			pending = append(append(pending, phraseJoint), word...)
			if _, isPhrase := c.rules.Phrases[string(pending)]; isPhrase && adjoins {
				found(pending)
				pending = pending[:0]
				return
			}
			found(pending[:size])
		}
		pending = append(pending[:0], word...)
	})
	if len(pending) > 0 {
		found(pending)
	}
}

// PhraseCounter finds the pairs of words that go together, such as new_york. No phrase has a stop word.
type PhraseCounter struct {
	cutter *Cutter
	ids    map[string]int32
	words  []Counted // by id
	pairs  map[[2]int32]int
	tokens int
}

// NewPhraseCounter returns a counter for texts that the rules cut.
func (r Rules) NewPhraseCounter() *PhraseCounter {
	return &PhraseCounter{cutter: r.NewCutter(), ids: map[string]int32{}, pairs: map[[2]int32]int{}}
}

// Add counts the words and pairs of a text.
func (p *PhraseCounter) Add(text string) {
	const none = -1
	previous := int32(none)
	p.cutter.eachNeighbour([]byte(text), func(word []byte, adjoins bool) {
		p.tokens++
		if p.cutter.rules.Stop.Has(word) {
			previous = none
			return
		}
		id, known := p.ids[string(word)]
		if !known {
			id = int32(len(p.words))
			p.words = append(p.words, Counted{Word: string(word)})
			p.ids[p.words[id].Word] = id
		}
		p.words[id].Count++
		if adjoins && previous != none && previous != id {
			p.pairs[[2]int32{previous, id}]++
		}
		previous = id
	})
}

// Bytes is about the memory that the counter holds.
func (p *PhraseCounter) Bytes() int64 { return 120*int64(len(p.words)) + 48*int64(len(p.pairs)) }

// Phrases scores each pair by its normalized pointwise mutual information (Bouma 2009):
// log(p(a b) / (p(a) p(b))) / −log p(a b), which is 1 for words that occur only together.
func (p *PhraseCounter) Phrases() map[string]struct{} {
	logShare := func(count int) float64 { return math.Log(float64(count) / float64(p.tokens)) }
	var found []Counted
	for pair, count := range p.pairs {
		a, b := p.words[pair[0]], p.words[pair[1]]
		if count >= minPhraseCount && (logShare(a.Count)+logShare(b.Count))/logShare(count)-1 >= minPhraseNPMI {
			found = append(found, Counted{a.Word + string(phraseJoint) + b.Word, count})
		}
	}
	slices.SortFunc(found, func(a, b Counted) int { return cmp.Or(b.Count-a.Count, strings.Compare(a.Word, b.Word)) })
	phrases := map[string]struct{}{}
	for _, phrase := range found[:min(len(found), maxPhrases)] {
		phrases[phrase.Word] = struct{}{}
	}
	return phrases
}
