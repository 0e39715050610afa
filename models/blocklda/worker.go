package blocklda

import (
	"context"
)

// move is how much a token takes from the counts of its old topic, and adds to those of its new one.
type move int32

const (
	observe  move = 0 // draws from the counts as they are
	resample move = 1 // a Gibbs step
)

// apart is the number of spare words after each worker's scratch space, so that
// no two workers write to one page: a processor prefetches well past what it reads.
const apart = 1024

// worker is one goroutine's scratch space.
type worker struct {
	batch
	source splitMix
	// blocks and partners serve the links: see sampleEnds.
	blocks   []int32
	partners []uint32
	_        [apart]int32
}

func newWorker(topics, stride int) *worker {
	return &worker{batch: batch{
		lastTopic: uint32(topics - 1),
		totals:    make([]int32, stride, stride+apart),
		inverse:   make([]float32, stride, stride+apart),
		running:   make([]float32, batchSize*stride, batchSize*stride+apart),
	}}
}

// sample draws a topic for each token of s from the counts and priors in
// w.batch. It stops early if ctx ends.
func (w *worker) sample(ctx context.Context, s *strip, m move) {
	const batchesPerCheck = 256
	width := s.width()
	for at, batches := 0, 0; at < len(s.topics); at, batches = at+width, batches+1 {
		if batches%batchesPerCheck == 0 && ctx.Err() != nil {
			return
		}
		topics := s.topics[at:min(at+width, len(s.topics))]
		w.docs, w.terms, w.size = s.docs[at:], s.terms[at:], len(topics)
		w.count(topics, -int32(m))
		w.fillRandom()
		draw(&w.batch)
		for i := range topics {
			topics[i] = uint16(w.drawn[i%batchSize])
		}
		w.count(topics, int32(m))
	}
}

// count adds change to the counts of the batch's tokens under these topics.
func (b *batch) count(topics []uint16, change int32) {
	docs, terms := b.docs[:len(topics)], b.terms[:len(topics)]
	docCounts, termCounts, totals := b.docCounts, b.termCounts, b.totals
	for i, z := range topics {
		docCounts[docs[i]+uint32(z)] += change
		termCounts[terms[i]+uint32(z)] += change
		totals[z] += change
	}
}

func (w *worker) fillRandom() {
	source := w.source
	for i := 0; i < batchSize; i += 2 {
		bits := source.next()
		w.random[i], w.random[i+1] = uint32(bits), uint32(bits>>32)
	}
	w.source = source
}
