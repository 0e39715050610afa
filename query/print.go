package query

import (
	"strconv"
	"strings"
)

// QuoteName returns a relation's, type's or model's name as it is written in a
// statement: in double quotes only if it needs them.
func QuoteName(name string) string {
	if isBare(name) {
		return name
	}
	return quote(name)
}

// QuoteNode returns a node's text as it is written in a statement: in double
// quotes only if it needs them.
func QuoteNode(text string) string {
	if isBare(text) && text != "_" && text[0] != ':' {
		return text
	}
	return quote(text)
}

func isBare(text string) bool {
	if text == "" {
		return false
	}
	typ, size := scanToken(text)
	return typ == wordToken && size == len(text)
}

func quote(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }

// ParseNumber reads text as a finite decimal number, such as 007, -.5 or 1e5.
func ParseNumber(text string) (float64, bool) {
	if text == "" || decimalSize(text) != len(text) {
		return 0, false
	}
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil
}

// String returns the term as it can be written. A variable has its question
// mark, unless its name can only be written bare, as first-name can.
func (t Term) String() string {
	switch {
	case t.Kind == Variable && lettersSize(t.Text) == len(t.Text):
		return "?" + t.Text
	case t.Kind == Parameter:
		return "$" + t.Text
	case t.Kind == Set:
		return "{" + join(t.Members, ", ", Member.String) + "}"
	case t.Untyped && t.Quoted:
		return ":" + quote(t.Text)
	case t.Untyped:
		return ":" + t.Text
	case t.Quoted:
		return quote(t.Text)
	}
	return t.Text
}

// String returns the member as it can be written.
func (m Member) String() string {
	if m.Prose {
		return "TEXT " + m.Term.String()
	}
	if m.Name {
		return "NAME " + m.Term.String()
	}
	return m.Term.String()
}

// String returns the path with only the parentheses that keep its shape.
func (p *Path) String() string {
	switch p.Op {
	case Inverse:
		return "^" + p.operand(p.Parts[0])
	case OneOrMore:
		return p.operand(p.Parts[0]) + "+"
	case ZeroOrMore:
		return p.operand(p.Parts[0]) + "*"
	case Sequence:
		return join(p.Parts, "/", p.operand)
	case Alternative:
		return join(p.Parts, "|", p.operand)
	}
	return QuoteName(p.Relation)
}

func (p *Path) operand(part *Path) string {
	binding := [...]int{Alternative: 0, Sequence: 1, Inverse: 2, OneOrMore: 3, ZeroOrMore: 3, Step: 4}
	if binding[part.Op] <= binding[p.Op] {
		return "(" + part.String() + ")"
	}
	return part.String()
}

// String returns the atom as it can be written.
func (a Atom) String() string {
	args := []string{a.Source.String(), a.Target.String()}
	if a.Weight.Given() {
		args = append(args, a.Weight.String())
	}
	for _, property := range a.Properties {
		args = append(args, QuoteName(property.Name.Text)+" = "+property.Value.String())
	}
	ends := "(" + strings.Join(args, ", ") + ")"
	switch {
	case a.Path == nil:
		return a.Relation.String() + ends
	case a.Path.Op == Sequence, a.Path.Op == Alternative:
		return "(" + a.Path.String() + ")" + ends
	}
	return a.Path.String() + ends
}

// String returns the condition as it can be written.
func (d Condition) String() string {
	switch {
	case d.IsNull != nil && d.Not:
		return d.IsNull.source() + " IS NOT NULL"
	case d.IsNull != nil:
		return d.IsNull.source() + " IS NULL"
	case d.Not:
		d.Not = false
		return "NOT " + d.String()
	case d.Atom != nil:
		return d.Atom.String()
	case d.Compare != nil:
		return d.Compare.Left.source() + " " + string(d.Compare.Op) + " " + d.Compare.Right.source()
	case d.In != nil:
		return d.In.Subject.source() + " IN (" + join(d.In.List, ", ", Term.String) + ")"
	case d.Like != nil:
		return d.Like.Subject.source() + " LIKE " + d.Like.Pattern.String()
	case d.Is != nil:
		return d.Is.String()
	case d.Subquery != nil:
		return d.Subquery.String()
	case d.Or != nil:
		return join(d.Or, " OR ", branchString)
	case d.Optional != nil:
		return "OPTIONAL " + groupString(d.Optional)
	}
	return groupString(d.Group)
}

