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

func (b *edgeBuilder) build(r *row, cells [][]byte) (fault *Fault) {
	parts := [layout.Roles][]byte{layout.Relation: b.relation}
	for role, column := range &b.Column {
		if column >= 0 && column < len(cells) {
			if parts[role], fault = b.options.value(cells[column]); fault != nil {
				return fault
			}
		}
	}
	for role := range layout.Weight {
		if len(parts[role]) == 0 {
			return b.missing(r, cells, role)
		}
		if b.oneLine && bytes.IndexByte(parts[role], '\n') >= 0 {
			return rows.Faultf(nil, "the %s spans lines, as if a quote were left open", role).
				WithHint("if it is meant to, add WITH (quoted = true)").WithFix("if quotes are part of the names", rows.Clause{Name: "quoted", Value: "false"})
		}
	}
	e := Edge{Source: parts[layout.Source], Relation: parts[layout.Relation], Target: parts[layout.Target], Weight: 1}
	if text := parts[layout.Weight]; len(text) > 0 {
		if e.Weight, fault = b.weight(r, text); fault != nil {
			return fault
		}
	}
	if b.NELL {
		if e.Weight == 0 {
			r.found.unweighted++
			return nil
		}
		renameNELL(r, &e)
	}
	if at := b.PropertyObject; at >= 0 && at < len(cells) && bytes.HasPrefix(cells[at], []byte("{")) {
		if fault := b.json.readProperties(r, cells[at]); fault != nil {
			return fault
		}
	}
	for _, p := range b.Properties {
		if p.Column >= len(cells) {
			continue
		}
		text, fault := b.options.value(cells[p.Column])
		if fault != nil {
			return fault
		}
		if len(text) > 0 {
			r.properties = append(r.properties, Property{p.Name, text})
		}
	}
	e.Properties = r.properties
	r.Edges = append(r.Edges, e)
	switch mark := parts[layout.Direction]; {
	case len(mark) == 0 && !b.Undirected:
		r.Direction = Unmarked
	case b.Undirected || layout.IsUndirected(mark):
		r.Direction = Undirected
	default:
		r.Direction = Directed
	}
	if r.Types = nil; b.Types[0] != "" || b.Types[1] != "" {
		r.Types = &b.Types
	}
	return nil
}

// missing skips a row whose end is null, and refuses one whose end is merely empty.
func (b *edgeBuilder) missing(r *row, cells [][]byte, role layout.Role) *Fault {
	var cell []byte
	if column := b.Column[role]; column >= 0 && column < len(cells) {
		cell = cells[column]
	}
	if b.options.isNull(cell) {
		r.found.nullEnds++
		return nil
	}
	fault := rows.Faultf(nil, "the %s is empty", role)
	if b.options.Nulls == nil {
		fault.WithFix("if such a row has no edge", rows.Clause{Name: "null", Value: "''"})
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
