package blocklda

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
)

const minPrior, maxPrior = 1e-6, 1e3

// priors are the Dirichlet parameters.
type priors struct {
	alpha      []float32 // a padded row
	alphaLinks []float32 // a padded row of one value
	gamma      []float32 // by group; unused for documents
	// diagonal is added to the links within each topic while the chain is hot, if
	// there are no documents. Random topics would otherwise give links no pull.
	diagonal int32
}

func (s *sampler) initialPriors() priors {
	settings := s.task.Settings
	return priors{
		alpha:      s.paddedRow(settings.Number(alphaOption)),
		alphaLinks: s.paddedRow(settings.Number(alphaLinksOption)),
		gamma:      slices.Repeat([]float32{float32(settings.Number(gammaOption))}, len(s.groups)),
	}
}

func (s *sampler) paddedRow(value float64) []float32 {
	row := make([]float32, s.stride)
	for z := range s.topics {
		row[z] = float32(value)
	}
	return row
}

// histogram is a multiset of counts. The likelihood and the priors' updates
// need no more than that, and it spares them a logarithm for each count.
type histogram struct {
	small [64]int
	large []int32
}

func (h *histogram) add(count int32) {
	if uint32(count) < uint32(len(h.small)) {
		h.small[count]++
	} else {
		h.large = append(h.large, count)
	}
}

func (h *histogram) addAll(counts []int32) {
	for _, count := range counts {
		h.add(count)
	}
}

// rise returns the sum of f(count + prior) - f(prior).
func (h *histogram) rise(f func(float64) float64, prior float64) float64 {
	base, sum := f(prior), 0.0
	for count, times := range h.small {
		if count > 0 && times > 0 {
			sum += float64(float64(times) * (f(float64(count)+prior) - base))
		}
	}
	for _, count := range h.large {
		sum += f(float64(count)+prior) - base
	}
	return sum
}

func logGamma(x float64) float64 {
	value, _ := math.Lgamma(x)
	return value
}

// family is draws from one symmetric Dirichlet-multinomial distribution.
type family struct {
	counts, lengths histogram
	outcomes        float64
}

func (f *family) logLikelihood(prior float32) float64 {
	return f.counts.rise(logGamma, float64(prior)) - f.lengths.rise(logGamma, float64(prior)*f.outcomes)
}

// fit improves the prior by the fixed point of Minka, "Estimating a Dirichlet
// distribution" (2000). A Gamma prior with its mode at usual keeps a small
// corpus from explaining everything by its priors.
func (f *family) fit(prior float32, usual float64) float32 {
	const steps, strength = 10, 3
	value := float64(prior)
	for range steps {
		gain := float64(value*f.counts.rise(mathext.Digamma, value)) + strength
		cost := float64(f.outcomes*f.lengths.rise(mathext.Digamma, value*f.outcomes)) + strength/usual
		value = max(minPrior, min(gain/cost, maxPrior))
	}
	return float32(value)
}

// census is the sampler's counts as families.
type census struct {
	documents, blocks family
	terms             []family // by group
	// documentEnds holds the topics on each side whose ends are documents. Both
	// the documents and the blocks count them.
	documentEnds []family
}

func (s *sampler) takeCensus() *census {
	c := &census{terms: make([]family, len(s.groups))}
	s.inParallel(len(s.groups)+1, func(_ *worker, i int) {
		if i == len(s.groups) {
			s.countDocuments(&c.documents)
		} else if s.groups[i].role == asTerm {
			s.countTerms(&c.terms[i], i)
		}
	})
	if s.fitted.links != nil {
		s.countBlocks(c)
	}
	return c
}

func (s *sampler) countDocuments(f *family) {
	f.outcomes = float64(s.topics)
	for i := 0; i < s.rows() && s.groups[s.groupOf[i]].role == asDocument; i++ {
		var length int32
		for _, count := range s.row(s.counts, i) {
			if count != 0 {
				f.counts.add(count)
				length += count
			}
		}
		f.lengths.add(length)
	}
}

func (s *sampler) countTerms(f *family, group int) {
	g := s.groups[group]
	f.outcomes = float64(len(g.nodes))
	f.lengths.addAll(s.row(s.totals, group))
	for _, count := range s.counts[g.first*s.stride:][:len(g.nodes)*s.stride] {
		if count != 0 {
			f.counts.add(count)
		}
	}
}

func (s *sampler) countBlocks(c *census) {
	c.blocks.outcomes = float64(s.topics * s.topics)
	c.blocks.counts.addAll(s.blocks(targetSide))
	c.blocks.lengths.add(int32(len(s.fitted.links)))
	for side := range s.fitted.ends {
		ends := make([]int32, s.stride)
		var total int32
		for _, st := range slices.Concat(s.fitted.ends[side]...) {
			for i := 0; i < len(st.topics) && s.groups[st.group].role == asDocument; i++ {
				ends[s.fitted.links[st.docs[i]].topics[side]]++
				total++
			}
		}
		f := family{outcomes: float64(s.topics)}
		f.counts.addAll(ends)
		f.lengths.add(total)
		c.documentEnds = append(c.documentEnds, f)
	}
}

// logLikelihood is log p(terms, links, topics) for each token and link end.
func (s *sampler) logLikelihood(c *census) float64 {
	sum := c.documents.logLikelihood(s.alpha[0])
	for i, g := range s.groups {
		if g.role == asTerm {
			sum += c.terms[i].logLikelihood(s.gamma[i])
		}
	}
	if s.fitted.links != nil {
		sum += c.blocks.logLikelihood(s.alphaLinks[0])
	}
	for i := range c.documentEnds {
		sum -= c.documentEnds[i].logLikelihood(s.alphaLinks[0] * float32(s.topics))
	}
	return sum / float64(max(1, s.tokens+s.guide.tokens+2*len(s.fitted.links)))
}

// learnPriors fits the priors that the user did not give.
func (s *sampler) learnPriors(c *census) {
	settings := s.task.Settings
	if !settings.Has(alphaOption) {
		s.alpha = s.paddedRow(float64(c.documents.fit(s.alpha[0], alphaOption.Default)))
	}
	if !settings.Has(alphaLinksOption) && s.fitted.links != nil {
		s.alphaLinks = s.paddedRow(float64(c.blocks.fit(s.alphaLinks[0], alphaLinksOption.Default)))
	}
	for i, g := range s.groups {
		if !settings.Has(gammaOption) && g.role == asTerm {
			s.gamma[i] = c.terms[i].fit(s.gamma[i], gammaOption.Default)
		}
	}
}
