package match

import (
	"unsafe"

	"github.com/kgdb/kgdb/engine/internal/value"
)

// rowSource gives the cells of one row on demand, since naming a node is dear.
type rowSource interface {
	cell(m *machine, column int) value.Value
}

// leastSorted is the fewest rows that ORDER BY with LIMIT lets pile up.
const leastSorted = 256

// collector keeps the rows that ORDER BY, LIMIT and OFFSET select.
type collector struct {
	*layout
	limit, offset int
	cells         []value.Value
	offered       int
	// worst is the last of the first offset+limit rows at the latest sort, if there
	// were that many. A row that does not beat it is dropped at its first cell or two.
	worst []value.Value
	// usual is the size of the last result, which the next is likely to be near.
	usual int
}

func (c *collector) start(limit, offset int) {
	c.limit, c.offset, c.offered = limit, offset, 0
}

// run takes a binding as a row.
func (c *collector) run(m *machine, _ uint64) bool { return c.add(m, c) }

func (c *collector) cell(m *machine, column int) value.Value {
	return c.columns[column].of(m, m.values)
}

// add offers a row, and reports whether more are wanted.
func (c *collector) add(m *machine, row rowSource) bool {
	c.offered++
	if c.order == nil {
		if c.offered > c.offset {
			c.keep(m, row)
		}
		return c.offered < c.offset+c.limit
	}
	if c.worst == nil || c.beatsWorst(m, row) {
		c.keep(m, row)
		if wanted := c.offset + c.limit; c.kept()/2 >= max(wanted, leastSorted) {
			c.cells = c.sorted(m, 0, len(c.columns))
			c.worst = c.row(wanted - 1)
		}
	}
	return true
}

func (c *collector) kept() int { return len(c.cells) / len(c.columns) }

func (c *collector) row(i int) []value.Value {
	return c.cells[i*len(c.columns) : (i+1)*len(c.columns)]
}

func (c *collector) keep(m *machine, row rowSource) {
	c.cells = grow(m, c.cells, max(len(c.columns), c.usual-len(c.cells)))
	for i := range c.columns {
		cell := row.cell(m, i)
		m.charge(textSize(cell))
		c.cells = append(c.cells, cell)
	}
}

func textSize(v value.Value) int {
	if v.Kind() != value.TextKind {
		return 0
	}
	return len(v.String())
}

func (c *collector) beatsWorst(m *machine, row rowSource) bool {
	for _, key := range c.order {
		if sign := compareValues(row.cell(m, key.column), c.worst[key.column]); sign != 0 {
			return sign*key.sign < 0
		}
	}
	return false
}

// sortedRow is the index in cells of a row's start, and the rank of its first
// key, which settles most comparisons without a look at the row.
type sortedRow struct {
	first rank
	start int
}

// sorted returns the first width columns of the kept rows from skip up to
// offset+limit, in order. It gives up the memory of what was kept.
func (c *collector) sorted(m *machine, skip, width int) []value.Value {
	rows := grow[sortedRow](m, nil, c.kept())
	for start := 0; start < len(c.cells); start += len(c.columns) {
		m.tick(1)
		rows = append(rows, sortedRow{rankOf(c.cells[start+c.order[0].column]), start})
	}
	sortFunc(m, rows, c.compareRows)
	end := min(len(rows), c.offset+c.limit)
	chosen := rows[min(skip, end):end]
	cells := grow[value.Value](m, nil, len(chosen)*width)
	for _, row := range chosen {
		m.tick(1)
		cells = append(cells, c.cells[row.start:row.start+width]...)
	}
	m.charge(cellText(m, cells) - cellText(m, c.cells) - value.Size*cap(c.cells) - int(unsafe.Sizeof(sortedRow{}))*cap(rows))
	return cells
}

func cellText(m *machine, cells []value.Value) (size int) {
	for _, cell := range cells {
		m.tick(1)
		size += textSize(cell)
	}
	return size
}

func (c *collector) compareRows(a, b sortedRow) int {
	if sign := a.first.compare(b.first); sign != 0 {
		return sign * c.order[0].sign
	}
	for _, key := range c.order {
		if sign := compareValues(c.cells[a.start+key.column], c.cells[b.start+key.column]); sign != 0 {
			return sign * key.sign
		}
	}
	return 0
}

// finish returns the result and forgets it.
func (c *collector) finish(m *machine) value.Result {
	const mostUsual = 64
	cells := c.cells
	if c.order != nil {
		cells = c.sorted(m, c.offset, len(c.headings))
	}
	c.cells, c.worst, c.usual = nil, nil, min(mostUsual, (3*c.usual+2*len(cells))/4)
	return value.Result{Columns: c.headings, Cells: cells}
}
