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

// cells turns the kept words into values, and returns the text that it charged for.
func (c *collector) cells(m *machine) (cells []value.Value, textBytes int) {
	cells = make([]value.Value, len(c.words))
	for i := range c.columns {
		n := namer{column: &c.columns[i], word: nullWord}
		if named := c.nameAsFound(m, cells, i, &n); named < len(cells) {
			c.nameByID(m, cells[named:], c.words[named:], &n)
		}
		textBytes += n.textBytes
	}
	return cells, textBytes
}

// nameAsFound fills a column, and returns the index at which it stopped. It stops
// early if it goes to the file too often, as when the texts outgrow the cache.
func (c *collector) nameAsFound(m *machine, cells []value.Value, column int, n *namer) (at int) {
	const freeFetches, rowsPerFetch = 1024, 16
	allowance := m.tx.Fetches() + freeFetches + len(cells)/len(c.columns)/rowsPerFetch
	for at = column; at < len(cells) && m.tx.Fetches() < allowance; at += len(c.columns) {
		cells[at] = n.name(m, c.words[at])
	}
	return at
}

// nameByID fills the column that starts cells, in the order in which texts are stored.
func (c *collector) nameByID(m *machine, cells []value.Value, words []uint64, n *namer) {
	width := len(c.columns)
	count := (len(cells) + width - 1) / width
	m.charge(2 * sortedRowSize * count)
	defer m.charge(-2 * sortedRowSize * count)
	places := make([]sortedRow, count)
	for i := range places {
		places[i] = sortedRow{words[i*width], i * width}
	}
	radixSort(m, places, make([]sortedRow, count), (*sortedRow).key)
	for _, place := range places {
		cells[place.start] = n.name(m, place.digest)
	}
}

// namer turns the words of a column into cells. Equal words in a row share one text.
type namer struct {
	column    *column
	word      uint64
	cell      value.Value
	textBytes int
}

func (n *namer) name(m *machine, word uint64) value.Value {
	if m.tick(1); word != n.word {
		n.word, n.cell = word, n.column.cell(m, word)
		size := textSize(n.cell)
		n.textBytes += size
		m.charge(size)
	}
	return n.cell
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
