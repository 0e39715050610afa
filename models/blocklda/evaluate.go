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
)

// Evaluate gives the perplexity, exp(−mean log p), of the held-out links and of each bag's held-out tokens.
//
// A link's probability is that of its pair of nodes, as the scorer has it. Documents are scored by
// completion: a held-out one's mixture is inferred from half its tokens, and the other half is scored.
func (Method) Evaluate(ctx context.Context, g *models.Graph, task models.Task, shares models.TopicSplit) (parts []models.TopicScore, err error) {
	defer halt.Catch(&err)
	task.Previous = nil
	task.HeldOut = nil
	config := corpusConfig(task)
	s := split{shares, config.Seed}
	config.TrainsDocument = s.trainsDocument
	config.TrainsLink = s.trainsLink
	c, err := corpus.New(ctx, g, config)
	if err != nil {
		return nil, err
	}
	m, err := train(ctx, c, task)
	if err != nil {
		return nil, err
	}
	e := evaluator{corpus: c, split: s, model: m, fold: newFoldIn(m, g)}
	if m.blocks != nil {
		parts = append(parts, e.scoreLinks(ctx))
	}
	return append(parts, e.scoreBags(ctx)...), nil
}

// split divides the data by hashing it with a seed.
type split struct {
	models.TopicSplit
	seed corpus.Seed
}

func (s split) holdsOutLink(e models.Edge) bool {
	return s.seed.ForEdge(corpus.HoldoutStream, e) < s.Holdout
}

func (s split) trainsLink(e models.Edge) bool {
	return !s.holdsOutLink(e) && s.seed.ForEdge(corpus.TrainingStream, e) < s.Links
}

func (s split) holdsOutDocument(n models.Node) bool {
	return s.seed.ForNode(corpus.HoldoutStream, n) < s.Holdout
}

func (s split) trainsDocument(n models.Node) bool {
	return !s.holdsOutDocument(n) && s.seed.ForNode(corpus.TrainingStream, n) < s.Documents
}

// scoredHalf returns how many of an edge's tokens are scored. An odd one goes either way.
func (s split) scoredHalf(e models.Edge) int {
	return (corpus.TokenCount(e.Weight) + int(2*s.seed.ForEdge(corpus.HalfStream, e))) / 2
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

func (l *logSum) perplexity(bag models.Relation) models.TopicScore {
	if l.count == 0 {
		return models.TopicScore{Bag: bag}
	}
	return models.TopicScore{Bag: bag, Scored: l.count, Perplexity: math.Exp(-l.sum / float64(l.count))}
}

// evaluator scores held-out data.
type evaluator struct {
	corpus *corpus.Corpus
	split  split
	model  *model
	fold   *foldIn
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

func (e evaluator) scoreLinks(ctx context.Context) models.TopicScore {
	blocks := e.model.Blocks()
	probability := func(from, to models.Node) (sum float64) {
		source, target := e.asEnd(from, corpus.Source), e.asEnd(to, corpus.Target)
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
	score := scored.perplexity(models.NoRelation)
	score.Coherence = math.NaN()
	score.Diversity = diversity(e.model.tables[slices.IndexFunc(e.model.tables, ofLinked)])
	return score
}

func (e evaluator) scoreBags(ctx context.Context) []models.TopicScore {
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
	parts := make([]models.TopicScore, len(bags))
	for i, bag := range bags {
		parts[i] = scored[i].perplexity(bag)
		parts[i].Coherence = math.NaN()
		parts[i].Diversity = math.NaN()
		if t := e.termsOf(bag); t != nil {
			parts[i].Coherence = stat.Mean(coherences(ctx, e.corpus, t), nil)
			parts[i].Diversity = diversity(t)
		}
	}
	return parts
}

// termsOf returns the table that holds most of a bag's terms, or nil.
func (e evaluator) termsOf(bag models.Relation) *table {
	g := e.corpus.Graph
	edges := make([]float64, g.Types)
	for edge := range g.Edges(bag) {
		edges[g.Type(edge.Target)]++
	}
	return e.model.table(models.Type(floats.MaxIdx(edges)), corpus.Term)
}

// inferFromHalf also uses the document's trained links, if it has any.
func (e evaluator) inferFromHalf(n models.Node) []float64 {
	g, bags := e.corpus.Graph, e.corpus.Bags
	e.fold.reset()
	e.fold.addEdges(n, func(step models.Step, to models.Node) bool {
		return !slices.Contains(bags, step.Relation()) && e.split.trainsLink(g.EdgeOf(n, step, to, 1))
	})
	corpus.EachEdge(g, n, bags, func(edge models.Edge) {
		if seen := corpus.TokenCount(edge.Weight) - e.split.scoredHalf(edge); seen > 0 {
			e.fold.addTerm(edge.Target, float64(seen))
		}
	})
	return e.fold.mixture(e.model.alpha)
}
