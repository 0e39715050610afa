package formats

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/formats/layout"
	"github.com/kgdb/kgdb/engine/internal/formats/rows"
	"github.com/kgdb/kgdb/internal/phrase"
)

// openTable prepares to read a table, unless its layout was refused.
func (f *file) openTable(table *layout.Table, refusal *Fault) error {
	o := &f.options
	var fields []field
	if refusal == nil && o.Purpose == layout.AsRecords && len(table.Names) > 0 {
		fields, refusal = f.planColumns(table)
	}
	if refusal == nil && o.Purpose == layout.AsEdges {
		refusal = checkEnds(table)
	}
	if f.columns = table.Names; refusal != nil {
		return f.describe(refusal)
	}
	f.source.Unread(table.Body)
	f.found.passedOver += table.PassedOver
	f.found.notices = table.Notices
	f.kinds = table.Edges.Kinds
	if table.Names == nil && o.Purpose == layout.AsCells {
		f.columns = make([]string, table.Width)
	}
	for _, name := range table.Edges.Ignored {
		f.found.ignored.add(name)
	}
	f.noticeNulls(table, fields)
	f.noticeFloatIDs(table)
	f.newParser = func() parser {
		p := &tableParser{Table: table, least: 1, most: table.Width}
		if _, isText := table.Syntax.(rows.Dialect); table.Width > 1 || !isText {
			p.header = bytes.TrimSpace(table.Header.Text)
		}
		switch o.Purpose {
		case layout.AsEdges:
			p.least = table.Edges.Least
			p.most = table.Edges.Most
			p.build = newEdgeBuilder(f, table.Edges).build
		case layout.AsRecords:
			p.build = newRecord(f).builder(fields)
		default:
			p.build = (&cellBuilder{options: o, width: table.Width}).build
		}
		return p
	}
	return nil
}

// checkEnds refuses a column of lists as an end, since each whole list would name one node.
func checkEnds(table *layout.Table) *Fault {
	for _, column := range []int{table.Edges.Column[layout.Source], table.Edges.Column[layout.Target]} {
		if column >= 0 && column < len(table.Names) && slices.Contains(table.Lists, table.Names[column]) {
			return rows.Faultf(nil, "the column %s holds lists, but an edge has one node at each end", rows.Show(table.Names[column])).
				WithHint("give each item a row of its own, or read the rows as records with AS")
		}
	}
	return nil
}

// usualNulls are what programs write for a missing value.
var usualNulls = []string{"NA", "N/A", "n/a", "#N/A", "NULL", "null", "NaN", "nan", "None", `\N`, "-", "?"}

// noticeNulls points out a cell that looks like a missing value and is about to become a hub.
func (f *file) noticeNulls(table *layout.Table, fields []field) {
	var cells []string
	if f.options.Purpose == layout.AsEdges {
		cells = slices.Concat(table.Sample(table.Edges.Column[layout.Source]), table.Sample(table.Edges.Column[layout.Target]))
	}
	for column, field := range fields {
		if field.relation != nil {
			cells = append(cells, table.Sample(column)...)
		}
	}
	counts := map[string]int{}
	for _, cell := range cells {
		if len(cell) <= len("NULL") {
			counts[cell]++
		}
	}
	for _, null := range usualNulls {
		if counts[null] >= max(2, len(cells)/200) && !slices.Contains(f.options.Nulls, null) {
			f.found.notices = append(f.found.notices, fmt.Sprintf("%s is in %d of the first cells, and is taken as a name; if it means no value, add WITH (null = %s)",
				null, counts[null], layout.Literal(null)))
		}
	}
}

// noticeFloatIDs points out an id that is 7 at one end and 7.0 at the other.
// pandas writes a column of whole numbers so once it has had a missing value.
func (f *file) noticeFloatIDs(table *layout.Table) {
	if f.options.Purpose != layout.AsEdges {
		return
	}
	cells := slices.Concat(table.Sample(table.Edges.Column[layout.Source]), table.Sample(table.Edges.Column[layout.Target]))
	for _, cell := range cells {
		if whole, isFloat := strings.CutSuffix(cell, ".0"); isFloat && slices.Contains(cells, whole) {
			f.found.notices = append(f.found.notices, fmt.Sprintf("%s and %s are different names; if they are one id, write the columns alike, as pandas does after astype('Int64')", whole, cell))
			return
		}
	}
}

// tableParser cuts the rows of a table into cells, for a builder.
type tableParser struct {
	*layout.Table
	// header is the header's text, which joined files repeat.
	header      []byte
	least, most int
	build       func(r *row, cells [][]byte) *Fault
	cells       [][]byte
}

