package match

import (
	"cmp"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/literal"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// test is a condition that reads no edges.
type test struct {
	holds func(*machine) bool
	// byID says that holds reads the binding alone, so any goroutine may call it.
	byID bool
	// nodes lists, in ascending order, the nodes that pass, if the test is that
	// one variable is among some constants.
	nodes func(*machine) []storage.NodeID
	// types are the slots of the types after IS.
	types []slot
	// admits is the variable that the test can bind if no atom does.
	admits varSet
}

func (p *pattern) addTest(c query.Condition) {
	terms := slices.Collect(c.Terms())
	var vars varSet
	for _, t := range terms {
		switch t.Kind {
		case query.Blank:
			p.fail(value.Errorf(value.ErrInvalid, t.Pos, "_ cannot be tested").WithHint("give the variable a name, such as ?x"))
			return
		case query.Variable:
			vars |= p.declare(t, NodeKind).bit()
		}
	}
	t, negated := p.newTest(c, terms)
	if holds := t.holds; negated {
		t = test{holds: func(m *machine) bool { return !holds(m) }, byID: t.byID}
	}
	p.bound |= t.admits
	p.clauses = append(p.clauses, &clause{text: c.String, vars: vars, needs: vars, test: &t})
}

func (p *pattern) newTest(c query.Condition, terms []query.Term) (t test, negated bool) {
	switch {
	case c.Is != nil:
		return p.typeTest(c.Is, !c.Not), c.Not
	case c.Like != nil:
		return p.likeTest(c.Like), c.Not
	case c.In != nil:
		return p.memberTest(terms[0], terms[1:], true), c.Not
	case c.Compare.Op != query.Equal && c.Compare.Op != query.NotEqual:
		return p.orderTest(c.Compare), c.Not
	case terms[0].Kind != query.Variable:
		slices.Reverse(terms)
	}
	return p.memberTest(terms[0], terms[1:], false), c.Not != (c.Compare.Op == query.NotEqual)
}

// kindOf returns the kind and the type hint of the first variable among terms.
func (p *pattern) kindOf(terms ...query.Term) (Kind, typeHint) {
	for _, t := range terms {
		if t.Kind == query.Variable {
			v := p.declare(t, NodeKind)
			return p.kind(v), p.hintOf(v)
		}
	}
	return NodeKind, p.hintOf(noSlot)
}

// memberTest tests that subject is one of list. With takesSlices, a parameter
// in the list may hold several values.
func (p *pattern) memberTest(subject query.Term, list []query.Term, takesSlices bool) test {
	kind, hint := p.kindOf(append([]query.Term{subject}, list...)...)
	s, set := p.operand(subject, kind, hint), &constantSet{kind: kind, hint: hint, takesSlices: takesSlices}
	var variables []slot
	for _, t := range list {
		if t.Kind == query.Variable {
			variables = append(variables, p.variable(t, kind))
		} else {
			set.terms = append(set.terms, t)
		}
	}
	p.lookups = append(p.lookups, func() error { return set.lookUp(p) })
	t := test{byID: true, holds: func(m *machine) bool {
		_, found := slices.BinarySearch(set.values, m.values[s])
		return found || m.holds(variables, m.values[s])
	}}
	if variables == nil && kind != WeightKind {
		t.admits = s.bit()
	}
	if t.admits != 0 && kind == NodeKind {
		t.nodes = func(*machine) []storage.NodeID { return set.nodes }
	}
	return t
}

// constantSet is the literals and parameters after IN or =.
type constantSet struct {
	terms       []query.Term
	kind        Kind
	hint        typeHint
	takesSlices bool
	// values, and for NodeKind nodes, are ascending and lack unknown nodes.
	values []uint64
	nodes  []storage.NodeID
}

func (s *constantSet) lookUp(p *pattern) error {
	s.values, s.nodes = s.values[:0], s.nodes[:0]
	for _, t := range s.terms {
		if err := s.addTerm(p, t); err != nil {
			return err
		}
	}
	sortFunc(p.m, s.values, cmp.Compare)
	if s.values = slices.Compact(s.values); s.kind == NodeKind {
		for _, v := range s.values {
			s.nodes = push(p.m, s.nodes, storage.NodeID(v))
		}
	}
	return nil
}

func (s *constantSet) addTerm(p *pattern, t query.Term) error {
	if t.Kind != query.Parameter || !s.takesSlices {
		return s.add(p, t)
	}
	env := p.m.env
	items, err := env.Values(t)
	// Each item is looked up as if it were the whole argument.
	all, one := env.Args, []stmt.Arg{{Name: t.Text}}
	defer func() { env.Args = all }()
	env.Args = one
	for i := 0; i < len(items) && err == nil; i++ {
		one[0].Value = items[i]
		err = s.add(p, t)
	}
	return err
}

func (s *constantSet) add(p *pattern, t query.Term) error {
	p.m.tick(1)
	v, err := p.resolve(t, s.kind, s.hint)
	if s.kind != NodeKind || v != uint64(noNode) {
		s.values = push(p.m, s.values, v)
	}
	return err
}

// typeTest tests a node's type. If positive, it also tells that type to other tests.
func (p *pattern) typeTest(is *query.Is, positive bool) test {
	types := make([]slot, len(is.Types))
	for i, name := range is.Types {
		types[i] = p.constant(func() (uint64, error) {
			t, err := names.Type(p.m.tx, name)
			return uint64(t), err
		})
	}
	hint := func() names.Place { return names.OfType(storage.TypeID(p.m.values[types[0]])) }
	s := p.operand(is.Term, NodeKind, hint)
	if positive && len(types) == 1 {
		p.hints[s] = append(p.hints[s], hint)
	}
	return test{types: types, admits: s.bit(), holds: func(m *machine) bool {
		return m.node(s) != noNode && m.holds(types, uint64(m.tx.TypeOf(m.node(s))))
	}}
}

func (p *pattern) likeTest(like *query.Like) test {
	kind, hint := p.kindOf(like.Subject.Term)
	if kind == WeightKind {
		p.fail(value.Errorf(value.ErrInvalid, like.Subject.Term.Pos, "%s is a weight, and LIKE tests a name", like.Subject.Term))
	}
	s := p.operand(like.Subject.Term, kind, hint)
	var compiled likePattern
	p.lookups = append(p.lookups, func() error {
		text, err := p.m.env.Text(like.Pattern)
		compiled = compileLike(compiled[:0], text)
		return err
	})
	return test{admits: s.bit(), holds: func(m *machine) bool {
		return m.node(s) != noNode && compiled.matches(m, literal.Lexical(m.name(kind, m.values[s])))
	}}
}
