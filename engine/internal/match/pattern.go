package match

import (
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// maxConditions keeps planning quick.
const maxConditions = 256

// clause is one condition over slots. Exactly one of its pointers is set.
type clause struct {
	text func() string
	// vars are the variables that it shares with the others, and needs those of
	// them that must be bound before it can be checked. It binds the rest.
	vars, needs varSet
	link        *link
	route       *route
	absent      *clause
	test        *test
}

// expense orders the clauses that can be checked at one point.
func (c *clause) expense() int {
	switch {
	case c.test != nil && c.test.byID:
		return 0
	case c.link != nil:
		return 1
	case c.route != nil:
		return 3
	}
	return 2
}

// link is an atom of one edge. Its ends are indexed by the direction that starts there.
type link struct {
	relation, weight slot
	ends             [2]slot
	// measured holds the degree of a constant end, where the planner asks for it.
	measured [2]float64
}

// route is an atom with a path. Both arrays are indexed as a link's ends are.
type route struct {
	automata [2]*automaton
	ends     [2]slot
}

// pattern is a statement's conditions, with the machine that runs them.
type pattern struct {
	scope
	m       *machine
	clauses []*clause
	// given is the variable that is bound before a run, or noSlot.
	given slot
	// bound holds the variables that have a value in every binding.
	bound varSet
	hints map[slot][]typeHint
	// lookups set the constants for a run.
	lookups []func() error
}

// newPattern compiles conditions. given names a node variable, or is empty.
func newPattern(where []query.Condition, given string) *pattern {
	p := &pattern{
		scope: scope{slots: map[string]slot{}, sameAs: map[string]string{}},
		m:     &machine{values: make([]uint64, maxVariables)},
		given: noSlot, hints: map[slot][]typeHint{},
	}
	if len(where) > maxConditions {
		p.fail(value.Errorf(value.ErrLimit, where[maxConditions].Pos, "a statement can have at most %d conditions", maxConditions))
		return p
	}
	for _, c := range where {
		if isUnification(c) {
			p.unify(c.Compare.Left.Text, c.Compare.Right.Text)
		}
	}
	if given != "" {
		p.given = p.declare(query.Term{Text: given}, NodeKind)
		p.bound = p.given.bit()
	}
	p.addClauses(where)
	p.checkBound(where)
	return p
}

func isUnification(c query.Condition) bool {
	compare := c.Compare
	return compare != nil && !c.Not && compare.Op == query.Equal &&
		compare.Left.Kind == query.Variable && compare.Right.Kind == query.Variable
}

// addClauses takes atoms and IS first, since the other tests need to know what
// a variable stands for and which type its nodes have.
func (p *pattern) addClauses(where []query.Condition) {
	for _, c := range where {
		if c.Atom != nil {
			p.addAtom(c)
		}
	}
	for _, c := range where {
		if c.Is != nil {
			p.addTest(c)
		}
	}
	for _, c := range where {
		if c.Atom == nil && c.Is == nil && !isUnification(c) {
			p.addTest(c)
		}
	}
}

// checkBound refuses a variable that nothing binds, unless it is private to one NOT.
func (p *pattern) checkBound(where []query.Condition) {
	var private varSet
	for _, c := range where {
		var own varSet
		for t := range c.Terms() {
			v, known := p.lookUp(t.Text)
			if t.Kind != query.Variable || known && v.bit()&p.bound != 0 {
				continue
			}
			if c.Atom == nil || v.bit()&private != 0 {
				p.failUnbound(t.Text, t.Pos, p.bound)
			}
			own |= v.bit()
		}
		private |= own
	}
	for _, c := range p.clauses {
		if c.absent != nil {
			c.vars = c.absent.vars & p.bound
			c.needs = c.vars
		}
	}
}

// wanted returns the slot of a variable that a statement uses outside its conditions.
func (p *pattern) wanted(name string, at query.Position) slot {
	v, known := p.lookUp(name)
	if !known || v.bit()&p.bound == 0 {
		p.failUnbound(name, at, p.bound)
		return p.newVariable(name, NodeKind, at)
	}
	return v
}

func (p *pattern) addAtom(c query.Condition) {
	atom := &clause{text: c.Atom.String}
	var hints [2]typeHint
	var ends [2]slot
	if c.Atom.Path == nil || isSingleStep(c.Atom.Path) {
		atom.link, hints = p.newLink(c.Atom)
		ends = atom.link.ends
		atom.needs = setOf(ends[:]) | atom.link.relation.bit()
		atom.vars = atom.needs | atom.link.weight.bit()
	} else {
		atom.route, hints = p.newRoute(c.Atom)
		ends = atom.route.ends
		atom.needs = setOf(ends[:])
		atom.vars = atom.needs
	}
	if c.Not {
		p.clauses = append(p.clauses, &clause{text: c.String, absent: atom})
		return
	}
	p.clauses = append(p.clauses, atom)
	p.bound |= atom.vars
	for end, s := range ends {
		p.hints[s] = append(p.hints[s], hints[end])
	}
}

func (p *pattern) newLink(atom *query.Atom) (l *link, hints [2]typeHint) {
	l = &link{weight: noSlot}
	way := storage.Forward
	if atom.Path == nil {
		l.relation = p.operand(atom.Relation, RelationKind, nil)
	} else {
		var step *query.Path
		step, way = withoutInverses(atom.Path)
		l.relation = p.stepRelation(step)
	}
	for _, end := range directions {
		hints[end] = func() names.Place { return p.endPlace(pathStep{l.relation, end}) }
	}
	l.ends[way] = p.operand(atom.Source, NodeKind, hints[way])
	l.ends[way.Reverse()] = p.operand(atom.Target, NodeKind, hints[way.Reverse()])
	if atom.Weight.Given() && atom.Weight.Kind != query.Blank {
		l.weight = p.operand(atom.Weight, WeightKind, nil)
	}
	return l, hints
}

func (p *pattern) newRoute(atom *query.Atom) (r *route, hints [2]typeHint) {
	if atom.Weight.Given() {
		p.fail(value.Errorf(value.ErrInvalid, atom.Weight.Pos, "a path has no weight").
			WithHint("write a condition for each edge, as in a(x, ?y, ?w), b(?y, z)"))
	}
	forward := p.automaton(atom.Path)
	r = &route{automata: [2]*automaton{forward, forward.reversed()}}
	for end, t := range []query.Term{atom.Source, atom.Target} {
		hints[end] = func() names.Place { return p.startPlace(r.automata[end]) }
		r.ends[end] = p.operand(t, NodeKind, hints[end])
	}
	return r, hints
}

func (p *pattern) automaton(path *query.Path) *automaton {
	if countSteps(path) > maxPathSteps {
		p.fail(value.Errorf(value.ErrLimit, path.Pos, "a path can name at most %d relations", maxPathSteps))
		return anyEdges()
	}
	return newAutomaton(path, p.stepRelation)
}