func (p *tableParser) parse(r *row) *Fault {
	if p.IsEmpty(r.text) || len(p.header) > 0 && bytes.Equal(bytes.TrimSpace(r.text), p.header) {
		r.ignored = true
		return nil
	}
	if isComment, fault := p.IsComment(r.text); isComment {
		r.ignored = true
		r.found.passedOver++
		return nil
	} else if fault != nil {
		return fault
	}
	cells, rest, fault := p.Split(p.cells[:0], r.text, p.most)
	switch p.cells = cells; {
	case fault != nil:
		return fault
	case len(cells) < p.least:
		if _, fault := rows.Clean(p.Text(r.text)); fault != nil {
			return fault
		}
		return rows.Faultf(nil, "there %s, where %d are needed", thereAre(len(cells), "cell"), p.least)
	case len(rest) > 0 && !p.Edges.Open && !p.IsEmpty(rest):
		return rows.Faultf(rest, "there are more than %s", phrase.Count(p.most, "cell")).WithHint("check the delimiter and the quotes")
	}
	if fault := p.CheckQuotes(cells); fault != nil {
		return fault
	}
	return p.build(r, cells)
}

func thereAre(n int, noun string) string {
	if n == 1 {
		return "is " + phrase.Count(n, noun)
	}
	return "are " + phrase.Count(n, noun)
}

// cellBuilder gives a row's cells as they are.
type cellBuilder struct {
	options *Options
	width   int
	cells   [][]byte
}

func (b *cellBuilder) build(r *row, cells [][]byte) (fault *Fault) {
	b.cells = append(b.cells[:0], make([][]byte, b.width)...)
	for i := 0; i < len(cells) && fault == nil; i++ {
		b.cells[i], fault = b.options.value(cells[i])
	}
	r.Cells = b.cells
	return fault
}

// value returns a cell as text in NFC, or nothing if it is null.
func (o *Options) value(cell []byte) ([]byte, *Fault) {
	if o.isNull(cell) {
		return nil, nil
	}
	if o.Format.isDelimited() {
		return rows.Clean(cell)
	}
	return rows.CleanDecoded(cell)
}

func (o *Options) isNull(cell []byte) bool {
	return len(o.Nulls) > 0 && slices.ContainsFunc(o.Nulls, func(null string) bool { return null == string(cell) })
}

// planColumns decides what becomes of each column of some records.
func (f *file) planColumns(table *layout.Table) ([]field, *Fault) {
	o := &f.options
	var met, seen set
	var fields []field
	var unmarkedLists []string
	for column, name := range table.Names {
		planned := o.plan(name, &met)
		key := strings.ToLower(name)
		if seen[key] && (planned.isID || planned.relation != nil) {
			return nil, rows.Faultf(nil, "two columns are called %s", rows.Show(name)).In(table.Header).
				WithHint("rename them with WITH (header = true, columns = (...)), and check that this row is the header")
		}
		seen.add(key)
		if planned.list && o.Records.ListSeparator == "" {
			table.Notices = append(table.Notices, otherSeparator(name, table.Sample(column))...)
		}
		planned.list = planned.list || slices.Contains(table.Lists, name)
		if planned.relation != nil && !planned.list && !planned.prose && holdsLists(table.Sample(column)) {
			unmarkedLists = append(unmarkedLists, layout.Literal(name))
		}
		fields = append(fields, planned)
	}
	for _, name := range o.namedFields() {
		if !met[strings.ToLower(name)] {
			return nil, layout.NoSuchColumn(name, table.Names).In(table.Header)
		}
	}
	if len(fields) == 1 && !fields[0].prose && o.Records.Fields == nil {
		fault := rows.Faultf(nil, "the header has only one column").In(table.Header)
		if o.Format.isDelimited() {
			fault = fault.WithHint("the option delimiter names a separator").WithFix("if each line is a text", rows.Clause{Name: "FORMAT", Value: "lines"})
		}
		return nil, fault
	}
	if unmarkedLists != nil {
		table.Notices = append(table.Notices, fmt.Sprintf("took each list in brackets as one name; WITH (lists = (%s)) gives each item an edge", strings.Join(unmarkedLists, ", ")))
	}
	if table.Names[0] == "" && !slices.ContainsFunc(fields, func(f field) bool { return f.isID }) && o.Format.isDelimited() {
		table.Notices = append(table.Notices, "ignored the first column, which has no name; the option columns can name it id")
	}
	return fields, nil
}

// holdsLists reports whether there are cells, and all are lists as pandas writes them.
func holdsLists(cells []string) bool {
	return len(cells) > 0 && !slices.ContainsFunc(cells, func(cell string) bool {
		_, isList := bracketedItems([]byte(cell))
		return !isList
	})
}

// otherSeparator returns a notice if a column of lists seems to have no semicolons between its items.
func otherSeparator(name string, cells []string) []string {
	has := func(separator string) bool {
		return slices.ContainsFunc(cells, func(cell string) bool { return cell[0] != '[' && strings.Contains(cell, separator) })
	}
	for _, separator := range []string{"|", ","} {
		if has(separator) && !has(";") {
			return []string{fmt.Sprintf("the lists in %s have no semicolons; if %s parts their items, add WITH (list_separator = '%s')", name, separator, separator)}
		}
	}
	return nil
}
