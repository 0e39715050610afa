package scalar

import (
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/kgdb/kgdb/engine/internal/literal"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// Literal returns a literal that is spelt as a number as one. It stays text if
// a number would not print the same, as with 007 or a very long id.
func Literal(text string) value.Value {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && strconv.FormatInt(n, 10) == text {
		return value.Int(n)
	}
	if f, ok := query.ParseNumber(text); ok && strings.ContainsAny(text, ".eE") {
		return value.Float(f)
	}
	return value.Text(text)
}

// Number returns v as a value of IntKind or FloatKind, if it reads as a number.
func Number(tx *storage.Tx, v value.Value) (value.Value, bool) {
	if isNumber(v) {
		return v, true
	}
	parsed := literal.Parse(Name(tx, v))
	if parsed.Kind != literal.Number {
		return v, false
	}
	if parsed.Float == math.Trunc(parsed.Float) {
		if n, err := strconv.ParseInt(parsed.Text, 10, 64); err == nil {
			return value.Int(n), true
		}
	}
	return value.Float(parsed.Float), true
}

// Whole returns a float as an integer if it is one exactly, and otherwise as it is.
func Whole(float value.Value) value.Value {
	if f := float.Float(); f == math.Trunc(f) && math.Abs(f) < exactFloats {
		return value.Int(int64(f))
	}
	return float
}

// Functions applies operators and functions in one transaction.
type Functions struct {
	Tx *storage.Tx
	// Memory pays for the list of all nodes' types.
	Memory interface{ Reserve(bytes int64) error }

	// typesRead counts the calls of TypeOf.
	typesRead int
	// typesAsked says that AllTypes has been called, and allTypes is what it returns.
	typesAsked bool
	allTypes   []storage.TypeID
	// labels is found on first use, since that reads every relation.
	labels *names.Labels
}

// Apply returns the value of an operator or a function other than coalesce.
// Its error has no position.
func (f *Functions) Apply(function query.Function, args []value.Value) (value.Value, error) {
	for _, v := range args {
		if IsNull(v) {
			return v, nil
		}
	}
	switch v := args[0]; function {
	case query.NameOf:
		_, name := names.Split(v.Text(f.Tx))
		return value.Text(name), nil
	case query.TypeOf:
		return value.Text(f.typeOf(v)), nil
	case query.LabelOf:
		return f.label(v)
	case query.Lower:
		return value.Text(strings.ToLower(literal.Lexical(Name(f.Tx, v)))), nil
	case query.Length:
		return value.Int(utf8.RuneCountInString(literal.Lexical(Name(f.Tx, v)))), nil
	}
	var numbers [2]value.Value
	for i, v := range args {
		var ok bool
		if numbers[i], ok = Number(f.Tx, v); !ok {
			return value.Value{}, invalid("%s is no number", names.Brief(v.Text(f.Tx)))
		}
	}
	return calculate(function, numbers[0], numbers[1])
}

func invalid(format string, args ...any) *value.Error {
	return &value.Error{Kind: value.ErrInvalid, Message: fmt.Sprintf(format, args...)}
}

// AllTypes returns the type of every node, or nil if the budget has no room for them.
func (f *Functions) AllTypes() []storage.TypeID {
	const typeBytes = 4
	if !f.typesAsked && f.Memory.Reserve(typeBytes*int64(f.Tx.NodeBound())) == nil {
		f.allTypes = f.Tx.NodeTypes()
	}
	f.typesAsked = true
	return f.allTypes
}

// TypeOf returns a node's type. It reads those of all nodes once single ones have cost as much.
func (f *Functions) TypeOf(n storage.NodeID) storage.TypeID {
	const freeReads, nodesPerRead = 256, 32
	if f.typesRead++; f.typesRead > freeReads+f.Tx.NodeBound()/nodesPerRead {
		f.AllTypes()
	}
	return f.Tx.TypeOf(n)
}

func (f *Functions) typeOf(v value.Value) string {
	if v.Kind() == value.NodeKind {
		return f.Tx.Type(f.TypeOf(v.Node())).Name
	}
	typ, _ := storage.Split(v.String())
	return typ
}

// label also takes text, such as a cell of a file or the name of a relation.
func (f *Functions) label(v value.Value) (value.Value, error) {
	if f.labels == nil {
		f.labels = new(names.LabelsOf(f.Tx))
	}
	if v.Kind() == value.NodeKind {
		return value.Text(f.labels.OrName(v.Node())), nil
	}
	if f.Tx.RelationNamed(v.String()) != nil {
		return value.Text(f.labels.InPlace(v.String())), nil
	}
	n, found, err := names.Lookup(f.Tx, v.String(), names.Anywhere)
	if !found {
		return value.Text(v.String()), err
	}
	return value.Text(f.labels.OrName(n)), nil
}

// calculate keeps whole numbers exact where the result fits 64 bits. b is null
// for a function of one argument.
func calculate(function query.Function, a, b value.Value) (value.Value, error) {
	if a.Kind() == value.IntKind && b.Kind() != value.FloatKind {
		if n, exact := calculateWhole(function, a.Int(), b.Int()); exact {
			return value.Int(n), nil
		}
	}
	x := a.Float()
	y := b.Float()
	var result float64
	switch function {
	case query.Add:
		result = x + y
	case query.Subtract:
		result = x - y
	case query.Multiply:
		result = x * y
	case query.Divide:
		if y == 0 {
			return value.Value{}, invalid("division by zero").WithHint("add a condition that the divisor is not 0")
		}
		result = x / y
	case query.Negate:
		result = -x
	case query.Abs:
		result = math.Abs(x)
	case query.Log:
		if x <= 0 {
			return value.Value{}, invalid("log needs a number above 0, not %s", a)
		}
		result = log10(x)
	case query.Round:
		if y != math.Trunc(y) {
			return value.Value{}, invalid("round needs a whole number of decimals, not %s", b)
		}
		result = round(x, y)
	}
	if math.IsInf(result, 0) || math.IsNaN(result) {
		return value.Value{}, invalid("the result is too large for a number")
	}
	return value.Float(result + 0), nil // adding 0 turns -0 into 0
}

func calculateWhole(function query.Function, a, b int64) (result int64, exact bool) {
	switch function {
	case query.Add:
		return a + b, (a+b > a) == (b > 0)
	case query.Subtract:
		return a - b, (a-b < a) == (b > 0)
	case query.Multiply:
		high, low := bits.Mul64(magnitude(a), magnitude(b))
		return a * b, high == 0 && low <= math.MaxInt64
	case query.Negate:
		return -a, a != math.MinInt64
	case query.Abs:
		return max(a, -a), a != math.MinInt64
	case query.Round:
		return a, b >= 0
	}
	return 0, false
}

func magnitude(n int64) uint64 { return uint64(max(n, -n)) }

// log10 is exact at the powers of ten, where math.Log10(1000) is not 3.
func log10(x float64) float64 {
	result := math.Log10(x)
	if whole := math.Round(result); math.Pow10(int(whole)) == x {
		return whole
	}
	return result
}

// round rounds halves away from zero.
func round(x, decimals float64) float64 {
	scale := math.Pow(10, math.Abs(decimals))
	switch {
	case decimals < 0 && math.IsInf(scale, 0):
		return 0
	case decimals < 0:
		return math.Round(x/scale) * scale
	case math.Abs(x)*scale < exactFloats:
		return math.Round(x*scale) / scale
	}
	return x // It has no digits that far down.
}
