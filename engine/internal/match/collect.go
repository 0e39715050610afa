package match

import (
	"slices"

	"github.com/kgdb/kgdb/engine/internal/value"
)

// leastSorted is the fewest rows that ORDER BY with LIMIT lets pile up.
const leastSorted = 256

// collector keeps the rows that ORDER BY, LIMIT and OFFSET select. Until the end
// they are words, which take a quarter of a cell's room and hold no pointers.
type collector struct {
	*layout
	limit, offset int
	offered       int
	// words holds the kept rows end to end, and then the one that is on offer.
	words []uint64
	// worst is the last of the first offset+limit rows at the latest sort, if there
	// were that many. A row that does not beat it is dropped at its first cell or two.
	worst []value.Value
	// beaten is the latest word of the first key that lost to worst, or nullWord.
	beaten  uint64
	touched byte // keeps the compiler from dropping the reads that fetch texts early
}

func (c *collector) start(limit, offset int) {
	c.limit, c.offset, c.offered = limit, offset, 0
	c.words, c.beaten = c.words[:0], nullWord
}

// run takes a binding as a row.
func (c *collector) run(m *machine, _ uint64) bool {
	row := c.nextRow(m)
	for i := range row {
		row[i] = m.values[c.columns[i].slot]
	}
	return c.offer(m, row)
}

// nextRow returns the place for the words of the next row to offer.
func (c *collector) nextRow(m *machine) []uint64 {
	c.words = grow(m, c.words, len(c.columns))
	return c.words[len(c.words) : len(c.words)+len(c.columns)]
}

// offer keeps the row from nextRow if it may be needed, and reports whether more are wanted.
func (c *collector) offer(m *machine, row []uint64) bool {
	c.offered++
	wanted := c.offset + c.limit
	if c.order == nil {
		if c.offered > c.offset {
			c.keep(m)
		}
		return c.offered < wanted
	}
	if c.worst == nil || c.beatsWorst(m, row) {
		if c.keep(m); len(c.words)/len(row)/2 >= max(wanted, leastSorted) {
			c.trim(m, wanted)
		}
	}
	return true
}

// keep charges for the row's cells at once, so that too large a result is refused early.
func (c *collector) keep(m *machine) {
	c.words = c.words[:len(c.words)+len(c.columns)]
	m.charge(value.Size * len(c.columns))
}

func (c *collector) beatsWorst(m *machine, row []uint64) bool {
	if first := row[c.order[0].column]; first == c.beaten && first != nullWord {
		return false
	}
	for i, key := range c.order {
		sign := key.sign * compareValues(c.columns[key.column].cell(m, row[key.column]), c.worst[key.column])
		if sign > 0 && i == 0 {
			c.beaten = row[key.column]
		}
		if sign != 0 {
			return sign < 0
		}
	}
	return false
}

// trim keeps only the first rows in order.
func (c *collector) trim(m *machine, rows int) {
	width := len(c.columns)
	cells, textBytes := c.cells(m)
	first := sortRows(m, cells, width, c.order)[:rows]
	c.worst = slices.Clone(cells[first[rows-1].start:][:width])
	c.words = append(c.words[:0], gatherRows(m, c.words, first, width)...)
	m.charge(-textBytes - value.Size*(len(cells)-len(c.words)))
}

// cells turns the kept words into values, and returns the text that it charged
// for. Naming a node is a cache miss or two, and in a loop this short the
// processor waits for several at once.
func (c *collector) cells(m *machine) (cells []value.Value, textBytes int) {
	width, column := len(c.columns), 0
	cells = make([]value.Value, len(c.words))
	for i, word := range c.words {
		if i >= width && word == c.words[i-width] {
			cells[i] = cells[i-width]
		} else {
			cells[i] = c.columns[column].cell(m, word)
			size := textSize(cells[i])
			textBytes += size
			m.charge(size)
		}
		if column++; column == width {
			column = 0
			m.tick(1)
		}
	}
	return cells, textBytes
}

// finish returns the result.
func (c *collector) finish(m *machine) value.Result {
	cells, _ := c.cells(m)
	if c.order != nil {
		rows := sortRows(m, cells, len(c.columns), c.order)
		end := min(len(rows), c.offset+c.limit)
		rows = rows[min(c.offset, end):end]
		m.charge(value.Size * len(rows) * len(c.headings))
		cells, c.worst = gatherRows(m, cells, rows, len(c.headings)), nil
	} else if !m.large {
		c.touch(cells)
	}
	return value.Result{Columns: c.headings, Cells: cells}
}

// touch fetches texts into the processor's cache together, where the caller would wait for each.
func (c *collector) touch(cells []value.Value) {
	for _, cell := range cells {
		if textSize(cell) > 0 {
			c.touched += cell.String()[0]
		}
	}
}

// gatherRows returns the first width items of each of some rows.
func gatherRows[T any](m *machine, items []T, rows []sortedRow, width int) []T {
	gathered := make([]T, 0, len(rows)*width)
	for _, row := range rows {
		m.tick(1)
		gathered = append(gathered, items[row.start:row.start+width]...)
	}
	return gathered
}
