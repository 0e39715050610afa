package pra

import "github.com/kgdb/kgdb/models"

// example is a lesson as the optimiser sees it: the terms of its right answers
// and of a sample of the wrong ones.
type example struct {
	right      int // the first so many candidates are right
	departure  standing
	candidates []candidate
	terms      []term
}

func (ex *example) bytes() int64 { return int64(64 + 20*cap(ex.candidates) + 8*cap(ex.terms)) }

func (ex *example) termsOf(i int) []term { return ex.terms[ex.candidates[i].from:ex.candidates[i].to] }

type candidate struct {
	node     models.Node
	from, to int32   // its terms
	stands   float32 // the number of nodes that it stands for
	// unclaimed says that it is no source's answer, while this one has many.
	unclaimed bool
}

// pickedTerm is a term of the candidate with that index.
type pickedTerm struct {
	term
	candidate int32
}

// arrange sorts terms by candidate, by counting.
func (ex *example) arrange(picked []pickedTerm) {
	for _, p := range picked {
		ex.candidates[p.candidate].to++
	}
	next := int32(0)
	for i := range ex.candidates {
		c := &ex.candidates[i]
		c.from, c.to, next = next, next, next+c.to
	}
	ex.terms = make([]term, next)
	for _, p := range picked {
		c := &ex.candidates[p.candidate]
		ex.terms[c.to] = p.term
		c.to++
	}
}

// renumber moves the example's terms to the features' new slots, drops those
// that have none, and counts the agreement among the signals that are left.
func (ex *example) renumber(moved []slot, agreement slot) {
	kept := ex.terms[:0]
	for i := range ex.candidates {
		c, signals := &ex.candidates[i], 0
		terms := ex.terms[c.from:c.to]
		c.from = int32(len(kept))
		for _, t := range terms {
			if at := moved[t.slot]; at != absent && at != agreement {
				if kept = append(kept, term{uint16(at), t.measure, t.scale}); t.isSignal() {
					signals++
				}
			}
		}
		if signals > 0 {
			kept = append(kept, countTerm(agreement, signals))
		}
		c.to = int32(len(kept))
	}
	ex.terms = kept
}
