package formats

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"
)

// role is the part that a column or key plays in an edge.
type role int

const (
	sourceRole role = iota
	relationRole
	targetRole
	weightRole
	roles
)

func (r role) String() string { return [roles]string{"source", "relation", "target", "weight"}[r] }

// roleNames lists the names of each role. Of two columns with one role the
// earlier name wins: beside a subject, "source" is where the fact came from.
var roleNames = [roles][]string{
	{"head", "subject", "entity", "source", "src", "from"},
	{"relation", "predicate", "rel"},
	{"tail", "object", "target", "value", "dst", "to"},
	{"weight", "probability", "confidence", "candidate probability"},
}

// roleOf returns the role that a name stands for, in any case, and its rank there.
func roleOf(name []byte) (_ role, rank int, known bool) {
	for r, names := range roleNames {
		for rank, known := range names {
			if len(known) == len(name) && strings.EqualFold(known, string(name)) {
				return role(r), rank, true
			}
		}
	}
	return 0, 0, false
}

// triple holds a row's values by role.
type triple [roles][]byte

// addTo adds the triple, whose names are clean, to a row as an edge.
func (t *triple) addTo(r *row, weight float64) *Fault {
	for part := range weightRole {
		if len(t[part]) == 0 {
			return Faultf(nil, "the %s is empty", part)
		}
	}
	r.edges = append(r.edges, Edge{Source: t[sourceRole], Relation: t[relationRole], Target: t[targetRole], Weight: weight})
	return nil
}

// parseWeight reads a weight. None is 1. One below least is let through, even if
// it could not be stored, since it will be left out.
func parseWeight(text []byte, decimalComma bool, least float64) (float64, *Fault) {
	if len(text) == 0 {
		return 1, nil
	}
	digits := text
	hasComma := slices.Contains(text, ',')
	if hasComma && decimalComma {
		digits = bytes.Replace(text, []byte{','}, []byte{'.'}, 1)
	}
	weight, isNumber := parseDecimal(digits)
	switch {
	case !isNumber && hasComma && !decimalComma:
		return 0, Faultf(text, "the weight %s is not a number", Show(text)).
			WithHint("write it with a point: a decimal comma is read only between semicolons")
	case !isNumber && text[0] == '"':
		return 0, Faultf(text, "the weight %s is not a number", Show(text)).WithHint("tsv is never quoted, so add FORMAT csv")
	case !isNumber:
		return 0, Faultf(text, "the weight %s is not a number", Show(text))
	case weight <= 0 && least <= 0:
		return 0, Faultf(text, "the weight %s is not above 0", Show(text)).WithHint("min_weight leaves out light edges")
	}
	return weight, nil
}

// parseDecimal refuses the other spellings that strconv knows: Inf, NaN, 0x1p3, 1_0.
func parseDecimal(text []byte) (float64, bool) {
	number, err := strconv.ParseFloat(string(text), 64)
	isOdd := func(b byte) bool { return b > '9' && b|0x20 != 'e' }
	return number, err == nil && !math.IsInf(number, 0) && !slices.ContainsFunc(text, isOdd)
}
