package formats

import (
	"bytes"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/formats/rows"
)

var (
	concept   = []byte("concept:")
	candidate = []byte("candidate:")
	isA       = []byte("IsA")
)

// renameNELL gives an edge the short forms of NELL's names.
func renameNELL(r *row, e *Edge) {
	e.Source = nellNode(r, e.Source)
	e.Target = nellNode(r, e.Target)
	e.Relation = bytes.TrimPrefix(bytes.TrimPrefix(e.Relation, candidate), concept)
	if string(e.Relation) == "generalizations" {
		e.Relation = isA
	}
}

// highestProbability reads a number or a list such as [0.75, 0.5]. The dump has
// NaN in places, which counts as 0.
func highestProbability(text []byte, decimalComma bool) (highest float64, _ *Fault) {
	if len(text) == 0 {
		return 1, nil
	}
	list := text
	if last := len(text) - 1; text[0] == '[' && text[last] == ']' {
		list = text[1:last]
	} else if decimalComma {
		list = bytes.Replace(text, []byte(","), []byte("."), 1)
	} else if slices.Contains(text, ',') {
		list = nil
	}
	for item := range bytes.SplitSeq(list, []byte{','}) {
		item = bytes.TrimSpace(item)
		if number, isNumber := rows.ParseDecimal(item); isNumber && number >= 0 {
			highest = max(highest, number)
		} else if string(item) != "NaN" {
			return 0, rows.Faultf(text, "the probability %s is not a number of 0 or more, nor a list of them", rows.Show(text))
		}
	}
	return highest, nil
}

// nellNode turns concept:city:sydney and concept_city_sydney into city:sydney,
// in place, and concept:city into category:city. Literals stay as they are.
func nellNode(r *row, text []byte) []byte {
	name, isConcept := bytes.CutPrefix(bytes.TrimPrefix(text, candidate), []byte("concept"))
	if !isConcept || len(name) < 2 || name[0] != ':' && name[0] != '_' {
		return text
	}
	separator := name[0]
	name = name[1:]
	at := bytes.IndexByte(name, separator)
	if at < 0 {
		return r.join([]byte("category:"), name)
	}
	name[at] = ':'
	return name
}
