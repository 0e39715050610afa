package formats

import (
	"bytes"
	"slices"
)

// The dump's columns start Entity, Relation, Value, iteration, probability.
const dumpProbability = 4

var (
	concept   = []byte("concept:")
	candidate = []byte("candidate:")
	isA       = []byte("IsA")
)

// looksLikeNELL recognises NELL's own files before their dialect is chosen, since
// they are called .csv but have tabs and no quoting: the dump's header, that of the
// ontology with concepts under it, or a first row with one of NELL's relations.
func looksLikeNELL(head chunk) bool {
	rows := slices.DeleteFunc(dialect{delimiter: '\t'}.samples(head), func(s sample) bool { return len(s.cells) < 3 })
	if len(rows) == 0 {
		return false
	}
	first := rows[0].cells
	if !bytes.EqualFold(first[0], []byte("Entity")) || !bytes.EqualFold(first[1], []byte("Relation")) {
		return IsNELL(first[0], first[1])
	}
	isDump := len(first) > dumpProbability && bytes.HasPrefix(bytes.ToLower(first[3]), []byte("iteration"))
	return isDump || slices.ContainsFunc(rows, func(s sample) bool { return bytes.HasPrefix(s.cells[0], concept) })
}

// IsNELL reports whether a table that starts with this edge is read as nell,
// unless FORMAT says otherwise.
func IsNELL(source, relation []byte) bool {
	relation = bytes.TrimPrefix(relation, candidate)
	return bytes.HasPrefix(relation, concept) ||
		string(relation) == "generalizations" && bytes.HasPrefix(bytes.TrimPrefix(source, candidate), []byte("concept"))
}

// holdsNELL recognises NELL's edges in any layout, by the first of them.
func (l *tableLayout) holdsNELL(first sample) bool {
	return l.into == nil && len(first.cells) >= l.least() && IsNELL(first.cells[l.column[sourceRole]], first.cells[l.column[relationRole]])
}

// fitDump takes a NELL table with a wide first row for the dump.
func (l *tableLayout) fitDump(first sample) {
	inOrder := [weightRole]int(l.column[:]) == [weightRole]int{0, 1, 2}
	isNamed := l.header != nil && l.column[weightRole] == 3
	if l.nell && inOrder && !isNamed && len(first.cells) > dumpProbability {
		l.column[weightRole], l.width, l.dump = dumpProbability, dumpProbability+1, true
	}
}

func addNELL(r *row, t *triple, decimalComma bool) *Fault {
	if decimalComma && !bytes.HasPrefix(t[weightRole], []byte("[")) {
		t[weightRole] = bytes.Replace(t[weightRole], []byte(","), []byte("."), 1)
	}
	weight, fault := highestProbability(t[weightRole])
	if fault != nil {
		return fault
	}
	if weight == 0 {
		r.found.unweighted++
		return nil
	}
	t[sourceRole], t[targetRole] = nellNode(r, t[sourceRole]), nellNode(r, t[targetRole])
	t[relationRole] = bytes.TrimPrefix(bytes.TrimPrefix(t[relationRole], candidate), concept)
	if string(t[relationRole]) == "generalizations" {
		t[relationRole] = isA
	}
	return t.addTo(r, weight)
}

// highestProbability reads a number or a list such as [0.75, 0.5]. The dump has
// NaN in places, which counts as 0.
func highestProbability(text []byte) (highest float64, _ *Fault) {
	if len(text) == 0 {
		return 1, nil
	}
	list := text
	if last := len(text) - 1; text[0] == '[' && text[last] == ']' {
		list = text[1:last]
	} else if slices.Contains(text, ',') {
		list = nil
	}
	for item := range bytes.SplitSeq(list, []byte{','}) {
		item = bytes.TrimSpace(item)
		if number, isNumber := parseDecimal(item); isNumber && number >= 0 {
			highest = max(highest, number)
		} else if string(item) != "NaN" {
			return 0, Faultf(text, "the probability %s is not a number of 0 or more, nor a list of them", Show(text))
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
	separator, name := name[0], name[1:]
	at := bytes.IndexByte(name, separator)
	if at < 0 {
		return r.join([]byte("category:"), name)
	}
	name[at] = ':'
	return name
}
