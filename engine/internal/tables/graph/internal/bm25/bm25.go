// Package bm25 ranks records by the words of a query, with Okapi BM25 (Robertson
// and Zaragoza 2009) and the constants of SQLite's FTS5. Each word of the query adds
//
//	idf · f·(k1 + 1) / (f + k1·(1 − b + b·length/mean length))
//	idf = max(ln((N − n + 0.5) / (n + 0.5)), 10⁻⁶)
//
// to the score of a record that has it f times, where n of the N records have it.
// A phrase that LOAD joined counts for each of its words, and once in the length.
//
// There is no index beside the graph. The edges from records to their words are
// stored in both directions, so a word's row is its posting list, and the weights are
// the counts f. LOAD has storage keep the records' lengths. Without that they need a
// pass over the whole relation. A [Cache] keeps them, and after a few writes measures
// again only the records that changed.
package bm25

import (
	"context"
	"math"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/words"
	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/internal/radix"
	"github.com/kgdb/kgdb/storage"
)

const (
	// k1 is how slowly the repeats of a word cease to count.
	k1 = 1.2
	// b is how far a long record's counts are scaled down.
	b = 0.75
	// leastIDF keeps a word that most records have from counting against them.
	leastIDF = 1e-6
	// edgesPerCheck is about a millisecond of reading.
	edgesPerCheck = 1 << 16
)

// posting is a word's count in one record, and later what it adds to the record's score.
type posting struct {
	record storage.NodeID
	value  float64
}

// Score returns the records that have a word of the query, and the score of each.
// tx is the transaction that c was measured in.
func (c *Corpus) Score(ctx context.Context, tx *storage.Tx, query []words.QueryWord, reserve storage.Reserve) (records []storage.NodeID, scores []float64, err error) {
	defer halt.Catch(&err)
	var postings []posting
	for _, word := range query {
		first := len(postings)
		for _, n := range word.Nodes {
			postings = c.appendPostings(ctx, postings, tx, n, reserve)
		}
		if len(word.Nodes) > 1 {
			postings = postings[:first+len(sumByRecord(ctx, postings[first:]))]
		}
		own := postings[first:]
		weight := float64(word.Count) * c.idf(len(own))
		for i, p := range own {
			own[i].value = p.value * (k1 + 1) / (p.value + k1*(1-b+b*c.lengths[p.record]/c.meanLength)) * weight
		}
	}
	if len(query) > 1 {
		postings = sumByRecord(ctx, postings)
	}
	records = make([]storage.NodeID, len(postings))
	scores = make([]float64, len(postings))
	for i, p := range postings {
		records[i] = p.record
		scores[i] = p.value
	}
	return records, scores, nil
}

// sumByRecord leaves one posting for each record, in place. It may halt.
func sumByRecord(ctx context.Context, postings []posting) []posting {
	// The sort is stable, so records with the same values add them in the same order, and tie.
	radix.Sort(postings, make([]posting, len(postings)), func(p *posting) uint64 { return uint64(p.record) }, func(int) { halt.On(ctx.Err()) })
	sums := postings[:0]
	for _, p := range postings {
		if last := len(sums) - 1; last >= 0 && sums[last].record == p.record {
			sums[last].value += p.value
		} else {
			sums = append(sums, p)
		}
	}
	return sums
}

// appendPostings appends a word's count in each record that has it. It may halt.
func (c *Corpus) appendPostings(ctx context.Context, postings []posting, tx *storage.Tx, word storage.NodeID, reserve storage.Reserve) []posting {
	const bytesPerPosting = 48 // with its place in the sort and in the answer
	for record, weight := range tx.Neighbours(word, c.relation, storage.Backward) {
		if len(postings) == cap(postings) {
			more := max(len(postings), 256)
			halt.On(reserve(int64(more) * bytesPerPosting))
			postings = slices.Grow(postings, more)
		}
		if len(postings)%edgesPerCheck == 0 {
			halt.On(ctx.Err())
		}
		postings = append(postings, posting{record, frequency(weight)})
	}
	return postings
}

func (c *Corpus) idf(records int) float64 {
	return max(math.Log((float64(c.records-records)+0.5)/(float64(records)+0.5)), leastIDF)
}

// frequency keeps an edge's weight where sums of weights stay finite.
func frequency(weight float64) float64 {
	const most = 1e100
	if weight > most {
		return most
	}
	return weight
}
