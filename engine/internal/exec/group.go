package exec

import (
	"math"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/scalar"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/query"
)

// maxExactCount is where floats stop holding every count.
const maxExactCount = 1 << 53

// accumulator is the state of one aggregate for one group.
type accumulator struct {
	count uint64
	// word is the bits of a sum, the least or greatest word, or for string_agg the
	// number, from 1, of the group's latest item.
	word uint64
}

// item is a value that string_agg has met, linked to the one before it in its group.
type item struct{ word, ways, previous uint64 }

// seenValues is what a DISTINCT aggregate has met: the nodes of one group as
// bits, which stay in the processor's cache, or else values with their groups.
type seenValues struct {
	nodes visitedSet
	pairs tupleTable
}

// Grouper aggregates bindings by hashing. It hands on the groups of a key's
// prefix as soon as that changes, so groups that come in order take no memory.
type Grouper struct {
	aggregates []*bind.Aggregate
	rows       *Collector
	groups     bindingTable
	// accumulators has a row for each group, with an entry for each aggregate.
	accumulators []accumulator
	items        []item
	seen         []seenValues // by aggregate
	// distinctInput is a variable whose values the plan gives only once for each group.
	distinctInput bind.VarSet
	// words is the binding of the group that is being handed on.
	words []uint64
	// matched says that a binding has come.
	matched bool
	// A group is dropped if the aggregate floored, which is a count, is below least.
	floored int
	least   uint64
}

// NewGrouper returns the consumer that aggregates for a collector.
func NewGrouper(rows *Collector) *Grouper {
	g := &Grouper{aggregates: rows.Aggregates, rows: rows, seen: make([]seenValues, len(rows.Aggregates))}
	if !rows.CountsBindings() && rows.Arguments().Len() == 1 {
		g.distinctInput = rows.Arguments()
	}
	return g
}

// Start readies g for a plan whose bindings are grouped by key. It applies the floor to a count.
func (g *Grouper) Start(key Key, floor stmt.Floor) {
	g.floored = 0
	g.least = 0
	if floor.Least >= 1 && floor.Least < maxExactCount {
		isFloored := func(a *bind.Aggregate) bool {
			column := g.rows.Columns[floor.Column]
			return a.Function == query.Count && column.IsLeaf() && column.Slot == a.Result
		}
		if i := slices.IndexFunc(g.aggregates, isFloored); i >= 0 {
			g.floored = i
			g.least = uint64(floor.Least)
		}
	}
	g.groups.Key = key
	g.matched = false
	g.reset()
}

// Matched reports whether any binding has come since Start.
func (g *Grouper) Matched() bool { return g.matched }

func (g *Grouper) push(m *Machine, ways uint64) bool {
	m.raisePending()
	if g.groups.hasLeftPrefix(m) && !g.flush(m) {
		return false
	}
	g.matched = true
	group := g.group(m)
	for i := range g.aggregates {
		g.accumulate(m, group, i, ways)
	}
	return true
}

// group returns the number of the binding's group.
func (g *Grouper) group(m *Machine) int {
	group, isNew := g.groups.addBinding(m)
	if width := len(g.aggregates); isNew {
		g.accumulators = grow(m, g.accumulators, width)
		for range width { // quicker than clear, for so few
			g.accumulators = append(g.accumulators, accumulator{})
		}
	}
	return group
}

func (g *Grouper) accumulate(m *Machine, group, index int, ways uint64) {
	a := g.aggregates[index]
	t := &g.accumulators[group*len(g.aggregates)+index]
	if a.Argument == nil {
		t.count = plus(t.count, ways)
		return
	}
	word := m.words[a.Argument.Slot]
	if word == null || a.Distinct && !g.isFirst(m, group, index) {
		return
	}
	if a.Distinct {
		ways = 1
	}
	switch a.Function {
	case query.Sum, query.Avg:
		number, ok := scalar.Number(m.Tx, m.Value(a.Argument))
		if !ok {
			return
		}
		t.word = math.Float64bits(math.Float64frombits(t.word) + number.Float()*float64(ways))
	case query.Min, query.Max:
		if t.count == 0 || isBetter(m, a, word, t.word) {
			t.word = word
		}
		t.count = 1
		return
	case query.StringAgg:
		g.items = add(m, g.items, item{word, ways, t.word})
		t.word = uint64(len(g.items))
	}
	t.count = plus(t.count, ways)
}

