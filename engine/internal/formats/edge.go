package formats

import (
	"bytes"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/formats/layout"
	"github.com/kgdb/kgdb/engine/internal/formats/rows"
)

// edgeColumns are those of a format that holds only edges.
var edgeColumns = []string{"source", "relation", "target"}

// edgeBuilder makes an edge of a row's cells, whether they come from a table or from JSON.
type edgeBuilder struct {
	layout.Edges
	options  *Options
	relation []byte
	// decimalComma says that semicolons part the cells, so that a number may have a comma.
	decimalComma bool
	// oneLine says that a quoted name with a line break is taken for a stray quote.
	oneLine bool
	json    jsonRow
}

func newEdgeBuilder(f *file, edges layout.Edges) *edgeBuilder {
	d, _ := f.syntax.(rows.Dialect)
	return &edgeBuilder{
		Edges: edges, options: &f.options, relation: []byte(edges.Relation),
		decimalComma: d.Delimiter == ';', oneLine: d.Quoted && f.options.Quoted == layout.Detect,
	}
}

// build fills in the edge where it lies, since copying one shows in the time of a load.
func (b *edgeBuilder) build(r *row, cells [][]byte) *Fault {
	r.Edges = slices.Grow(r.Edges, 1)[:1]
	e := &r.Edges[0]
	e.Relation = b.relation
	e.Weight = 1
	e.Properties = nil
	for role, part := range [...]*[]byte{layout.Source: &e.Source, layout.Relation: &e.Relation, layout.Target: &e.Target} {
		column := b.Column[role]
		if column < 0 {
			continue
		}
		cell := cellAt(cells, column)
		text, fault := b.options.value(cell)
		switch {
		case fault != nil:
			return fault
		case len(text) == 0:
			return b.missing(r, cell, layout.Role(role))
		case b.oneLine && bytes.IndexByte(text, '\n') >= 0:
			return rows.Faultf(nil, "the %s spans lines, as if a quote were left open", layout.Role(role)).
				WithHint("if it is meant to, add WITH (quoted = true)").WithFix("if quotes are part of the names", rows.Clause{Name: "quoted", Value: "false"})
		}
		*part = text
	}
	var fault *Fault
	if cell := cellAt(cells, b.Column[layout.Weight]); len(cell) > 0 && !b.options.isNull(cell) {
		if e.Weight, fault = b.weight(r, cell); fault != nil {
			return fault
		}
	}
	if b.NELL {
		if renameNELL(r, e); e.Weight == 0 {
			r.found.unweighted++
			r.Edges = r.Edges[:0]
			return nil
		}
		if len(e.Relation) == 0 {
			return rows.Faultf(nil, "the relation is empty")
		}
	}
	b.mark(r, cellAt(cells, b.Column[layout.Direction]))
	if b.Properties != nil || b.PropertyObject >= 0 {
		fault = b.addProperties(r, cells)
		e.Properties = r.properties
	}
	return fault
}

// cellAt returns nothing for a column that the table or the row lacks.
func cellAt(cells [][]byte, column int) []byte {
	if column < 0 || column >= len(cells) {
		return nil
	}
	return cells[column]
}

// mark gives the row what the file says of its edge's direction and types.
func (b *edgeBuilder) mark(r *row, direction []byte) {
	switch {
	case len(direction) == 0 && !b.Undirected:
		r.Direction = Unmarked
	case b.Undirected || layout.IsUndirected(direction):
		r.Direction = Undirected
	default:
		r.Direction = Directed
	}
	if r.Types = nil; b.Types[0] != "" || b.Types[1] != "" {
		r.Types = &b.Types
	}
}

func (b *edgeBuilder) addProperties(r *row, cells [][]byte) *Fault {
	if object := cellAt(cells, b.PropertyObject); bytes.HasPrefix(object, []byte("{")) {
		if fault := b.json.readProperties(r, object); fault != nil {
			return fault
		}
	}
	for _, p := range b.Properties {
		text, fault := b.options.value(cellAt(cells, p.Column))
		if fault != nil {
			return fault
		}
		if len(text) > 0 {
			r.properties = append(r.properties, Property{p.Name, text})
		}
	}
	return nil
}

// missing skips a row whose end is null, and refuses one whose end is merely empty.
func (b *edgeBuilder) missing(r *row, cell []byte, role layout.Role) *Fault {
	r.Edges = r.Edges[:0]
	if b.options.isNull(cell) {
		r.found.nullEnds++
		return nil
	}
	fault := rows.Faultf(nil, "the %s is empty", role)
	if b.options.Nulls == nil {
		fault = fault.WithFix("if such a row has no edge", rows.Clause{Name: "null", Value: "''"})
	}
	return fault
}

// weight reads one. A weight below min_weight is let through, even if it could
// not be stored, since it will be left out.
func (b *edgeBuilder) weight(r *row, text []byte) (float64, *Fault) {
	if b.NELL {
		return highestProbability(text, b.decimalComma)
	}
	digits := bytes.TrimSpace(text)
	if len(digits) > 0 && digits[0] == '{' {
		digits = weightInDict(r, digits)
	}
	hasComma := slices.Contains(digits, ',')
	if hasComma && b.decimalComma {
		digits = bytes.Replace(digits, []byte{','}, []byte{'.'}, 1)
	}
	weight, isNumber := rows.ParseDecimal(digits)
	const without = "to load the edges without weights"
	noWeights := rows.Clause{Name: "weight", Value: layout.None}
	switch {
	case len(digits) == 0:
		return 1, nil
	case !isNumber && b.options.Nulls == nil && slices.Contains(usualNulls, string(digits)):
		return 0, rows.Faultf(text, "the weight %s is not a number", rows.Show(text)).
			WithHint("on_error = skip leaves out the row").WithFix("to give such an edge the weight 1", rows.Clause{Name: "null", Value: layout.Literal(string(digits))})
	case !isNumber && hasComma && !b.decimalComma:
		return 0, rows.Faultf(text, "the weight %s is not a number", rows.Show(text)).
			WithHint("write it with a point: a decimal comma is read only between semicolons").WithFix(without, noWeights)
	case !isNumber:
		return 0, rows.Faultf(text, "the weight %s is not a number", rows.Show(text)).
			WithHint("on_error = skip leaves out the row").WithFix(without, noWeights)
	case weight <= 0 && b.options.MinWeight <= 0:
		return 0, rows.Faultf(text, "the weight %s is not above 0", rows.Show(text)).
			WithHint("min_weight leaves out light edges, and properties keeps any number").WithFix(without, noWeights)
	}
	return weight, nil
}

// weightInDict returns the weight among an edge's attributes as networkx writes
// them, such as {'weight': 3}, or nothing. Other text comes back whole.
func weightInDict(r *row, text []byte) []byte {
	if string(text) != "{}" && (!bytes.HasPrefix(text, []byte("{'")) || text[len(text)-1] != '}') {
		return text
	}
	_, weight, found := bytes.Cut(text, []byte("'weight': "))
	if attributes := bytes.Count(text, []byte("': ")); attributes > 1 || attributes == 1 && !found {
		r.found.ignored.add("the attributes besides weight")
	}
	if !found {
		return nil
	}
	weight = weight[:bytes.IndexAny(weight, ",)}")]
	return weight[bytes.IndexByte(weight, '(')+1:] // as in np.float64(3.0)
}
