package gibbs

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/internal/parallel"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/blocklda/internal/corpus"
	"github.com/kgdb/kgdb/models/blocklda/internal/kernel"
)

// sampler is the state of the Markov chain.
type sampler struct {
	layout layout
	topics int

	tokens grid
	// mentions are extra tokens, which are dropped before any sample is taken.
	mentions grid
	// links are those that the chain samples. heldOut ones only take topics from it.
	links, heldOut linkSet

	counts Matrix[float32] // n_dz and n_wz, in the corpus's rows
	blocks Matrix[int32]   // n_yz of links
	// totals holds n_z for each group, as it was when the round began. Cells read
	// that and add their changes to nextTotals, so that the order in which they
	// finish does not matter. Each sees the others' changes a round late.
	totals, nextTotals Matrix[int32]

	// firstHalf is the half of the rounds with which the next sweep starts.
	firstHalf int
	random    *rand.Rand
	workers   []*worker
}

// worker is one goroutine's scratch space.
type worker struct {
	*kernel.Kernel
	// blocks is a cell's own copy of the blocks, and partners the offset of each end's row there.
	blocks   []float32
	partners []uint32
	// newBlocks counts the links whose ends this worker has sampled.
	newBlocks Matrix[int32]
}

func newSampler(ctx context.Context, c *corpus.Corpus, config Config, attempt int) (*sampler, error) {
	l := layout{c, kernel.Stride(config.Topics)}
	threads := min(c.Workers(), l.parts(c.Size()))
	if err := reserve(c, config.Topics, threads); err != nil {
		return nil, err
	}
	s := &sampler{
		layout:     l,
		topics:     config.Topics,
		tokens:     l.grid(ctx, c.EachToken),
		counts:     newMatrix[float32](c.Rows(), config.Topics),
		totals:     newMatrix[int32](len(c.Groups), config.Topics),
		nextTotals: newMatrix[int32](len(c.Groups), config.Topics),
		random:     rand.New(rand.NewPCG(c.Seed, uint64(attempt))),
	}
	s.links, s.heldOut = l.links(ctx, config.HeldOut)
	s.blocks = s.emptyBlocks()
	for range threads {
		s.workers = append(s.workers, &worker{Kernel: kernel.New(config.Topics)})
	}
	return s, nil
}

func reserve(c *corpus.Corpus, topics, threads int) error {
	const (
		bytesPerToken = 16
		bytesPerLink  = 56
		bytesPerCount = 8
	)
	stride := int64(kernel.Stride(topics))
	counts := int64(c.Rows()) * stride
	if counts > math.MaxInt32 {
		return corpus.TooManyCounts()
	}
	if c.LinkCopies > 0 {
		counts += int64(2*threads+4) * int64(topics) * stride // the copies of the blocks
	}
	return c.Reserve(counts*bytesPerCount + int64(c.Tokens)*bytesPerToken + int64(c.LinkCopies)*bytesPerLink)
}

// emptyBlocks has no rows if there are no links.
func (s *sampler) emptyBlocks() Matrix[int32] {
	if s.layout.LinkCopies == 0 {
		return Matrix[int32]{}
	}
	return newMatrix[int32](s.topics, s.topics)
}

// repeatMentions adds the extra tokens, if there are both words and links, and no row can then count too many.
func (s *sampler) repeatMentions(ctx context.Context) {
	l := s.layout
	if l.LinkCopies > 0 && l.Tokens > 0 && l.Words != models.Untyped && 2*l.Size() <= corpus.MaxRowSize {
		s.mentions = l.grid(ctx, l.eachRepeatedMention)
	}
}

func (s *sampler) dropRepeatedMentions(ctx context.Context) {
	if s.mentions.len() > 0 {
		s.mentions = grid{}
		s.recount(ctx)
	}
}

// initialize gives every token and link end a first topic, drawn from the counts
// of the warm start: at random, if there is none.
func (s *sampler) initialize(ctx context.Context, config Config) {
	if config.WarmStart != nil {
		config.WarmStart(func(row int32, topic int, count float64) {
			s.counts.Row(int(row))[topic] = float32(math.Round(count))
			s.totals.Row(s.layout.GroupOf(row))[topic] += int32(math.Round(count))
		})
		copy(s.nextTotals.cells, s.totals.cells)
	}
	draws := pass{s, config.Priors, kernel.Frozen}
	draws.sampleTokens(ctx)
	if s.links.len() > 0 {
		draws.sampleSide(ctx, s.links, corpus.Source, s.emptyBlocks())
		s.blocks = draws.sampleSide(ctx, s.links, corpus.Target, s.emptyBlocks())
	}
	s.recount(ctx)
}

