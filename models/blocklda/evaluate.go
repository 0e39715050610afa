package blocklda

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/blocklda/internal/corpus"
	"github.com/kgdb/kgdb/models/internal/hashsplit"
)

// Evaluate gives the perplexity, exp(−mean log p), of the held-out links and of each bag's held-out tokens.
//
// A link's probability is that of its pair of nodes, as the scorer has it. Documents are scored by
// completion: a held-out one's mixture is inferred from half its tokens, and the other half is scored.
func (Method) Evaluate(ctx context.Context, g *models.Graph, task models.Task, shares models.TopicSplit) (scores []models.TopicScore, err error) {
	defer halt.Catch(&err)
	task.Previous = nil
	task.HeldOut = nil
	whole, err := corpus.New(ctx, g, corpusConfig(task))
	if err != nil {
		return nil, err
	}
	s := split{hashsplit.Topics(whole.Seed, shares), whole}
	c := s.training(ctx)
	if err := c.CheckSize(false); err != nil {
		return nil, err
	}
	m, err := train(ctx, c, task)
	if err != nil {
		return nil, err
	}
	links, bags := newEvaluator(c, s, m).score(ctx)
	if m.blocks != nil {
		score := links.score(models.NoRelation)
		score.Diversity = models.Diversity(m, m.tables[slices.IndexFunc(m.tables, ofLinked)].typ)
		scores = append(scores, score)
	}
	for i, bag := range c.Bags {
		score := bags[i].score(bag)
		if t := m.table(commonestTarget(g, bag), corpus.Term); t != nil {
			score.Coherence = stat.Mean(coherences(ctx, c, t), nil)
			score.Diversity = models.Diversity(m, t.typ)
		}
		scores = append(scores, score)
	}
	return scores, nil
}

func commonestTarget(g *models.Graph, r models.Relation) models.Type {
	edges := make([]float64, g.Types)
	for e := range g.Edges(r) {
		edges[g.Type(e.Target)]++
	}
	return models.Type(floats.MaxIdx(edges))
}

// split divides what a corpus selects.
type split struct {
	parts hashsplit.TopicSplit
	whole *corpus.Corpus
}

func (s split) holdsOutLink(e models.Edge) bool {
	return s.parts.HoldsOutLink(e) && s.whole.SelectsLink(e)
}

func (s split) holdsOutDocument(n models.Node) bool {
	return s.parts.HoldsOutDocument(n) && s.whole.SelectsDocument(n)
}

// training returns the part that is trained on.
func (s split) training(ctx context.Context) *corpus.Corpus {
	return s.whole.Select(ctx, s.parts.TrainsDocument, s.parts.TrainsLink)
}

// scoredHalf returns how many of an edge's tokens are scored. An odd one goes either way.
func (s split) scoredHalf(e models.Edge) int {
	return (corpus.TokenCount(e.Weight) + int(2*s.whole.Random(corpus.Completion).Edge(e))) / 2
}

// logSum sums log-probabilities.
type logSum struct {
	count int
	sum   float64
}

func (l *logSum) add(probability float64, times int) {
	l.count += times
	l.sum += float64(times) * math.Log(probability)
}

// perplexity is 0 if nothing was added.
func (l *logSum) perplexity() float64 {
	if l.count == 0 {
		return 0
	}
	return math.Exp(-l.sum / float64(l.count))
}

func (l *logSum) score(bag models.Relation) models.TopicScore {
	return models.TopicScore{Bag: bag, Scored: l.count, Perplexity: l.perplexity(), Coherence: math.NaN(), Diversity: math.NaN()}
}

// evaluator scores held-out data.
type evaluator struct {
	corpus *corpus.Corpus
	split  split
	model  *model
	fold   *foldIn
}

func newEvaluator(training *corpus.Corpus, s split, m *model) evaluator {
	return evaluator{corpus: training, split: s, model: m, fold: newFoldIn(m, training.Graph)}
}

func (e evaluator) score(ctx context.Context) (links logSum, bags []logSum) {
	if e.model.blocks != nil {
		links = e.scoreLinks(ctx)
	}
	return links, e.scoreBags(ctx)
}

// rowOf returns a node's row in a role, whether or not it has counts.
func (e evaluator) rowOf(n models.Node, role corpus.Role) (*table, *row) {
	t := e.model.table(e.corpus.Graph.Type(n), role)
	r, _ := t.find(n)
	return t, &r
}

// asTerm returns the probability that each topic gives the term n.
func (e evaluator) asTerm(n models.Node) []float64 {
	t, r := e.rowOf(n, corpus.Term)
	return t.emissions(e.model.byTopic(), r)
}

// asEnd returns the probability that each topic puts n on this side of a link.
func (e evaluator) asEnd(n models.Node, side int) []float64 {
	t, r := e.rowOf(n, e.corpus.LinkRole(n))
	weights := t.mixture(e.model.byTopic(), r)
	floats.Scale(t.degree(r, side), weights)
	floats.Div(weights, e.model.endTotals[side])
	return weights
}

func (e evaluator) scoreLinks(ctx context.Context) logSum {
	blocks := e.model.Blocks()
	probability := func(from, to models.Node) (sum float64) {
		source := e.asEnd(from, corpus.Source)
		target := e.asEnd(to, corpus.Target)
		for y, row := range blocks {
			sum += source[y] * floats.Dot(row, target)
		}
		return sum
	}
	var scored logSum
	e.corpus.EachLink(ctx, func(link models.Edge, _ corpus.Link) {
		if !e.split.holdsOutLink(link) {
			return
		}
		halt.On(ctx.Err())
		p := probability(link.Source, link.Target)
		if e.corpus.Graph.Relations[link.Relation].Symmetric && link.Source != link.Target {
			p += probability(link.Target, link.Source)
		}
		scored.add(p, corpus.TokenCount(link.Weight))
	})
	return scored
}

func (e evaluator) scoreBags(ctx context.Context) []logSum {
	g, bags := e.corpus.Graph, e.corpus.Bags
	scored := make([]logSum, len(bags))
	for n := range models.Node(g.Nodes) {
		if e.corpus.Row(corpus.Document, n) == corpus.NoRow || !e.split.holdsOutDocument(n) {
			continue
		}
		halt.On(ctx.Err())
		mixture := e.inferFromHalf(n)
		corpus.EachEdge(g, n, bags, func(edge models.Edge) {
			if half := e.split.scoredHalf(edge); half > 0 && e.corpus.Row(corpus.Term, edge.Target) != corpus.NoRow {
				scored[slices.Index(bags, edge.Relation)].add(floats.Dot(mixture, e.asTerm(edge.Target)), half)
			}
		})
	}
	return scored
}

// inferFromHalf also uses the document's trained links, if it has any.
func (e evaluator) inferFromHalf(n models.Node) []float64 {
	g, bags := e.corpus.Graph, e.corpus.Bags
	e.fold.reset()
	e.fold.addEdges(n, func(step models.Step, to models.Node) bool {
		return !slices.Contains(bags, step.Relation()) && e.corpus.SelectsLink(g.EdgeOf(n, step, to, 1))
	})
	corpus.EachEdge(g, n, bags, func(edge models.Edge) {
		if seen := corpus.TokenCount(edge.Weight) - e.split.scoredHalf(edge); seen > 0 {
			e.fold.addTerm(edge.Target, float64(seen))
		}
	})
	return e.fold.mixture(e.model.alpha)
}
