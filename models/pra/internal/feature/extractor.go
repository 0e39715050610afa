package feature

import (
	"context"
	"math"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/basis"
	"github.com/kgdb/kgdb/models/internal/sparse"
	"github.com/kgdb/kgdb/models/pra/internal/rules"
	"github.com/kgdb/kgdb/models/walk"
)

// Extractor computes the features and scores of a query's candidates. The zero
// value is ready for Bind, and serves one goroutine. What it returns lasts until
// the next query.
type Extractor struct {
	// View and Walker are those of the last query.
	View   walk.View
	Walker walk.Walker
	// Rules is the set's table. Training for the time option puts an older one here.
	Rules *rules.Table

	graph   *models.Graph
	set     *Set
	options *Options
	table   *basis.Table
	// degreeIDs holds the Degree features by the step that leaves a candidate.
	degreeIDs []ID

	sourceType models.Type
	covariates basis.Covariates // centred
	columns    []Column
	ruleValues ruleValues
	candidates sparse.Index
	// These run beside the candidates. agreeing counts the columns that hold each.
	scores   []float32
	agreeing []uint16

	priors priorCache
	// typePairs holds the query's TypePair terms, by the candidate's pairedType.
	typePairs []float32

	// The rest is scratch space.
	positions   []int32
	popular     []models.Node
	byAgreement []float32
	terms       []basis.Term
}

// Column holds one feature's probabilities for the candidates that have it.
type Column struct {
	ID     ID
	Nodes  []models.Node
	Values []float32
	// Total is the sum of the values.
	Total float32

	prefix walk.Prefix // of a path feature
	scale  float32
	linear bool
}

// Term returns the term of the i-th node.
func (c *Column) Term(i int) basis.Term {
	term := basis.Term{Feature: uint16(c.ID), Level: basis.Probability(c.Values[i]), Scale: c.scale}
	if c.linear {
		return basis.Load().Linear(term, c.Values[i])
	}
	return term
}

// Bind readies x for queries about g. The set must not change until the next call.
func (x *Extractor) Bind(g *models.Graph, set *Set, options *Options) {
	x.graph = g
	x.set = set
	x.Rules = set.Rules
	x.options = options
	x.table = basis.Load()
	x.clear(0)
	x.priors.reset(g.Nodes)
	x.degreeIDs = x.degreeIDs[:0]
	for range g.Steps() {
		x.degreeIDs = append(x.degreeIDs, None)
	}
	for step, id := range set.index.degrees {
		if int(step) < g.Steps() {
			x.degreeIDs[g.Reverse(step)] = id
		}
	}
}

// BoundTo reports whether the last Bind was to g and set.
func (x *Extractor) BoundTo(g *models.Graph, set *Set) bool { return x.graph == g && x.set == set }

// clear forgets the candidates, and makes room for about so many.
func (x *Extractor) clear(expected int) {
	x.candidates.Reset(x.graph.Nodes, expected)
	x.scores = x.scores[:0]
	x.agreeing = x.agreeing[:0]
	x.columns = x.columns[:0]
}

// begin starts a query.
func (x *Extractor) begin(q models.Question) {
	x.View.Reset(x.graph, q, x.options.Mask(x.set))
	x.covariates = x.options.Covariates(&x.View, x.set.Step).Centred(x.set.MeanCovariates)
	x.sourceType = models.Untyped
	if q.Source == models.NoNode {
		x.sourceType = q.Type
	} else if x.seesSource(q) {
		x.sourceType = x.graph.Type(q.Source)
	}
	x.resolveTypePairs()
}

// seesSource reports whether the model knows q's source as a stored node.
func (x *Extractor) seesSource(q models.Question) bool {
	return q.Source != models.NoNode && len(x.options.Profile) == 0
}

