package exec

import (
	"slices"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/scalar"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
)

const (
	// leastSorted is the fewest rows that ORDER BY with LIMIT lets pile up.
	leastSorted = 16
	// mostNamedLate rows are too few to gain from being named together.
	mostNamedLate = 64
	// rowsPerYield is how many rows go to the sink at once.
	rowsPerYield = 1024
	// mostBufferedCells is how many cells of an unsorted result are named together,
	// if the budget has bytesPerBufferedCell for each.
	mostBufferedCells    = 1 << 19
	bytesPerBufferedCell = 512
)

// Collector applies ORDER BY, LIMIT and OFFSET, and passes rows to a sink.
// Unsorted rows go on a buffer at a time. ORDER BY with LIMIT is a top-k: it
// sorts whenever twice the wanted rows have come, and keeps the first half.
//
// A kept row is the words of its fields, which are its keys and aggregates. They
// take a quarter of a cell's room and hold no pointers.
type Collector struct {
	*bind.Projection
	columns columnReader
	yield   stmt.Yield
	// named says that the sink wants nodes as text.
	named         bool
	limit, offset int

	offered, passed int
	stopped         bool
	words           []uint64
	// bufferedCells is where an unsorted result is passed on. It grows, so that
	// the first rows come soon.
	bufferedCells int
	cells, page   []value.Value
	few           [mostCompared]sortedRow

	// worst is the last of the first offset+limit rows at the latest sort, if there
	// were that many. A row that does not beat it is dropped at its first cell or two.
	worst []value.Value
	// beaten is the latest word of the first sort key that lost to worst, or null.
	beaten uint64
}

// NewCollector returns the consumer that gives a projection's rows.
func NewCollector(p *bind.Projection) *Collector {
	return &Collector{Projection: p, columns: newColumnReader(p)}
}

// Start readies c for a run.
func (c *Collector) Start(yield stmt.Yield, named bool, limit, offset int) {
	c.yield = yield
	c.named = named
	c.limit = limit
	c.offset = offset
	c.offered = 0
	c.passed = 0
	c.stopped = false
	c.words = c.words[:0]
	c.bufferedCells = rowsPerYield
	c.worst = c.worst[:0]
	c.beaten = null
}

// Offered returns the number of rows that have come.
func (c *Collector) Offered() int { return c.offered }

// Passed returns the number of rows that have gone to the sink.
func (c *Collector) Passed() int { return c.passed }

func (c *Collector) push(m *Machine, _ uint64) bool {
	m.raisePending()
	return c.offer(m, m.words)
}

// offer keeps the row of a binding if it may be needed, and reports whether more are wanted.
func (c *Collector) offer(m *Machine, binding []uint64) bool {
	c.offered++
	fields := c.columns.fields
	wanted := c.offset + c.limit
	start := len(c.words)
	c.words = gather(grow(m, c.words, len(fields)), binding, fields)
	switch {
	case c.Order == nil && c.offered <= c.offset, len(c.worst) > 0 && !c.beatsWorst(m, c.words[start:]):
		c.words = c.words[:start]
	case c.Order == nil && c.rows()*len(c.Columns) >= c.bufferedCells:
		c.passUnsorted(m)
	case c.Order != nil:
		m.charge(value.Size * len(c.Columns)) // at once, so that too large a sort is refused early
		if c.rows()/2 >= max(wanted, leastSorted/2) {
			c.trim(m, wanted)
		}
	}
	return !c.stopped && (c.Order != nil || c.offered < wanted)
}

func (c *Collector) rows() int { return len(c.words) / len(c.columns.fields) }

func (c *Collector) beatsWorst(m *Machine, row []uint64) bool {
	field := c.columns.fieldOf[c.Order[0].Column]
	if field >= 0 && row[field] == c.beaten && c.beaten != null {
		return false
	}
	for i, key := range c.Order {
		sign := directed(scalar.Order(m.named(c.columns.cell(m, key.Column, row)), c.worst[key.Column]), key)
		if sign > 0 && i == 0 && field >= 0 {
			c.beaten = row[field]
		}
		if sign != 0 {
			return sign < 0
		}
	}
	return false
}

