package match

import (
	"slices"
	"unsafe"

	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/storage"
)

// rowSource gives the cells of one row on demand, since naming a node is dear.
type rowSource interface {
	cell(m *machine, column int) value.Value
	// binding returns the values of the row's variables.
	binding(m *machine) []uint64
}

const (
	// leastSorted is the fewest rows that ORDER BY with LIMIT lets pile up.
	leastSorted = 256
	// namedTogether is how many nodes wait for their texts.
	namedTogether = 32
)

// collector keeps the rows that ORDER BY, LIMIT and OFFSET select.
type collector struct {
	*layout
	limit, offset int
	cells         []value.Value
	offered       int
	// worst is the last of the first offset+limit rows at the latest sort, if there
	// were that many. A row that does not beat it is dropped at its first cell or two.
	worst []value.Value
	// unnamed holds the indexes of the cells that hold a node's id for now.
	unnamed []int
	touched byte // keeps the compiler from dropping the reads that fetch texts early
}

func (c *collector) start(limit, offset int) {
	c.limit, c.offset, c.offered = limit, offset, 0
}

// run takes a binding as a row.
func (c *collector) run(m *machine, _ uint64) bool { return c.add(m, c) }

func (c *collector) cell(m *machine, column int) value.Value {
	return c.columns[column].of(m, m.values)
}

func (c *collector) binding(m *machine) []uint64 { return m.values }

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
	c.cells = grow(m, c.cells, len(c.columns))
	for i := range c.columns {
		if column := &c.columns[i]; column.isNode() {
			c.unnamed = append(c.unnamed, len(c.cells))
			c.cells = append(c.cells, value.Int(row.binding(m)[column.slot]))
		} else {
			c.cells = append(c.cells, row.cell(m, i))
			m.charge(textSize(c.cells[len(c.cells)-1]))
		}
	}
	if len(c.unnamed) >= namedTogether {
		c.nameNodes(m)
	}
}

// nameNodes replaces ids by texts. Each is a cache miss or two, and in loops
// this short the processor waits for several at once.
func (c *collector) nameNodes(m *machine) {
	for _, at := range c.unnamed {
		text := m.text(storage.NodeID(c.cells[at].Int()))
		c.cells[at] = value.Text(text)
		m.charge(len(text))
	}
	for _, at := range c.unnamed {
		c.touched += c.cells[at].String()[0]
	}
	c.unnamed = c.unnamed[:0]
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
	c.nameNodes(m)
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

// finish returns the result. A small one is a copy, so that it is allocated
// once and at its size, and the next run finds the buffer in the cache.
func (c *collector) finish(m *machine) value.Result {
	c.nameNodes(m)
	result := value.Result{Columns: c.headings, Cells: c.cells}
	switch {
	case c.order != nil:
		result.Cells, c.cells, c.worst = c.sorted(m, c.offset, len(c.headings)), nil, nil
	case !m.large:
		result.Cells = slices.Clone(c.cells)
		clear(c.cells)
		c.cells = c.cells[:0]
	}
	return result
}
