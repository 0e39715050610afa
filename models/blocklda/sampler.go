package blocklda

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
)

// sampler is the state of the Markov chain.
type sampler struct {
	*corpus
	priors
	topics, stride int
	grid           grid
	guide          grid // see eachGuide
	// fitted are the links that the chain samples. guests are held out for
	// calibration: they take topics from the chain, but do not move it.
	fitted, guests linkSet
	blocks         blocks // of the fitted links

	counts []float32 // a row of topic counts for each document and term
	// totals holds each group's sums of rows as they were when the round began.
	// Cells read those and add their changes to nextTotals, so that the order in
	// which they finish does not matter.
	totals, nextTotals []int32

	startHalf int
	random    *rand.Rand
	workers   []*worker
}

func newSampler(ctx context.Context, c *corpus, topics, attempt int) (s *sampler, err error) {
	s = &sampler{corpus: c, topics: topics, stride: (topics + lanes - 1) / lanes * lanes}
	threads := min(c.task.Workers(), bandCount(c.size()))
	if err := s.reserve(threads); err != nil {
		return nil, err
	}
	s.counts = make([]float32, c.rows()*s.stride)
	s.totals, s.nextTotals = make([]int32, len(c.groups)*s.stride), make([]int32, len(c.groups)*s.stride)
	s.random = rand.New(rand.NewPCG(c.seed, uint64(attempt)))
	s.priors = s.initialPriors()
	for range threads {
		s.workers = append(s.workers, newWorker(topics, s.stride))
	}
	if s.grid, err = newGrid(ctx, c, s.stride, c.eachToken); err != nil {
		return nil, err
	}
	if s.links > 0 {
		s.blocks = s.noBlocks()
	}
	return s, s.addLinks(ctx)
}

func (s *sampler) reserve(threads int) error {
	const bytesPerToken, bytesPerLink, bytesPerCount = 16, 56, 8
	cells := int64(s.rows()) * int64(s.stride)
	if cells > math.MaxInt32 {
		return tooManyCounts()
	}
	if s.links > 0 {
		cells += int64(2*threads+4) * int64(s.topics) * int64(s.stride)
	}
	return s.task.Reserve(cells*bytesPerCount + int64(s.tokens)*bytesPerToken + int64(s.links)*bytesPerLink)
}

func tooManyCounts() error {
	return dataError("there are too many documents and terms for this many topics", "ask for fewer topics, or raise min_count")
}

// row returns row i of a matrix with the sampler's stride, without its padding.
func (s *sampler) row(matrix []int32, i int) []int32 { return matrix[i*s.stride:][:s.topics] }

func (s *sampler) countsOf(row int) []float32 { return s.counts[row*s.stride:][:s.topics] }

// sweep draws a topic for every token, and then for both ends of every link.
func (s *sampler) sweep(ctx context.Context) error {
	s.sweepTokens(ctx, resample)
	s.sweepLinks(ctx)
	return ctx.Err()
}

func (s *sampler) sweepTokens(ctx context.Context, m move) {
	// Starting in the half where the last sweep ended spares moving the terms between caches.
	s.startHalf ^= 1
	for _, g := range []grid{s.grid, s.guide} {
		for r := range g.bands {
			s.runRound(g.round(r^s.startHalf*(g.bands/2)), func(w *worker, cell []*strip) {
				w.docCounts, w.alpha = s.counts, s.alpha
				for _, st := range cell {
					s.sampleTerms(ctx, w, st, m)
				}
			})
		}
	}
}

// sampleTerms samples a strip whose terms are rows of s.counts.
func (s *sampler) sampleTerms(ctx context.Context, w *worker, st *strip, m move) {
	before, after := s.row(s.totals, st.group), s.row(s.nextTotals, st.group)
	copy(w.totals, before)
	w.setTerms(s.counts, len(s.groups[st.group].nodes), s.gamma[st.group])
	w.sample(ctx, st, m)
	for z := range before {
		atomic.AddInt32(&after[z], w.totals[z]-before[z])
	}
}

// runRound visits cells that share no row, each with a seed of its own.
func (s *sampler) runRound(cells [][]*strip, visit func(*worker, []*strip)) {
	seeds := make([]splitMix, len(cells))
	for i := range seeds {
		seeds[i] = splitMix(s.random.Uint64())
	}
	s.inParallel(len(cells), func(w *worker, i int) {
		w.source = seeds[i]
		visit(w, cells[i])
	})
	copy(s.totals, s.nextTotals)
}

// recount makes the counts agree with the topics of the tokens and links. It stops early if ctx ends.
func (s *sampler) recount(ctx context.Context) {
	clear(s.counts)
	clear(s.totals)
	for _, st := range slices.Concat(slices.Concat(s.grid.cells, s.guide.cells)...) {
		s.countTopics(ctx, st.docs, st.topics)
		s.countTerms(ctx, st)
	}
	for _, st := range slices.Concat(slices.Concat(s.fitted[sourceSide].cells, s.fitted[targetSide].cells)...) {
		s.countTerms(ctx, st)
	}
	copy(s.nextTotals, s.totals)
}

func (s *sampler) countTopics(ctx context.Context, rows []uint32, topics []uint16) {
	for i := 0; i < len(topics) && !stopped(ctx, i); i++ {
		s.counts[rows[i]+uint32(topics[i])]++
	}
}

func (s *sampler) countTerms(ctx context.Context, st *strip) {
	s.countTopics(ctx, st.terms, st.topics)
	totals := s.row(s.totals, st.group)
	for _, z := range st.topics {
		totals[z]++
	}
}
