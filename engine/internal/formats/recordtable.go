package formats

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/spell"
	"github.com/kgdb/kgdb/internal/phrase"
)

// recordHeader returns the index of the header: the row that names the id, unless
// one as full is above it, or else the first with two cells. Titles come before it.
func (r *Reader) recordHeader(rows []sample) int {
	fullest := 0
	for i, s := range rows {
		namesID := func(cell []byte) bool { return strings.EqualFold(string(cell), r.options.Records.idName()) }
		if s.filled() > fullest && slices.ContainsFunc(s.cells, namesID) {
			return i
		}
		fullest = max(fullest, s.filled())
	}
	isOneColumn := len(rows) > 0 && strings.EqualFold(string(bytes.TrimSpace(rows[0].text)), defaultText)
	if isOneColumn {
		return 0
	}
	return max(slices.IndexFunc(rows, func(s sample) bool { return s.filled() >= 2 }), 0)
}

// soundRecordCells counts the cells of the header and of the rows that fit under it.
func (r *Reader) soundRecordCells(rows []sample) (cells int) {
	if len(rows) == 0 {
		return 0
	}
	rows = rows[r.recordHeader(rows):]
	width := len(rows[0].cells)
	for _, s := range rows {
		if s.fault == nil && width > 1 && len(s.cells) <= width {
			cells += len(s.cells)
		}
	}
	return cells
}

func (r *Reader) layOutRecords(d dialect, rows []sample) (chunk, error) {
	at := r.recordHeader(rows)
	header := rows[at]
	fields, fault := r.planColumns(header)
	if fault != nil {
		return chunk{}, fault.in(r.name, header.chunk)
	}
	if at > 0 && !slices.ContainsFunc(fields, func(f field) bool { return f.isID }) {
		r.notices = append(r.notices, "took "+Show(bytes.TrimSpace(header.text))+" as the header, and what is above it as a title")
	}
	text := bytes.Clone(bytes.TrimSpace(header.text))
	r.newParser = func() parser {
		return &recordTableParser{dialect: d, record: newRecord(r), fields: fields, header: text}
	}
	return header.after, nil
}

func (r *Reader) planColumns(header sample) ([]field, *Fault) {
	options, met, seen := r.options.Records, map[string]bool{}, map[string]bool{}
	var names []string
	var fields []field
	for _, cell := range header.cells {
		name, fault := clean(cell)
		if fault != nil {
			return nil, fault
		}
		f, key := options.plan(string(name), met), strings.ToLower(string(name))
		if seen[key] && (f.isID || f.relation != nil) {
			return nil, Faultf(cell, "two columns are called %s", Show(cell)).WithHint("rename one, and check that this row is the header")
		}
		seen[key], names, fields = true, append(names, string(name)), append(fields, f)
	}
	if name := options.unmet(met); name != "" && header.fault == nil {
		return nil, Faultf(nil, "no column is called %s", Show(name)).
			WithHint("%s", cmp.Or(spell.Hint(name, names), "check that this row is the header"))
	}
	if len(fields) == 1 && !fields[0].prose && options.Fields == nil && header.fault == nil {
		return nil, Faultf(nil, "the header has only one column, %s", Show(names[0])).
			WithHint("add FORMAT lines if each line is a text, or name the separator, as in WITH (delimiter = ',')")
	}
	if slices.Contains(names, "") {
		r.notices = append(r.notices, "ignored a column that has no name")
	}
	return fields, header.fault
}

// recordTableParser reads a table with a record in each row.
type recordTableParser struct {
	dialect
	record
	fields []field
	header []byte
	cells  [][]byte
}

func (p *recordTableParser) parse(r *row) *Fault {
	if p.isEmpty(r.text) || len(p.fields) > 1 && bytes.Equal(bytes.TrimSpace(r.text), p.header) {
		r.ignored = true
		return nil
	}
	cells, rest, fault := p.split(p.cells[:0], r.text, len(p.fields))
	switch p.cells = cells; {
	case fault != nil:
		return fault
	case len(cells) < len(p.fields):
		return Faultf(nil, "the row has %s, where the header has %d", phrase.Count(len(cells), "cell"), len(p.fields))
	case !p.isEmpty(rest):
		return Faultf(rest, "the row has more cells than the header's %d", len(p.fields)).
			WithHint("check the delimiter and the quotes; WITH (skip = 1) passes over a title")
	}
	p.start()
	for i, f := range p.fields {
		if !f.isID && f.relation == nil {
			continue
		}
		text, fault := clean(cells[i])
		if fault != nil {
			return fault
		}
		p.add(r, f, text)
	}
	return p.finish(r)
}
