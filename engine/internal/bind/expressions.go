package bind

import (
	"slices"

	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

func (b *binder) variable(v Slot, source *query.Expression) *Expr {
	return &Expr{Source: source, Slot: v, Kind: b.Variables[v].Kind, Type: b.Variables[v].Type, Vars: v.Set()}
}

// leaf returns a term as it is. A literal is text, even if it is spelt as a number.
func (s *scope) leaf(t query.Term) *Expr { return s.term(&query.Expression{Term: t}, false) }

func (s *scope) term(e *query.Expression, numeric bool) *Expr {
	if s.isConstant(e.Term) {
		leaf := &Expr{Source: e, Slot: s.constant(Constant{Term: e.Term, Kind: ValueKind, Numeric: numeric}), Kind: ValueKind}
		if e.Kind == query.Literal && (!numeric || !isNumber(e.Term)) {
			leaf.Type = value.TextType
		}
		return leaf
	}
	v, ok := s.lookUp(e.Text)
	if !ok {
		halt.With(s.unbound(e.Term))
	}
	return s.variable(v, e)
}

// expression binds one that has no aggregates.
func (s *scope) expression(e *query.Expression) *Expr { return s.apply(e, s.expression) }

// apply binds the root of an expression, and leaves its arguments to bindArgument.
func (s *scope) apply(e *query.Expression, bindArgument func(*query.Expression) *Expr) *Expr {
	if e.Function == query.Plain {
		return s.term(e, true)
	}
	call := &Expr{Source: e, Function: e.Function, Slot: NoSlot, Kind: ValueKind}
	for i := range e.Args {
		s.refuseBareVariable(e.Args[i].Term)
		argument := bindArgument(&e.Args[i])
		checkArgument(e, argument)
		call.Args = append(call.Args, argument)
		call.Vars |= argument.Vars
	}
	call.Type = resultType(call)
	return call
}

func takesNumbers(f query.Function) bool {
	return slices.Contains([]query.Function{
		query.Add, query.Subtract, query.Multiply, query.Divide, query.Negate, query.Abs, query.Round, query.Log, query.Sum, query.Avg,
	}, f)
}

// checkArgument refuses an argument that can never suit its function.
func checkArgument(call *query.Expression, argument *Expr) {
	f, t := call.Function, argument.Source.Term
	isPart := f == query.NameOf || f == query.TypeOf || f == query.LabelOf
	_, readsAsNumber := query.ParseNumber(t.Text)
	switch {
	case t.Kind == query.Literal && takesNumbers(f) && !readsAsNumber:
		e := invalid(t.Pos, "%s is no number", t)
		if !t.Quoted && storage.IsIdentifier(t.Text) {
			e = e.WithHint("write ?%s for a variable", t.Text)
		}
		halt.With(e)
	case t.Kind == query.Literal && !t.Quoted && storage.IsIdentifier(t.Text) && f != query.Coalesce:
		halt.With(invalid(t.Pos, "%s is text here", t).WithHint("write ?%s for a variable, or '%[1]s' for the text", t.Text))
	case argument.Kind == WeightKind && isPart, argument.Kind == RelationKind && (f == query.TypeOf || f == query.Sum || f == query.Avg):
		halt.With(invalid(call.Pos, "?%s is %s, which has no %s", t.Text, argument.Kind, f))
	}
}

func resultType(call *Expr) value.Type {
	switch call.Function {
	case query.LabelOf, query.NameOf, query.TypeOf, query.Lower:
		return value.TextType
	case query.Length:
		return value.IntType
	case query.Divide, query.Log:
		return value.FloatType
	case query.Add, query.Subtract, query.Multiply, query.Negate, query.Abs, query.Round:
		if slices.ContainsFunc(call.Args, func(e *Expr) bool { return e.Type == value.FloatType }) {
			return value.FloatType
		}
	case query.Coalesce:
		first := call.Args[0].Type
		if !slices.ContainsFunc(call.Args, func(e *Expr) bool { return e.Type != first }) {
			return first
		}
	}
	return value.AnyType
}
