package pra

import (
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/walk"
)

// evidence gathers what one step's features say about a question, and adds it
// up. Training and answering share it, so they cannot disagree. It serves one
// goroutine.
type evidence struct {
	*rules
	reading
	graph  *models.Graph
	view   walk.View
	walker walk.Walker

	asker      asker
	sourceType models.Type
	signals    []signal
	// nodes are the candidates and raw their scores.
	nodes []models.Node
	raw   []float32

	byNode      []nodeState
	epoch       uint32 // marks the priors that hold for these rules and this graph
	degreeSlots []slot // by step
	terms       []term
	ruleNodes   []models.Node
	ruleValues  []float32
	best, top   []float32
	touched     []int32
}

type nodeState struct {
	place int32 // 1 + its index among the candidates, or 0
	epoch uint32
	prior float32
	kind  models.Type
}

// signal is one feature's probabilities for the candidates that have it.
type signal struct {
	slot   slot
	branch walk.Branch
	nodes  []models.Node
	values []float32
	scale  float32
}

// term is one feature's measurement of one candidate.
type term struct {
	slot    uint16
	measure measure
	scale   float32
}

// bind readies e for questions about g under r, whose weights must not change
// until the next call.
func (e *evidence) bind(g *models.Graph, r *rules, how reading) {
	e.forget()
	e.graph, e.rules, e.reading = g, r, how
	if e.epoch++; len(e.byNode) < g.Nodes || e.epoch == 0 {
		e.byNode, e.epoch = make([]nodeState, g.Nodes+g.Nodes/8), 1
	}
	e.degreeSlots = e.degreeSlots[:0]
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
	e.ruleNodes, e.ruleValues = e.ruleNodes[:0], e.ruleValues[:0]
}

func (e *evidence) look(q models.Question) {
	e.view.Look(e.graph, q, walk.Hiding{Step: e.step, Pair: e.pair, Profile: e.profile})
}

// score fills nodes and raw. counted says whether the constants may have
// counted the source.
func (e *evidence) score(q models.Question, counted bool) {
	e.forget()
	e.look(q)
	e.sourceType, e.asker = models.Untyped, asker{hidden: q.Hidden}
	if q.Source != models.NoNode {
		row := e.graph.Row(q.Source)
		_, answered := row.Find(e.step)
		e.asker.counted = counted && answered && row.Degree() <= maxCounted
		if len(e.profile) == 0 {
			e.sourceType = e.graph.Type(q.Source)
			e.addSelf()
		}
	}
	e.addPaths()
	e.addConstants()
	for _, n := range e.popular {
		if e.view.Exists(n) {
			e.place(n)
		}
	}
}

// place returns n's index among the candidates, adding it if it is new.
func (e *evidence) place(n models.Node) int32 {
	state := &e.byNode[n]
	if state.place == 0 {
		e.admit(n, state)
	}
	return state.place - 1
}

func (e *evidence) admit(n models.Node, state *nodeState) {
	prior := state.prior
	if intact := e.view.Intact(n); !intact || state.epoch != e.epoch {
		e.terms = e.ownTerms(e.terms[:0], n)
		prior, state.kind = e.sum(e.terms), e.graph.Type(n)
		if intact {
			state.prior, state.epoch = prior, e.epoch
		}
	}
	if at := e.typePair(state.kind); at != absent {
		prior += e.features[at].weights.term(count(1), 1)
	}
	e.nodes, e.raw = append(e.nodes, n), append(e.raw, prior)
	state.place = int32(len(e.nodes))
}

func (e *evidence) typePair(target models.Type) slot {
	if len(e.byTypes) > 0 {
		if at, ok := e.byTypes[[2]models.Type{e.sourceType, target}]; ok {
			return at
		}
	}
	return absent
}

func (e *evidence) sum(terms []term) (total float32) {
	for _, t := range terms {
		total += e.features[t.slot].weights.term(t.measure, t.scale)
	}
	return total
}

// ownTerms appends the features that n has whatever the source is.
func (e *evidence) ownTerms(terms []term, n models.Node) []term {
	if len(e.byDegree) > 0 {
		row, intact, total := e.graph.Row(n), e.view.Intact(n), 0
		for _, run := range row.Runs {
			at, edges := e.degreeSlots[run.Step], run.Len()
			if at == absent {
				continue
			}
			if !intact {
				edges = len(e.view.Fan(n, row, run).Nodes)
			}
			if total += edges; edges > 0 {
				terms = append(terms, term{uint16(at), count(edges), 1})
			}
		}
		if e.edges != absent && total > 0 {
			terms = append(terms, term{uint16(e.edges), count(total), 1})
		}
	}
	if len(e.byType) > 0 {
		if at, ok := e.byType[e.graph.Type(n)]; ok {
			terms = append(terms, term{uint16(at), count(1), 1})
		}
	}
	return terms
}

