package blocklda

import (
	"context"
	"math"
	"slices"
)

// census is the sampler's counts as families.
type census struct {
	documents, blocks family
	terms             []family // by group
	// documentEnds holds the topics on each side whose ends are documents. Both
	// the documents and the blocks count them.
	documentEnds []family
}

// takeCensus stops early if ctx ends.
func (s *sampler) takeCensus(ctx context.Context) *census {
	pages := s.pages()
	counted := make([]family, len(pages))
	s.inParallel(len(pages), func(_ *worker, i int) {
		if ctx.Err() == nil {
			s.countPage(&counted[i], pages[i])
		}
	})
	c := &census{documents: family{outcomes: float64(s.topics)}, terms: make([]family, len(s.groups))}
	for i, p := range pages {
		if s.groups[p.group].role == asDocument {
			c.documents.counts.merge(&counted[i].counts)
			c.documents.lengths.merge(&counted[i].lengths)
		} else {
			c.terms[p.group].counts.merge(&counted[i].counts)
		}
	}
	for i, g := range s.groups {
		c.terms[i].outcomes = float64(len(g.nodes))
		c.terms[i].lengths.addAll(s.row(s.totals, i))
	}
	if s.fitted.len() > 0 {
		s.countBlocks(c)
	}
	return c
}

// countPage takes each row as one draw.
func (s *sampler) countPage(f *family, p page) {
	found := make([]float32, s.topics+1)
	for row := p.first; row < p.end; row++ {
		size, length := 0, int32(0)
		for _, count := range s.countsOf(row) {
			found[size] = count
			size += int(-math.Float32bits(count) >> 31) // no branch could foretell the zeros
		}
		for _, count := range found[:size] {
			f.counts.add(int32(count))
			length += int32(count)
		}
		f.lengths.add(length)
	}
}

func (s *sampler) countBlocks(c *census) {
	c.blocks.outcomes = float64(s.topics * s.topics)
	c.blocks.counts.addAll(s.blocks)
	c.blocks.lengths.add(int32(s.fitted.len()))
	for side := range s.fitted {
		f, ends := family{outcomes: float64(s.topics)}, s.documentEnds(side)
		f.counts.addAll(ends)
		f.lengths.add(sumOf(ends))
		c.documentEnds = append(c.documentEnds, f)
	}
}

// documentEnds counts, by topic, the ends on one side that are documents.
func (s *sampler) documentEnds(side int) []int32 {
	ends := make([]int32, s.topics)
	for _, st := range slices.Concat(s.fitted[side].cells...) {
		if s.groups[st.group].role == asDocument {
			for _, z := range st.topics {
				ends[z]++
			}
		}
	}
	return ends
}

// logLikelihood is log p(terms, links, topics) for each token and link end.
func (s *sampler) logLikelihood(c *census) float64 {
	sum := c.documents.logLikelihood(s.alpha)
	for i, g := range s.groups {
		if g.role == asTerm {
			sum += c.terms[i].logLikelihood(s.gamma[i])
		}
	}
	if s.fitted.len() > 0 {
		sum += c.blocks.logLikelihood(s.alphaLinks)
	}
	for i := range c.documentEnds {
		sum -= c.documentEnds[i].logLikelihood(s.alphaLinks * float32(s.topics))
	}
	return sum / float64(max(1, s.tokens+len(s.guide.topics)+2*s.fitted.len()))
}
