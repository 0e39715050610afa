package formats

import (
	"bytes"
	"slices"
	"strings"
)

// HeadRows is the number of rows in which a header is looked for.
const HeadRows = 20

// sample is one of a table's first rows, as one dialect reads it.
type sample struct {
	chunk
	// cells has no empty cells at its end.
	cells [][]byte
	fault *Fault
	// after is the rest of the head.
	after chunk
}

func (s sample) filled() (n int) {
	for _, cell := range s.cells {
		n += min(len(cell), 1)
	}
	return n
}

// samples returns the first rows that are not empty.
func (d dialect) samples(head chunk) (rows []sample) {
	for len(head.text) > 0 && len(rows) < HeadRows {
		end, _ := d.rowEnd(head.text, true)
		s := sample{chunk: chunk{head.text[:end], head.line}}
		if head.cut(end); d.isEmpty(s.text) {
			continue
		}
		s.cells, _, s.fault = d.split(nil, s.text, maxColumns)
		for len(s.cells) > 0 && len(s.cells[len(s.cells)-1]) == 0 {
			s.cells = s.cells[:len(s.cells)-1]
		}
		s.after = head
		rows = append(rows, s)
	}
	return rows
}

// layOutTable finds a table's dialect and columns, and returns the head without
// its title and header.
func (r *Reader) layOutTable(head chunk) (chunk, error) {
	d, err := r.chooseDialect(head)
	if err != nil {
		return head, err
	}
	r.chunks.dialect = d
	rows := d.samples(head)
	if r.options.Records != nil && len(rows) > 0 {
		return r.layOutRecords(d, rows)
	}
	layout := r.positional(d)
	at, err := r.findHeader(&layout, rows)
	if at >= 0 {
		head, layout.header = rows[at].after, bytes.Clone(bytes.TrimSpace(rows[at].text))
	}
	if r.guessed && err == nil && at+1 < len(rows) && layout.holdsNELL(rows[at+1]) {
		r.options.Format, layout.nell = NELL, true
	}
	if len(rows) > 0 {
		layout.firstLine = rows[0].line
		layout.fitDump(rows[max(at, 0)])
		r.noteQuotes(d, rows[0])
	}
	r.newParser = func() parser { return &tableParser{tableLayout: layout} }
	return head, err
}

func (r *Reader) noteQuotes(d dialect, first sample) {
	isBare := func(cell []byte) bool { return len(cell) < 2 || cell[0] != '"' || cell[len(cell)-1] != '"' }
	if !d.quoted && len(first.cells) > 1 && !slices.ContainsFunc(first.cells[:2], isBare) {
		r.notices = append(r.notices, "the quotes in "+r.name+" were kept as part of the names; FORMAT csv removes them")
	}
}

// chooseDialect takes the delimiter under which the most cells make sense.
func (r *Reader) chooseDialect(head chunk) (dialect, error) {
	candidates := []dialect{{delimiter: '\t'}, {delimiter: ';'}}
	switch format := r.options.Format; {
	case r.options.Delimiter != 0:
		return dialect{r.options.Delimiter, format == CSV || format == NELL && r.options.Delimiter != '\t'}, nil
	case format == CSV:
		candidates = []dialect{{',', true}, {';', true}, {'\t', true}}
	case bytes.IndexByte(head.text, '\t') >= 0:
		return candidates[0], nil
	case format == NELL:
		candidates = []dialect{{',', true}, {';', true}}
	}
	best, most, tied := candidates[0], 0, false
	for _, d := range candidates {
		if cells := r.soundCells(d, d.samples(head)); cells > most {
			best, most, tied = d, cells, false
		} else if cells == most && cells > 0 {
			tied = true
		}
	}
	if tied {
		return best, Faultf(nil, "more than one separator fits these rows").WithHint("choose, as in WITH (delimiter = ';')").in(r.name, head)
	}
	return best, nil
}

