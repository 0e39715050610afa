package blocklda

import "context"

// sampleSum adds up the counts of several states.
type sampleSum struct {
	samples int
	counts  []int32
	blocks  blocks
	sizes   []float64 // the tokens and fitted link ends of each topic
}

func (c *chain) average(ctx context.Context) (*sampleSum, error) {
	sum := &sampleSum{counts: make([]int32, len(c.counts)), sizes: make([]float64, c.topics)}
	if c.links > 0 {
		sum.blocks = c.noBlocks()
	}
	for c.addSample(ctx, sum); sum.samples < c.samples; c.addSample(ctx, sum) {
		for range c.spacing {
			if err := c.step(ctx); err != nil {
				return nil, err
			}
		}
	}
	if c.trace[len(c.trace)-1].Sweep != c.sweeps {
		c.check(ctx)
	}
	return sum, ctx.Err()
}

func (s *sampler) addSample(ctx context.Context, sum *sampleSum) {
	sum.samples++
	pages := s.pages()
	s.inParallel(len(pages), func(_ *worker, i int) {
		from, to := pages[i].first*s.stride, pages[i].end*s.stride
		if sums := sum.counts[from:to]; ctx.Err() == nil {
			for i, count := range s.counts[from:to] {
				sums[i] += int32(count)
			}
		}
	})
	s.addSizes(sum.sizes)
	sum.blocks.add(s.blocks)
	sum.blocks.add(s.observeGuests(ctx))
	for _, ends := range s.guests {
		for i, z := range ends.topics {
			sum.counts[ends.terms[i]+uint32(z)]++
		}
	}
}

// addSizes counts each token by its term, and so too each end that is a term.
func (s *sampler) addSizes(sizes []float64) {
	parts := [][]int32{s.documentEnds(sourceSide), s.documentEnds(targetSide)}
	for i, g := range s.groups {
		if g.role == asTerm {
			parts = append(parts, s.row(s.totals, i))
		}
	}
	for _, part := range parts {
		for z, count := range part {
			sizes[z] += float64(count)
		}
	}
}
