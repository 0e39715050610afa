// Package literal reads the name of a node, or a property, as a value that can
// be compared: a number, a time or text.
//
// The database stores only text, so a value's kind follows from its spelling:
//
//   - An RDF literal, such as "7"^^<http://www.w3.org/2001/XMLSchema#int> or
//     "Anne"@en, stands for its lexical form, the part between the quotes
//     (RDF 1.1 Concepts, section 3.3).
//   - A decimal number, such as 007, -.5 or 1e5, is a Number. Numbers compare
//     exactly at any length.
//   - A date, or a date and time, in the extended format of ISO 8601 is a Time.
//     Times compare as instants, and one without a zone is in UTC.
//   - Anything else is Text, which compares by its bytes.
//
// Numbers and times carry a float64 approximation. Rounding is monotonic, so
// values whose approximations differ are in that order, and only a tie needs
// the exact comparison.
package literal

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/kgdb/kgdb/storage"
)

// Kind says how a value compares.
type Kind uint8

// The kinds of value.
const (
	Text Kind = iota
	Number
	Time
)

// Value is a name that has been read.
type Value struct {
	Kind Kind
	// Text is the lexical form. It is empty for a value from OfFloat.
	Text string
	// Float is the float64 nearest to a Number, which may be infinite, or the
	// whole seconds from 1970 to a Time.
	Float float64
}

// Parse reads a name, which is a node's text without its type.
func Parse(name string) Value {
	text := Lexical(name)
	if !mayBeNumeric(text) {
		return Value{Kind: Text, Text: text}
	}
	if _, ok := parseDecimal(text); ok {
		number, _ := strconv.ParseFloat(text, 64) // Out of range gives an infinity.
		return Value{Kind: Number, Text: text, Float: number}
	}
	if t, ok := ParseTime(text); ok {
		return Value{Kind: Time, Text: text, Float: float64(t.Unix())}
	}
	return Value{Kind: Text, Text: text}
}

// mayBeNumeric rules out most text by its first byte.
func mayBeNumeric(text string) bool { return text != "" && '+' <= text[0] && text[0] <= '9' }

// OfFloat returns a weight or a computed number as a value. It equals the
// shortest decimal that rounds to it.
func OfFloat(f float64) Value { return Value{Kind: Number, Float: f} }

// Lexical returns the lexical form of an RDF literal, and any other name as it is.
func Lexical(name string) string {
	lexical, _ := SplitRDF(name)
	return lexical
}

// SplitRDF cuts an RDF literal into its lexical form and its suffix, which is
// @language, ^^<datatype> or empty. Any other name comes back whole.
func SplitRDF(name string) (lexical, suffix string) {
	if name == "" || name[0] != '"' {
		return name, ""
	}
	end := strings.LastIndexByte(name, '"')
	suffix = name[end+1:]
	isDatatype := strings.HasPrefix(suffix, "^^<") && strings.HasSuffix(suffix, ">")
	isLanguage := len(suffix) > 1 && suffix[0] == '@' && !strings.Contains(suffix, " ")
	if end == 0 || suffix != "" && !isDatatype && !isLanguage {
		return name, ""
	}
	return name[1:end], suffix
}

// Compare compares two numbers or two times by value, and any other pair by
// the bytes of their lexical forms.
func Compare(a, b Value) int {
	if a.Kind != b.Kind || a.Kind == Text {
		return strings.Compare(a.Text, b.Text)
	}
	if sign := cmp.Compare(a.Float, b.Float); sign != 0 || a.Text == b.Text {
		return sign
	}
	if a.Kind == Time {
		timeA, _ := ParseTime(a.Text)
		timeB, _ := ParseTime(b.Text)
		return timeA.Compare(timeB)
	}
	return compareDecimals(a.decimal(), b.decimal())
}

func (v Value) decimal() decimal {
	text := v.Text
	if text == "" {
		text = strconv.FormatFloat(v.Float, 'e', -1, 64)
	}
	d, _ := parseDecimal(text)
	return d
}

// Key is the place of a node in sorted order. Nodes are in the order of Text
// and then of Number, and Order decides between those that share a key.
type Key struct {
	Text   string
	Number float64
}

// SortKey returns the key of a node's whole text.
func SortKey(text string) Key {
	key, _ := sortKey(text)
	return key
}

func sortKey(text string) (Key, Value) {
	// Most names can be told from numbers, times and RDF literals without reading them.
	if text != "" && text[len(text)-1] > 'Z' && !strings.Contains(text, `"`) {
		return Key{text, math.Inf(-1)}, Value{}
	}
	_, name := storage.Split(text)
	prefix := text[:len(text)-len(name)]
	v := Parse(name)
	switch {
	case v.Kind == Number:
		return Key{prefix, max(v.Float, -math.MaxFloat64)}, v
	case v.Kind == Time:
		// The zero byte puts times after the type's numbers and before its text.
		return Key{prefix + "\x00", v.Float}, v
	case len(v.Text) < len(name):
		return Key{prefix + v.Text, math.Inf(-1)}, v
	}
	return Key{text, math.Inf(-1)}, v
}

// Order is the total order of ORDER BY on the whole texts of nodes. It is byte
// order, except that within a type numbers come first and then times, each in
// order of value, and that an RDF literal takes the place of its lexical form.
func Order(a, b string) int {
	keyA, valueA := sortKey(a)
	keyB, valueB := sortKey(b)
	sign := cmp.Or(strings.Compare(keyA.Text, keyB.Text), cmp.Compare(keyA.Number, keyB.Number))
	if sign == 0 && valueA.Kind != Text {
		sign = Compare(valueA, valueB)
	}
	if sign == 0 {
		sign = strings.Compare(a, b)
	}
	return sign
}
