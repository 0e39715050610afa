package bind

import (
	"maps"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/query"
)

// boundTable is a subquery's table, with the variables that it shares with the statement.
type boundTable struct {
	table   stmt.Table
	inputs  []query.Term
	columns []tableColumn
}

// tableColumn is a column that the statement mentions.
type tableColumn struct {
	index    int
	variable query.Term
	class    class
	// implicit says that neither the subquery nor its AS lists the name.
	implicit bool
	// leftOver says that it comes after those that AS names.
	leftOver bool
}

// inputsOf returns the variables that a subquery shares with the statement, other than its columns.
func (b *binder) inputsOf(s query.Statement) (inputs []query.Term) {
	if explain, ok := s.(*query.Explain); ok {
		s = explain.Find
	}
	seen := map[string]bool{}
	listed, _ := query.Listed(s)
	for _, c := range listed {
		if c.Expr.Kind == query.Variable {
			seen[c.Expr.Text] = true
		}
	}
	for _, t := range query.Variables(s) {
		// Only FIND and RANK can give a variable values of their own.
		if !seen[t.Text] && (b.mentioned[t.Text] || b.env.IsInput(t.Text) || listed == nil) {
			inputs = append(inputs, t)
		}
		seen[t.Text] = true
	}
	return inputs
}

func textsOf(terms []query.Term) (texts []string) {
	for _, t := range terms {
		texts = append(texts, t.Text)
	}
	return texts
}

// bindTables binds every subquery. givers holds the subquery that gives each
// implicit column, among those that must hold together.
func (b *binder) bindTables(conditions []query.Condition, givers map[string]*boundTable) {
	for i := range conditions {
		c := &conditions[i]
		if c.Subquery != nil {
			b.tables[c.Subquery] = b.bindTable(c)
			b.checkImplicitColumns(b.tables[c.Subquery], givers)
		}
		before := maps.Clone(givers)
		for _, conjunction := range c.Conjunctions() {
			branch := maps.Clone(before)
			b.bindTables(conjunction, branch)
			maps.Copy(givers, branch)
		}
	}
}

func (b *binder) bindTable(c *query.Condition) *boundTable {
	statement := c.Subquery.Statement
	as := c.Subquery.As
	t := &boundTable{inputs: b.inputsOf(statement)}
	t.table = b.open(c.Pos, statement, t.inputs)
	columns := t.table.Columns()
	listed, _ := query.Listed(statement)
	if len(as) > len(columns) {
		halt.With(invalid(as[len(columns)].Pos, "AS has %d names, but the subquery has %s", len(as), phrase.Count(len(columns), "column")).
			WithHint("its columns are %s", phrase.Some(value.Names(columns), query.QuoteName)))
	}
	for i, column := range columns {
		tc := tableColumn{index: i, class: columnClass(column.Type), variable: query.Term{Kind: query.Variable, Pos: c.Pos, Text: column.Name}}
		if i < len(as) {
			tc.variable = as[i]
		} else {
			tc.implicit = i >= len(listed)
			tc.leftOver = as != nil
			if slices.ContainsFunc(as, func(t query.Term) bool { return t.Kind == query.Variable && t.Text == column.Name }) {
				continue // AS has given its name to another column.
			}
		}
		if tc.variable.Kind == query.Variable && b.mentioned[tc.variable.Text] {
			t.columns = append(t.columns, tc)
		}
	}
	return t
}

func (b *binder) open(at query.Position, s query.Statement, inputs []query.Term) stmt.Table {
	table, err := b.env.Subquery(textsOf(inputs)).Bind(s)
	halt.On(value.At(at, err))
	return table
}

// checkImplicitColumns refuses to join two subqueries on a column that neither
// lists, such as score. One that is left over after an AS gives way to the other.
func (b *binder) checkImplicitColumns(t *boundTable, givers map[string]*boundTable) {
	for _, column := range slices.Clone(t.columns) {
		name := column.variable.Text
		isIt := func(c tableColumn) bool { return c.implicit && c.variable.Text == name }
		other := givers[name]
		switch {
		case !column.implicit:
		case other == nil:
			givers[name] = t
		case other == t || column.leftOver == other.columns[slices.IndexFunc(other.columns, isIt)].leftOver:
			halt.With(value.Errorf(value.ErrAmbiguous, column.variable.Pos, "two subqueries give the column %s", name).
				WithHint("name their columns apart, as in (…) AS (t, %s1)", name))
		case column.leftOver:
			t.columns = slices.DeleteFunc(t.columns, isIt)
		default:
			other.columns = slices.DeleteFunc(other.columns, isIt)
			givers[name] = t
		}
	}
}

func (s *scope) addSubquery(c *query.Condition) {
	t := s.tables[c.Subquery]
	sub := &Subquery{Pos: c.Pos, Table: t.table, InputNames: textsOf(t.inputs)}
	join := &Condition{Pos: c.Pos, Text: c.String, Subquery: sub}
	for _, input := range t.inputs {
		leaf := s.leaf(input)
		sub.Inputs = append(sub.Inputs, leaf)
		join.reads(leaf.Vars)
	}
	var taken VarSet
	for _, column := range t.columns {
		target := s.target(column.variable)
		if taken.Has(target.Slot) { // as in AS (x, x)
			twin := s.temporary(column.variable, class{target.Kind, target.Type})
			s.addEqual(c.Pos, column.variable.String, &Equal{Sides: [2]*Expr{twin, target.Expr}})
			target.Expr = twin
		}
		taken |= target.Vars
		sub.Columns = append(sub.Columns, Column{column.index, target})
	}
	join.Vars |= taken
	// Two texts may name one node, so a cell must go to a slot of its own kind.
	_, isFind := c.Subquery.Statement.(*query.Find)
	sub.Distinct = isFind && len(sub.Columns) == len(t.table.Columns()) && !slices.ContainsFunc(sub.Columns, func(c Column) bool {
		return c.Kind != columnClass(t.table.Columns()[c.Index].Type).kind
	})
	sub.Keyed = s.keyedForms(c, sub, t.inputs)
	s.Subqueries = append(s.Subqueries, sub)
	s.add(join)
}