// recount makes the rows and the totals agree with the topics of the tokens and links.
func (s *sampler) recount(ctx context.Context) {
	clear(s.counts.cells)
	clear(s.totals.cells)
	countIn := func(rows []uint32, topics []uint16) {
		for i, z := range topics {
			corpus.Poll(ctx, i)
			s.counts.cells[rows[i]+uint32(z)]++
		}
	}
	countIn(s.tokens.Docs, s.tokens.Topics)
	countIn(s.mentions.Docs, s.mentions.Topics)
	for _, set := range []tokenSet{s.tokens.tokenSet, s.mentions.tokenSet, s.links[corpus.Source], s.links[corpus.Target]} {
		countIn(set.Terms, set.Topics)
		for _, st := range set.strips() {
			tally(s.totals.Row(st.group), st.Topics)
		}
	}
	copy(s.nextTotals.cells, s.totals.cells)
}

func tally(counts []int32, topics []uint16) {
	for _, z := range topics {
		counts[z]++
	}
}

// documentEnds counts, by topic, the ends on one side of the links that are documents.
func (s *sampler) documentEnds(side int) []int32 {
	ends := make([]int32, s.topics)
	for _, st := range s.links[side].strips() {
		if s.layout.Groups[st.group].Role == corpus.Document {
			tally(ends, st.Topics)
		}
	}
	return ends
}

// sweep draws a topic for every token, and then for both ends of every link.
func (s *sampler) sweep(ctx context.Context, priors Priors) {
	draws := pass{s, priors, kernel.Gibbs}
	draws.sampleTokens(ctx)
	for side := 0; side < len(s.links) && s.links.len() > 0; side++ {
		for z := range s.topics {
			s.blocks.Row(z)[z] += priors.diagonal
		}
		s.blocks = draws.sampleSide(ctx, s.links, side, s.blocks)
	}
}

func (s *sampler) newResult() *Result {
	return &Result{Counts: newMatrix[int32](s.layout.Rows(), s.topics), Blocks: s.emptyBlocks(), Sizes: make([]float64, s.topics)}
}

// addSample adds the state to a sum of states.
func (s *sampler) addSample(ctx context.Context, sum *Result, priors Priors) {
	sum.Samples++
	sum.Priors = priors
	pages := s.layout.pages()
	parallel.Each(len(s.workers), len(pages), func(_, i int) {
		halt.On(ctx.Err())
		from := pages[i].first * s.layout.stride
		to := pages[i].end * s.layout.stride
		sums := sum.Counts.cells[from:to]
		for at, count := range s.counts.cells[from:to] {
			sums[at] += int32(count)
		}
	})
	// The totals of the terms count every token once, and every end that is not a document.
	sizes := [][]int32{s.documentEnds(corpus.Source), s.documentEnds(corpus.Target)}
	for i, g := range s.layout.Groups {
		if g.Role == corpus.Term {
			sizes = append(sizes, s.totals.Row(i))
		}
	}
	for _, part := range sizes {
		for z, count := range part {
			sum.Sizes[z] += float64(count)
		}
	}
	sum.Blocks.add(s.blocks)
	if s.heldOut.len() > 0 {
		s.addHeldOut(ctx, sum, priors)
	}
}

// addHeldOut draws topics for the held-out links and counts them in sum: each
// source's by its row alone, and then each end's given the other's.
func (s *sampler) addHeldOut(ctx context.Context, sum *Result, priors Priors) {
	draws := pass{s, priors, kernel.Frozen}
	draws.sampleSide(ctx, s.heldOut, corpus.Source, s.emptyBlocks())
	draws.sampleSide(ctx, s.heldOut, corpus.Target, s.blocks)
	sum.Blocks.add(draws.sampleSide(ctx, s.heldOut, corpus.Source, s.blocks))
	for _, ends := range s.heldOut {
		for i, z := range ends.Topics {
			sum.Counts.cells[ends.Terms[i]+uint32(z)]++
		}
	}
}

// pass draws topics for a sampler's tokens or link ends, under one set of priors.
type pass struct {
	*sampler
	priors Priors
	mode   kernel.Mode
}

// runRound visits cells that share no row, each with a seed of its own.
func (p pass) runRound(cells []cell, visit func(*worker, cell)) {
	seeds := make([]uint64, len(cells))
	for i := range seeds {
		seeds[i] = p.random.Uint64()
	}
	parallel.Each(len(p.workers), len(cells), func(worker, i int) {
		p.workers[worker].Seed(seeds[i])
		visit(p.workers[worker], cells[i])
	})
	copy(p.totals.cells, p.nextTotals.cells)
}

