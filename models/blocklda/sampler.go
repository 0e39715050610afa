package blocklda

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/kgdb/kgdb/models"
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
	fitted, guests *linkSet

	counts []int32 // a row of topic counts for each document and term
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
	s.counts = make([]int32, c.rows()*s.stride)
	s.totals, s.nextTotals = make([]int32, len(c.groups)*s.stride), make([]int32, len(c.groups)*s.stride)
	s.random = rand.New(rand.NewPCG(c.task.Settings.Seed(), uint64(attempt)))
	s.priors = s.initialPriors()
	for range threads {
		s.workers = append(s.workers, newWorker(topics, s.stride))
	}
	if s.grid, err = newGrid(ctx, c, s.stride, c.eachToken); err != nil {
		return nil, err
	}
	isGuest := func(e models.Edge) bool { return c.task.HeldOut != nil && c.task.HeldOut(e) }
	if s.fitted, err = s.newLinkSet(ctx, func(e models.Edge) bool { return !isGuest(e) }); err != nil {
		return nil, err
	}
	s.guests, err = s.newLinkSet(ctx, isGuest)
	return s, err
}

func (s *sampler) reserve(threads int) error {
	const bytesPerToken, bytesPerLink, bytesPerCount = 16, 56, 10
	cells := int64(s.rows()) * int64(s.stride)
	if cells > math.MaxInt32 {
		return dataError("there are too many documents and terms for this many topics", "ask for fewer topics, or raise min_count")
	}
	if s.links > 0 {
		cells += int64(threads+4) * int64(s.topics) * int64(s.stride)
	}
	return s.task.Reserve(cells*bytesPerCount + int64(s.tokens)*bytesPerToken + int64(s.links)*bytesPerLink)
}

// row returns row i of a matrix with the sampler's stride, without its padding.
func (s *sampler) row(matrix []int32, i int) []int32 { return matrix[i*s.stride:][:s.topics] }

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
			s.runRound(g.round(r^s.startHalf*(g.bands/2)), func(w *worker, st *strip) {
				w.docCounts, w.alpha = s.counts, s.alpha
				s.sampleTerms(ctx, w, st, m)
			})
		}
	}
}

// sampleTerms samples a strip whose terms are rows of s.counts.
func (s *sampler) sampleTerms(ctx context.Context, w *worker, st *strip, m move) {
	before, after := s.row(s.totals, st.group), s.row(s.nextTotals, st.group)
	copy(w.totals, before)
	w.termCounts, w.gamma = s.counts, s.gamma[st.group]
	w.mass = w.gamma * float32(len(s.groups[st.group].nodes))
	w.sample(ctx, st, m)
	for z := range before {
		atomic.AddInt32(&after[z], w.totals[z]-before[z])
	}
}

// runRound visits the strips of cells that share no row, each cell with a seed of its own.
func (s *sampler) runRound(cells [][]*strip, visit func(*worker, *strip)) {
	seeds := make([]splitMix, len(cells))
	for i := range seeds {
		seeds[i] = splitMix(s.random.Uint64())
	}
	s.inParallel(len(cells), func(w *worker, i int) {
		w.source = seeds[i]
		for _, st := range cells[i] {
			visit(w, st)
		}
	})
	copy(s.totals, s.nextTotals)
}

// recount makes the counts agree with the topics of the tokens and links.
func (s *sampler) recount() {
	clear(s.counts)
	for _, st := range slices.Concat(slices.Concat(s.grid.cells, s.guide.cells)...) {
		for i, z := range st.topics {
			s.counts[st.docs[i]+uint32(z)]++
			s.counts[st.terms[i]+uint32(z)]++
		}
	}
	s.fitted.addEnds(s.counts)
	s.sumTotals()
}

func (s *sampler) sumTotals() {
	clear(s.totals)
	for i, g := range s.groupOf {
		totals := s.row(s.totals, int(g))
		for z, count := range s.row(s.counts, i) {
			totals[z] += count
		}
	}
	copy(s.nextTotals, s.totals)
}
