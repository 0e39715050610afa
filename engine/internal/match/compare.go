package match

import (
	"strings"

	"github.com/kgdb/kgdb/engine/internal/literal"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// side is one operand of < <= > >=.
type side struct {
	literal.Value
	// typ is a node's type with its colon, or empty.
	typ string
	// onlyNumber marks a weight or a written number, which is never compared as text.
	onlyNumber bool
}

func (p *pattern) orderTest(c *query.Compare) test {
	if c.Left.Kind != query.Variable && c.Right.Kind != query.Variable {
		p.fail(value.Errorf(value.ErrInvalid, c.Left.Pos, "this comparison has no variable").WithHint("a variable that FIND does not list starts with ?"))
	}
	left, right := p.side(c.Left.Term, c.Right.Term), p.side(c.Right.Term, c.Left.Term)
	order := compareSides
	if c.Left.Kind == query.Variable && c.Right.Kind == query.Variable {
		order = compareVariables
	}
	below := c.Op == query.Less || c.Op == query.LessOrEqual
	orEqual := c.Op == query.LessOrEqual || c.Op == query.GreaterOrEqual
	return test{holds: func(m *machine) bool {
		sign, ok := order(left(m), right(m))
		return ok && (sign == 0 && orEqual || sign != 0 && (sign < 0) == below)
	}}
}

// compareSides compares a variable with a constant, which decides whether they
// are numbers, times or text.
func compareSides(a, b *side) (sign int, ok bool) {
	if (a.onlyNumber || b.onlyNumber) && a.Kind != b.Kind {
		return 0, false
	}
	return literal.Compare(a.Value, b.Value), true
}

// compareVariables compares numbers or times if both names are, and else the nodes' whole text.
func compareVariables(a, b *side) (sign int, ok bool) {
	if a.onlyNumber || b.onlyNumber || a.typ == b.typ || a.Kind == b.Kind && a.Kind != literal.Text {
		return compareSides(a, b)
	}
	return strings.Compare(a.typ+a.Text, b.typ+b.Text), true
}

// side returns the reader of operand t, which is compared with other.
func (p *pattern) side(t, other query.Term) func(*machine) *side {
	s := new(side)
	if t.Kind != query.Variable {
		kind, _ := p.kindOf(other)
		p.lookups = append(p.lookups, func() (err error) {
			*s, err = p.constantSide(t, kind)
			return err
		})
		return func(*machine) *side { return s }
	}
	v := p.declare(t, NodeKind)
	kind := p.kind(v)
	return func(m *machine) *side {
		if kind == WeightKind {
			*s = side{Value: literal.OfFloat(m.weight(v)), onlyNumber: true}
			return s
		}
		text := m.value(kind, m.values[v]).String()
		name := text
		if kind == NodeKind {
			_, name = storage.Split(text)
		}
		*s = side{Value: literal.Parse(name), typ: text[:len(text)-len(name)]}
		return s
	}
}

// constantSide reads a literal or a parameter that is compared with a variable of that kind.
func (p *pattern) constantSide(t query.Term, kind Kind) (side, error) {
	bare := t.Kind == query.Literal && !t.Quoted
	if _, isVariable := p.lookUp(t.Text); bare && isVariable && storage.IsIdentifier(t.Text) {
		return side{}, value.Errorf(value.ErrInvalid, t.Pos, "%s is text here", t).WithHint("write ?%s for the variable, or '%[1]s' for the text", t.Text)
	}
	if kind == WeightKind {
		weight, err := p.m.env.Number(t, "a weight")
		return side{Value: literal.OfFloat(weight), onlyNumber: true}, err
	}
	text, err := p.m.env.Text(t)
	// Against year:1995, as against 1995, it is the name that counts.
	if typ, name := storage.Split(text); typ != "" && kind == NodeKind {
		if _, exists := p.m.tx.TypeNamed(typ); exists {
			text = name
		}
	}
	constant := literal.Parse(text)
	if constant.Kind == literal.Number && t.Quoted && constant.Text == text {
		constant.Kind = literal.Text // Quotes ask for text, unless they hold an RDF literal.
	}
	return side{Value: constant, onlyNumber: constant.Kind == literal.Number}, err
}
