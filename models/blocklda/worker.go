package blocklda

import (
	"context"
	"math"
)

// apart is the number of spare words after each worker's scratch space, so that
// no two workers write to one page: a processor prefetches well past what it reads.
const apart = 1024

// worker is one goroutine's scratch space.
type worker struct {
	batch
	source splitMix
	// blocks, partners and counted serve the links: see sweepSide.
	blocks   []float32
	partners []uint32
	counted  blocks
	_        [apart]int32
}

func newWorker(topics, stride int) *worker {
	return &worker{batch: batch{
		lastTopic: uint32(topics - 1),
		totals:    make([]int32, stride, stride+apart),
		mass:      make([]float32, stride, stride+apart),
		inverse:   make([]float32, stride, stride+apart),
		running:   make([]float32, batchSize*stride, batchSize*stride+apart),
	}}
}

// setTerms chooses the rows of so many terms, and their prior.
func (b *batch) setTerms(counts []float32, terms int, gamma float32) {
	b.termCounts, b.gamma = counts, gamma
	for z := range b.mass {
		if b.mass[z] = gamma * float32(terms); uint32(z) > b.lastTopic {
			b.mass[z] = float32(math.Inf(1))
		}
	}
}

// sample draws a topic for each token of s from the counts and priors in
// w.batch. It stops early if ctx ends.
func (w *worker) sample(ctx context.Context, s *strip, m move) {
	const batchesPerSeed = 256
	w.move = int32(m)
	width := s.width()
	for at, batches := 0, 0; at < len(s.topics); at, batches = at+width, batches+1 {
		if batches%batchesPerSeed == 0 {
			if ctx.Err() != nil {
				return
			}
			w.reseed()
		}
		w.topics, w.docs, w.terms = s.topics[at:min(at+width, len(s.topics))], s.docs[at:], s.terms[at:]
		draw(&w.batch)
	}
}

func (w *worker) reseed() {
	for i := range w.random {
		w.random[i] = uint32(w.source.next()) | 1 // xorshift never leaves 0
	}
}
