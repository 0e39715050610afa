package match

import (
	"math"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// maxColumns keeps a row within what the budget is asked for at a time.
const maxColumns = 256

// column is something that FIND lists or sorts by.
type column struct {
	expr query.Expression
	// slot is noSlot for count(*).
	slot slot
	kind Kind
	// view is Plain, NameOf or TypeOf, and aggregate Plain or one of the others.
	view, aggregate query.Function
}

// nullWord stands for null. No id, count or finite number has its bits.
const nullWord = math.MaxUint64

// cell returns the value that a word stands for in the column. The word is a
// count or a sum for those aggregates, and otherwise what the slot held.
func (c *column) cell(m *machine, word uint64) value.Value {
	switch {
	case word == nullWord:
		return value.Value{}
	case c.view == query.NameOf:
		return value.Text(m.name(c.kind, word))
	case c.view == query.TypeOf:
		return value.Text(m.typeName(storage.NodeID(word)))
	case c.aggregate == query.Count:
		return value.Int(word)
	case c.aggregate == query.Sum, c.aggregate == query.Avg:
		return m.value(WeightKind, word)
	}
	return m.value(c.kind, word)
}

type sortKey struct {
	column int
	sign   int // -1 for DESC
}

// layout is the columns of a FIND. Those past its headings are only sorted by.
type layout struct {
	headings []string
	columns  []column
	order    []sortKey
	// keys are the variables that tell rows apart, and inputs those that aggregates read.
	keys, inputs varSet
	aggregates   bool
	// countsWays says that an aggregate needs the number of bindings.
	countsWays bool
}

func newLayout(p *pattern, s *query.Find) *layout {
	l := new(layout)
	if len(s.Columns)+len(s.OrderBy) > maxColumns {
		p.fail(value.Errorf(value.ErrLimit, s.Position(), "FIND can list and sort by at most %d columns", maxColumns))
		return l
	}
	for _, c := range s.Columns {
		l.headings = append(l.headings, c.Heading())
		l.columns = append(l.columns, newColumn(p, c.Expr))
	}
	identified := l.identified()
	for _, o := range s.OrderBy {
		l.order = append(l.order, sortKey{l.sortColumn(p, o, identified), 1 - 2*compareBools(o.Descending, false)})
	}
	// The listed columns break ties, so that pages do not depend on the plan.
	for i := range l.headings {
		if l.order != nil && !slices.ContainsFunc(l.order, func(k sortKey) bool { return k.column == i }) {
			l.order = append(l.order, sortKey{i, 1})
		}
	}
	for i := range l.columns {
		l.use(p, &l.columns[i], identified)
	}
	return l
}

func newColumn(p *pattern, e query.Expression) column {
	c := column{expr: e, slot: noSlot, view: e.Function}
	if e.Function.Aggregates() {
		c.view, c.aggregate = query.Plain, e.Function
	}
	variable := e.Term
	if e.Args != nil {
		variable = e.Args[0].Term
	}
	if !variable.Given() {
		return c
	}
	c.slot = p.wanted(variable.Text, e.Pos)
	c.kind = p.kind(c.slot)
	adds := c.aggregate == query.Sum || c.aggregate == query.Avg
	if c.view != query.Plain && c.kind == WeightKind || (adds || c.view == query.TypeOf) && c.kind == RelationKind {
		p.fail(value.Errorf(value.ErrInvalid, e.Pos, "?%s is %s, which has no %s", variable.Text, c.kind, e.Function))
	}
	return c
}

// identified returns the variables whose value the listed columns give away.
func (l *layout) identified() varSet {
	views := map[query.Function]varSet{}
	for _, c := range l.columns {
		if c.aggregate == query.Plain {
			views[c.view] |= c.slot.bit()
		}
	}
	return views[query.Plain] | views[query.NameOf]&views[query.TypeOf]
}

// sortColumn returns the column that o sorts by, adding it if it is not listed.
// A row that has several values of it sorts by the one that comes first.
func (l *layout) sortColumn(p *pattern, o query.Order, identified varSet) int {
	if o.Column > 0 {
		return o.Column - 1
	}
	if at := slices.IndexFunc(l.columns, func(c column) bool { return c.expr.String() == o.Expr.String() }); at >= 0 && at < len(l.headings) {
		return at
	}
	c := newColumn(p, o.Expr)
	if c.aggregate == query.Plain && c.slot.bit()&identified == 0 {
		if c.aggregate = query.Min; o.Descending {
			c.aggregate = query.Max
		}
	}
	l.columns = append(l.columns, c)
	return len(l.columns) - 1
}

// use notes what the plan must deliver for c.
func (l *layout) use(p *pattern, c *column, identified varSet) {
	switch {
	case c.aggregate == query.Plain:
		if c.slot.bit()&identified == 0 {
			*c = p.derive(*c)
		}
		l.keys |= c.slot.bit()
		return
	case c.aggregate == query.Count && !c.expr.Distinct:
		l.countsWays = true
	default:
		l.inputs |= c.slot.bit()
		l.countsWays = l.countsWays || !c.expr.Distinct && c.aggregate != query.Min && c.aggregate != query.Max
	}
	l.aggregates = true
}

// derive gives name(x) or type(x) a variable of its own, so that rows are told
// apart by it and not by x.
func (p *pattern) derive(c column) column {
	v := p.newVariable(c.expr.String(), textKind, c.expr.Pos)
	p.clauses = append(p.clauses, &clause{
		text: c.expr.String, vars: c.slot.bit() | v.bit(), needs: c.slot.bit(),
		test: &test{holds: func(m *machine) bool {
			m.values[v] = m.intern(c.cell(m, m.values[c.slot]).String())
			return true
		}},
	})
	return column{expr: c.expr, slot: v, kind: textKind}
}
