package query

import (
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"
	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/internal/phrase"
)

// Function is the operator or the function at the root of an Expression.
type Function string

// Plain is the Function of an expression that is only a term.
const Plain Function = ""

// The arithmetic operators. Negate has one argument, and the others two.
const (
	Add      Function = "+"
	Subtract Function = "-"
	Multiply Function = "*"
	Divide   Function = "/"
	Negate   Function = "unary -"
)

// The scalar functions. Each has one argument, but Round may have a second, the
// number of decimals, and Coalesce has two or more.
const (
	LabelOf  Function = "label"
	NameOf   Function = "name"
	TypeOf   Function = "type"
	Lower    Function = "lower"
	Length   Function = "length"
	Abs      Function = "abs"
	Round    Function = "round"
	Log      Function = "log"
	Coalesce Function = "coalesce"
)

// The aggregates. Each has one argument, but count(*) has none, and StringAgg
// has a second, the separator.
const (
	Count     Function = "count"
	Sum       Function = "sum"
	Avg       Function = "avg"
	Min       Function = "min"
	Max       Function = "max"
	StringAgg Function = "string_agg"
)

// signature says how a function is called.
type signature struct {
	function         Function
	minArgs, maxArgs int
	aggregate        bool
	usage            string
}

var signatures = [...]signature{
	{LabelOf, 1, 1, false, "label(x)"},
	{NameOf, 1, 1, false, "name(x)"},
	{TypeOf, 1, 1, false, "type(x)"},
	{Lower, 1, 1, false, "lower(x)"},
	{Length, 1, 1, false, "length(x)"},
	{Abs, 1, 1, false, "abs(x)"},
	{Round, 1, 2, false, "round(x) or round(x, decimals)"},
	{Log, 1, 1, false, "log(x)"},
	{Coalesce, 2, math.MaxInt, false, "coalesce(x, y, …)"},
	{Count, 0, 1, true, "count(*), count(x) or count(DISTINCT x)"},
	{Sum, 1, 1, true, "sum(x)"},
	{Avg, 1, 1, true, "avg(x)"},
	{Min, 1, 1, true, "min(x)"},
	{Max, 1, 1, true, "max(x)"},
	{StringAgg, 2, 2, true, "string_agg(x, ', ')"},
}

// signatureOf returns nil if no function has that name, in any case.
func signatureOf(name string) *signature {
	for i := range signatures {
		if s := &signatures[i]; len(name) == len(s.function) && strings.EqualFold(name, string(s.function)) {
			return s
		}
	}
	return nil
}

func functionNames() (names []string) {
	for _, s := range signatures {
		names = append(names, string(s.function))
	}
	return names
}

// Aggregates reports whether f makes one value of many rows.
func (f Function) Aggregates() bool {
	s := signatureOf(string(f))
	return s != nil && s.aggregate
}

// Expression is a term, or an operator or a function with its arguments.
// Parentheses leave no trace. Aggregates stand only in FIND's columns and after
// ORDER BY, and never one inside another.
type Expression struct {
	// Term is the whole expression if Function is Plain. Otherwise it is Absent,
	// and its Pos is the place of the operator or of the function's name.
	Term
	Function Function
	// Distinct says that an aggregate takes each value once.
	Distinct bool
	Args     []Expression
}

// Terms yields the leaves of the expression, from left to right.
func (e *Expression) Terms() iter.Seq[Term] { return termsOf(e.eachTerm) }

// HasAggregate reports whether e is an aggregate or contains one.
func (e *Expression) HasAggregate() (found bool) {
	e.walk(func(part *Expression) { found = found || part.Function.Aggregates() })
	return found
}

// walk visits e and all its parts, arguments first.
func (e *Expression) walk(visit func(*Expression)) {
	for i := range e.Args {
		e.Args[i].walk(visit)
	}
	visit(e)
}

func (e *Expression) eachTerm(visit func(*Term)) {
	e.walk(func(part *Expression) {
		if part.Function == Plain {
			visit(&part.Term)
		}
	})
}

