package exec

import (
	"slices"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/internal/prefetch"
	"github.com/kgdb/kgdb/internal/radix"
	"github.com/kgdb/kgdb/storage"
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
	const freeFetches, cellsPerFetch, rowsPerBatch = 256, 32, 32
	allowance := m.Tx.Fetches() + freeFetches + len(cells)/cellsPerFetch
	var latest string // the text of node, so that repeats share it
	node := NoNode
	name := func(cell *value.Value, cached string) {
		if cell.Node() != node {
			node = cell.Node()
			if latest = cached; latest == "" {
				latest = m.Tx.Text(node)
			}
			textBytes += len(latest)
			m.tick(1 + len(latest)/bytesPerTick)
			m.charge(len(latest))
		}
		*cell = value.Text(latest)
	}
	var rest []sortedRow
	var places [rowsPerBatch]int
	var nodes [rowsPerBatch]storage.NodeID
	var texts [rowsPerBatch]string
	for column := range width {
		for next := column; next < len(cells); {
			count := 0
			for ; next < len(cells) && count < rowsPerBatch; next += width {
				if cell := &cells[next]; cell.Kind() == value.NodeKind {
					places[count] = next
					nodes[count] = cell.Node()
					count++
				}
			}
			m.Tx.CachedTexts(nodes[:count], texts[:])
			if count > 0 && places[0] < rowsPerBatch*width { // Later texts would be gone again before they are read.
				for _, text := range texts[:count] {
					prefetch.Text(text)
				}
			}
			for i, at := range places[:count] {
				if texts[i] != "" || rest == nil && m.Tx.Fetches() < allowance {
					name(&cells[at], texts[i])
				} else {
					m.charge(2 * sortedRowSize)
					rest = append(rest, sortedRow{uint64(nodes[i]), at})
				}
			}
		}
	}
	if rest != nil {
		radix.Sort(rest, make([]sortedRow, len(rest)), (*sortedRow).key, m.tick)
		for _, place := range rest {
			name(&cells[place.start], "")
		}
		m.charge(-2 * sortedRowSize * len(rest))
	}
	return textBytes
}
