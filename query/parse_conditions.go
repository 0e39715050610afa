package query

import (
	"slices"

	"github.com/alecthomas/participle/v2/lexer"
	"github.com/kgdb/kgdb/internal/halt"
)

// The grammar of conditions:
//
//	conditions  = disjunction {("," | "AND") disjunction}
//	disjunction = prefixed {"OR" prefixed}
//	prefixed    = ["NOT" | "OPTIONAL"] primary
//	primary     = atom | test | "(" statement ")" ["AS" "(" names ")"] | "(" conditions ")"
//
// Few words are reserved, so the first tokens do not always tell these apart:
// a/b(x, y) is an atom and a/abs(x) > 1 a test. The parser then backtracks. That
// cannot take exponential time, since at most one alternative reads any nested
// condition: atoms and tests hold none, and a statement's follow its WHERE,
// which a group cannot pass.

// Parse implements participle.Parseable. It reads a whole list of conditions as
// one group, which the statement's check method flattens.
func (d *Condition) Parse(tokens *lexer.PeekingLexer) error {
	d.Group = cursor{tokens}.conditions()
	return nil
}

func (c cursor) optionalWhere() []Condition {
	if !c.accept("WHERE") {
		return nil
	}
	return c.conditions()
}

func (c cursor) conditions() (list []Condition) {
	for more := true; more; more = c.accept(",") || c.accept("AND") {
		list = append(list, c.disjunction())
	}
	return flatten(list)
}

// disjunction refuses an AND on either side of an OR. It would bind as loosely
// as the comma, which is the opposite of what it does in SQL.
func (c cursor) disjunction() Condition {
	followsAnd := is(c.previous(), "AND")
	first := c.prefixed()
	if !c.at("OR") {
		return first
	}
	or := c.Peek()
	d := Condition{Pos: first.Pos, Or: [][]Condition{flatten([]Condition{first})}}
	for c.accept("OR") {
		d.Or = append(d.Or, flatten([]Condition{c.prefixed()}))
	}
	if followsAnd || c.at("AND") {
		halt.With(errorAt(or.Pos, "OR and AND are mixed without parentheses").withHint("write (a AND b) OR c, or a AND (b OR c)").final())
	}
	return d
}

func (c cursor) prefixed() Condition {
	switch pos := c.Peek().Pos; {
	case c.accept("NOT"):
		d := c.primary()
		d.Pos = pos
		d.Not = !d.Not
		return d
	case c.at("OPTIONAL"):
		return c.firstOf(cursor.primary, cursor.optional)
	}
	return c.primary()
}

func (c cursor) optional() Condition {
	pos := c.Next().Pos
	return Condition{Pos: pos, Optional: flatten([]Condition{c.primary()})}
}

func (c cursor) primary() Condition {
	first := c.Peek()
	second := c.ahead(1)
	switch {
	case c.at("("):
		return c.firstOf(cursor.edge, cursor.subquery, cursor.group, cursor.test)
	case isName(first) && continuesPath(second), is(second, "(") && signatureOf(first.Value) != nil:
		return c.firstOf(cursor.edge, cursor.test)
	case c.at("^"), isTerm(first) && is(second, "("):
		return c.edge()
	}
	return c.test()
}

// firstOf returns the first alternative that reads a whole condition. If none
// does, it fails with the error of the first that got furthest.
func (c cursor) firstOf(alternatives ...func(cursor) Condition) (d Condition) {
	start := c.MakeCheckpoint()
	var furthest *Error
	for _, alternative := range alternatives {
		c.LoadCheckpoint(start)
		err := catch(func() { d = alternative(c) })
		switch {
		case err != nil && err.isFinal:
			halt.With(err)
		case err == nil && !c.continuesCondition():
			return d
		case err == nil:
			err = &Error{Pos: c.Peek().Pos}
		}
		if furthest == nil || err.Pos.Offset > furthest.Pos.Offset {
			furthest = err
		}
	}
	halt.With(furthest)
	return d
}

// continuesCondition reports whether the next token shows that what was read is
// only the start of a condition, as round(x, 2) is before > 1.
func (c cursor) continuesCondition() bool {
	if c.Peek().Type == symbolToken {
		return !c.at(",") && !c.at(")") && !c.at(";")
	}
	return c.at("IS") || c.at("IN") || c.at("LIKE") || c.at("NOT")
}

