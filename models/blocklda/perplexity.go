package blocklda

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kgdb/kgdb/models"
)

// Split says how to divide the data for Perplexity.
type Split struct {
	// Holdout is the share of the links, and of the documents, that is scored.
	Holdout float64
	// Links and Documents are the shares of the rest that are trained on.
	Links, Documents float64
}

// Part is the held-out perplexity of the links or of one bag.
type Part struct {
	// Bag is NoRelation for the links.
	Bag models.Relation
	// Scored counts the held-out links or tokens. Perplexity is 0 if there are none.
	Scored     int
	Perplexity float64
}

// Perplexity trains task's model on part of g and scores the rest: the links
// first, if it has any, and then each bag. The split depends on the seed alone,
// so the figures of different models and shares can be compared.
//
// A link's probability is that of its pair of nodes, as the scorer has it. A held-out
// document's mixture is inferred from half its tokens, and the other half is scored.
func Perplexity(ctx context.Context, g *models.Graph, task models.Task, split Split) ([]Part, error) {
	task.Previous, task.HeldOut = nil, nil
	d := division{split, task.Settings.Seed()}
	c, err := newCorpus(ctx, g, task, selection{d.trainsDocument, d.trainsLink})
	if err != nil {
		return nil, err
	}
	m, err := train(ctx, c)
	if err != nil {
		return nil, err
	}
	x := &exam{corpus: c, division: d, folder: m.newFolder(g)}
	var parts []Part
	if m.blocks != nil {
		parts = append(parts, x.scoreLinks(ctx))
	}
	return append(parts, x.scoreBags(ctx)...), ctx.Err()
}

// division is a Split made with one seed.
type division struct {
	Split
	seed uint64
}

func (d division) holdsLink(e models.Edge) bool {
	return edgeChance(d.seed, holdoutStream, e) < d.Holdout
}

func (d division) trainsLink(e models.Edge) bool {
	return !d.holdsLink(e) && edgeChance(d.seed, shareStream, e) < d.Links
}

func (d division) holdsDocument(n models.Node) bool {
	return nodeChance(d.seed, holdoutStream, n) < d.Holdout
}

func (d division) trainsDocument(n models.Node) bool {
	return !d.holdsDocument(n) && nodeChance(d.seed, shareStream, n) < d.Documents
}

// scoredHalf returns how many of an edge's tokens are scored. An odd one goes either way.
func (d division) scoredHalf(e models.Edge) int {
	return (tokenCount(e.Weight) + int(2*edgeChance(d.seed, halfStream, e))) / 2
}

// exam scores held-out data.
type exam struct {
	corpus *corpus
	division
	*folder
}

// tally sums log-probabilities.
type tally struct {
	count int
	sum   float64
}

func (t *tally) add(probability float64, times int) {
	t.count += times
	t.sum += float64(times) * math.Log(probability)
}

func (t *tally) part(bag models.Relation) Part {
	if t.count == 0 {
		return Part{Bag: bag}
	}
	return Part{bag, t.count, math.Exp(-t.sum / float64(t.count))}
}

// rowOf returns a node's row in a role, whether or not it has counts.
func (x *exam) rowOf(n models.Node, r role) (*table, *row) {
	t := x.table(x.graph.Type(n), r)
	known, _ := t.find(n)
	return t, &known
}

// asTerm returns the probability that each topic gives the term n.
func (x *exam) asTerm(n models.Node) []float64 {
	t, r := x.rowOf(n, asTerm)
	return t.emissions(x.byTopic(), r)
}

// asEnd returns the probability that each topic puts n on this side of a link.
func (x *exam) asEnd(n models.Node, side int) []float64 {
	t, r := x.rowOf(n, x.corpus.linkRole[x.graph.Type(n)])
	weights := t.mixture(x.byTopic(), r)
	floats.Scale(t.degree(r, side), weights)
	floats.Div(weights, x.reach[side])
	return weights
}

// scoreLinks stops early if ctx ends.
func (x *exam) scoreLinks(ctx context.Context) Part {
	var scored tally
	blocks := x.Blocks()
	probability := func(from, to models.Node) (sum float64) {
		source, target := x.asEnd(from, sourceSide), x.asEnd(to, targetSide)
		for z, towards := range blocks {
			sum += source[z] * floats.Dot(towards, target)
		}
		return sum
	}
	_ = x.corpus.eachLink(ctx, func(e models.Edge, _ link) {
		if !x.holdsLink(e) || ctx.Err() != nil {
			return
		}
		p := probability(e.Source, e.Target)
		if x.graph.Relations[e.Relation].Symmetric && e.Source != e.Target {
			p += probability(e.Target, e.Source)
		}
		scored.add(p, tokenCount(e.Weight))
	})
	return scored.part(models.NoRelation)
}

// scoreBags stops early if ctx ends.
func (x *exam) scoreBags(ctx context.Context) []Part {
	scored := make([]tally, len(x.bags))
	for n := range models.Node(x.graph.Nodes) {
		if x.corpus.rowOf[asDocument][n] == noRow || !x.holdsDocument(n) || ctx.Err() != nil {
			continue
		}
		mixture := x.inferFromHalf(n)
		eachEdge(x.graph, n, x.bags, func(e models.Edge) {
			if half := x.scoredHalf(e); half > 0 && x.corpus.rowOf[asTerm][e.Target] != noRow {
				scored[slices.Index(x.bags, e.Relation)].add(floats.Dot(mixture, x.asTerm(e.Target)), half)
			}
		})
	}
	parts := make([]Part, len(x.bags))
	for i, bag := range x.bags {
		parts[i] = scored[i].part(bag)
	}
	return parts
}

// inferFromHalf also uses the document's trained links, if it has any.
func (x *exam) inferFromHalf(n models.Node) []float64 {
	x.reset()
	x.addEdges(n, func(step models.Step, to models.Node) bool {
		return !slices.Contains(x.bags, step.Relation()) && x.trainsLink(x.graph.EdgeOf(n, step, to, 1))
	})
	eachEdge(x.graph, n, x.bags, func(e models.Edge) {
		if seen := tokenCount(e.Weight) - x.scoredHalf(e); seen > 0 {
			x.addTerm(e.Target, float64(seen))
		}
	})
	return x.mixture(x.alpha)
}
