package formats

import (
	"bytes"
	"slices"

	"github.com/kgdb/kgdb/internal/phrase"
)

// tableLayout says where a table keeps the parts of its edges.
type tableLayout struct {
	dialect
	// column is that of each role, or -1.
	column [roles]int
	// width is the most cells that a row may fill.
	width int
	// header is the header's text, which joined files repeat.
	header []byte
	// firstLine is that of the first row, which may be an unknown header or a title.
	firstLine int
	into      []byte
	minWeight float64
	nell      bool
	// dump says that rows have a probability, and more columns than are read.
	dump bool
}

// positional returns the layout of a table whose columns have no names.
func (r *Reader) positional(d dialect) tableLayout {
	layout := tableLayout{dialect: d, column: [roles]int{0, 1, 2, 3}, width: 4, minWeight: r.options.MinWeight, nell: r.options.Format == NELL}
	if r.options.Into != "" {
		layout.column, layout.width, layout.into = [roles]int{0, -1, 1, 2}, 3, []byte(r.options.Into)
	}
	return layout
}

// least is the fewest cells that make an edge.
func (l *tableLayout) least() int {
	if l.dump {
		return l.width
	}
	return slices.Max(l.column[:weightRole]) + 1
}

// tableParser reads a table of triples or pairs.
type tableParser struct {
	tableLayout
	cells [][]byte
}

func (p *tableParser) parse(r *row) *Fault {
	if p.isEmpty(r.text) || p.header != nil && bytes.Equal(bytes.TrimSpace(r.text), p.header) {
		r.ignored = true
		return nil
	}
	fault := p.readEdge(r)
	if fault != nil && r.line == p.firstLine {
		fault.addHint("if this line is a title or a header, add WITH (skip = %d)", r.line)
	}
	return fault
}

func (p *tableParser) readEdge(r *row) *Fault {
	cells, rest, fault := p.split(p.cells[:0], r.text, p.width)
	if p.cells = cells; fault != nil {
		return fault
	}
	if len(cells) < p.least() {
		return p.tooShort(r.text, len(cells))
	}
	if !p.dump && !p.isEmpty(rest) {
		return Faultf(rest, "the row has more than %d cells", p.width).
			WithHint("check the delimiter and the quotes; a header can name the columns to read, and AS reads a table of records")
	}
	t := triple{relationRole: p.into}
	for part, column := range p.column {
		if column >= 0 && column < len(cells) {
			if t[part], fault = clean(cells[column]); fault != nil {
				return fault
			}
		}
	}
	if p.nell {
		return addNELL(r, &t, p.delimiter == ';')
	}
	weight, fault := parseWeight(t[weightRole], p.delimiter == ';', p.minWeight)
	if fault != nil {
		if p.into != nil && p.header == nil && fault.hint == "" {
			fault.hint = "INTO reads source, target and weight, so leave it out if the file holds triples"
		}
		return fault
	}
	return t.addTo(r, weight)
}

func (p *tableParser) tooShort(text []byte, cells int) *Fault {
	if _, fault := clean(text); fault != nil {
		return fault
	}
	fault := Faultf(nil, "the row has %s, where %d are needed", phrase.Count(cells, "cell"), p.least())
	switch {
	case cells == 1 && text[0] == '{':
		fault.hint = "for JSON, add FORMAT jsonl"
	case cells == 1 && text[0] == '<':
		fault.hint = "for N-Triples, add FORMAT nt"
	case p.header != nil || p.dump:
	case cells == 1:
		fault.hint = "WITH (delimiter = ',') names another separator, and FORMAT lines reads prose"
	case cells == 2:
		fault.hint = "a file of pairs needs INTO and a relation's name"
	}
	return fault
}