// isBetter reports whether word takes the place of best as a min or a max.
func isBetter(m *Machine, a *bind.Aggregate, word, best uint64) bool {
	if word == best {
		return false
	}
	less := word < best // the bits of positive numbers are in their order
	if kind := a.Argument.Kind; kind != bind.WeightKind {
		less = scalar.Order(m.named(m.decode(kind, word)), m.named(m.decode(kind, best))) < 0
	}
	return less == (a.Function == query.Min)
}

// isFirst reports whether a group meets an aggregate's value for the first time.
func (g *Grouper) isFirst(m *Machine, group, index int) bool {
	argument := g.aggregates[index].Argument
	if g.distinctInput == argument.Vars {
		return true
	}
	if len(g.groups.Rest) == 0 && argument.Kind == bind.NodeKind { // there is one group at a time
		return g.seen[index].nodes.add(m, m.Node(argument.Slot), bind.Accept) != 0
	}
	_, isNew := g.seen[index].pairs.add(m, m.words[argument.Slot], uint64(group))
	return isNew
}

// Finish hands on the last groups. With no keys there is a group even if nothing matched.
func (g *Grouper) Finish(m *Machine) {
	if g.rows.Keys == 0 {
		g.group(m)
	}
	g.flush(m)
}

func (g *Grouper) flush(m *Machine) (more bool) {
	if len(g.words) == 0 {
		g.words = make([]uint64, len(m.words))
	}
	more = true
	for group := 0; group < g.groups.size && more; group++ {
		m.tick(1)
		if g.accumulators[group*len(g.aggregates)+g.floored].count < g.least {
			g.rows.offered++ // for EXPLAIN
			continue
		}
		g.groups.restore(g.words, group)
		for i, a := range g.aggregates {
			g.words[a.Result] = g.result(m, a, g.accumulators[group*len(g.aggregates)+i])
		}
		more = g.rows.offer(m, g.words)
	}
	g.reset()
	return more
}

func (g *Grouper) reset() {
	g.groups.reset()
	for i, a := range g.aggregates {
		if a.Distinct {
			g.seen[i].nodes.reset()
			g.seen[i].pairs.reset()
		}
	}
	g.accumulators = g.accumulators[:0]
	g.items = g.items[:0]
}

func (g *Grouper) result(m *Machine, a *bind.Aggregate, t accumulator) uint64 {
	switch sum := math.Float64frombits(t.word); {
	case t.count == maxCount:
		halt.With(value.Errorf(value.ErrLimit, a.Pos, "there are too many matches to count: at least %d", uint64(maxCount)))
	case a.Function == query.Count:
		return m.encode(value.Int(t.count))
	case t.count == 0:
		return null
	case a.Function == query.StringAgg:
		return m.encode(value.Text(g.concatenate(m, a, t.word)))
	case a.Function == query.Min, a.Function == query.Max:
	case math.IsInf(sum, 0) || math.IsNaN(sum):
		halt.With(value.Errorf(value.ErrLimit, a.Pos, "the sum is too large for a number"))
	case a.Function == query.Avg:
		return math.Float64bits(sum / float64(t.count))
	}
	return t.word
}

// concatenate joins a group's items in sorted order, so that the text does not depend on the plan.
func (g *Grouper) concatenate(m *Machine, a *bind.Aggregate, latest uint64) string {
	type part struct {
		text value.Value
		ways uint64
	}
	separator := m.Value(a.Separator).Text(m.Tx)
	var parts []part
	var size uint64
	for at := latest; at != 0; at = g.items[at-1].previous {
		p := part{m.named(m.decode(a.Argument.Kind, g.items[at-1].word)), g.items[at-1].ways}
		parts = append(parts, p)
		size = plus(size, times(p.ways, uint64(len(p.text.String())+len(separator)+1)))
	}
	halt.On(m.Env.Reserve(int64(size)))
	defer m.Env.Release(int64(size))
	sortFunc(m, parts, func(a, b part) int { return scalar.Order(a.text, b.text) })
	var text strings.Builder
	for _, p := range parts {
		text.WriteString(strings.Repeat(separator+p.text.String(), int(p.ways)))
	}
	return text.String()[len(separator):]
}
