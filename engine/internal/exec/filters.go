package exec

import (
	"cmp"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/literal"
	"github.com/kgdb/kgdb/engine/internal/scalar"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// truth is a value of SQL's three-valued logic.
type truth uint8

const (
	unknown truth = iota
	no
	yes
)

func truthOf(holds bool) truth {
	if holds {
		return yes
	}
	return no
}

// predicate evaluates a test on the current binding. It serves one goroutine.
type predicate func(*Machine) (truth, error)

// Filter passes on the bindings that a test accepts.
type Filter struct {
	Stage
	test   predicate
	wanted truth
}

// NewFilter returns the operator for a test whose variables are bound.
func NewFilter(c *bind.Condition) *Filter {
	return &Filter{test: newPredicate(c), wanted: truthOf(!c.Negated)}
}

func (f *Filter) push(m *Machine, ways uint64) bool {
	result, err := f.test(m)
	if err != nil {
		return f.passFailed(m, ways, err)
	}
	return result != f.wanted || f.pass(m, ways)
}

func newPredicate(c *bind.Condition) predicate {
	switch {
	case c.Member != nil:
		return memberPredicate(c.Member)
	case c.In != nil:
		return inPredicate(c.In)
	case c.HasType != nil:
		return typePredicate(c.HasType)
	case c.Like != nil:
		return likePredicate(c.Like)
	case c.Equal != nil:
		return equalPredicate(c.Equal.Sides)
	case c.Compare != nil && c.Compare.Op == query.Equal:
		return equalPredicate(c.Compare.Sides)
	case c.Compare != nil:
		return orderPredicate(c.Compare)
	}
	return func(m *Machine) (truth, error) {
		v, err := m.eval(c.IsNull)
		return truthOf(scalar.IsNull(v)), err
	}
}

// membership is the outcome of IN: what is not found might equal a null.
func membership(found, metNull bool) truth {
	if !found && metNull {
		return unknown
	}
	return truthOf(found)
}

func memberPredicate(member *bind.Member) predicate {
	return func(m *Machine) (truth, error) {
		word := m.words[member.Subject]
		l := &m.lists[member.List.Index]
		if word == null {
			return unknown, nil
		}
		_, found := slices.BinarySearch(l.words, word)
		return membership(found || m.holds(member.Variables, word), l.hasNull || m.holds(member.Variables, null)), nil
	}
}

func inPredicate(in *bind.In) predicate {
	return func(m *Machine) (truth, error) {
		v, err := m.eval(in.Subject)
		if err != nil || scalar.IsNull(v) {
			return unknown, err
		}
		found := m.lists[in.List.Index].hasValue(m.Tx, v)
		metNull := false
		for _, variable := range in.Variables {
			other, err := m.eval(variable)
			if err != nil {
				return unknown, err
			}
			found = found || scalar.Equal(m.Tx, v, other)
			metNull = metNull || scalar.IsNull(other)
		}
		return membership(found, metNull), nil
	}
}

func typePredicate(is *bind.HasType) predicate {
	return func(m *Machine) (truth, error) {
		if m.words[is.Subject] == null {
			return unknown, nil
		}
		n := m.Node(is.Subject)
		return truthOf(n != NoNode && m.holds(is.Types, uint64(m.functions.TypeOf(n)))), nil
	}
}

// evalBoth evaluates two operands, and reports whether both have values.
func (m *Machine) evalBoth(sides [2]*bind.Expr) (values [2]value.Value, ok bool, err error) {
	for i, side := range sides {
		if values[i], err = m.eval(side); err != nil {
			return values, false, err
		}
	}
	return values, !scalar.IsNull(values[0]) && !scalar.IsNull(values[1]), nil
}

func equalPredicate(sides [2]*bind.Expr) predicate {
	return func(m *Machine) (truth, error) {
		values, ok, err := m.evalBoth(sides)
		if !ok {
			return unknown, err
		}
		return truthOf(scalar.Equal(m.Tx, values[0], values[1])), nil
	}
}

func likePredicate(like *bind.Like) predicate {
	var text string
	var pattern scalar.Pattern
	return func(m *Machine) (truth, error) {
		values, ok, err := m.evalBoth([2]*bind.Expr{like.Subject, like.Pattern})
		if !ok {
			return unknown, err
		}
		if current := scalar.Name(m.Tx, values[1]); current != text {
			text = current
			pattern = scalar.NewPattern(text)
		}
		name := literal.Lexical(scalar.Name(m.Tx, values[0]))
		m.tick(len(name) / bytesPerTick)
		return truthOf(pattern.Matches(name, m.tick)), nil
	}
}

func orderPredicate(c *bind.Compare) predicate {
	below := c.Op == query.Less || c.Op == query.LessOrEqual
	orEqual := c.Op == query.LessOrEqual || c.Op == query.GreaterOrEqual
	var operands [2]scalar.Operand
	written := [2]bool{c.Sides[0].IsWritten(), c.Sides[1].IsWritten()}
	readAt := 0 // the start at which the written operands were read
	holds := func(sign int) truth { return truthOf(sign == 0 && orEqual || sign != 0 && (sign < 0) == below) }
	isThreshold := c.Sides[0].IsLeaf() && !written[0] && written[1]
	return func(m *Machine) (truth, error) {
		// Rounding keeps order, so a number that differs from a rounded threshold needs no exact comparison.
		if isThreshold && readAt == m.starts && operands[1].Kind == literal.Number {
			if number, ok := m.smallNumber(c.Sides[0]); ok && number != operands[1].Float {
				return holds(cmp.Compare(number, operands[1].Float)), nil
			}
		}
		values, ok, err := m.evalBoth(c.Sides)
		if !ok {
			return unknown, err
		}
		for i, v := range values {
			if !written[i] {
				operands[i] = scalar.OperandOf(m.Tx, v)
				m.tick(len(operands[i].Text) / bytesPerTick)
			} else if readAt != m.starts {
				operands[i] = m.writtenOperand(c.Sides[i].Source.Term, c.Sides[1-i])
			}
		}
		readAt = m.starts
		sign, ok := scalar.Compare(&operands[0], &operands[1])
		if !ok {
			return no, nil
		}
		return holds(sign), nil
	}
}

// writtenOperand reads a literal or a parameter that is compared with other.
func (m *Machine) writtenOperand(t query.Term, other *bind.Expr) scalar.Operand {
	text, err := m.Env.Text(t)
	halt.On(err)
	if other.Type == value.FloatType || other.Type == value.IntType {
		what := "the value compared with " + other.Source.String()
		if other.Kind == bind.WeightKind {
			what = "a weight"
		}
		_, err := m.Env.Number(t, what)
		halt.On(err)
		return scalar.WrittenOperand(text, false)
	}
	// Against the literal year:1995, as against 1995, it is the name that counts.
	if typ, name := storage.Split(text); typ != "" && other.Kind == bind.NodeKind {
		if _, exists := m.Tx.TypeNamed(typ); exists && t.Kind == query.Parameter {
			return scalar.NodeOperand(text)
		} else if exists {
			text = name
		}
	}
	return scalar.WrittenOperand(text, t.Quoted)
}

// Assign binds a variable to the value of an expression.
type Assign struct {
	Stage
	To, From  *bind.Expr
	KeepsNull bool
}

func (a *Assign) push(m *Machine, ways uint64) bool {
	var word uint64
	if a.To.Kind != bind.ValueKind {
		word = m.words[a.From.Slot]
	} else if v, err := m.eval(a.From); err == nil {
		word = m.encodeFor(a.To, v)
	} else {
		m.words[a.To.Slot] = failed
		return a.passFailed(m, ways, err)
	}
	m.words[a.To.Slot] = word
	return word == null && !a.KeepsNull || a.pass(m, ways)
}

// Convert binds a variable to the node, relation or weight that a value stands
// for, or checks it if it is among Bound.
type Convert struct {
	Stage
	*bind.Convert
	Bound bind.VarSet
}

func (c *Convert) push(m *Machine, ways uint64) bool {
	v, err := m.eval(c.From)
	if err != nil {
		return true // The binding already carries that error.
	}
	word, ok := m.convert(v, &c.To)
	return !ok || !m.accept(&c.To, word, c.Bound) || c.pass(m, ways)
}

// Distinct passes on a binding unless one with the same live variables came before.
type Distinct struct {
	Stage
	seen bindingTable
}

// NewDistinct returns the operator for the variables of a key.
func NewDistinct(key Key) *Distinct { return &Distinct{seen: bindingTable{Key: key}} }

func (d *Distinct) push(m *Machine, ways uint64) bool {
	if m.pending != nil { // It must not be mistaken for a binding without the error.
		return d.pass(m, ways)
	}
	if d.seen.hasLeftPrefix(m) {
		d.seen.reset()
	}
	_, isNew := d.seen.addBinding(m)
	return !isNew || d.pass(m, ways)
}
