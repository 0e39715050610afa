package match

import (
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
)

// total is the state of one aggregate for one group.
type total struct {
	count uint64
	sum   float64
	best  value.Value
}

// grouper aggregates bindings, and hands the groups on as soon as they are whole.
type grouper struct {
	*layout
	rows   *collector
	groups keyed
	// totals has a row for each group, with an entry for each column.
	totals []total
	// counted holds, by column, the values that a DISTINCT aggregate has seen in each group.
	counted []table
	// values and row are the group that is being handed on.
	values []uint64
	row    []total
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
			t.count, t.sum = plus(t.count, ways), t.sum+number*float64(ways)
		}
	default:
		v := c.of(m, m.values)
		if t.count == 0 || (compareValues(v, t.best) < 0) == (c.aggregate == query.Min) {
			m.charge(textSize(v) - textSize(t.best))
			t.count, t.best = 1, v
		}
	}
}

// isFirst reports whether a group meets a column's value for the first time.
func (g *grouper) isFirst(m *machine, group, index int) bool {
	input := g.columns[index].slot
	if !g.countsWays && g.inputs == input.bit() {
		return true // the plan has made the pairs distinct
	}
	key := []uint64{m.values[input], uint64(group)}
	if len(g.groups.rest) == 0 {
		key = key[:1] // there is one group at a time
	}
	_, isNew := g.counted[index].add(m, key...)
	return isNew
}

// finish hands on the last groups. With no keys there is a group even if nothing matched.
func (g *grouper) finish(m *machine) {
	if g.keys == 0 {
		g.group(m)
	}
	g.flush(m)
}

func (g *grouper) flush(m *machine) (more bool) {
	defer g.reset()
	for group := range g.groups.size {
		m.tick(1)
		g.groups.restore(g.values, group)
		g.row = g.totals[group*len(g.columns):]
		if !g.rows.add(m, g) {
			return false
		}
	}
	return true
}

func (g *grouper) reset() {
	g.groups.reset()
	for i := range g.counted {
		g.counted[i].reset()
	}
	g.totals = g.totals[:0]
}

func (g *grouper) cell(m *machine, index int) value.Value {
	c, t := &g.columns[index], &g.row[index]
	if t.count == tooMany {
		must(value.Errorf(value.ErrLimit, c.expr.Pos, "there are too many matches to count: at least %d", uint64(tooMany)))
	}
	switch {
	case c.aggregate == query.Plain:
		return c.of(m, g.values)
	case c.aggregate == query.Count:
		return value.Int(t.count)
	case t.count == 0, c.aggregate == query.Min, c.aggregate == query.Max:
		return t.best
	case t.sum-t.sum != 0:
		must(value.Errorf(value.ErrLimit, c.expr.Pos, "the sum is too large for a number"))
	case c.aggregate == query.Avg:
		return value.Float(t.sum / float64(t.count))
	}
	return value.Float(t.sum)
}

func (g *grouper) binding(*machine) []uint64 { return g.values }