func (c cursor) group() Condition {
	d := Condition{Pos: c.Next().Pos, Group: c.conditions()}
	if !c.accept(")") {
		halt.With(&Error{Pos: c.Peek().Pos})
	}
	return d
}

func (c cursor) subquery() Condition {
	d := Condition{Pos: c.Next().Pos}
	start := c.RawCursor()
	if !language().startsStatement(c.Peek()) {
		halt.With(&Error{Pos: d.Pos})
	}
	parsed, err := language().statement(c)
	if err != nil {
		halt.With(err)
	}
	d.Subquery = &Subquery{Statement: parsed, tokens: c.Range(start, c.RawCursor())}
	c.expect(")")
	if !c.accept("AS") {
		return d
	}
	if !c.accept("(") {
		halt.With(unexpected(c.Peek(), `"("`).withHint("AS names a subquery's columns, as in AS (a, b)"))
	}
	c.list(")", func() { d.Subquery.As = append(d.Subquery.As, c.columnVariable()) })
	return d
}

// columnVariable reads one of the names after a subquery's AS.
func (c cursor) columnVariable() Term {
	token := c.Peek()
	term := c.term("a variable")
	switch {
	case term.canBeVariable():
		term.Kind = Variable
	case term.Kind != Variable && term.Kind != Blank:
		halt.With(unexpected(token, "a variable").withHint("name each column, or skip it with _"))
	}
	return term
}

func (c cursor) test() Condition {
	d := Condition{Pos: c.Peek().Pos}
	subject := c.expression("a condition")
	if op, found := c.operator(); found {
		d.Compare = &Compare{Left: subject, Op: op, Right: c.expression("a node, a variable or a number")}
		return d
	}
	hasIs := c.accept("IS")
	d.Not = c.accept("NOT")
	switch {
	case hasIs && c.accept("NULL"):
		d.IsNull = new(subject)
	case hasIs && subject.Function != Plain:
		halt.With(unexpected(c.Peek(), "NULL").withHint("only a node has a type; compare a value with ="))
	case hasIs:
		d.Is = &Is{Term: subject.Term, Types: c.types()}
	case c.accept("LIKE"):
		d.Like = &Like{Subject: subject, Pattern: c.term("a pattern in quotes")}
	case c.accept("IN"):
		d.In = &In{Subject: subject}
		c.expect("(")
		c.list(")", func() { d.In.List = append(d.In.List, c.term("a node")) })
	case d.Not:
		halt.With(unexpected(c.Peek(), "IN or LIKE"))
	default:
		halt.With(unexpected(c.Peek(), `"(", a comparison, IS, IN or LIKE`).
			withHint("a condition is relation(source, target), or a test such as x != y"))
	}
	return d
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
		halt.With(unexpected(c.Peek(), `"|" or ")"`))
	}
	return types
}

func (c cursor) edge() Condition {
	d := Condition{Pos: c.Peek().Pos, Atom: new(Atom)}
	c.atom(d.Atom)
	return d
}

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
		halt.With(c.missingTarget())
	}
	a.Target = c.end()
	for c.accept(",") {
		if a.Weight.Given() || a.Properties != nil || is(c.ahead(1), "=") {
			a.Properties = append(a.Properties, c.property())
		} else {
			a.Weight = c.term("a weight")
		}
	}
	if !c.accept(")") {
		halt.With(c.unexpectedAfterName(`"," or ")"`))
	}
}

func (c cursor) missingTarget() *Error {
	err := c.unexpectedAfterName(`","`)
	if !c.accept(")") {
		return err
	}
	if _, compared := c.operator(); compared || c.at("LIKE") || c.at("IN") {
		return err.withHint("an edge has two ends, and " + functionsHint())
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
		member.Name = !member.Prose && isTerm(c.ahead(1)) && c.accept("NAME")
		member.Term = c.term("a node, TEXT '…' or NAME '…'")
		set.Members = append(set.Members, member)
	})
	return set
}

func (c cursor) property() Property {
	property := Property{Name: c.name("a property's name")}
	if !c.accept("=") {
		halt.With(unexpected(c.Peek(), `"="`).withHint("write relation(source, target[, weight], property = value, …)"))
	}
	isNull := c.at("NULL")
	property.Value = c.term("a property's value")
	if isNull {
		property.Value.Kind = Null
	}
	return property
}