// soundCells counts the cells of the rows that d reads without fault. A header
// counts for more than any rows.
func (r *Reader) soundCells(d dialect, rows []sample) (cells int) {
	if r.options.Records != nil {
		return r.soundRecordCells(rows)
	}
	p := tableParser{tableLayout: r.positional(d)}
	p.nell = false // which would rewrite the text
	for _, s := range rows {
		if _, named := byName(s.cells); named >= 2 {
			return HeadRows * maxColumns
		}
		if p.parse(&row{chunk: s.chunk}) == nil {
			cells += len(s.cells)
		} else if len(s.cells) >= p.least() {
			cells++ // The fault is better explained under this dialect.
		}
	}
	return cells
}

// byName returns the column of each role in a header, or -1, and how many it names.
func byName(cells [][]byte) (column [roles]int, named int) {
	column = [roles]int{-1, -1, -1, -1}
	var ranks [roles]int
	for i, cell := range cells {
		part, rank, known := roleOf(cell)
		if !known || column[part] >= 0 && rank >= ranks[part] {
			continue
		}
		if column[part] < 0 {
			named++
		}
		column[part], ranks[part] = i, rank
	}
	return column, named
}

// missing returns the first role that the layout needs and a header lacks, or weightRole.
func (l *tableLayout) missing(column [roles]int) role {
	for part := range weightRole {
		if column[part] < 0 && l.column[part] >= 0 {
			return part
		}
	}
	return weightRole
}

// findHeader returns the header's index in rows, or -1, and gives layout its columns.
func (r *Reader) findHeader(layout *tableLayout, rows []sample) (int, error) {
	if r.options.Header == WithoutHeader || len(rows) == 0 {
		return -1, nil
	}
	least := layout.least()
	firstFull := slices.IndexFunc(rows, func(s sample) bool { return s.filled() >= least })
	for i, s := range rows {
		column, named := byName(s.cells)
		missing := layout.missing(column)
		complete := missing == weightRole
		var fault *Fault
		switch {
		case complete && i > firstFull:
			fault = Faultf(nil, "this row looks like a header, but line %d above it looks like data", rows[firstFull].line).
				WithHint("add WITH (skip = %d) to start here, or WITH (header = false) if all are data", s.line-1)
		case complete:
			if fault = r.useHeader(layout, s.cells, column); fault == nil {
				return i, nil
			}
		case named >= 2 && (i <= firstFull || firstFull < 0) && r.options.Header == DetectHeader:
			fault = Faultf(nil, "this row looks like a header, but names no %s", missing).
				WithHint("rename a column, add INTO and a relation for pairs, or add WITH (header = true) to take the columns in order, or false if this is data")
		}
		if fault != nil {
			return -1, fault.in(r.name, s.chunk)
		}
	}
	if r.options.Header == WithHeader {
		return max(firstFull, 0), nil
	}
	return -1, nil
}

func (r *Reader) useHeader(layout *tableLayout, cells [][]byte, column [roles]int) *Fault {
	if layout.into != nil && column[relationRole] >= 0 {
		return Faultf(cells[column[relationRole]], "the file names its own relations").WithHint("leave out INTO")
	}
	var ignored []string
	for i, cell := range cells {
		if part, _, known := roleOf(cell); known && column[part] != i && bytes.EqualFold(cell, cells[column[part]]) {
			return Faultf(cell, "two columns are called %s", Show(cell)).WithHint("rename one")
		}
		if len(cell) > 0 && !slices.Contains(column[:], i) {
			ignored = append(ignored, Show(cell))
		}
	}
	if len(ignored) > 0 && !layout.nell {
		r.notices = append(r.notices, "ignored the columns that are no part of an edge: "+strings.Join(ignored, ", "))
	}
	layout.column, layout.width = column, len(cells)
	return nil
}

// NeedsHeader reports whether an edge among the first HeadRows rows of a tsv file
// would be taken for a header, unless one comes first.
func NeedsHeader(source, relation, target []byte) bool {
	_, named := byName([][]byte{source, relation, target})
	return named >= 2
}
