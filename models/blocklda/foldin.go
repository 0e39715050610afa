package blocklda

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/blocklda/internal/corpus"
	"github.com/kgdb/kgdb/models/blocklda/internal/tuning"
)

// foldIn infers one node's mixture from its edges, with the rest of the model held fixed.
type foldIn struct {
	model  *model
	graph  *models.Graph
	tuning tuning.Parameters
	// Each edge has a count, a row with its likelihood under each topic, and a row with its posterior.
	counts, likelihoods, posteriors []float64
}

func newFoldIn(m *model, g *models.Graph) *foldIn {
	return &foldIn{model: m, graph: g, tuning: tuning.Default()}
}

func (f *foldIn) reset() {
	f.counts = f.counts[:0]
	f.likelihoods = f.likelihoods[:0]
}

func (f *foldIn) isEmpty() bool { return len(f.counts) == 0 }

// newRow returns the row of likelihoods for one more edge. They need only be in proportion.
func (f *foldIn) newRow(count float64) []float64 {
	first := len(f.likelihoods)
	f.counts = append(f.counts, count)
	f.likelihoods = append(f.likelihoods, make([]float64, f.model.topics)...)
	return f.likelihoods[first:]
}

// addEdges adds those of n's edges that keep accepts. A hub's are sampled evenly.
func (f *foldIn) addEdges(n models.Node, keep func(models.Step, models.Node) bool) {
	row := f.graph.Row(n)
	for _, run := range row.Runs {
		r := run.Step.Relation()
		if !slices.Contains(f.model.bags, r) && !slices.Contains(f.model.links, r) {
			continue
		}
		nodes := row.Nodes(run)
		weights := row.Weights(run)
		every := 1 + run.Len()/f.tuning.FoldInEdges
		for i := 0; i < len(nodes); i += every {
			if keep(run.Step, nodes[i]) {
				f.addEdge(f.graph.Type(n), run.Step, nodes[i], float64(every*corpus.TokenCount(models.WeightAt(weights, i))))
			}
		}
	}
}

// addEdge adds an edge that leads by step from the node, which has the type own, to other.
func (f *foldIn) addEdge(own models.Type, step models.Step, other models.Node, count float64) {
	if slices.Contains(f.model.links, step.Relation()) {
		f.addLink(directionOf(f.graph, step), other, count*f.model.linkWeight)
	}
	if !slices.Contains(f.model.bags, step.Relation()) {
		return
	}
	if step.IsBackward() {
		f.addMention(own, other, count)
	} else {
		f.addTerm(other, count)
	}
}

// addTerm adds tokens of the node as a document. Their likelihood is the term's β.
func (f *foldIn) addTerm(term models.Node, count float64) {
	if t, r := f.model.locate(f.graph, term, ofTerms); t != nil {
		t.emissions(f.newRow(count), &r)
	}
}

// addMention adds tokens of the node as a term. Their likelihood is (n_dz + α_z) / (n_z + Vγ).
func (f *foldIn) addMention(own models.Type, document models.Node, count float64) {
	terms := f.model.table(own, corpus.Term)
	if t, r := f.model.locate(f.graph, document, ofDocuments); t != nil && terms != nil {
		floats.Div(t.smoothed(f.newRow(count), &r), terms.totals)
	}
}

// addLink adds a link. Its likelihood is Σ_y θ(y) lift(y, z), by the mixture of the other end.
func (f *foldIn) addLink(d direction, partner models.Node, count float64) {
	t, r := f.model.locate(f.graph, partner, ofLinked)
	if t == nil || f.model.blocks == nil {
		return
	}
	lifts := f.model.liftsFor(d.reversed())
	likelihood := f.newRow(count)
	copy(likelihood, lifts.ofPrior[t])
	for y, count := range t.entries(r.counts) {
		floats.AddScaled(likelihood, count, lifts.rows[y])
	}
}

// mixture runs zero-order collapsed variational Bayes, CVB0 (Asuncion et al., "On
// smoothing and inference for topic models", 2009). That is the sampler's formula
// with expected counts in place of counts, so the answer has no noise.
func (f *foldIn) mixture(p prior) []float64 {
	topics := f.model.topics
	expected := slices.Clone(p.byTopic) // n_z + prior
	f.posteriors = append(f.posteriors[:0], f.likelihoods...)
	for i, count := range f.counts {
		floats.AddScaled(expected, count, normalize(f.posteriors[i*topics:][:topics]))
	}
	before := f.model.byTopic()
	for range f.tuning.FoldInRounds {
		copy(before, expected)
		for i, count := range f.counts {
			updatePosterior(expected, f.posteriors[i*topics:][:topics], f.likelihoods[i*topics:], p.byTopic, count)
		}
		if floats.Distance(before, expected, 1) < f.tuning.FoldInTolerance*floats.Sum(expected) {
			break
		}
	}
	return normalize(expected)
}

// updatePosterior updates one edge's posterior over topics, and the expected counts with it.
func updatePosterior(expected, posterior, likelihood, prior []float64, count float64) {
	own := min(count, 1) // a token leaves out only itself, not the other tokens of its edge
	total := 0.0
	for z, p := range posterior {
		posterior[z] = likelihood[z] * max(expected[z]-own*p, prior[z])
		expected[z] = max(expected[z]-count*p, prior[z])
		total += posterior[z]
	}
	floats.Scale(1/total, posterior)
	floats.AddScaled(expected, count, posterior)
}
