package query

import (
	"strconv"
	"strings"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
	"github.com/kgdb/kgdb/internal/halt"
)

// Parse implements participle.Parseable.
func (t *Term) Parse(tokens *lexer.PeekingLexer) error {
	*t = cursor{tokens}.term("a name or quoted text")
	return nil
}

// Parse implements participle.Parseable.
func (n *Name) Parse(tokens *lexer.PeekingLexer) error {
	*n = cursor{tokens}.name("a name")
	return nil
}

// Parse implements participle.Parseable.
func (s *Subject) Parse(tokens *lexer.PeekingLexer) error {
	c := cursor{tokens}
	offsetFollows := is(c.ahead(1), "OFFSET") && isTerm(c.ahead(2))
	if isName(c.Peek()) && isTerm(c.ahead(1)) && !offsetFollows {
		s.Type = c.name("a type")
	}
	s.Node = c.term("a node")
	return nil
}

// Parse implements participle.Parseable.
func (d *Declaration) Parse(tokens *lexer.PeekingLexer) error {
	c := cursor{tokens}
	d.Name = c.name("a name")
	if c.accept("(") {
		d.Source = c.endType()
		c.expect(",")
		d.Target = c.endType()
		c.expect(")")
	}
	d.Symmetric = c.accept("SYMMETRIC")
	d.Label = c.accept("LABEL")
	return nil
}

func (c cursor) endType() Name {
	if pos := c.Peek().Pos; c.accept("_") {
		return Name{Pos: pos}
	}
	return c.name("a type or _")
}

// Parse implements participle.Parseable.
func (l *Limit) Parse(tokens *lexer.PeekingLexer) error {
	c := cursor{tokens}
	if !c.at("LIMIT") && !c.at("OFFSET") {
		return participle.NextMatch
	}
	if c.accept("LIMIT") {
		if l.All = c.accept("ALL"); !l.All {
			l.Count = c.count("a number of rows or ALL")
		}
	}
	if c.accept("OFFSET") {
		l.Offset = c.count("a number of rows")
	}
	return nil
}

func (c cursor) count(wanted string) Term {
	token := c.Peek()
	if n, err := strconv.Atoi(token.Value); token.Type != parameterToken && (err != nil || n < 0) {
		halt.With(unexpected(token, wanted))
	}
	return termOf(c.Next())
}

// Parse implements participle.Parseable.
func (o *Option) Parse(tokens *lexer.PeekingLexer) error {
	c := cursor{tokens}
	name := c.name("an option, as in (seed = 1)")
	o.Pos = name.Pos
	o.Name = strings.ToLower(name.Text)
	c.expect("=")
	if o.List = c.accept("("); !o.List {
		o.Items = []Item{c.item()}
	} else if !c.accept(")") {
		c.list(")", func() { o.Items = append(o.Items, c.item()) })
	}
	return nil
}

func (c cursor) item() Item {
	item := Item{Pos: c.Peek().Pos}
	if c.at("(") || c.at("^") || isName(c.Peek()) && continuesPath(c.ahead(1)) {
		item.Path = c.path()
		return item
	}
	item.Term = c.term("a value")
	needValue(item.Term, "a value")
	if item.Term.Kind == Literal {
		item.Path = &Path{Pos: item.Pos, Relation: item.Term.Text}
	}
	if c.accept("AS") {
		item.As = c.name("a name")
	}
	return item
}

// Parse implements participle.Parseable.
func (p *Path) Parse(tokens *lexer.PeekingLexer) error {
	*p = *cursor{tokens}.path()
	return nil
}

func continuesPath(token *lexer.Token) bool {
	return token.Type == symbolToken && strings.ContainsAny(token.Value, "/|+*")
}

// path follows SPARQL 1.1, section 9.1: | binds loosest, then /, ^, and + and *.
func (c cursor) path() *Path { return c.joined(Alternative, "|", cursor.sequence) }

func (c cursor) sequence() *Path { return c.joined(Sequence, "/", cursor.inverse) }

func (c cursor) joined(op PathOp, symbol string, operand func(cursor) *Path) *Path {
	first := operand(c)
	if !c.at(symbol) {
		return first
	}
	path := &Path{Pos: first.Pos, Op: op, Parts: []*Path{first}}
	for c.accept(symbol) {
		path.Parts = append(path.Parts, operand(c))
	}
	return path
}

func (c cursor) inverse() *Path {
	if pos := c.Peek().Pos; c.accept("^") {
		return &Path{Pos: pos, Op: Inverse, Parts: []*Path{c.repeated()}}
	}
	return c.repeated()
}

func (c cursor) repeated() *Path {
	path := c.step()
	switch {
	case c.accept("+"):
		return &Path{Pos: path.Pos, Op: OneOrMore, Parts: []*Path{path}}
	case c.accept("*"):
		return &Path{Pos: path.Pos, Op: ZeroOrMore, Parts: []*Path{path}}
	}
	return path
}

func (c cursor) step() *Path {
	if c.accept("(") {
		path := c.path()
		c.expect(")")
		return path
	}
	name := c.name("a relation")
	return &Path{Pos: name.Pos, Relation: name.Text}
}
