package bind

import (
	"slices"

	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/query"
)

// maxColumns keeps a row within what the budget is asked for at a time.
const maxColumns = 256

// Projection is the logical plan of what FIND does with its bindings: it groups
// them by Keys, computes Aggregates, and evaluates Columns on each group.
type Projection struct {
	// Headings describes the listed columns.
	Headings []value.Column
	// Columns read only keys, aggregates and constants. Those past Headings are only sorted by.
	Columns []*Expr
	// Order is nil if the order is free, and otherwise leaves no two rows tied.
	Order []SortKey
	// Keys are the variables that tell rows apart.
	Keys       VarSet
	Aggregates []*Aggregate
}

// SortKey is one key of ORDER BY.
type SortKey struct {
	Column     int
	Descending bool
}

// Aggregate is one call of an aggregate function.
type Aggregate struct {
	Pos      query.Position
	Function query.Function
	Distinct bool
	// Argument is a variable, or nil where bindings are only counted.
	Argument *Expr
	// Separator is that of string_agg.
	Separator *Expr
	Result    Slot
}

// CountsBindings reports whether the aggregate changes when a binding is repeated.
func (a *Aggregate) CountsBindings() bool {
	return !a.Distinct && a.Function != query.Min && a.Function != query.Max
}

// Arguments returns the variables that the aggregates read.
func (p *Projection) Arguments() (vars VarSet) {
	for _, a := range p.Aggregates {
		if a.Argument != nil {
			vars |= a.Argument.Vars
		}
	}
	return vars
}

// Counted returns the variables that only count(x) reads.
func (p *Projection) Counted() VarSet {
	counted := p.Arguments() &^ p.Keys
	for _, a := range p.Aggregates {
		if a.Argument != nil && (a.Function != query.Count || a.Distinct) {
			counted &^= a.Argument.Vars
		}
	}
	return counted
}

// CountsBindings reports whether any aggregate does.
func (p *Projection) CountsBindings() bool {
	return slices.ContainsFunc(p.Aggregates, (*Aggregate).CountsBindings)
}

// Find binds a FIND.
func Find(env *stmt.Env, s *query.Find) (q *Query, p *Projection, err error) {
	defer halt.Catch(&err)
	if len(s.Columns)+len(s.OrderBy) > maxColumns {
		return nil, nil, value.Errorf(value.ErrLimit, s.Position(), "FIND can list and sort by at most %d columns", maxColumns)
	}
	var outside []query.Term
	for _, c := range s.Columns {
		outside = slices.AppendSeq(outside, c.Expr.Terms())
	}
	for _, o := range s.OrderBy {
		outside = slices.AppendSeq(outside, o.Expr.Terms())
	}
	outside = slices.DeleteFunc(outside, func(t query.Term) bool { return t.Kind != query.Variable })
	b := projector{scope: bindWhere(env, s.Where, Given{}, outside), Projection: new(Projection), keys: map[string]*Expr{}}
	b.bindColumns(s.Columns)
	b.bindOrder(s.OrderBy)
	return b.finish(), b.Projection, nil
}

// projector binds the columns of one FIND.
type projector struct {
	*scope
	*Projection
	// keys holds the computed columns that are keys, by their text.
	keys map[string]*Expr
}

func (p *projector) bindColumns(columns []query.Column) {
	p.Columns = make([]*Expr, len(columns))
	// Variables go first, since a function of keys alone need not be a key itself.
	stages := []func(*query.Expression) bool{
		func(e *query.Expression) bool { return e.Given() },
		func(e *query.Expression) bool { return !e.HasAggregate() },
		func(*query.Expression) bool { return true },
	}
	for _, isDue := range stages {
		for i := range columns {
			if e := &columns[i].Expr; p.Columns[i] == nil && isDue(e) {
				p.Columns[i] = p.column(e)
			}
		}
	}
	for i, c := range columns {
		p.Headings = append(p.Headings, value.Column{Name: c.Heading(), Type: p.Columns[i].Type})
	}
}

