package exec

import (
	"slices"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/internal/prefetch"
	"github.com/kgdb/kgdb/internal/radix"
)

// columnReader evaluates a projection's columns on rows of fields.
type columnReader struct {
	columns []*bind.Expr
	fields  []bind.Slot
	// fieldOf gives the field that each column is, or -1 if it is computed.
	fieldOf []int
	saved   []uint64
}

func newColumnReader(p *bind.Projection) columnReader {
	r := columnReader{columns: p.Columns, fields: p.Keys.Slots()}
	for _, a := range p.Aggregates {
		r.fields = append(r.fields, a.Result)
	}
	if r.fields == nil { // Every column is constant, but a row needs a word to be counted by.
		r.fields = []bind.Slot{0}
	}
	for _, c := range p.Columns {
		r.fieldOf = append(r.fieldOf, slices.Index(r.fields, c.Slot))
	}
	return r
}

func (r *columnReader) cell(m *Machine, column int, row []uint64) value.Value {
	if field := r.fieldOf[column]; field >= 0 {
		return m.decode(r.columns[column].Kind, row[field])
	}
	r.saved = gather(r.saved[:0], m.words, r.fields) // The plan may be in the middle of its binding.
	scatter(m.words, r.fields, row)
	v, err := m.eval(r.columns[column])
	scatter(m.words, r.fields, r.saved)
	halt.On(err)
	return v
}

// read fills cells from rows of words, and returns the text that it charged for.
func (r *columnReader) read(m *Machine, cells []value.Value, words []uint64, named bool) (textBytes int) {
	width, fields := len(r.columns), len(r.fields)
	for column, field := range r.fieldOf {
		if kind := r.columns[column].Kind; field >= 0 {
			for i, at := field, column; at < len(cells); i, at = i+fields, at+width {
				cells[at] = m.decode(kind, words[i])
			}
			m.tick(len(cells) / width)
			continue
		}
		for i, at := 0, column; at < len(cells); i, at = i+fields, at+width {
			m.tick(1)
			cells[at] = r.cell(m, column, words[i:])
			textBytes += textSize(cells[at])
			m.charge(textSize(cells[at]))
		}
	}
	if named {
		textBytes += nameInParallel(m, cells, len(r.columns))
	}
	return textBytes
}

// nameInParallel shares nameNodes among the threads, if there are enough cells.
func nameInParallel(m *Machine, cells []value.Value, width int) (textBytes int) {
	const fewestRows = 2048
	rows := len(cells) / width
	if expected := m.Shares.Forecast(float64(rows)); expected >= fewestRows {
		m.Tx.ExpectTexts(int(expected))
	}
	parts := min(m.Threads(), rows/fewestRows)
	if parts < 2 {
		return nameNodes(m, cells, width)
	}
	sizes := make([]int, parts)
	m.inParallel(parts, func(worker *Machine, i int) {
		sizes[i] = nameNodes(worker, cells[i*rows/parts*width:(i+1)*rows/parts*width], width)
	})
	for _, size := range sizes {
		textBytes += size
	}
	return textBytes
}

// nameNodes turns the nodes among rows of cells into text, and returns the bytes
// that it charged for. It takes them as they come until it goes to the file too
// often, as when the texts outgrow the cache. It then takes the rest by id, which
// is the order in which texts are stored.
func nameNodes(m *Machine, cells []value.Value, width int) (textBytes int) {
	const freeFetches, cellsPerFetch, rowsAhead = 256, 32, 16
	allowance := m.Tx.Fetches() + freeFetches + len(cells)/cellsPerFetch
	var node, text value.Value // the latest, so that repeats share one text
	name := func(cell *value.Value) {
		if *cell != node {
			node = *cell
			text = m.named(node)
			if len(cells) < rowsPerYield/4 { // The texts of a long result would be gone again before they are read.
				prefetch.Text(text.String())
			}
			textBytes += textSize(text)
			m.charge(textSize(text))
		}
		*cell = text
	}
	var rest []sortedRow
	for column := range width {
		ahead := column // the first cell that has not been prefetched
		for at := column; at < len(cells); at += width {
			for ; ahead < min(len(cells), at+rowsAhead*width); ahead += width {
				if cells[ahead].Kind() == value.NodeKind {
					m.Tx.PrefetchText(cells[ahead].Node())
				}
			}
			switch {
			case cells[at].Kind() != value.NodeKind:
			case rest == nil && m.Tx.Fetches() < allowance:
				name(&cells[at])
			default:
				m.charge(2 * sortedRowSize)
				rest = append(rest, sortedRow{uint64(cells[at].Node()), at})
			}
		}
	}
	if rest != nil {
		radix.Sort(rest, make([]sortedRow, len(rest)), (*sortedRow).key, m.tick)
		for _, place := range rest {
			name(&cells[place.start])
		}
		m.charge(-2 * sortedRowSize * len(rest))
	}
	return textBytes
}