// Score finds and scores q's candidates. If ctx ends it may stop early.
func (x *Extractor) Score(ctx context.Context, q models.Question) models.Scores {
	x.begin(q)
	x.walk(ctx)
	x.clear(x.Walker.Size() + len(x.set.Popular))
	if x.seesSource(q) {
		x.addColumn(Column{ID: x.set.index.emptyPath, Nodes: []models.Node{q.Source}, Values: []float32{1}})
	}
	for _, p := range x.set.index.walked {
		if nodes, values := x.Walker.Reached(p.Prefix); len(nodes) > 0 && ctx.Err() == nil {
			x.addColumn(Column{ID: p.ID, Nodes: nodes, Values: values, prefix: p.Prefix})
		}
	}
	x.addRules(q)
	x.addAgreement()
	x.popular = x.popular[:0]
	for _, n := range x.set.Popular {
		if x.View.Exists(n) {
			x.popular = append(x.popular, n)
		}
	}
	x.enterAll(x.popular)
	x.addPriors(ctx)
	return x.Scores()
}

// Scores returns the candidates of the last query, with those added since.
func (x *Extractor) Scores() models.Scores {
	return models.Scores{Nodes: x.candidates.Nodes(), Raw: x.scores}
}

// Columns returns the probabilities of the last query's paths and rules.
func (x *Extractor) Columns() []Column { return x.columns }

// Covariates returns the centred covariates of the last query's source.
func (x *Extractor) Covariates() basis.Covariates { return x.covariates }

// Position returns n's index among the candidates, or -1.
func (x *Extractor) Position(n models.Node) int32 { return x.candidates.Find(n) }

// Add makes n a candidate, if it is not one, and returns its index.
func (x *Extractor) Add(n models.Node) int32 {
	count := len(x.scores)
	at := x.enter(n)
	if int(at) == count {
		x.addPriorsTo(x.scores[at:], x.candidates.Nodes()[at:])
	}
	return at
}

// enter is Add without the prior.
func (x *Extractor) enter(n models.Node) int32 {
	at := x.candidates.Enter(n)
	if int(at) == len(x.scores) {
		x.scores = append(x.scores, 0)
		x.agreeing = append(x.agreeing, 0)
	}
	return at
}

// enterAll is enter for a list. The indexes last until the next call.
func (x *Extractor) enterAll(nodes []models.Node) []int32 {
	x.positions = x.candidates.EnterAll(x.positions, nodes)
	x.scores = sparse.Extend(x.scores, &x.candidates)
	x.agreeing = sparse.Extend(x.agreeing, &x.candidates)
	return x.positions
}

// value is what a term adds to a score in the last query.
func (x *Extractor) value(t basis.Term) float32 {
	var theta basis.Vector
	x.set.Features[t.Feature].Weights.Resolve(x.covariates, &theta)
	return x.table.Value(t, &theta)
}

// countTerm returns the term of a feature whose value is the count n.
func (x *Extractor) countTerm(id ID, n int) basis.Term {
	return x.withValue(basis.CountTerm(id, n), float32(n))
}

// withValue gives a term its exact value, if the model is linear.
func (x *Extractor) withValue(t basis.Term, value float32) basis.Term {
	if x.options.Linear {
		return x.table.Linear(t, value)
	}
	return t
}

// Hub makes an extractor a models.HubFinder.
func (x *Extractor) Hub(source models.Node) models.Node { return x.set.index.trie.Hub(x.graph, source) }

// walk follows the set's paths.
func (x *Extractor) walk(ctx context.Context) {
	answers := x.View.FromSource(x.set.Step)
	strategy := x.options.Strategy
	strategy.Size *= x.options.ParticleFactor(answers.Len())
	x.Walker.Return = x.options.Return
	x.Walker.Walk(ctx, &x.View, x.set.index.trie, strategy)
}

// addColumn records a column and adds its terms to the scores.
func (x *Extractor) addColumn(c Column) {
	if len(c.Nodes) == 0 || c.ID == None {
		return
	}
	var largest uint32 // positive floats order as their bits do
	var total float32
	for _, p := range c.Values {
		largest = max(largest, math.Float32bits(p))
		total += p
	}
	c.scale = x.table.Scale(math.Float32frombits(largest))
	c.Total = total
	c.linear = x.options.Linear
	x.columns = append(x.columns, c)
	positions := x.enterAll(c.Nodes)
	if c.linear {
		for i, at := range positions {
			x.scores[at] += x.value(c.Term(i))
		}
		return
	}

	// Within a column φ_0 is constant and φ_3 is a multiple of φ_2.
	var theta basis.Vector
	x.set.Features[c.ID].Weights.Resolve(x.covariates, &theta)
	flat, perLog, perRoot := theta[0]*basis.Flat, theta[1], theta[2]+theta[3]*c.scale
	scores, agreeing, values := x.scores, x.agreeing[:len(x.scores)], c.Values[:len(positions)]
	table := x.table
	for i, at := range positions {
		phi := &table[basis.Probability(values[i])]
		scores[at] += flat + perLog*phi[1] + perRoot*phi[2]
		agreeing[at]++
	}
}

