package blocklda

import (
	"math"
	"slices"
)

const (
	// checkEvery is the number of sweeps between looks at the likelihood and the priors.
	checkEvery = 10
	// The likelihood has settled when it gains under settledGain a token and
	// a check, over schedule.patience checks.
	settledGain = 0.005 / 3
)

// schedule is the plan of a training: cool, settle, then average samples.
//
// Under small priors a term or a document can hardly leave its first topics, so
// the chain stays near where it began. It therefore starts hot, with large
// priors, and cools to the real ones before any sample is taken.
type schedule struct {
	// attempts is the number of chains that burn in. The likeliest is sampled.
	attempts int
	cooling  int // sweeps
	learning int // the sweep from which the priors are learned
	patience int // checks
	settling int // the most sweeps to wait for that
	// samples are taken spacing sweeps apart.
	samples, spacing int
	// total is the number of sweeps, or 0 to go on until the likelihood settles.
	total int
}

// plan gives small data, whose sweeps are cheap, more of them. They need more
// too, since their likelihood and their samples are noisier.
func (c *corpus) plan(from origin) schedule {
	affordable := func(draws, least, most int) int { return max(least, min(draws/c.size(), most)) }
	s := schedule{
		attempts: affordable(40e3, 1, 4), cooling: affordable(40e6, 50, 300),
		patience: affordable(1e6, 1, 3), settling: affordable(2e8, 40, 1000),
		samples: affordable(8e6, 6, 60), spacing: affordable(5e6, 2, 5),
	}
	if c.tokens == 0 {
		s.cooling = affordable(40e6, 20, 300) // links alone gain more from the sweeps that follow
	}
	if total := c.task.Settings.Int(sweepsOption); total > 0 {
		s.attempts, s.cooling, s.total = 1, total*3/5, total
	}
	if from != atRandom {
		s.shorten()
	}
	if s.total > 0 {
		s.samples = min(s.samples, 1+s.total/5/s.spacing)
	}
	// Links alone, if fitted while hot, ask for priors that keep them so.
	if s.learning = s.cooling; c.tokens > 0 {
		s.learning /= 2
	}
	s.samples = min(s.samples, math.MaxInt32/c.size())
	return s
}

// shorten suits a warm start, which needs no cooling, and takes a quarter of the rest.
func (s *schedule) shorten() {
	s.attempts, s.cooling, s.patience = 1, 0, 1
	s.settling, s.samples, s.total = max(2*checkEvery, s.settling/4), max(3, s.samples/4), (s.total+3)/4
}

// heatAt falls from 1 to 0 through the cooling.
func (s schedule) heatAt(sweep int) float64 {
	if sweep >= s.cooling {
		return 0
	}
	return 1 - float64(sweep)/float64(s.cooling)
}

// heated returns priors between the real ones, at heat 0, and ones near the
// mean counts that they are added to, at heat 1.
func (s *sampler) heated(heat float64) priors {
	const looseAlpha = 0.3 // lets even a short document change its topic
	if heat == 0 {
		return s.priors
	}
	mean := func(tokens, rows int) float64 { return float64(tokens) / float64(max(1, rows)*s.topics) }
	warmed := func(prior float32, hottest float64) float32 {
		return float32(float64(prior) * math.Pow(max(1, hottest/float64(prior)), heat))
	}
	hot := priors{alphaLinks: warmed(s.alphaLinks, mean(s.links, s.topics)/3), gamma: slices.Clone(s.gamma)}
	documents := 0
	for i, g := range s.groups {
		if g.role == asDocument {
			documents += len(g.nodes)
		} else {
			hot.gamma[i] = warmed(s.gamma[i], mean(int(sumOf(s.row(s.totals, i))), len(g.nodes)))
		}
	}
	hot.alpha = warmed(s.alpha, max(looseAlpha, mean(s.tokens, documents)/3))
	if !slices.ContainsFunc(s.groups, func(g group) bool { return g.linked && g.role == asDocument }) {
		linksShare := float64(2*s.links) / float64(s.size())
		hot.diagonal = int32(heat * heat * mean(s.links, 1) / 3 * linksShare)
	}
	return hot
}
