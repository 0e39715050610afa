package bind

import (
	"slices"

	"github.com/kgdb/kgdb/engine/internal/scalar"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// newTest starts the condition for a test, which reads no edges.
func (s *scope) newTest(c *query.Condition) *Condition {
	test := &Condition{Pos: c.Pos, Text: c.String, Negated: c.Not}
	for t := range c.Terms() {
		if t.Kind == query.Blank {
			halt.With(invalid(t.Pos, "_ cannot be tested").WithHint("give the variable a name, such as ?x"))
		}
		test.ReadsInputs = test.ReadsInputs || t.Kind == query.Variable && s.env.IsInput(t.Text)
	}
	return test
}

// reads notes variables that the test needs.
func (c *Condition) reads(vars VarSet) {
	c.Vars |= vars
	c.Needs |= vars
}

// enumerates lets a test bind its subject, by passing over all that might fit.
// In a branch it may also bind an outer variable, so that a plan can start from the OR.
func (s *scope) enumerates(test *Condition, subject query.Term, slot Slot) {
	if !test.Negated && !slot.IsConstant() && (s.mayBind(subject) || s.isBranch && !s.Variables[slot].Nullable) {
		test.Needs &^= slot.Set()
	}
}

func (s *scope) addTypeTest(c *query.Condition) bool {
	if c.Is == nil {
		return false
	}
	test := s.newTest(c)
	is := &HasType{}
	place := new(Place)
	for _, name := range c.Is.Types {
		typ := s.constant(Constant{Term: query.Term{Kind: query.Literal, Pos: name.Pos, Text: name.Text}, Kind: TypeKind})
		is.Types = append(is.Types, typ)
		place.Any = append(place.Any, &Place{Type: &typ})
	}
	if c.Not || len(is.Types) > 1 {
		is.Subject = s.operand(c.Is.Term, NodeKind, nil)
	} else {
		is.Subject = s.end(c.Is.Term, place)
	}
	test.HasType = is
	test.reads(is.Subject.Set())
	s.enumerates(test, c.Is.Term, is.Subject)
	s.add(test)
	return true
}

func (s *scope) addTest(c *query.Condition) {
	test := s.newTest(c)
	switch {
	case c.IsNull != nil:
		test.IsNull = s.expression(c.IsNull)
		test.reads(test.IsNull.Vars)
	case c.Like != nil:
		s.like(test, c.Like)
	case c.In != nil:
		s.in(test, &c.In.Subject, c.In.List, true)
	case c.Compare.Op == query.Equal || c.Compare.Op == query.NotEqual:
		test.Negated = c.Not != (c.Compare.Op == query.NotEqual)
		s.equality(test, &c.Compare.Left, &c.Compare.Right)
	default:
		s.order(test, c.Compare)
	}
	s.add(test)
}

func (s *scope) like(test *Condition, like *query.Like) {
	subject := s.expression(&like.Subject)
	if subject.Kind == WeightKind {
		halt.With(invalid(like.Subject.Pos, "%s is a weight, and LIKE tests a name", like.Subject.Term))
	}
	if like.Subject.Kind == query.Literal { // most likely a variable without its ?
		subject = &Expr{Source: subject.Source, Slot: s.operand(like.Subject.Term, NodeKind, nil), Kind: NodeKind}
	}
	test.Like = &Like{subject, s.leaf(like.Pattern)}
	test.reads(subject.Vars)
	if subject.Kind != ValueKind {
		s.enumerates(test, like.Subject.Term, subject.Slot)
	}
	test.reads(test.Like.Pattern.Vars)
}

// kindOf returns the kind of a variable of the statement. Any other expression is a value.
func (s *scope) kindOf(e *query.Expression) Kind {
	if e.Kind != query.Variable || s.env.IsInput(e.Text) {
		return ValueKind
	}
	return s.leaf(e.Term).Kind
}

// isConstant reports whether t has one value throughout a run.
func (s *scope) isConstant(t query.Term) bool {
	return t.Given() && (t.Kind != query.Variable || s.env.IsInput(t.Text))
}

func (s *scope) equality(test *Condition, left, right *query.Expression) {
	if !s.isConstant(right.Term) && (s.isConstant(left.Term) || !left.Given()) {
		left, right = right, left
	}
	equal := Equal{Binds: [2]bool{s.canAssign(left, right), s.canAssign(right, left)}}
	binds := !test.Negated && (equal.Binds[0] || equal.Binds[1])
	if !binds && right.Given() {
		s.in(test, left, []query.Term{right.Term}, false)
		return
	}
	equal.Sides = [2]*Expr{s.equalTo(left), s.equalTo(right)}
	test.reads(equal.Sides[0].Vars | equal.Sides[1].Vars)
	if binds {
		test.Equal = &equal
	} else {
		test.Compare = &Compare{equal.Sides, query.Equal}
	}
}

// equalTo binds one side of =. A literal stays text if a number would be spelt
// otherwise, since the variable that takes it may name a node: 1.10 is not 1.1.
func (s *scope) equalTo(e *query.Expression) *Expr {
	if e.Kind == query.Literal && scalar.Literal(e.Text).String() != e.Text {
		return s.leaf(e.Term)
	}
	return s.expression(e)
}

// canAssign reports whether = may bind one side to the other. A node that
// equals a constant is instead a Member, whose list can be intersected.
func (s *scope) canAssign(to, from *query.Expression) bool {
	if !s.mayBind(to.Term) {
		return false
	}
	kind := s.kindOf(to)
	if kind == ValueKind {
		return s.sources.byName[to.Text].origin == fromTest || from.Kind == query.Variable && s.sources.byName[to.Text].origin == fromGraph
	}
	return kind == s.kindOf(from)
}

// in tests that subject is one of a list: by id if all are of its kind, and otherwise by value.
func (s *scope) in(test *Condition, subject *query.Expression, terms []query.Term, takesSlices bool) {
	list := &List{Index: len(s.Lists), Kind: s.kindOf(subject), TakesSlices: takesSlices}
	s.Lists = append(s.Lists, list)
	if subject.Kind == query.Literal { // most likely a variable without its ?
		list.Kind = NodeKind
	}
	var variables []*Expr
	for _, t := range terms {
		if s.isConstant(t) && (t.Kind != query.Variable || list.Kind == NodeKind) {
			list.Terms = append(list.Terms, t)
			continue
		}
		v := s.leaf(t)
		variables = append(variables, v)
		test.reads(v.Vars)
	}
	if list.Kind == ValueKind || slices.ContainsFunc(variables, func(v *Expr) bool { return v.Kind != list.Kind }) {
		list.Kind = ValueKind
		test.In = &In{s.expression(subject), list, variables}
		test.reads(test.In.Subject.Vars)
		if s.sources.byName[subject.Text].list == subject {
			s.enumerates(test, subject.Term, test.In.Subject.Slot)
		}
		return
	}
	test.Member = &Member{Subject: s.operand(subject.Term, list.Kind, nil), List: list}
	list.Place = s.placeOf(test.Member.Subject)
	for _, v := range variables {
		test.Member.Variables = append(test.Member.Variables, v.Slot)
	}
	test.reads(test.Member.Subject.Set())
	if variables == nil && list.Kind != WeightKind {
		s.enumerates(test, subject.Term, test.Member.Subject)
	}
}

func (s *scope) order(test *Condition, c *query.Compare) {
	isWritten := func(e query.Expression) bool { return e.Kind == query.Literal || e.Kind == query.Parameter }
	if isWritten(c.Left) && isWritten(c.Right) {
		halt.With(invalid(c.Left.Pos, "this comparison has no variable").WithHint("a variable that FIND does not list starts with ?"))
	}
	test.Compare = &Compare{Op: c.Op}
	for side, e := range []*query.Expression{&c.Left, &c.Right} {
		s.refuseBareVariable(e.Term)
		if e.Given() {
			test.Compare.Sides[side] = s.leaf(e.Term)
		} else {
			test.Compare.Sides[side] = s.expression(e)
		}
		test.reads(test.Compare.Sides[side].Vars)
	}
}

// refuseBareVariable refuses x where the statement has ?x, since it would quietly be text.
func (s *scope) refuseBareVariable(t query.Term) {
	if t.Kind == query.Literal && !t.Quoted && s.mentioned[t.Text] && storage.IsIdentifier(t.Text) {
		halt.With(value.Errorf(value.ErrInvalid, t.Pos, "%s is text here", t).WithHint("write ?%s for the variable, or '%[1]s' for the text", t.Text))
	}
}