func (p *projector) column(e *query.Expression) *Expr {
	if e.HasAggregate() {
		return p.overGroups(e)
	}
	column := p.expression(e)
	if p.Keys.Covers(column.Vars) {
		return column
	}
	key := p.asVariable(column)
	p.Keys |= key.Vars
	p.keys[e.String()] = key
	return key
}

// asVariable returns a variable that holds e's value in every binding.
func (p *projector) asVariable(e *Expr) *Expr {
	if e.IsLeaf() && e.Vars != 0 {
		return e
	}
	v := p.newVariable(e.Source.String(), class{ValueKind, e.Type}, e.Source.Pos)
	p.Variables[v].Nullable = true
	computed := p.variable(v, e.Source)
	p.addEqual(e.Source.Pos, e.Source.String, &Equal{Sides: [2]*Expr{computed, e}, Binds: [2]bool{true, false}, KeepsNull: true})
	return computed
}

// overGroups binds an expression that has one value for each group.
func (p *projector) overGroups(e *query.Expression) *Expr {
	if key := p.keys[e.String()]; key != nil {
		return key
	}
	if e.Function.Aggregates() {
		return p.aggregate(e)
	}
	bound := p.apply(e, p.overGroups)
	if !p.Keys.Covers(bound.Vars) {
		halt.With(invalid(e.Pos, "?%s has many values in a group", e.Text).WithHint("list it as a column, or put it inside an aggregate"))
	}
	return bound
}

func (p *projector) aggregate(e *query.Expression) *Expr {
	a := &Aggregate{Pos: e.Pos, Function: e.Function, Distinct: e.Distinct}
	if len(e.Args) > 0 {
		argument := p.expression(&e.Args[0])
		checkArgument(e, argument)
		a.Argument = p.asVariable(argument)
	}
	if len(e.Args) > 1 {
		if !p.isConstant(e.Args[1].Term) {
			halt.With(invalid(e.Args[1].Pos, "the separator must be quoted text or a parameter"))
		}
		a.Separator = p.leaf(e.Args[1].Term)
	}
	return p.addAggregate(a, e)
}

func (p *projector) addAggregate(a *Aggregate, source *query.Expression) *Expr {
	a.Result = p.newRegister()
	p.Aggregates = append(p.Aggregates, a)
	result := &Expr{Source: source, Slot: a.Result, Kind: ValueKind}
	switch a.Function {
	case query.Count:
		result.Type = value.IntType
		// Counting bindings is cheaper than listing a variable that every one has.
		if a.Argument != nil && !a.Distinct && !p.Variables[a.Argument.Slot].Nullable {
			a.Argument = nil
		}
	case query.Sum, query.Avg:
		result.Type = value.FloatType
	case query.StringAgg:
		result.Type = value.TextType
	default:
		result.Kind = a.Argument.Kind
		result.Type = a.Argument.Type
	}
	return result
}

func (p *projector) bindOrder(order []query.Order) {
	for i := range order {
		p.Order = append(p.Order, SortKey{p.sortColumn(&order[i]), order[i].Descending})
	}
	// The listed columns break ties, so that pages do not depend on the plan.
	for i := range p.Headings {
		if p.Order != nil && !slices.ContainsFunc(p.Order, func(k SortKey) bool { return k.Column == i }) {
			p.Order = append(p.Order, SortKey{Column: i})
		}
	}
}

// sortColumn returns the column that o sorts by, adding it if it is not listed.
// A row that has several values of it sorts by the one that comes first.
func (p *projector) sortColumn(o *query.Order) int {
	if o.Column > 0 {
		return o.Column - 1
	}
	text := o.Expr.String()
	if at := slices.IndexFunc(p.Columns[:len(p.Headings)], func(c *Expr) bool { return c.Source.String() == text }); at >= 0 {
		return at
	}
	var column *Expr
	if o.Expr.HasAggregate() {
		column = p.overGroups(&o.Expr)
	} else if column = p.expression(&o.Expr); !p.Keys.Covers(column.Vars) {
		first := &Aggregate{Pos: o.Expr.Pos, Function: query.Min, Argument: p.asVariable(column)}
		if o.Descending {
			first.Function = query.Max
		}
		column = p.addAggregate(first, &o.Expr)
	}
	p.Columns = append(p.Columns, column)
	return len(p.Columns) - 1
}
