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

func (e *evidence) admit(n models.Node, state *nodeState) {
	prior := state.prior
	if intact := e.view.Intact(n); !intact || state.epoch != e.epoch {
		if len(e.byType)+len(e.byTypes) > 0 {
			state.kind = e.graph.Type(n)
		}
		e.terms, prior = e.ownTerms(e.terms[:0], n), 0
		for _, t := range e.terms {
			prior += e.curves.value(t, &e.features[t.slot].weights)
		}
		if intact {
			state.prior, state.epoch = prior, e.epoch
		}
	}
	if at := e.typePairSlot(state.kind); at != absent {
		prior += e.curves.value(countTerm(at, 1), &e.features[at].weights)
	}
	e.nodes, e.raw = append(e.nodes, n), append(e.raw, prior)
	state.place, state.signals = int32(len(e.nodes)), 0
}

func (e *evidence) typePairSlot(target models.Type) slot {
	if e.sourceType == models.Untyped {
		return absent
	}
	return slotOf(e.byTypes, typePair(e.sourceType, target))
}

// candidateTerms appends the terms of a candidate that no signal holds.
func (e *evidence) candidateTerms(terms []term, n models.Node) []term {
	terms = e.ownTerms(terms, n)
	if at := e.typePairSlot(e.byNode[n].kind); at != absent {
		terms = append(terms, countTerm(at, 1))
	}
	return terms
}

// ownTerms appends the features that n has whatever the source is.
func (e *evidence) ownTerms(terms []term, n models.Node) []term {
	if at := slotOf(e.byType, e.byNode[n].kind); at != absent {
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
