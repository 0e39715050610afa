package gibbs

import (
	"context"
	"math"
	"slices"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/internal/parallel"
	"github.com/kgdb/kgdb/models/blocklda/internal/corpus"
	"github.com/kgdb/kgdb/models/blocklda/internal/dirichlet"
)

// Priors are the parameters of the Dirichlet priors. Their slices are never modified.
type Priors struct {
	// Alpha is the prior count of each topic in a document. The paper has one
	// α_D for all topics. With one for each, a few topics take the words that all documents
	// share, and the others are more coherent (Wallach, Mimno and McCallum 2009).
	Alpha []float32
	// AlphaLinks is the prior count of links in each pair of topics: α_L.
	AlphaLinks float32
	// Gamma is the prior count of a term in a topic, for each group of terms: γ.
	Gamma []float32
	// diagonal is added, during annealing, to the count of the links within each topic.
	diagonal int32
}

// Hyperpriors has the prior of each parameter that is learned, and nil for one that is fixed.
type Hyperpriors struct{ Alpha, AlphaLinks, Gamma *dirichlet.Hyperprior }

// annealed returns priors between the real ones, at temperature 0, and ones that are
// large beside the counts, at temperature 1.
//
// Under small priors a term or a document can hardly leave its first topics, so
// the chain would stay near where it began.
func (p Priors) annealed(temperature float64, s *sampler) Priors {
	if temperature == 0 {
		return p
	}
	c := s.layout.Corpus
	meanCount := func(tokens, rows int) float64 { return float64(tokens) / float64(max(1, rows)*s.topics) }
	towards := func(prior float32, hottest float64) float32 {
		return float32(float64(prior) * math.Pow(max(1, hottest/float64(prior)), temperature))
	}
	hot := Priors{
		Alpha:      slices.Clone(p.Alpha),
		AlphaLinks: towards(p.AlphaLinks, meanCount(c.LinkCopies, s.topics)*c.Tuning.HotBlocks),
		Gamma:      slices.Clone(p.Gamma),
	}
	documents := 0
	for i, g := range c.Groups {
		if g.Role == corpus.Document {
			documents += len(g.Nodes)
			continue
		}
		share := c.Tuning.HotTerms
		if c.IsWords(g) {
			share = c.Tuning.HotWords
		}
		hot.Gamma[i] = towards(p.Gamma[i], meanCount(int(sum(s.totals.Row(i))), len(g.Nodes))*share)
	}
	for z, alpha := range p.Alpha {
		hot.Alpha[z] = towards(alpha, max(c.Tuning.HotAlpha, meanCount(c.Tokens, documents)*c.Tuning.HotDocuments))
	}
	// While the topics are random the blocks are flat, so links between terms tell
	// nothing about topics. A heavier diagonal draws a link's ends to one topic.
	if !slices.ContainsFunc(c.Groups, func(g corpus.Group) bool { return g.Linked && g.Role == corpus.Document }) {
		linksShare := float64(2*c.LinkCopies) / float64(c.Size())
		hot.diagonal = int32(temperature * temperature * meanCount(c.LinkCopies, 1) * c.Tuning.HotBlocks * linksShare)
	}
	return hot
}

// statistics are the sufficient statistics of a sampler's state, for its likelihood and its priors.
type statistics struct {
	// documents has a draw of topics for each document.
	documents dirichlet.Asymmetric
	// terms has, for each group of terms, a draw of terms for each topic. It is nil for a group of documents.
	terms []*dirichlet.Symmetric
	// blocks has one draw: the links' pairs of topics. It is nil without links.
	blocks *dirichlet.Symmetric
	// documentEnds has, for each side, one draw: the topics of the ends that are documents.
	documentEnds []dirichlet.Symmetric
	// size counts the tokens and link ends.
	size int
}

