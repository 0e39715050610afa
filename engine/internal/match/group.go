package match

import (
	"math"

	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
)

// total is the state of one aggregate for one group.
type total struct {
	count uint64
	// word is the bits of the sum, or the least or greatest value of the slot.
	word uint64
}

// seenValues is what a DISTINCT aggregate has met: the nodes of one group as
// bits, which stay in the processor's cache, or else values with their groups.
type seenValues struct {
	nodes marks
	pairs table
}

// grouper aggregates bindings, and hands the groups on as soon as they are whole.
type grouper struct {
	*layout
	rows   *collector
	groups keyed
	// totals has a row for each group, with an entry for each column.
	totals []total
	// counted holds, by column, the values that a DISTINCT aggregate has seen in each group.
	counted []seenValues
	// values is the binding of the group that is being handed on.
	values []uint64
	// matched says that the one group of a FIND without keys had a binding.
	matched bool
}

func (g *grouper) run(m *machine, ways uint64) bool {
	if g.groups.left(m) && !g.flush(m) {
		return false
	}
	group := g.group(m)
	for i := range g.columns {
		if c := &g.columns[i]; c.aggregate != query.Plain {
			g.accumulate(m, group, i, ways)
		}
	}
	return true
}

// group returns the number of the binding's group.
func (g *grouper) group(m *machine) int {
	group, isNew := g.groups.addBinding(m)
	if width := len(g.columns); isNew {
		g.totals = grow(m, g.totals, width)[:len(g.totals)+width]
		clear(g.totals[group*width:])
	}
	return group
}

func (g *grouper) accumulate(m *machine, group, index int, ways uint64) {
	c, t := &g.columns[index], &g.totals[group*len(g.columns)+index]
	if c.expr.Distinct {
		if ways = 1; !g.isFirst(m, group, index) {
			return
		}
	}
	switch c.aggregate {
	case query.Count:
		t.count = plus(t.count, ways)
	case query.Sum, query.Avg:
		if number, ok := m.number(c.kind, m.values[c.slot]); ok {
			t.count, t.word = plus(t.count, ways), math.Float64bits(math.Float64frombits(t.word)+number*float64(ways))
		}
	default:
		if word := m.values[c.slot]; t.count == 0 || c.outdoes(m, word, t.word) {
			t.count, t.word = 1, word
		}
	}
}

// outdoes reports whether word takes the place of best as the column's min or max.
func (c *column) outdoes(m *machine, word, best uint64) bool {
	if word == best {
		return false
	}
	less := word < best // the bits of positive numbers are in their order
	if c.kind != WeightKind {
		less = compareValues(c.cell(m, word), c.cell(m, best)) < 0
	}
	return less == (c.aggregate == query.Min)
}

// isFirst reports whether a group meets a column's value for the first time.
func (g *grouper) isFirst(m *machine, group, index int) bool {
	input := g.columns[index].slot
	if !g.countsWays && g.inputs == input.bit() {
		return true // the plan has made the pairs distinct
	}
	if len(g.groups.rest) == 0 && g.columns[index].kind == NodeKind { // there is one group at a time
		return g.counted[index].nodes.add(m, m.node(input), finish) != 0
	}
	_, isNew := g.counted[index].pairs.add(m, m.values[input], uint64(group))
	return isNew
}

// finish hands on the last groups. With no keys there is a group even if nothing matched.
func (g *grouper) finish(m *machine) {
	if g.matched = g.groups.size > 0; g.keys == 0 {
		g.group(m)
	}
	g.flush(m)
}

func (g *grouper) flush(m *machine) (more bool) {
	defer g.reset()
	for group := range g.groups.size {
		m.tick(1)
		g.groups.restore(g.values, group)
		row := g.rows.nextRow(m)
		for i := range row {
			row[i] = g.word(&g.columns[i], g.totals[group*len(row)+i])
		}
		if !g.rows.offer(m, row) {
			return false
		}
	}
	return true
}

func (g *grouper) reset() {
	g.groups.reset()
	for i := range g.counted {
		if g.columns[i].expr.Distinct {
			g.counted[i].nodes.reset()
			g.counted[i].pairs.reset()
		}
	}
	g.totals = g.totals[:0]
}

// word returns a column of the group that is being handed on.
func (g *grouper) word(c *column, t total) uint64 {
	switch sum := math.Float64frombits(t.word); {
	case c.aggregate == query.Plain:
		return g.values[c.slot]
	case t.count == tooMany:
		must(value.Errorf(value.ErrLimit, c.expr.Pos, "there are too many matches to count: at least %d", uint64(tooMany)))
	case c.aggregate == query.Count:
		return t.count
	case t.count == 0:
		return nullWord
	case c.aggregate == query.Min, c.aggregate == query.Max:
	case sum-sum != 0:
		must(value.Errorf(value.ErrLimit, c.expr.Pos, "the sum is too large for a number"))
	case c.aggregate == query.Avg:
		return math.Float64bits(sum / float64(t.count))
	}
	return t.word
}
