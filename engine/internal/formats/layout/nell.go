package layout

import (
	"bytes"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/formats/rows"
)

// dumpNames are those of the first columns of NELL's dump, whose own are long and differ between its files.
var dumpNames = []string{"entity", "relation", "value", "iteration", "probability", "source"}

const dumpProbability = 4

// LooksLikeNELL recognises NELL's own files before their dialect is chosen, since
// they are called .csv but have tabs and no quoting: the dump's header, that of the
// ontology with concepts under it, or a first row with one of NELL's relations.
func LooksLikeNELL(head rows.Chunk) bool {
	s := slices.DeleteFunc(sampleOf(rows.Dialect{Delimiter: '\t'}, head, headerRows, nil), func(row sampleRow) bool { return len(row.cells) < 3 })
	if len(s) == 0 {
		return false
	}
	first := s[0].cells
	if !strings.EqualFold(first[0], "Entity") || !strings.EqualFold(first[1], "Relation") {
		return IsNELL([]byte(first[0]), []byte(first[1]))
	}
	isDump := len(first) > dumpProbability && strings.HasPrefix(strings.ToLower(first[3]), "iteration")
	return isDump || slices.ContainsFunc(s.column(0), func(cell string) bool { return strings.HasPrefix(cell, "concept:") })
}

// IsNELL reports whether a table that starts with this edge is read as nell,
// unless FORMAT says otherwise.
func IsNELL(source, relation []byte) bool {
	const candidate = "candidate:"
	relation = bytes.TrimPrefix(relation, []byte(candidate))
	return bytes.HasPrefix(relation, []byte("concept:")) ||
		string(relation) == "generalizations" && bytes.HasPrefix(bytes.TrimPrefix(source, []byte(candidate)), []byte("concept"))
}

// findNELL recognises NELL's edges in any layout of text, and gives the dump,
// which it knows by its wide rows, its columns.
func (g *guess) findNELL() (isDump bool) {
	e := &g.Edges
	ends := [Weight]int(e.Column[:])
	if ends == [Weight]int(noColumns[:]) {
		ends = [Weight]int{0, 1, 2}
	}
	_, isText := g.Syntax.(rows.Dialect)
	e.NELL = g.file.Kind == NELL
	if sources, relations := g.Sample(ends[Source]), g.Sample(ends[Relation]); isText && !g.file.Named && e.Relation == "" && len(sources) > 0 && len(relations) > 0 {
		e.NELL = e.NELL || IsNELL([]byte(sources[0]), []byte(relations[0]))
	}
	if !e.NELL || ends != [Weight]int{0, 1, 2} || e.Column[Weight] == 3 || g.Width <= dumpProbability {
		return false
	}
	e.Column = [Roles]int{0, 1, 2, dumpProbability, -1}
	e.Least = dumpProbability + 1
	e.Open = true
	g.Names = slices.Concat(dumpNames, g.Names[min(len(dumpNames), len(g.Names)):])
	return true
}
