// Package value is the engine's leaf: the cells, results, errors and progress
// reports that every statement deals in.
package value

import (
	"math"
	"strconv"

	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// Kind is the kind of a Value.
type Kind uint8

// The kinds of value.
const (
	NullKind Kind = iota
	TextKind
	IntKind
	FloatKind
	BoolKind
	// NodeKind is a node's id, which passes between tables in one transaction.
	// Users get the node's text.
	NodeKind
)

// Value is one cell of a result. Its zero value is null. Values are comparable.
type Value struct {
	text string
	bits uint64
	kind Kind
}

// Size is the memory that a Value takes besides its text.
const Size = 32

// SizeOf returns the memory that cells hold.
func SizeOf(cells []Value) int {
	size := Size * len(cells)
	for i := range cells {
		size += len(cells[i].text)
	}
	return size
}

// Text returns a piece of text as a value.
func Text(s string) Value { return Value{kind: TextKind, text: s} }

// Labelled returns text that people see in another form, such as an id with its label.
func Labelled(text, display string) Value {
	if display == text || display == "" {
		return Text(text)
	}
	return Value{kind: TextKind, text: text + display, bits: uint64(len(display))}
}

// Node returns a node as a value. Its text is read only if it is needed.
func Node[N ~uint32](n N) Value { return Value{kind: NodeKind, bits: uint64(n)} }

// Int returns a whole number as a value.
func Int[N ~int | ~int64 | ~uint32 | ~uint64](n N) Value {
	return Value{kind: IntKind, bits: uint64(n)}
}

// Float returns a number as a value.
func Float(f float64) Value { return Value{kind: FloatKind, bits: math.Float64bits(f)} }

// Bool returns a truth value.
func Bool(b bool) Value {
	if b {
		return Value{kind: BoolKind, bits: 1}
	}
	return Value{kind: BoolKind}
}

// Kind returns v's kind.
func (v Value) Kind() Kind { return v.kind }

// Node returns the id in a value of NodeKind.
func (v Value) Node() storage.NodeID { return storage.NodeID(v.bits) }

// Text is String for a value that may be a node of tx.
func (v Value) Text(tx *storage.Tx) string {
	if v.kind == NodeKind {
		return tx.Text(v.Node())
	}
	return v.String()
}

// Int returns the number in a value of IntKind.
func (v Value) Int() int64 { return int64(v.bits) }

// Float returns the number in a value of FloatKind or IntKind.
func (v Value) Float() float64 {
	if v.kind == IntKind {
		return float64(v.Int())
	}
	return math.Float64frombits(v.bits)
}

// Bool returns the truth in a value of BoolKind.
func (v Value) Bool() bool { return v.bits == 1 }

// String returns v as text, with numbers in full precision. Null is empty.
func (v Value) String() string {
	switch v.kind {
	case IntKind:
		return strconv.FormatInt(v.Int(), 10)
	case FloatKind:
		return formatFloat(v.Float())
	case BoolKind:
		return strconv.FormatBool(v.Bool())
	case TextKind:
		return v.text[:len(v.text)-int(v.bits)] // bits is the length of the display form, which comes last
	default:
		return ""
	}
}

// Display is String for people. It has labels if the query asked for them.
func (v Value) Display() string {
	if v.kind == TextKind && v.bits > 0 {
		return v.text[len(v.text)-int(v.bits):]
	}
	return v.String()
}

// formatFloat uses an exponent only where JSON encoders do.
func formatFloat(f float64) string {
	if size := math.Abs(f); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.FormatFloat(f, 'e', -1, 64)
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}

// Number returns v as a finite number, reading text as a decimal.
func (v Value) Number() (float64, bool) {
	if v.kind == TextKind {
		return query.ParseNumber(v.String())
	}
	f := v.Float()
	return f, (v.kind == IntKind || v.kind == FloatKind) && f-f == 0
}