// add records a signal and adds its terms to the scores.
func (e *evidence) add(s signal) {
	if len(s.nodes) == 0 || s.slot == absent {
		return
	}
	var top float32
	for _, p := range s.values {
		if p > top {
			top = p
		}
	}
	s.scale = 1 / curves[probability(top)][3]
	e.signals = append(e.signals, s)
	weights := e.features[s.slot].weights
	for i, n := range s.nodes {
		at := e.place(n)
		e.raw[at] += weights.term(probability(s.values[i]), s.scale)
	}
}

func (e *evidence) addSelf() {
	e.ruleNodes, e.ruleValues = append(e.ruleNodes, e.view.Source), append(e.ruleValues, 1)
	e.add(signal{slot: e.self, nodes: e.ruleNodes, values: e.ruleValues})
}

func (e *evidence) addPaths() {
	e.walker.Walk(&e.view, e.trie, e.strategyFor(len(e.view.Leaving(e.step).Nodes)))
	for _, p := range e.walked {
		nodes, values := e.walker.Reached(p.branch)
		e.add(signal{slot: p.slot, branch: p.branch, nodes: nodes, values: values})
	}
}

// strategyFor widens the walks of a source with many answers, whose missing
// ones are spread as widely, and which is asked about for many at once.
func (e *evidence) strategyFor(answers int) walk.Strategy {
	strategy := e.strategy
	if strategy.Kind == walk.Particles {
		strategy.Size *= min(max(1, answers/knob("widenper", 8)), knob("widenmax", 32))
	}
	return strategy
}

// addConstants gives each candidate the confidence of its best rule, for each
// step that leaves the source and over all of them.
func (e *evidence) addConstants() {
	if e.bias != absent {
		from := len(e.ruleNodes)
		e.constants.apply(everyone, e.asker, func(n models.Node, confidence float32) {
			if e.view.Exists(n) {
				e.ruleNodes, e.ruleValues = append(e.ruleNodes, n), append(e.ruleValues, confidence)
			}
		})
		e.add(signal{slot: e.bias, nodes: e.ruleNodes[from:], values: e.ruleValues[from:]})
	}
	first := len(e.ruleNodes)
	for _, fan := range e.view.Start {
		if at, ok := e.byAnchor[fan.Step]; ok && len(fan.Nodes) <= maxCounted {
			for _, n := range fan.Nodes {
				e.constants.apply(anchor{fan.Step, n}, e.asker, e.suggest)
			}
			if knob("has", 0) == 1 {
				e.constants.apply(anchor{fan.Step, models.NoNode - 1}, e.asker, e.suggest)
			}
			e.addBest(at)
		}
	}
	for i, n := range e.ruleNodes[first:] {
		e.suggest(n, e.ruleValues[first+i])
	}
	e.addBest(e.anyAnchor)
	if knob("typeanchor", 0) == 1 {
		if at, ok := e.byAnchor[1<<30]; ok {
			e.constants.apply(anchor{1 << 30, models.Node(e.sourceType)}, e.asker, e.suggest)
			e.addBest(at)
		}
	}
}

// suggest raises n's best confidence.
func (e *evidence) suggest(n models.Node, confidence float32) {
	if !e.view.Exists(n) {
		return
	}
	at := e.place(n)
	if int(at) >= len(e.best) {
		e.best = slices.Grow(e.best, int(at)+1-len(e.best))
		e.best = e.best[:cap(e.best)]
	}
	if e.best[at] == 0 {
		e.touched = append(e.touched, at)
	}
	e.best[at] = max(e.best[at], confidence)
}

// addBest turns the suggestions so far into a signal.
func (e *evidence) addBest(at slot) {
	from := len(e.ruleNodes)
	for _, i := range e.touched {
		e.ruleNodes, e.ruleValues = append(e.ruleNodes, e.nodes[i]), append(e.ruleValues, e.best[i])
		e.best[i] = 0
	}
	e.touched = e.touched[:0]
	e.add(signal{slot: at, nodes: e.ruleNodes[from:], values: e.ruleValues[from:]})
}
