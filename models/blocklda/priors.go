package blocklda

import "slices"

const minPrior, maxPrior = 1e-6, 1e3

// priors are the Dirichlet parameters.
type priors struct {
	alpha, alphaLinks float32
	gamma             []float32 // by group; unused for documents
	// diagonal is added to the links within each topic while the chain is hot, unless
	// they join documents. Links would otherwise have no pull until the topics have set.
	diagonal int32
}

func (s *sampler) initialPriors() priors {
	settings := s.task.Settings
	return priors{
		alpha:      float32(settings.Number(alphaOption)),
		alphaLinks: float32(settings.Number(alphaLinksOption)),
		gamma:      slices.Repeat([]float32{float32(settings.Number(gammaOption))}, len(s.groups)),
	}
}

// learnPriors fits the priors that the user did not give.
func (s *sampler) learnPriors(c *census) {
	settings := s.task.Settings
	if !settings.Has(alphaOption) {
		s.alpha = c.documents.fit(s.alpha, alphaOption.Default)
	}
	if !settings.Has(alphaLinksOption) && s.fitted.len() > 0 {
		s.alphaLinks = c.blocks.fit(s.alphaLinks, alphaLinksOption.Default)
	}
	for i, g := range s.groups {
		if !settings.Has(gammaOption) && g.role == asTerm {
			s.gamma[i] = c.terms[i].fit(s.gamma[i], gammaOption.Default)
		}
	}
}
