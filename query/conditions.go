package query

import (
	"iter"
	"slices"

	"github.com/alecthomas/participle/v2/lexer"
)

// Parse implements participle.Parseable.
func (a *Atom) Parse(tokens *lexer.PeekingLexer) error {
	cursor{tokens}.atom(a)
	return nil
}

func (c cursor) edges() (edges []Atom) {
	for more := true; more; more = c.accept(",") {
		if len(edges) == cap(edges) {
			edges = slices.Grow(edges, len(edges)+1) // Doubling copies a long list less than append does.
		}
		edges = append(edges, Atom{})
		c.atom(&edges[len(edges)-1])
	}
	return edges
}

func (c cursor) optionalWhere() (where []Condition) {
	for more := c.accept("WHERE"); more; more = c.accept(",") || c.accept("AND") {
		where = append(where, c.condition())
	}
	return where
}

func (c cursor) atom(a *Atom) {
	a.Pos = c.Peek().Pos
	switch {
	case isName(c.Peek()), c.at("("), c.at("^"):
		a.Path = c.path()
	default:
		a.Relation = c.term("an edge, as in knows(Ann, Bob)")
	}
	c.expect("(")
	a.Source = c.end()
	if !c.accept(",") {
		panic(c.missingTarget())
	}
	a.Target = c.end()
	if c.accept(",") {
		a.Weight = c.term("a weight")
		c.expect(")")
	} else if !c.accept(")") {
		panic(c.unexpectedAfterName(`"," or ")"`))
	}
}

func (c cursor) missingTarget() *Error {
	err := c.unexpectedAfterName(`","`)
	if !c.accept(")") {
		return err
	}
	if _, compared := c.operator(); compared || c.at("LIKE") || c.at("IN") {
		return err.withHint("a condition tests the variable itself: x = Emma, x LIKE 'Em%' or x IS book")
	}
	return err.withHint("an edge has two ends: relation(source, target); _ stands for any node")
}

// end reads the source or the target of an atom.
func (c cursor) end() Term {
	if !c.at("{") {
		return c.term("a node or a variable")
	}
	set := Term{Pos: c.Next().Pos, Kind: Set}
	c.list("}", func() {
		member := Member{Prose: isTerm(c.ahead(1)) && c.accept("TEXT")}
		member.Term = c.term("a node or TEXT '…'")
		needValue(member.Term, "a node")
		set.Members = append(set.Members, member)
	})
	return set
}

// Parse implements participle.Parseable.
func (d *Condition) Parse(tokens *lexer.PeekingLexer) error {
	*d = cursor{tokens}.condition()
	return nil
}

func (c cursor) condition() (d Condition) {
	d.Pos = c.Peek().Pos
	d.Not = c.accept("NOT")
	if after := c.ahead(1); c.at("(") || c.at("^") || isTerm(c.Peek()) && (is(after, "(") || continuesPath(after)) {
		d.Atom = new(Atom)
		c.atom(d.Atom)
	} else {
		c.test(&d, c.term("a condition"))
	}
	return d
}

// test reads what a condition says about term.
func (c cursor) test(d *Condition, term Term) {
	if op, found := c.operator(); found {
		d.Compare = &Compare{Left: term, Op: op, Right: c.term("a node, a variable or a number")}
		return
	}
	typed := c.accept("IS")
	negated := c.accept("NOT")
	d.Not = d.Not != negated
	switch {
	case typed:
		d.Is = &Is{Term: term, Types: c.types()}
	case c.accept("LIKE"):
		d.Like = &Like{Term: term, Pattern: c.term("a pattern in quotes")}
	case c.accept("IN"):
		d.In = &In{Term: term}
		c.expect("(")
		c.list(")", func() { d.In.List = append(d.In.List, c.term("a node")) })
	case negated:
		panic(unexpected(c.Peek(), "IN or LIKE"))
	default:
		panic(unexpected(c.Peek(), `"(", a comparison, IS, IN or LIKE`).
			withHint("a condition is relation(source, target), or a test such as x != y"))
	}
}

func (c cursor) operator() (op Operator, found bool) {
	switch op = Operator(c.Peek().Value); op {
	case "<>":
		op = NotEqual
	case "==":
		op = Equal
	case Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual:
	default:
		return "", false
	}
	c.Next()
	return op, true
}

func (c cursor) types() (types []Name) {
	enclosed := c.accept("(")
	for more := true; more; more = c.accept("|") {
		types = append(types, c.name("a type"))
	}
	if enclosed && !c.accept(")") {
		panic(unexpected(c.Peek(), `"|" or ")"`))
	}
	return types
}

// Terms yields the terms of the condition in the order of its text, absent ones included.
func (d *Condition) Terms() iter.Seq[Term] {
	return func(yield func(Term) bool) {
		more := true
		d.eachTerm(func(term *Term) { more = more && yield(*term) })
	}
}

func (d *Condition) eachTerm(visit func(*Term)) {
	switch {
	case d.Atom != nil:
		d.Atom.eachTerm(visit)
	case d.Compare != nil:
		visit(&d.Compare.Left)
		visit(&d.Compare.Right)
	case d.Is != nil:
		visit(&d.Is.Term)
	case d.Like != nil:
		visit(&d.Like.Term)
		visit(&d.Like.Pattern)
	default:
		visit(&d.In.Term)
		for i := range d.In.List {
			visit(&d.In.List[i])
		}
	}
}

func (a *Atom) eachTerm(visit func(*Term)) {
	visit(&a.Relation)
	visit(&a.Source)
	visit(&a.Target)
	visit(&a.Weight)
}
