package feature

import (
	"cmp"
	"context"
	"iter"
	"math"

	"github.com/kgdb/kgdb/internal/topk"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/basis"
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
	candidates []models.Node
	scores     []float32

	byNode []nodeState
	priors []prior
	// generation marks the priors that were computed since the last Bind.
	generation uint16
	terms      []basis.Term // scratch space
}

type nodeState struct {
	position   int32  // 1 + its index among the candidates, or 0
	generation uint16 // of its prior
	columns    uint16 // the number of columns that hold it
	prior      int32  // its index in priors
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
	x.clear()
	x.graph = g
	x.set = set
	x.Rules = set.Rules
	x.options = options
	x.table = basis.Load()
	x.generation++
	if len(x.byNode) < g.Nodes || x.generation == 0 {
		x.byNode = make([]nodeState, g.Nodes+g.Nodes/8)
		x.generation = 1
	}
	x.priors = x.priors[:0]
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

func (x *Extractor) clear() {
	for _, n := range x.candidates {
		x.byNode[n].position = 0
	}
	x.candidates = x.candidates[:0]
	x.scores = x.scores[:0]
	x.columns = x.columns[:0]
}

// begin starts a query with no candidates.
func (x *Extractor) begin(q models.Question) {
	x.clear()
	x.View.Reset(x.graph, q, x.options.Mask(x.set))
	x.covariates = x.options.Covariates(&x.View, x.set.Step).Centred(x.set.MeanCovariates)
	x.sourceType = models.Untyped
}

// Score finds and scores q's candidates. If ctx ends it may stop early.
func (x *Extractor) Score(ctx context.Context, q models.Question) models.Scores {
	x.begin(q)
	if q.Source == models.NoNode {
		x.sourceType = q.Type
	} else if len(x.options.Profile) == 0 {
		x.sourceType = x.graph.Type(q.Source)
		x.addColumn(Column{ID: x.set.index.emptyPath, Nodes: []models.Node{q.Source}, Values: []float32{1}})
	}
	x.addPaths(ctx)
	x.addRules(q)
	x.addAgreement()
	for _, n := range x.set.Popular {
		if x.View.Exists(n) {
			x.Add(n)
		}
	}
	return x.Scores()
}

// Scores returns the candidates of the last query, with those added since.
func (x *Extractor) Scores() models.Scores { return models.Scores{Nodes: x.candidates, Raw: x.scores} }

// Columns returns the probabilities of the last query's paths and rules.
func (x *Extractor) Columns() []Column { return x.columns }

// Covariates returns the centred covariates of the last query's source.
func (x *Extractor) Covariates() basis.Covariates { return x.covariates }

// Position returns n's index among the candidates, or -1.
func (x *Extractor) Position(n models.Node) int32 { return x.byNode[n].position - 1 }

// Add makes n a candidate, if it is not one, and returns its index.
func (x *Extractor) Add(n models.Node) int32 {
	state := &x.byNode[n]
	if state.position == 0 {
		x.addCandidate(n, state)
	}
	return state.position - 1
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

// addPaths walks the set's paths and adds a column for each.
func (x *Extractor) addPaths(ctx context.Context) {
	const longColumn = 4096
	answers := x.View.FromSource(x.set.Step)
	strategy := x.options.Strategy
	strategy.Size *= x.options.ParticleFactor(answers.Len())
	x.Walker.Return = x.options.Return
	x.Walker.Walk(ctx, &x.View, x.set.index.trie, strategy)
	for _, p := range x.set.index.walked {
		nodes, values := x.Walker.Reached(p.Prefix)
		// A new candidate's row may have to be read, and addColumn cannot be stopped.
		for i := 0; len(nodes) > longColumn && i < len(nodes) && ctx.Err() == nil; i++ {
			x.Add(nodes[i])
		}
		if ctx.Err() != nil {
			return
		}
		x.addColumn(Column{ID: p.ID, Nodes: nodes, Values: values, prefix: p.Prefix})
	}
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
	if c.linear {
		for i, n := range c.Nodes {
			at := x.Add(n)
			x.scores[at] += x.value(c.Term(i))
		}
		return
	}

	// Within a column φ_0 is constant and φ_3 is a multiple of φ_2.
	var theta basis.Vector
	x.set.Features[c.ID].Weights.Resolve(x.covariates, &theta)
	theta[0] *= basis.Flat
	theta[2] += theta[3] * c.scale
	for i := 0; i < len(c.Nodes); {
		i += x.addTerms(c.Nodes[i:], c.Values[i:], &theta)
		if i < len(c.Nodes) {
			x.Add(c.Nodes[i])
		}
	}
}

// addTerms is the loop where scoring spends its time. It makes no calls, so it
// stops at the first node that is not a candidate yet, and returns its index.
func (x *Extractor) addTerms(nodes []models.Node, values []float32, folded *basis.Vector) int {
	scores, byNode, table := x.scores, x.byNode, x.table
	flat, perLog, perRoot := folded[0], folded[1], folded[2]
	values = values[:len(nodes)]
	for i, n := range nodes {
		state := &byNode[n]
		at := uint(state.position - 1)
		if at >= uint(len(scores)) {
			return i
		}
		state.columns++
		phi := &table[basis.Probability(values[i])]
		scores[at] += flat + perLog*phi[1] + perRoot*phi[2]
	}
	return len(nodes)
}

func (x *Extractor) addAgreement() {
	id := x.set.index.agreement
	if id == None {
		return
	}
	var theta basis.Vector
	x.set.Features[id].Weights.Resolve(x.covariates, &theta)
	for i, n := range x.candidates {
		if columns := int(x.byNode[n].columns); columns > 0 {
			x.scores[i] += x.table.Value(basis.CountTerm(id, columns), &theta)
		}
	}
}

// agreementTerm returns a candidate's term for Agreement, if it has one.
func (x *Extractor) agreementTerm(n models.Node) (basis.Term, bool) {
	id := x.set.index.agreement
	columns := int(x.byNode[n].columns)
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

// prior is the sum of a node's query-independent terms: base + slopes·covariates.
type prior struct {
	base     float32
	slopes   basis.Covariates
	nodeType models.Type
}

// addCandidate scores n by its degrees and types.
func (x *Extractor) addCandidate(n models.Node, state *nodeState) {
	var p prior
	if state.generation == x.generation && x.View.Intact(n) {
		p = x.priors[state.prior]
	} else {
		p = x.computePrior(n, state)
	}
	score := p.base + p.slopes.Dot(x.covariates)
	if id := x.typePairID(p.nodeType); id != None {
		score += x.value(x.countTerm(id, 1))
	}
	x.candidates = append(x.candidates, n)
	x.scores = append(x.scores, score)
	state.position = int32(len(x.candidates))
	state.columns = 0
}

// computePrior also caches the prior, if the query hides no edge that it could depend on.
func (x *Extractor) computePrior(n models.Node, state *nodeState) prior {
	p := prior{nodeType: x.typeOf(n)}
	x.terms = x.appendIndependentTerms(x.terms[:0], n, p.nodeType)
	for _, t := range x.terms {
		w := &x.set.Features[t.Feature].Weights
		p.base += x.table.Value(t, &w.Base)
		p.slopes = p.slopes.AddScaled(x.table.At(t.Level).Varying(), w.Slopes)
	}
	if x.View.Intact(n) && len(x.set.index.longIndependent) == 0 {
		state.prior = int32(len(x.priors))
		state.generation = x.generation
		x.priors = append(x.priors, p)
	}
	return p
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
	nodeType := x.typeOf(n)
	terms = x.appendIndependentTerms(terms, n, nodeType)
	if id := x.typePairID(nodeType); id != None {
		terms = append(terms, x.countTerm(id, 1))
	}
	return terms
}

// appendIndependentTerms appends n's terms for Type and Degree.
func (x *Extractor) appendIndependentTerms(terms []basis.Term, n models.Node, nodeType models.Type) []basis.Term {
	index := &x.set.index
	if id := find(index.types, nodeType); id != None {
		terms = append(terms, x.countTerm(id, 1))
	}
	terms = x.appendArrivalTerms(terms, n)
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
	for n := range nodes {
		x.Add(n)
	}
	best := topk.New(k, func(a, b models.Node) int { return cmp.Compare(x.scores[x.Position(b)], x.scores[x.Position(a)]) })
	for _, n := range x.candidates {
		best.Add(n)
	}
	return best.Sorted()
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
	at := x.Add(n)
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
		r.nodes = append(r.nodes, x.candidates[at])
		r.values = append(r.values, r.best[at])
		r.best[at] = 0
	}
	r.touched = r.touched[:0]
	x.addColumn(Column{ID: id, Nodes: r.nodes[from:], Values: r.values[from:]})
}
