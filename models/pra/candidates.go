package pra

import "github.com/kgdb/kgdb/models"

// place returns n's index among the candidates, adding it if it is new.
func (e *evidence) place(n models.Node) int32 {
	state := &e.byNode[n]
	if state.place == 0 {
		e.admit(n, state)
	}
	return state.place - 1
}

// prior is what a node scores on its own features for the usual source, and how
// that changes with its standing.
type prior struct {
	usual  float32
	slopes standing
	kind   models.Type
}

func (e *evidence) admit(n models.Node, state *nodeState) {
	var p prior
	if state.epoch == e.epoch && e.view.Intact(n) {
		p = e.priors[state.prior]
	} else {
		p = e.findPrior(n, state)
	}
	raw := p.usual + p.slopes.dot(e.departure)
	if at := e.typePairSlot(p.kind); at != absent {
		raw += e.value(countTerm(at, 1))
	}
	e.nodes, e.raw = append(e.nodes, n), append(e.raw, raw)
	state.place, state.signals = int32(len(e.nodes)), 0
}

// findPrior keeps the prior for later questions if n has all its edges.
func (e *evidence) findPrior(n models.Node, state *nodeState) prior {
	p := prior{kind: e.typeOf(n)}
	e.terms = e.ownTerms(e.terms[:0], n, p.kind)
	for _, t := range e.terms {
		w := &e.features[t.slot].weights
		p.usual, p.slopes = p.usual+e.curves.value(t, &w.usual), p.slopes.plus(e.curves[t.measure].shifted(), w.slopes)
	}
	if e.view.Intact(n) {
		state.prior, state.epoch, e.priors = int32(len(e.priors)), e.epoch, append(e.priors, p)
	}
	return p
}

// typeOf reads n's type only if a feature asks for it.
func (e *evidence) typeOf(n models.Node) models.Type {
	if len(e.byType)+len(e.byTypes) == 0 {
		return models.Untyped
	}
	return e.graph.Type(n)
}

func (e *evidence) typePairSlot(target models.Type) slot {
	if e.sourceType == models.Untyped {
		return absent
	}
	return slotOf(e.byTypes, typePair(e.sourceType, target))
}

// candidateTerms appends the terms of a candidate that no signal holds.
func (e *evidence) candidateTerms(terms []term, n models.Node) []term {
	kind := e.typeOf(n)
	terms = e.ownTerms(terms, n, kind)
	if at := e.typePairSlot(kind); at != absent {
		terms = append(terms, countTerm(at, 1))
	}
	return terms
}

// ownTerms appends the features that n has whatever the source is.
func (e *evidence) ownTerms(terms []term, n models.Node, kind models.Type) []term {
	if at := slotOf(e.byType, kind); at != absent {
		terms = append(terms, countTerm(at, 1))
	}
	if len(e.byDegree) == 0 {
		return terms
	}
	row, intact, total := e.graph.Row(n), e.view.Intact(n), 0
	for _, run := range row.Runs {
		at, edges := e.degreeSlots[run.Step], run.Len()
		if at == absent {
			continue
		}
		if !intact {
			edges = e.view.Degree(n, row, run)
		}
		if total += edges; edges > 0 {
			terms = append(terms, countTerm(at, edges))
		}
	}
	if e.edges != absent && total > 0 {
		terms = append(terms, countTerm(e.edges, total))
	}
	return terms
}
