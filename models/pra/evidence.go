package pra

import (
	"context"
	"math"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/walk"
)

// evidence gathers what one step's features say about a question, and adds it
// up. Training and answering share it, so they cannot disagree. It serves one
// goroutine.
type evidence struct {
	*rules
	reading
	counts      *constants // the rules', or in training those of a lesson's past
	graph       *models.Graph
	curves      *curves
	degreeSlots []slot // by the step that leaves a candidate

	view       walk.View
	walker     walk.Walker
	sourceType models.Type
	departure  standing // from the usual
	signals    []signal
	suggestions
	// nodes are the candidates and raw their scores.
	nodes []models.Node
	raw   []float32

	byNode []nodeState
	priors []prior
	epoch  uint16 // marks the priors that hold for these rules and this graph
	terms  []term
}

type nodeState struct {
	place   int32 // 1 + its index among the candidates, or 0
	epoch   uint16
	signals uint16 // that reach it
	prior   int32  // its index in priors
}

// signal is one feature's probabilities for the candidates that have it.
type signal struct {
	slot         slot
	branch       walk.Branch
	nodes        []models.Node
	values       []float32
	scale, total float32
}

func (s *signal) term(i int) term { return term{uint16(s.slot), probability(s.values[i]), s.scale} }

// bind readies e for questions about g under r, whose weights must not change
// until the next call.
func (e *evidence) bind(g *models.Graph, r *rules, how reading) {
	e.forget()
	e.graph, e.rules, e.counts, e.reading, e.curves = g, r, r.constants, how, loadCurves()
	if e.epoch++; len(e.byNode) < g.Nodes || e.epoch == 0 {
		e.byNode, e.epoch = make([]nodeState, g.Nodes+g.Nodes/8), 1
	}
	e.priors, e.degreeSlots = e.priors[:0], e.degreeSlots[:0]
	for range g.Steps() {
		e.degreeSlots = append(e.degreeSlots, absent)
	}
	for step, at := range r.byDegree {
		if int(step) < g.Steps() {
			e.degreeSlots[g.Reverse(step)] = at
		}
	}
}

func (e *evidence) forget() {
	for _, n := range e.nodes {
		e.byNode[n].place = 0
	}
	e.nodes, e.raw, e.signals = e.nodes[:0], e.raw[:0], e.signals[:0]
}

// look starts a question with no candidates.
func (e *evidence) look(q models.Question) {
	e.forget()
	e.view.Look(e.graph, q, e.hiding(e.step))
	e.departure = e.standingIn(&e.view, e.step).less(e.usual)
	e.sourceType = models.Untyped
}

// score fills nodes and raw, unless ctx ends.
func (e *evidence) score(ctx context.Context, q models.Question) {
	e.look(q)
	if q.Source != models.NoNode && len(e.profile) == 0 {
		e.sourceType = e.graph.Type(q.Source)
		e.add(signal{slot: e.self, nodes: []models.Node{q.Source}, values: []float32{1}})
	}
	e.addPaths(ctx)
	e.addConstants(q)
	e.addAgreement()
	for _, n := range e.popular {
		if e.view.Exists(n) {
			e.place(n)
		}
	}
}

func (e *evidence) addAgreement() {
	if e.agreement == absent {
		return
	}
	var w vector
	w.under(&e.features[e.agreement].weights, e.departure)
	for i, n := range e.nodes {
		if signals := int(e.byNode[n].signals); signals > 0 {
			e.raw[i] += e.curves.value(countTerm(e.agreement, signals), &w)
		}
	}
}

// agreementOf is the term for the number of signals that reach n. It lets the
// tenth reason count for less than the first.
func (e *evidence) agreementOf(n models.Node) float32 {
	signals := int(e.byNode[n].signals)
	if e.agreement == absent || signals == 0 {
		return 0
	}
	return e.value(countTerm(e.agreement, signals))
}

// value is what t adds to a score under this question.
func (e *evidence) value(t term) float32 {
	var w vector
	w.under(&e.features[t.slot].weights, e.departure)
	return e.curves.value(t, &w)
}

// add records a signal and adds its terms to the scores.
func (e *evidence) add(s signal) {
	if len(s.nodes) == 0 || s.slot == absent {
		return
	}
	var top uint32
	var total float32
	for _, p := range s.values {
		top, total = max(top, math.Float32bits(p)), total+p // positive floats order as their bits do
	}
	s.scale, s.total = 1/e.curves[probability(math.Float32frombits(top))][3], total
	e.signals = append(e.signals, s)
	var w vector
	w.under(&e.features[s.slot].weights, e.departure)
	w[0], w[2] = w[0]*reachedValue, w[2]+w[3]*s.scale
	for i := 0; i < len(s.nodes); {
		if i += e.addTerms(s.nodes[i:], s.values[i:], &w); i < len(s.nodes) {
			e.place(s.nodes[i])
		}
	}
}

// addTerms is curves.value with the weights folded, for the loop where scoring
// spends its time. It calls nothing, so it stops at the first node that is no
// candidate yet and returns its index.
func (e *evidence) addTerms(nodes []models.Node, values []float32, folded *vector) int {
	raw, byNode, curves := e.raw, e.byNode, e.curves
	reached, logged, rooted := folded[0], folded[1], folded[2]
	values = values[:len(nodes)]
	for i, n := range nodes {
		state := &byNode[n]
		at := uint(state.place - 1)
		if at >= uint(len(raw)) {
			return i
		}
		state.signals++
		x := &curves[probability(values[i])]
		raw[at] += reached + logged*x[1] + rooted*x[2]
	}
	return len(nodes)
}

func (e *evidence) addPaths(ctx context.Context) {
	const many = 4096 // a new candidate's row may have to be read, and add cannot be stopped
	strategy, answers := e.strategy, e.view.Leaving(e.step)
	strategy.Size *= e.widening(answers.Len())
	e.walker.Walk(ctx, &e.view, e.trie, strategy)
	for _, p := range e.walked {
		nodes, values := e.walker.Reached(p.branch)
		for i := 0; len(nodes) > many && i < len(nodes) && ctx.Err() == nil; i++ {
			e.place(nodes[i])
		}
		if ctx.Err() != nil {
			return
		}
		e.add(signal{slot: p.slot, branch: p.branch, nodes: nodes, values: values})
	}
}

// widening is how many times more particles a source with so many answers gets.
// Its missing answers are spread as widely, and one walk serves many of them.
func (r reading) widening(answers int) int {
	if r.strategy.Kind != walk.Particles || len(r.profile) > 0 {
		return 1
	}
	const answersPerWidth, widest = 8, 8
	return min(max(1, answers/answersPerWidth), widest)
}