func groupString(list []Condition) string { return "(" + join(list, ", ", Condition.String) + ")" }

func branchString(list []Condition) string {
	if len(list) == 1 && list[0].Or == nil {
		return list[0].String()
	}
	return groupString(list)
}

// String returns the test as it can be written.
func (t *Is) String() string {
	types := join(t.Types, "|", func(n Name) string { return QuoteName(n.Text) })
	if len(t.Types) > 1 || strings.EqualFold(types, "NULL") {
		types = "(" + types + ")"
	}
	return t.Term.String() + " IS " + types
}

// String returns the subquery as it was written, on one line and without comments.
func (q *Subquery) String() string {
	var text strings.Builder
	text.WriteByte('(')
	for i, token := range q.tokens {
		if i > 0 && token.Pos.Offset > endOf(&q.tokens[i-1]) {
			text.WriteByte(' ')
		}
		text.WriteString(token.Value)
	}
	text.WriteByte(')')
	if q.As != nil {
		text.WriteString(" AS (" + join(q.As, ", ", Term.String) + ")")
	}
	return text.String()
}

// String returns the default heading of e's column: t, name(x), 2 * count(DISTINCT x).
func (e Expression) String() string { return e.format(headingOf) }

// source returns the expression as it can be written in a condition.
func (e *Expression) source() string { return e.format(Term.String) }

func headingOf(t Term) string {
	switch {
	case t.Kind == Variable:
		return t.Text
	case t.Quoted && !t.Untyped:
		return "'" + strings.ReplaceAll(t.Text, "'", "''") + "'"
	}
	return t.String()
}

func (e *Expression) format(leaf func(Term) string) string {
	if e.Function == Plain {
		return leaf(e.Term)
	}
	p := expressionPrinter{leaf: leaf}
	p.print(e, 0)
	return p.String()
}

// expressionPrinter writes an expression with only the parentheses that keep its shape.
type expressionPrinter struct {
	strings.Builder
	leaf func(Term) string
}

// print puts e in parentheses if its precedence is below least.
func (p *expressionPrinter) print(e *Expression, least int) {
	precedence := e.Function.precedence()
	if precedence < least {
		p.WriteByte('(')
		defer p.WriteByte(')')
	}
	switch e.Function {
	case Plain:
		p.WriteString(p.leaf(e.Term))
	case Negate:
		p.WriteByte('-')
		if operand := &e.Args[0]; operand.Kind == Literal || operand.Kind == Variable && decimalSize(operand.Text) > 0 {
			p.WriteByte(' ') // The sign would become part of a number, or start a comment.
		}
		p.print(&e.Args[0], precedence+1)
	case Add, Subtract, Multiply, Divide:
		p.print(&e.Args[0], precedence)
		p.WriteString(" " + string(e.Function) + " ")
		p.print(&e.Args[1], precedence+1)
	default:
		p.call(e)
	}
}

func (p *expressionPrinter) call(e *Expression) {
	p.WriteString(string(e.Function) + "(")
	switch {
	case e.Args == nil:
		p.WriteByte('*')
	case e.Distinct:
		p.WriteString("DISTINCT ")
	}
	for i := range e.Args {
		if i > 0 {
			p.WriteString(", ")
		}
		p.print(&e.Args[i], 0)
	}
	p.WriteByte(')')
}

func (f Function) precedence() int {
	switch f {
	case Add, Subtract:
		return 1
	case Multiply, Divide:
		return 2
	case Negate:
		return 3
	}
	return 4
}

func join[T any](items []T, separator string, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, separator)
}