func (x *Extractor) addAgreement() {
	id := x.set.index.agreement
	if id == None {
		return
	}
	var theta basis.Vector
	x.set.Features[id].Weights.Resolve(x.covariates, &theta)
	terms := x.byAgreement[:0]
	terms = append(terms, 0)
	for i, columns := range x.agreeing {
		for len(terms) <= int(columns) {
			terms = append(terms, x.table.Value(basis.CountTerm(id, len(terms)), &theta))
		}
		x.scores[i] += terms[columns]
	}
	x.byAgreement = terms
}

// agreementTerm returns a candidate's term for Agreement, if it has one.
func (x *Extractor) agreementTerm(n models.Node) (basis.Term, bool) {
	id := x.set.index.agreement
	columns := int(x.agreeing[x.Position(n)])
	if id == None || columns == 0 {
		return basis.Term{}, false
	}
	return basis.CountTerm(id, columns), true
}

// AppendCountTerms appends those terms of a candidate that no column holds.
func (x *Extractor) AppendCountTerms(terms []basis.Term, n models.Node) []basis.Term {
	terms = x.appendNodeTerms(terms, n)
	if t, ok := x.agreementTerm(n); ok {
		terms = append(terms, t)
	}
	return terms
}

// ruleValues is the scratch space in which rules become columns. Several rules
// may predict one candidate, and a column holds the most confident.
type ruleValues struct {
	rules rules.LeaveOneOut
	// best is the open column, by candidate, and touched lists its nonzero entries.
	best    []float32
	touched []int32
	// The finished columns lie end to end in nodes and values.
	nodes  []models.Node
	values []float32
}

// addRules adds a column for the biases, one for each step that leaves the
// source, and one for the best rule over all those steps.
func (x *Extractor) addRules(q models.Question) {
	r := &x.ruleValues
	r.rules = x.Rules.Without(q)
	r.nodes = r.nodes[:0]
	r.values = r.values[:0]
	if id := x.set.index.bias; id != None {
		r.rules.Apply(rules.Always, x.predict)
		x.closeRuleColumn(id)
	}
	afterBiases := len(r.nodes)
	for _, edges := range x.View.SourceEdges {
		if id := x.ruleID(edges); id != None {
			for n := range edges.Edges() {
				r.rules.Apply(rules.Body{Step: edges.Step, Node: n}, x.predict)
			}
			x.closeRuleColumn(id)
		}
	}
	for i, n := range r.nodes[afterBiases:] {
		x.predict(n, r.values[afterBiases+i])
	}
	x.closeRuleColumn(x.set.index.anyRule)
}

// ruleID returns the feature for the rules whose bodies are the given edges of the source.
func (x *Extractor) ruleID(edges walk.Adjacency) ID {
	if edges.Len() > rules.MaxDegree {
		return None
	}
	return find(x.set.index.rules, edges.Step)
}

// predict enters one rule's prediction in the open column.
func (x *Extractor) predict(n models.Node, confidence float32) {
	if !x.View.Exists(n) {
		return
	}
	r := &x.ruleValues
	at := x.enter(n)
	for int(at) >= len(r.best) {
		r.best = append(r.best, 0)
	}
	if r.best[at] == 0 {
		r.touched = append(r.touched, at)
	}
	r.best[at] = max(r.best[at], confidence)
}

// closeRuleColumn adds the open column as that of feature id, and empties it.
func (x *Extractor) closeRuleColumn(id ID) {
	r := &x.ruleValues
	from := len(r.nodes)
	for _, at := range r.touched {
		r.nodes = append(r.nodes, x.candidates.Nodes()[at])
		r.values = append(r.values, r.best[at])
		r.best[at] = 0
	}
	r.touched = r.touched[:0]
	x.addColumn(Column{ID: id, Nodes: r.nodes[from:], Values: r.values[from:]})
}
