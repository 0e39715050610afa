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
	typ, size := measure(text)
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

// String returns the term as it can be written. A variable has its question mark.
func (t Term) String() string {
	switch {
	case t.Kind == Variable:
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
	terms := []Term{a.Source, a.Target}
	if a.Weight.Given() {
		terms = append(terms, a.Weight)
	}
	ends := "(" + join(terms, ", ", Term.String) + ")"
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
	case d.Not:
		d.Not = false
		return "NOT " + d.String()
	case d.Atom != nil:
		return d.Atom.String()
	case d.Compare != nil:
		return d.Compare.Left.String() + " " + string(d.Compare.Op) + " " + d.Compare.Right.String()
	case d.In != nil:
		return d.In.Term.String() + " IN (" + join(d.In.List, ", ", Term.String) + ")"
	case d.Like != nil:
		return d.Like.Term.String() + " LIKE " + d.Like.Pattern.String()
	case len(d.Is.Types) == 1:
		return d.Is.Term.String() + " IS " + QuoteName(d.Is.Types[0].Text)
	}
	return d.Is.Term.String() + " IS (" + join(d.Is.Types, "|", func(n Name) string { return QuoteName(n.Text) }) + ")"
}

func join[T any](items []T, separator string, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, separator)
}
