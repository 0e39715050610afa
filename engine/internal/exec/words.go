package exec

import (
	"math"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/scalar"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// A slot of NodeKind or RelationKind holds an id, and one of WeightKind the bits
// of a float64. A slot of ValueKind uses NaN-boxing: a number is its bits, and
// anything else is a tag that no finite number has, over 48 bits of payload.
// Equal values of one kind have equal words, so words can be hashed and compared.
const (
	payloadBits = 48
	signBits    = 64 - payloadBits
	tagMask     = uint64(math.MaxUint64>>payloadBits) << payloadBits

	intTag        = uint64(0xfff9) << payloadBits
	nodeTag       = uint64(0xfffa) << payloadBits
	dictionaryTag = uint64(0xfffb) << payloadBits

	// null is null in a slot of any kind.
	null = uint64(math.MaxUint64)
	// failed is the value of an expression that raised Machine.failure.
	failed = null - 1
)

// dictionary numbers the values that do not fit a word.
type dictionary struct {
	values  []value.Value
	numbers map[value.Value]uint64
}

func (d *dictionary) reset() {
	clear(d.values)
	clear(d.numbers)
	d.values = d.values[:0]
}

// encode returns the word for a value in a slot of ValueKind.
func (m *Machine) encode(v value.Value) uint64 {
	switch kind := v.Kind(); {
	case kind == value.NullKind, kind == value.FloatKind && math.IsNaN(v.Float()):
		return null
	case kind == value.FloatKind:
		return math.Float64bits(v.Float())
	case kind == value.NodeKind:
		return nodeTag | uint64(v.Node())
	case kind == value.IntKind && v.Int()<<signBits>>signBits == v.Int():
		return intTag | uint64(v.Int())&^tagMask
	}
	return dictionaryTag | m.intern(v)
}

// encodeFor is encode for a variable. One that may hold both kinds of number gets
// a whole float as an integer, so that 4 and 4.0 are one row and one group.
func (m *Machine) encodeFor(variable *bind.Expr, v value.Value) uint64 {
	if v.Kind() == value.FloatKind && variable.Type != value.FloatType {
		v = scalar.Whole(v)
	}
	return m.encode(v)
}

func (m *Machine) intern(v value.Value) uint64 {
	const mapEntrySize = 80
	d := &m.dictionary
	number, ok := d.numbers[v]
	if !ok {
		if d.numbers == nil {
			d.numbers = map[value.Value]uint64{}
		}
		m.charge(textSize(v) + mapEntrySize)
		number = uint64(len(d.values))
		d.numbers[v] = number
		d.values = add(m, d.values, v)
	}
	return number
}

// decode returns the value that a word stands for in a slot of that kind.
func (m *Machine) decode(kind bind.Kind, word uint64) value.Value {
	switch {
	case word == null, kind == bind.NodeKind && word == uint64(NoNode):
		return value.Value{}
	case kind == bind.NodeKind, word&tagMask == nodeTag:
		return value.Node(uint32(word))
	case kind == bind.RelationKind:
		return value.Text(m.Tx.Relation(storage.RelationID(word)).Name)
	case word&tagMask == intTag:
		return value.Int(int64(word) << signBits >> signBits)
	case word&tagMask == dictionaryTag:
		return m.dictionary.values[word&^tagMask]
	}
	return value.Float(math.Float64frombits(word))
}

// smallNumber returns the number in a leaf's slot, if the word itself holds one.
func (m *Machine) smallNumber(leaf *bind.Expr) (float64, bool) {
	switch word := m.words[leaf.Slot]; {
	case leaf.Kind != bind.WeightKind && leaf.Kind != bind.ValueKind:
		return 0, false
	case word&tagMask == intTag:
		return float64(int64(word) << signBits >> signBits), true
	default:
		return math.Float64frombits(word), word < intTag
	}
}

// named returns a value with a node as its text.
func (m *Machine) named(v value.Value) value.Value {
	if v.Kind() != value.NodeKind {
		return v
	}
	text := m.Tx.Text(v.Node())
	m.tick(1 + len(text)/bytesPerTick)
	return value.Text(text)
}

func textSize(v value.Value) int {
	if v.Kind() != value.TextKind {
		return 0
	}
	return len(v.String())
}

// Value returns what a leaf holds in the current binding.
func (m *Machine) Value(leaf *bind.Expr) value.Value { return m.decode(leaf.Kind, m.words[leaf.Slot]) }

// eval returns the value of an expression in the current binding.
func (m *Machine) eval(e *bind.Expr) (value.Value, error) {
	switch {
	case e.IsLeaf() && m.words[e.Slot] == failed:
		return value.Value{}, m.failure
	case e.IsLeaf():
		return m.Value(e), nil
	case e.Function == query.Coalesce:
		return m.coalesce(e)
	}
	var args [2]value.Value
	for i, argument := range e.Args {
		var err error
		if args[i], err = m.eval(argument); err != nil {
			return value.Value{}, err
		}
	}
	v, err := m.functions.Apply(e.Function, args[:len(e.Args)])
	if err != nil {
		return v, value.At(e.Source.Pos, err)
	}
	m.tick(1 + textSize(v)/bytesPerTick)
	return v, nil
}

func (m *Machine) coalesce(e *bind.Expr) (v value.Value, err error) {
	for i := 0; i < len(e.Args) && err == nil && scalar.IsNull(v); i++ {
		v, err = m.eval(e.Args[i])
	}
	for _, argument := range e.Args {
		if v.Kind() == value.IntKind && argument.Type == value.FloatType {
			v = value.Float(v.Float()) // so that 1 and 1.0 are one row
		}
		if v.Kind() == value.TextKind && argument.IsWritten() && m.Value(argument).String() == v.String() {
			v = m.Value(argument) // and so are a property 0 and the default 0
		}
	}
	return v, err
}

// convert returns the word that a value stands for in a target's slot. It
// reports false if it stands for nothing there, as text that names no node does.
func (m *Machine) convert(v value.Value, to *bind.Target) (word uint64, ok bool) {
	switch {
	case scalar.IsNull(v):
		return null, to.Nullable
	case to.Kind == bind.ValueKind:
		return m.encodeFor(to.Expr, v), true
	case to.Kind == bind.WeightKind:
		number, ok := scalar.Number(m.Tx, v)
		return math.Float64bits(number.Float()), ok
	case to.Kind == bind.RelationKind:
		if r := m.Tx.RelationNamed(v.Text(m.Tx)); r != nil {
			return uint64(r.ID), true
		}
		return null, false
	case v.Kind() == value.NodeKind:
		return uint64(v.Node()), true
	}
	n, found, err := names.Lookup(m.Tx, v.String(), m.Place(to.Place))
	halt.On(value.At(to.Source.Pos, err))
	return uint64(n), found
}

// accept binds a target to a word from convert, or compares the two if the target is bound.
func (m *Machine) accept(to *bind.Target, word uint64, bound bind.VarSet) bool {
	held := m.words[to.Slot]
	switch {
	case !bound.Covers(to.Vars):
		m.words[to.Slot] = word
		return true
	case held == word || held == failed:
		return word != null
	}
	return to.Kind == bind.ValueKind && scalar.Equal(m.Tx, m.decode(to.Kind, held), m.decode(to.Kind, word))
}