// Parse implements participle.Parseable, for a column or a sort key. There a
// bare name is a variable, unless it is a number or has a colon.
func (e *Expression) Parse(tokens *lexer.PeekingLexer) error {
	const wanted = "a variable's name"
	const hint = "list the variables, as in FIND x, y WHERE knows(x, y)"
	c := cursor{tokens}
	if c.at("*") {
		halt.With(unexpected(c.Peek(), wanted).withHint(hint))
	}
	*e = c.expression("a variable")
	e.eachTerm(func(term *Term) {
		if term.Kind == Blank {
			halt.With(errorAt(term.Pos, "found _, wanted %s", wanted).withHint(hint))
		}
		if term.canBeVariable() {
			term.Kind = Variable
		}
	})
	return nil
}

// expression reads an expression. wanted describes an operand, for errors.
func (c cursor) expression(wanted string) Expression {
	p := expressionParser{cursor: c, wanted: wanted}
	return p.sum()
}

// expressionParser reads one expression by recursive descent:
//
//	sum     = product {("+" | "-") product}
//	product = factor {("*" | "/") factor}
//	factor  = "-" factor | "(" sum ")" | call | term
//	call    = function "(" ("*" | ["DISTINCT"] sum {"," sum}) ")"
type expressionParser struct {
	cursor
	wanted string
	// operators counts operators and calls. A chain of them makes a deep tree
	// without any parentheses, so MaxNesting alone would not bound the depth.
	operators int
}

func (p *expressionParser) sum() Expression {
	e := p.chain(Add, Subtract, p.product)
	if next := p.Peek(); next.Type == wordToken && signSize(next.Value) > 0 {
		halt.With(unexpected(next, "an operator").withHint("+ and - need spaces around them, as in ?x - 1"))
	}
	return e
}

func (p *expressionParser) product() Expression { return p.chain(Multiply, Divide, p.factor) }

// chain reads operands joined by either of two operators, which associate to the left.
func (p *expressionParser) chain(one, other Function, operand func() Expression) Expression {
	e := operand()
	for p.at(string(one)) || p.at(string(other)) {
		e = p.apply(Function(p.Peek().Value), e)
		e.Args = append(e.Args, operand())
	}
	return e
}

func (p *expressionParser) factor() Expression {
	switch {
	case p.at("-"):
		e := p.apply(Negate)
		e.Args = []Expression{p.factor()}
		return e
	case p.accept("("):
		e := p.sum()
		p.expect(")")
		return e
	case p.Peek().Type == wordToken && is(p.ahead(1), "("):
		return p.call()
	}
	return Expression{Term: p.term(p.wanted)}
}

func (p *expressionParser) call() Expression {
	s := signatureOf(p.Peek().Value)
	if s == nil {
		halt.With(errorAt(p.Peek().Pos, "%s is no function", describe(p.Peek())).withHint(functionsHint() + "; edges follow WHERE"))
	}
	e := p.apply(s.function)
	p.expect("(")
	if s.function == Count && p.accept("*") {
		p.expect(")")
		return e
	}
	e.Distinct = s.aggregate && (isTerm(p.ahead(1)) || is(p.ahead(1), "(")) && p.accept("DISTINCT")
	p.list(")", func() { e.Args = append(e.Args, p.sum()) })
	return e
}

func functionsHint() string { return "a function is " + phrase.Or(functionNames()) }

// apply passes the token of an operator or a function, and starts its node.
func (p *expressionParser) apply(function Function, args ...Expression) Expression {
	pos := p.Next().Pos
	if p.operators++; p.operators > MaxOperators {
		halt.With(tooLarge(pos, MaxOperators, "operators and functions in one expression").withHint("compute a part first, as in ?part = ?x + ?y"))
	}
	return Expression{Term: Term{Pos: pos}, Function: function, Args: args}
}

// check refuses a call with the wrong number of arguments, and an aggregate of an aggregate.
func (e *Expression) check() {
	e.walk(func(part *Expression) {
		s := signatureOf(string(part.Function))
		switch {
		case s == nil:
		case len(part.Args) < s.minArgs || len(part.Args) > s.maxArgs:
			halt.With(errorAt(part.Pos, "%s has the wrong number of arguments", s.function).withHint("write " + s.usage))
		case s.aggregate && slices.ContainsFunc(part.Args, func(arg Expression) bool { return arg.HasAggregate() }):
			halt.With(errorAt(part.Pos, "%s cannot take another aggregate", s.function).
				withHint("compute the inner one in a subquery, as in FIND max(n) WHERE (FIND x, count(*) AS n WHERE knows(x, _))"))
		}
	})
}
