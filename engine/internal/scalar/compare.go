// Package scalar defines what expressions and tests do with single values.
//
// The database stores only text, so a node or a property is a number where its
// name is spelt as one; package literal does the reading. A node takes part in
// an operation by its name, without its type. Null gives null, and fails every
// comparison. Functions that may meet a node take the transaction that names it.
package scalar

import (
	"cmp"
	"hash/maphash"
	"math"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/literal"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/storage"
)

// IsNull reports whether v is null.
func IsNull(v value.Value) bool { return v.Kind() == value.NullKind }

func isNumber(v value.Value) bool { return v.Kind() == value.IntKind || v.Kind() == value.FloatKind }

// Name returns a node's text without its type, and any other value as text.
func Name(tx *storage.Tx, v value.Value) string {
	if v.Kind() != value.NodeKind {
		return v.String()
	}
	_, name := names.Split(v.Text(tx))
	return name
}

// Operand is a value that has been read for <, <=, > or >=.
type Operand struct {
	literal.Value
	// typ is a node's type with its colon, or empty.
	typ string
	// onlyNumber marks a weight or a computed or written number, which is never compared as text.
	onlyNumber bool
	// written marks a literal or a parameter, which is compared with a name and not a whole text.
	written bool
	// node is a node's whole text.
	node string
	// marksPlace is set by NodeOperand.
	marksPlace bool
}

// exactFloats is where float64 stops holding every whole number.
const exactFloats = 1 << 53

// OperandOf reads a value that is not null.
func OperandOf(tx *storage.Tx, v value.Value) Operand {
	switch {
	case v.Kind() == value.NodeKind:
		text := v.Text(tx)
		_, name := storage.Split(text)
		return Operand{Value: literal.Parse(name), typ: text[:len(text)-len(name)], node: text}
	case v.Kind() == value.FloatKind, v.Kind() == value.IntKind && math.Abs(v.Float()) < exactFloats:
		return Operand{Value: literal.OfFloat(v.Float()), onlyNumber: true}
	}
	return Operand{Value: literal.Parse(v.String()), onlyNumber: v.Kind() == value.IntKind}
}

// WrittenOperand reads a literal or a parameter. Quotes ask for text, unless
// they hold an RDF literal.
func WrittenOperand(text string, quoted bool) Operand {
	v := literal.Parse(text)
	if v.Kind == literal.Number && quoted && v.Text == text {
		v.Kind = literal.Text
	}
	return Operand{Value: v, onlyNumber: v.Kind == literal.Number, written: true}
}

// NodeOperand reads a parameter that holds the whole text of a node. Other nodes
// compare with it as ORDER BY sorts them, so that it can mark the end of a page.
func NodeOperand(text string) Operand { return Operand{node: text, marksPlace: true} }

// Compare orders two operands: as numbers or times if both are, and otherwise
// as text. Within a type, stored text follows numbers and times, as in ORDER BY;
// else 9 < 10 < 1a < 9 would be a cycle. It reports false if one must be a number and the other is none.
func Compare(a, b *Operand) (sign int, ok bool) {
	switch {
	case a.marksPlace || b.marksPlace:
		return literal.Order(a.node, b.node), true
	case a.onlyNumber || b.onlyNumber:
		if a.Kind != b.Kind {
			return 0, false
		}
	case a.written || b.written:
	case a.typ == b.typ && (a.Kind == literal.Text) != (b.Kind == literal.Text):
		return cmp.Compare(b.Kind, a.Kind), true // Text is the least kind.
	case a.typ == b.typ:
	case a.Kind != b.Kind || a.Kind == literal.Text:
		return strings.Compare(a.typ+a.Text, b.typ+b.Text), true
	}
	return literal.Compare(a.Value, b.Value), true
}

// Equal is =. Text equals only the same text, so 007 is not 7. A node equals
// its text or its name, and a number equals whatever reads as that number.
func Equal(tx *storage.Tx, a, b value.Value) bool {
	if b.Kind() == value.NodeKind {
		a, b = b, a
	}
	switch {
	case IsNull(a) || IsNull(b):
		return false
	case a == b:
		return true
	case b.Kind() == value.NodeKind:
		return false
	case isNumber(a) || isNumber(b):
		x := OperandOf(tx, a)
		y := OperandOf(tx, b)
		sign, ok := Compare(&x, &y)
		return ok && sign == 0
	case a.Kind() == value.BoolKind || b.Kind() == value.BoolKind:
		return strings.EqualFold(Name(tx, a), Name(tx, b))
	}
	return a.Text(tx) == b.String() || Name(tx, a) == b.String()
}

var hashSeed = maphash.MakeSeed()

// Hash returns the same number for any two values that are Equal.
func Hash(tx *storage.Tx, v value.Value) uint64 {
	if isNumber(v) {
		return math.Float64bits(v.Float() + 0) // adding 0 turns -0 into 0
	}
	name := v.Text(tx)
	for typ := "any"; typ != ""; { // A name may itself start with what looks like a type.
		typ, name = names.Split(name)
	}
	if parsed := literal.Parse(name); parsed.Kind == literal.Number {
		return math.Float64bits(parsed.Float + 0)
	}
	if len(name) <= len("false") {
		name = strings.ToLower(name)
	}
	return maphash.String(hashSeed, name)
}

// Order is the order of ORDER BY, min and max, for values whose nodes are text.
// Null comes first, and text is in the order of literal.Order.
func Order(a, b value.Value) int {
	switch {
	case a == b:
		return 0
	case IsNull(a) || IsNull(b):
		return cmp.Compare(a.Kind(), b.Kind())
	case a.Kind() == value.IntKind && b.Kind() == value.IntKind:
		return cmp.Compare(a.Int(), b.Int())
	case isNumber(a) && isNumber(b):
		return cmp.Compare(a.Float(), b.Float())
	}
	return literal.Order(a.String(), b.String())
}

// SortKey returns a value's place in that order. Values that share one need Order.
func SortKey(v value.Value) literal.Key {
	if isNumber(v) {
		return literal.Key{Number: v.Float()}
	}
	return literal.SortKey(v.String())
}