func (p pass) sampleTokens(ctx context.Context) {
	// Starting in the half where the last sweep ended spares moving the terms between caches.
	p.firstHalf ^= 1
	for _, g := range []grid{p.tokens, p.mentions} {
		for r := range g.parts {
			p.runRound(g.round(r^p.firstHalf*(g.parts/2)), func(w *worker, c cell) {
				w.SetDocuments(p.counts.cells, p.priors.Alpha)
				for _, st := range c {
					p.sampleTerms(ctx, w, st)
				}
			})
		}
	}
}

// sampleTerms samples a strip whose terms are rows of the corpus. The caller has set w's documents.
func (p pass) sampleTerms(ctx context.Context, w *worker, st strip) {
	before := p.totals.Row(st.group)
	after := p.nextTotals.Row(st.group)
	w.SetTerms(p.counts.cells, len(p.layout.Groups[st.group].Nodes), p.priors.Gamma[st.group])
	copy(w.Totals(), before)
	w.Sample(ctx, st.Tokens, st.width, p.mode)
	for z := range before {
		atomic.AddInt32(&after[z], w.Totals()[z]-before[z])
	}
}

// sampleSide samples one end of every link in the set, and returns the set's
// blocks after that. Each cell starts from its own copy of the given ones.
//
// The paper draws a link's two topics together, at a cost of K². Drawing each
// end given the other leaves the same posterior invariant, and costs 2K.
func (p pass) sampleSide(ctx context.Context, set linkSet, side int, given Matrix[int32]) Matrix[int32] {
	// The kernel needs a column for each topic of the side that is sampled.
	orient := func(blocks Matrix[int32]) Matrix[int32] {
		if side == corpus.Source {
			return blocks.transposed()
		}
		return blocks
	}
	given = orient(given)
	for _, w := range p.workers {
		if w.newBlocks.cells == nil {
			w.newBlocks = p.emptyBlocks()
		}
		clear(w.newBlocks.cells)
	}
	p.runRound(set[side].cells, func(w *worker, c cell) {
		w.blocks = w.blocks[:0]
		for _, count := range given.cells {
			w.blocks = append(w.blocks, float32(count))
		}
		for _, ends := range c {
			w.findPartners(ends, set[1-side].Topics)
			p.sampleEnds(ctx, w, ends)
			for i, z := range ends.Topics {
				w.newBlocks.cells[w.partners[i]+uint32(z)]++
			}
		}
	})
	after := p.emptyBlocks()
	for _, w := range p.workers {
		after.add(w.newBlocks)
	}
	return orient(after)
}

// sampleEnds draws each end's topic z given its partner's, y. The end of a term e
// is a token whose document is the row y of the blocks (the paper's section 2):
//
//	p(z) ∝ (n_yz + α_L) (n_ez + γ) / (n_z + Vγ)
//
// The end of a document d is one more of its tokens, whose term is the row y:
//
//	p(z) ∝ (n_dz + α_z) (n_yz + α_L) / (Σ_y n_yz + Kα_L)
func (p pass) sampleEnds(ctx context.Context, w *worker, ends strip) {
	if p.layout.Groups[ends.group].Role == corpus.Term {
		w.SetDocuments(w.blocks, slices.Repeat([]float32{p.priors.AlphaLinks}, p.topics))
		ends.Docs = w.partners
		p.sampleTerms(ctx, w, ends)
		return
	}
	w.SetDocuments(p.counts.cells, p.priors.Alpha)
	w.SetTerms(w.blocks, p.topics, p.priors.AlphaLinks)
	totals := w.Totals()
	clear(totals)
	for row := range slices.Chunk(w.blocks, len(totals)) {
		for z, count := range row {
			totals[z] += int32(count)
		}
	}
	w.Sample(ctx, kernel.Tokens{Docs: ends.Terms, Terms: w.partners, Topics: ends.Topics}, ends.width, p.mode)
}

// findPartners sets w.partners for a strip of ends, given the topics of the other side.
func (w *worker) findPartners(ends strip, otherSide []uint16) {
	partners := slices.Grow(w.partners[:0], len(ends.Docs)+kernel.BatchSize)[:len(ends.Docs)]
	stride := uint32(w.newBlocks.stride)
	for i, partner := range ends.Docs {
		partners[i] = uint32(otherSide[partner]) * stride
	}
	w.partners = partners
}
