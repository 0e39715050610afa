package blocklda

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kgdb/kgdb/models"
)

// folder infers one node's mixture from its edges, with the rest of the model held still.
type folder struct {
	*Model
	graph *models.Graph
	// Each edge has a count, and a row of evidence: how well each topic explains it.
	counts, evidence []float64
	posteriors       []float64
}

func (m *Model) newFolder(g *models.Graph) *folder { return &folder{Model: m, graph: g} }

func (f *folder) reset()        { f.counts, f.evidence = f.counts[:0], f.evidence[:0] }
func (f *folder) isEmpty() bool { return len(f.counts) == 0 }

// add returns the row of evidence for one more edge.
func (f *folder) add(count float64) []float64 {
	f.counts = append(f.counts, count)
	f.evidence = append(f.evidence, make([]float64, f.topics)...)
	return f.evidence[len(f.evidence)-f.topics:]
}

// addEdges adds those of n's edges that keep accepts. A hub's are sampled evenly.
func (f *folder) addEdges(n models.Node, keep func(models.Step, models.Node) bool) {
	const mostPerRun = 500
	row := f.graph.Row(n)
	for _, run := range row.Runs {
		r := run.Step.Relation()
		if !slices.Contains(f.bags, r) && !slices.Contains(f.links, r) {
			continue
		}
		nodes, weights, every := row.Nodes(run), row.Weights(run), 1+run.Len()/mostPerRun
		for i := 0; i < len(nodes); i += every {
			if keep(run.Step, nodes[i]) {
				f.addEdge(f.graph.Type(n), run.Step, nodes[i], float64(every*tokenCount(models.WeightAt(weights, i))))
			}
		}
	}
}

// addEdge adds an edge that leads by step from the folded node, of type own, to other.
func (f *folder) addEdge(own models.Type, step models.Step, other models.Node, count float64) {
	if slices.Contains(f.links, step.Relation()) {
		f.addLink(readingOf(f.graph, step), other, count*f.linkWeight)
	}
	if !slices.Contains(f.bags, step.Relation()) {
		return
	}
	if step.IsBackward() {
		f.addMention(own, other, count)
	} else {
		f.addTerm(other, count)
	}
}

func (f *folder) addTerm(term models.Node, count float64) {
	if t, r := f.locate(f.graph, term, holdsTerms); t != nil {
		t.emissions(f.add(count), &r)
	}
}

func (f *folder) addMention(own models.Type, document models.Node, count float64) {
	terms := f.table(own, asTerm)
	if t, r := f.locate(f.graph, document, holdsDocs); t != nil && terms != nil {
		floats.Div(t.smoothed(f.add(count), &r), terms.totals)
	}
}

func (f *folder) addLink(r reading, partner models.Node, count float64) {
	t, known := f.locate(f.graph, partner, holdsLinks)
	if t == nil || f.blocks == nil {
		return
	}
	from := f.affinity(r.reversed())
	evidence := floats.ScaleTo(f.add(count), t.prior, from.sums)
	for z, count := range t.entries(known.counts) {
		floats.AddScaled(evidence, count, from.lift[z])
	}
}

// mixture runs zero-order collapsed variational Bayes (Asuncion et al., "On
// smoothing and inference for topic models", 2009): the sampler's formula with
// expected counts, so the answer has no noise.
func (f *folder) mixture(prior float64) []float64 {
	const rounds, closeEnough = 30, 1e-3
	expected := slices.Repeat([]float64{prior}, f.topics)
	f.posteriors = append(f.posteriors[:0], f.evidence...)
	for i, count := range f.counts {
		floats.AddScaled(expected, count, normalize(f.posteriors[i*f.topics:][:f.topics]))
	}
	before := f.byTopic()
	for range rounds {
		copy(before, expected)
		for i, count := range f.counts {
			revise(expected, f.posteriors[i*f.topics:][:f.topics], f.evidence[i*f.topics:], count, prior)
		}
		if floats.Distance(before, expected, 1) < closeEnough*floats.Sum(expected) {
			break
		}
	}
	return normalize(expected)
}

// revise updates one edge's posterior over topics, and the expected counts with it.
func revise(expected, posterior, evidence []float64, count, prior float64) {
	own, total := min(count, 1), 0.0
	for z, p := range posterior {
		posterior[z] = evidence[z] * max(expected[z]-own*p, prior)
		expected[z] = max(expected[z]-count*p, prior)
		total += posterior[z]
	}
	floats.Scale(1/total, posterior)
	floats.AddScaled(expected, count, posterior)
}
