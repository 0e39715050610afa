package match

import (
	"math/bits"

	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/storage"
)

// program is a pattern with its plan. It serves one run at a time, and keeps
// its plan and buffers, but no ids, from one to the next.
type program struct {
	*pattern
	goal             goal
	wants, groupKeys varSet
	output           consumer

	anchors []anchor
	buffer  []storage.NodeID
	plan    *draft
	first   consumer
	// shape is a hash of the orders of magnitude that plan was made for.
	shape uint64
}

func newProgram(p *pattern, g goal, wants varSet, output consumer) *program {
	return &program{pattern: p, goal: g, wants: wants, output: output, anchors: p.rivalAnchors()}
}

// prepare looks up the constants, and plans unless the last plan still suits.
// It reports whether the plan is new.
func (p *program) prepare(env *stmt.Env, tx *storage.Tx, mayStopEarly bool) bool {
	p.lookUpConstants(env, tx)
	shape := p.measureShape(mayStopEarly)
	if p.plan != nil && shape == p.shape {
		return false
	}
	d := &draft{
		statistics: &statistics{pattern: p.pattern, reaches: map[*automaton]float64{}},
		goal:       p.goal, wanted: p.wants, groupKeys: p.groupKeys, mayStop: mayStopEarly,
		pending: p.clauses, bound: p.given.bit(), order: p.given.bit().slots(), rows: 1,
	}
	d.complete()
	p.plan, p.shape, p.first = d, shape, chain(d.steps, p.output)
	return true
}

func (p *pattern) lookUpConstants(env *stmt.Env, tx *storage.Tx) {
	p.m.env, p.m.tx, p.m.owed = env, tx, 0
	for _, lookUp := range p.lookups {
		must(lookUp())
	}
}

func (p *program) measureShape(mayStopEarly bool) uint64 {
	shape := uint64(compareBools(mayStopEarly, false))
	mix := func(size int) { shape = shape*67 + uint64(bits.Len(uint(size))) }
	mix(p.m.tx.NodeCount())
	for _, c := range p.clauses {
		switch {
		case c.link != nil && c.link.relation.isConstant():
			mix(p.m.tx.Relation(p.m.relation(c.link.relation)).Edges)
		case c.test != nil && c.test.nodes != nil:
			mix(len(c.test.nodes(p.m)))
		}
	}
	for _, a := range p.anchors {
		p.buffer = a.measure(p.m, p.buffer)
		mix(len(p.buffer) / 16)
	}
	return shape
}

// release forgets the run.
func (p *program) release() {
	for _, s := range p.plan.steps {
		s.release()
	}
	p.m.env, p.m.tx, p.m.texts = nil, nil, texts{}
}
