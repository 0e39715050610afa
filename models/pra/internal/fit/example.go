package fit

import (
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/basis"
)

// Example is one training query: the feature values of its positive candidates
// and of a sample of its negatives, as the rows of a sparse matrix.
type Example struct {
	// The first Positives of the Candidates are the positive ones.
	Positives  int
	Candidates []Candidate
	// Covariates are those of the query's source, centred.
	Covariates basis.Covariates

	terms []basis.Term
}

// Candidate is a row of an Example.
type Candidate struct {
	Node models.Node
	// Importance is the inverse of its probability of being sampled.
	Importance float32
	// Uncertain marks a negative that may well be a missing edge.
	Uncertain bool

	from, to int32 // its terms
}

// Entry is a term of the candidate with that index.
type Entry struct {
	basis.Term
	Candidate int32
}

// SetTerms gives the candidates their terms, by a counting sort.
func (ex *Example) SetTerms(entries []Entry) {
	for _, e := range entries {
		ex.Candidates[e.Candidate].to++
	}
	var total int32
	for i := range ex.Candidates {
		c := &ex.Candidates[i]
		count := c.to
		c.from, c.to = total, total
		total += count
	}
	ex.terms = make([]basis.Term, total)
	for _, e := range entries {
		c := &ex.Candidates[e.Candidate]
		ex.terms[c.to] = e.Term
		c.to++
	}
}

// Bytes is about the memory that ex holds.
func (ex *Example) Bytes() int64 { return int64(64 + 20*cap(ex.Candidates) + 8*cap(ex.terms)) }

func (ex *Example) termsOf(i int) []basis.Term {
	return ex.terms[ex.Candidates[i].from:ex.Candidates[i].to]
}

// Renumber gives the terms their features' new ids, and drops those whose new id
// is negative. The feature agreement, a count of the other terms that are
// probabilities, is counted again unless it is negative too.
func (ex *Example) Renumber(newIDs []int32, agreement int32) {
	kept := ex.terms[:0]
	for i := range ex.Candidates {
		terms := ex.termsOf(i)
		c := &ex.Candidates[i]
		c.from = int32(len(kept))
		probabilities := 0
		for _, t := range terms {
			id := newIDs[t.Feature]
			if id < 0 || id == agreement {
				continue
			}
			t.Feature = uint16(id)
			kept = append(kept, t)
			if t.IsProbability() {
				probabilities++
			}
		}
		if probabilities > 0 && agreement >= 0 {
			kept = append(kept, basis.CountTerm(agreement, probabilities))
		}
		c.to = int32(len(kept))
	}
	ex.terms = kept
}