func newStatistics(ctx context.Context, s *sampler) *statistics {
	byWorker := make([]*statistics, len(s.workers))
	for i := range byWorker {
		byWorker[i] = emptyStatistics(s)
	}
	pages := s.layout.pages()
	parallel.Each(len(s.workers), len(pages), func(worker, i int) {
		halt.On(ctx.Err())
		byWorker[worker].addRows(s.counts, pages[i])
	})
	stats := emptyStatistics(s)
	for _, part := range byWorker {
		stats.merge(part)
	}
	for i, terms := range stats.terms {
		if terms != nil {
			terms.Lengths.AddAll(s.totals.Row(i))
		}
	}
	if s.links.len() > 0 {
		blocks := oneDraw(s.blocks.cells, s.topics*s.topics)
		stats.blocks = &blocks
		for side := range s.links {
			stats.documentEnds = append(stats.documentEnds, oneDraw(s.documentEnds(side), s.topics))
		}
	}
	return stats
}

func emptyStatistics(s *sampler) *statistics {
	stats := &statistics{
		documents: dirichlet.Asymmetric{Counts: make([]dirichlet.Histogram, s.topics)},
		terms:     make([]*dirichlet.Symmetric, len(s.layout.Groups)),
		size:      s.tokens.len() + s.mentions.len() + 2*s.links.len(),
	}
	for i, g := range s.layout.Groups {
		if g.Role == corpus.Term {
			stats.terms[i] = &dirichlet.Symmetric{Outcomes: len(g.Nodes)}
		}
	}
	return stats
}

func (s *statistics) addRows(counts Matrix[float32], p page) {
	scratch := make([]uint16, counts.topics+1)
	for i := p.first; i < p.end; i++ {
		row := counts.Row(i)
		used := nonzero(scratch, row)
		if terms := s.terms[p.group]; terms != nil {
			for _, z := range used {
				terms.Counts.Add(int32(row[z]))
			}
			continue
		}
		var length int32
		for _, z := range used {
			s.documents.Counts[z].Add(int32(row[z]))
			length += int32(row[z])
		}
		s.documents.Lengths.Add(length)
	}
}

// nonzero lists the topics that a row has. dst needs room for one more than all.
func nonzero(dst []uint16, row []float32) []uint16 {
	found := 0
	for z, count := range row {
		dst[found] = uint16(z)
		found += int(-math.Float32bits(count) >> 31) // 1 unless count is 0, which no branch could predict
	}
	return dst[:found]
}

// merge adds what addRows gave another.
func (s *statistics) merge(other *statistics) {
	s.documents.Lengths.Merge(&other.documents.Lengths)
	for z := range s.documents.Counts {
		s.documents.Counts[z].Merge(&other.documents.Counts[z])
	}
	for i, terms := range s.terms {
		if terms != nil {
			terms.Counts.Merge(&other.terms[i].Counts)
		}
	}
}

func oneDraw(counts []int32, outcomes int) dirichlet.Symmetric {
	draw := dirichlet.Symmetric{Outcomes: outcomes}
	draw.Counts.AddAll(counts)
	draw.Lengths.Add(sum(counts))
	return draw
}

// logLikelihood is log p(terms, links, topics), for each token and link end.
func (s *statistics) logLikelihood(p Priors) float64 {
	total := s.documents.LogLikelihood(p.Alpha)
	for i, terms := range s.terms {
		if terms != nil {
			total += terms.LogLikelihood(p.Gamma[i])
		}
	}
	if s.blocks != nil {
		total += s.blocks.LogLikelihood(p.AlphaLinks)
	}
	// Both a document and the blocks have drawn the topic of its end. This takes the blocks' draw out again.
	for _, ends := range s.documentEnds {
		total -= ends.LogLikelihood(p.AlphaLinks * float32(ends.Outcomes))
	}
	return total / float64(max(1, s.size))
}

// fit returns p with likelier values of the parameters that are learned.
func (s *statistics) fit(p Priors, learned Hyperpriors) Priors {
	if learned.Alpha != nil {
		p.Alpha = s.documents.Fit(p.Alpha, *learned.Alpha)
	}
	if learned.AlphaLinks != nil && s.blocks != nil {
		p.AlphaLinks = s.blocks.Fit(p.AlphaLinks, *learned.AlphaLinks)
	}
	p.Gamma = slices.Clone(p.Gamma)
	for i, terms := range s.terms {
		if learned.Gamma != nil && terms != nil {
			p.Gamma[i] = terms.Fit(p.Gamma[i], *learned.Gamma)
		}
	}
	return p
}