// sorted puts the kept rows in c.cells, and returns their order. The caller gives back
// the bytes. Unless all must be named, a few rows are named only as far as they tie.
func (c *Collector) sorted(m *Machine, nameAll bool) (order []sortedRow, bytes int) {
	size := c.rows() * len(c.Columns)
	if size > cap(c.cells) {
		c.cells = make([]value.Value, size)
		m.large = m.large || size*value.Size > smallMemory
	}
	c.cells = c.cells[:size]
	textBytes := c.columns.read(m, c.cells, c.words, nameAll || c.rows() > mostNamedLate)
	order, namedLate := sortRows(m, c.cells, len(c.Columns), c.Order, &c.few)
	return order, textBytes + namedLate + value.Size*size
}

// trim keeps only the first rows in order.
func (c *Collector) trim(m *Machine, rows int) {
	order, bytes := c.sorted(m, false)
	c.worst = c.worst[:0]
	for _, cell := range c.cells[order[rows-1].start:][:len(c.Columns)] {
		c.worst = append(c.worst, m.named(cell))
	}
	c.keepWords(m, order[:rows])
	m.charge(-bytes)
	m.charge(value.Size * rows * len(c.Columns))
}

// keepWords leaves the words of some sorted rows, in their order.
func (c *Collector) keepWords(m *Machine, order []sortedRow) {
	width := len(c.columns.fields)
	end := len(c.words)
	c.words = grow(m, c.words, len(order)*width)
	for _, row := range order {
		c.words = append(c.words, c.words[row.start/len(c.Columns)*width:][:width]...)
	}
	c.words = append(c.words[:0], c.words[end:]...)
}

// Finish passes on the rows that are left.
func (c *Collector) Finish(m *Machine) {
	if c.Order != nil && (c.rows() > 1 || c.offset > 0) {
		c.passSorted(m)
	} else if c.Order != nil {
		m.charge(-value.Size * c.rows() * len(c.Columns))
	}
	c.passUnsorted(m)
	c.yield = nil
}

func (c *Collector) passSorted(m *Machine) {
	order, bytes := c.sorted(m, c.named)
	defer m.charge(-bytes)
	end := min(len(order), c.offset+c.limit)
	order = order[min(c.offset, end):end]
	if !c.named { // The cells may have lost their ids.
		c.keepWords(m, order)
		return
	}
	c.words = c.words[:0]
	for part := range slices.Chunk(order, rowsPerYield) {
		c.page = gatherRows(m, c.page[:0], c.cells, part, len(c.Columns), len(c.Headings))
		c.pass(c.page)
	}
}

// passUnsorted passes on the kept rows as they lie.
func (c *Collector) passUnsorted(m *Machine) {
	if len(c.words) == 0 {
		return
	}
	width := len(c.Columns)
	size := c.rows() * width
	c.cells = grow(m, c.cells[:0], size)[:size]
	textBytes := c.columns.read(m, c.cells, c.words, c.named)
	c.words = c.words[:0]
	listed := c.cells
	if width > len(c.Headings) {
		listed = listed[:0]
		for row := range slices.Chunk(c.cells, width) {
			listed = append(listed, row[:len(c.Headings)]...)
		}
	}
	for part := range slices.Chunk(listed, rowsPerYield*len(c.Headings)) {
		c.pass(part)
	}
	m.charge(-textBytes)
	larger := 2 * c.bufferedCells
	if c.named && size >= c.bufferedCells && larger <= mostBufferedCells && m.Env.Budget.Allows(int64(larger)*bytesPerBufferedCell) &&
		m.Env.Budget.Allows(2*cachesPerBudget*int64(textBytes)) {
		c.bufferedCells = larger
	}
}

func (c *Collector) pass(cells []value.Value) {
	c.passed += len(cells) / len(c.Headings)
	c.stopped = c.stopped || !c.yield(cells...)
}

// gatherRows appends the first cells of each of some rows.
func gatherRows(m *Machine, dst, cells []value.Value, rows []sortedRow, width, first int) []value.Value {
	for _, row := range rows {
		m.tick(1)
		dst = append(dst, cells[row.start:][:width][:first]...)
	}
	return dst
}
