package feature

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/kgdb/kgdb/internal/topk"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/basis"
)

// prior is the sum of a node's query-independent terms: base + slopes·covariates.
// It is small, since a query waits on memory for most of those that it reads.
type prior struct {
	base   float32
	slopes basis.Covariates
	// pairedType is as in index.pairedTypes.
	pairedType uint16
	// generation is the cache's when the prior was stored.
	generation uint16
}

// priorCache keeps the priors of one graph and one set from query to query.
type priorCache struct {
	byNode     []prior
	generation uint16
	// fetched is scratch space.
	fetched []prior
}

// reset forgets all priors, and makes room for so many nodes.
func (c *priorCache) reset(nodes int) {
	c.generation++
	if len(c.byNode) < nodes || c.generation == 0 {
		c.byNode = make([]prior, nodes+nodes/8)
		c.generation = 1
	}
}

// fetch returns what the cache holds for some nodes, current or not. The loop does
// nothing else, so that its waits for memory overlap.
func (c *priorCache) fetch(nodes []models.Node) []prior {
	c.fetched = slices.Grow(c.fetched[:0], len(nodes))[:len(nodes)]
	fetched, byNode := c.fetched[:len(nodes)], c.byNode
	for i, n := range nodes {
		fetched[i] = byNode[n]
	}
	return fetched
}

// addPriors completes the scores of all candidates, or of some if ctx ends.
func (x *Extractor) addPriors(ctx context.Context) {
	const nodesPerCheck = 512 // a candidate's row may have to be read
	nodes := x.candidates.Nodes()
	for from := 0; from < len(nodes) && ctx.Err() == nil; from += nodesPerCheck {
		to := min(from+nodesPerCheck, len(nodes))
		x.addPriorsTo(x.scores[from:to], nodes[from:to])
	}
}

// addPriorsTo adds to each score what its node's degrees and type give in this query.
func (x *Extractor) addPriorsTo(scores []float32, nodes []models.Node) {
	priors := x.priors.fetch(nodes)
	showsAll := x.View.ShowsAll()
	for i, n := range nodes {
		p := &priors[i]
		if p.generation != x.priors.generation || !showsAll && !x.seesStoredPrior(n) {
			*p = x.computePrior(n)
		}
		scores[i] += p.base + p.slopes.Dot(x.covariates) + x.typePairs[p.pairedType]
	}
}

// seesStoredPrior reports whether the query hides no edge that n's prior could depend on.
func (x *Extractor) seesStoredPrior(n models.Node) bool {
	return x.View.ShowsAll() || x.View.Intact(n) && len(x.set.index.longIndependent) == 0
}

// computePrior also caches the prior, if it holds for other queries.
func (x *Extractor) computePrior(n models.Node) prior {
	var nodeType models.Type
	x.terms, nodeType = x.appendIndependentTerms(x.terms[:0], n)
	p := prior{pairedType: x.set.index.pairedTypes[nodeType], generation: x.priors.generation}
	for _, t := range x.terms {
		w := &x.set.Features[t.Feature].Weights
		p.base += x.table.Value(t, &w.Base)
		p.slopes = p.slopes.AddScaled(x.table.At(t.Level).Varying(), w.Slopes)
	}
	if x.seesStoredPrior(n) {
		x.priors.byNode[n] = p
	}
	return p
}

// resolveTypePairs fills x.typePairs for the query's source.
func (x *Extractor) resolveTypePairs() {
	index := &x.set.index
	x.typePairs = append(x.typePairs[:0], make([]float32, 1+len(index.pairedTypes))...)
	if x.sourceType == models.Untyped {
		return
	}
	for _, pair := range index.pairsOfSource[x.sourceType] {
		x.typePairs[pair.target] = x.value(x.countTerm(pair.id, 1))
	}
}

// typeOf reads n's type only if a feature asks for it.
func (x *Extractor) typeOf(n models.Node) models.Type {
	if len(x.set.index.types)+len(x.set.index.typePairs) == 0 {
		return models.Untyped
	}
	return x.graph.Type(n)
}

func (x *Extractor) typePairID(target models.Type) ID {
	if x.sourceType == models.Untyped {
		return None
	}
	return find(x.set.index.typePairs, Types{x.sourceType, target})
}

// appendNodeTerms appends n's terms for Type, Degree and TypePair.
func (x *Extractor) appendNodeTerms(terms []basis.Term, n models.Node) []basis.Term {
	terms, nodeType := x.appendIndependentTerms(terms, n)
	if id := x.typePairID(nodeType); id != None {
		terms = append(terms, x.countTerm(id, 1))
	}
	return terms
}

// appendIndependentTerms appends n's terms for Degree and Type, and returns its type.
// That comes last, because a lazy graph can often tell it from the row.
func (x *Extractor) appendIndependentTerms(terms []basis.Term, n models.Node) ([]basis.Term, models.Type) {
	terms = x.appendArrivalTerms(x.appendDegreeTerms(terms, n), n)
	nodeType := x.typeOf(n)
	if id := find(x.set.index.types, nodeType); id != None {
		terms = append(terms, x.countTerm(id, 1))
	}
	return terms, nodeType
}

func (x *Extractor) appendDegreeTerms(terms []basis.Term, n models.Node) []basis.Term {
	index := &x.set.index
	if len(index.degrees) == 0 {
		return terms
	}
	row := x.graph.Row(n)
	intact := x.View.Intact(n)
	total := 0
	for _, run := range row.Runs {
		id := x.degreeIDs[run.Step]
		if id == None {
			continue
		}
		degree := run.Len()
		if !intact {
			degree = x.View.Degree(n, row, run)
		}
		if degree > 0 {
			total += degree
			terms = append(terms, x.countTerm(id, degree))
		}
	}
	if index.totalDegree != None && total > 0 {
		terms = append(terms, x.countTerm(index.totalDegree, total))
	}
	return terms
}

// BestByPrior returns the k nodes with the highest query-independent scores for
// an average source, best first. It ends the last query.
func (x *Extractor) BestByPrior(nodes iter.Seq[models.Node], k int) []models.Node {
	x.begin(models.Question{Source: models.NoNode})
	x.covariates = basis.Covariates{}
	x.clear(0)
	for n := range nodes {
		x.Add(n)
	}
	best := topk.New(k, func(a, b models.Node) int { return cmp.Compare(x.scores[x.Position(b)], x.scores[x.Position(a)]) })
	for _, n := range x.candidates.Nodes() {
		best.Add(n)
	}
	return best.Sorted()
}
