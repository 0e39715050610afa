package bind

import (
	"slices"

	"github.com/kgdb/kgdb/query"
)

// A restriction on a column of a FIND can move inside it, where the planner can
// start from it, if three things hold. The FIND has no LIMIT or OFFSET. The
// column is a plain variable, and so a key of any groups. And a required edge
// binds that variable, so that a new test cannot change what binds it.

// keyInput names the added input of a keyed subquery. No written name has a space.
const keyInput = "key of the join"

// restrictable returns the FIND of a subquery and the variable of one of its
// columns, if a restriction on that column can move inside.
func restrictable(s *query.Subquery, column int) (*query.Find, query.Term, bool) {
	find, ok := s.Statement.(*query.Find)
	if !ok || find.Limit.Count.Given() || find.Limit.Offset.Given() || column < 0 {
		return nil, query.Term{}, false
	}
	v := find.Columns[column].Expr.Term
	isIt := func(t query.Term) bool { return t.Kind == query.Variable && t.Text == v.Text }
	return find, v, v.Kind == query.Variable && slices.ContainsFunc(find.Where, func(c query.Condition) bool {
		return c.Atom != nil && !c.Not && (isIt(c.Atom.Source) || isIt(c.Atom.Target))
	})
}

func withCondition(find *query.Find, c query.Condition) *query.Find {
	restricted := *find
	restricted.Where = append(slices.Clip(find.Where), c)
	return &restricted
}

// columnNamed returns the index of the listed column that a variable takes, or -1.
func columnNamed(s *query.Subquery, name string) int {
	listed, _ := query.Listed(s.Statement)
	for i, c := range listed {
		if i < len(s.As) && s.As[i].Text == name || i >= len(s.As) && c.Heading() == name {
			return i
		}
	}
	return -1
}

// pushDown moves tests of one variable against constants into the subqueries
// that give it (predicate pushdown). It leaves the syntax tree as it is.
func (b *binder) pushDown(where []query.Condition) (rest []query.Condition) {
	if !slices.ContainsFunc(where, func(c query.Condition) bool { return c.Subquery != nil }) {
		return where
	}
	where = slices.Clone(where)
	moved := make([]bool, len(where))
	for i := range where {
		test, subject := copyTest(where[i])
		if subject == nil || b.env.IsInput(subject.Text) {
			continue
		}
		for j, c := range where {
			if c.Subquery == nil || c.Not {
				continue
			}
			if find, v, ok := restrictable(c.Subquery, columnNamed(c.Subquery, subject.Text)); ok {
				subject.Text = v.Text
				restricted := *c.Subquery
				restricted.Statement = withCondition(find, test)
				where[j].Subquery = &restricted
				moved[i] = test.Is == nil // IS also tells other conditions the type
				break
			}
		}
	}
	for i, c := range where {
		if !moved[i] {
			rest = append(rest, c)
		}
	}
	return rest
}

// copyTest returns a copy of a test of one variable against constants, and the
// variable in that copy. For any other condition the variable is nil.
func copyTest(c query.Condition) (query.Condition, *query.Term) {
	var subject *query.Term
	switch {
	case c.Is != nil:
		c.Is = new(*c.Is)
		subject = &c.Is.Term
	case c.In != nil:
		c.In = new(*c.In)
		subject = &c.In.Subject.Term
	case c.Like != nil:
		c.Like = new(*c.Like)
		subject = &c.Like.Subject.Term
	case c.Compare != nil && c.Compare.Right.Given():
		c.Compare = new(*c.Compare)
		subject = &c.Compare.Left.Term
	}
	if subject == nil || subject.Kind != query.Variable || len(c.OwnVariables()) != 1 {
		return c, nil
	}
	return c, subject
}

// keyedForms returns the ways to run a subquery for one node of a column at a
// time, which the planner prefers if few nodes are asked about (sideways
// information passing). A subquery that has others inside gets none, since
// the forms would multiply with each level.
func (s *scope) keyedForms(c *query.Condition, whole *Subquery, inputs []query.Term) (forms []*Subquery) {
	for _, column := range whole.Columns {
		find, v, ok := restrictable(c.Subquery, column.Index)
		if !ok || column.Kind != NodeKind || column.Slot.IsConstant() || HasSubquery(find.Where) {
			continue
		}
		key := query.Term{Kind: query.Variable, Pos: v.Pos, Text: keyInput}
		test := &query.Compare{Left: query.Expression{Term: v}, Op: query.Equal, Right: query.Expression{Term: key}}
		keyedInputs := append(slices.Clip(inputs), key)
		form := *whole
		form.Table = s.open(c.Pos, withCondition(find, query.Condition{Pos: v.Pos, Compare: test}), keyedInputs)
		form.InputNames = textsOf(keyedInputs)
		form.Inputs = append(slices.Clip(whole.Inputs), column.Expr)
		forms = append(forms, &form)
	}
	return forms
}

// HasSubquery reports whether there is a subquery among conditions, at any depth.
func HasSubquery(conditions []query.Condition) bool {
	return slices.ContainsFunc(query.SimpleConditions(conditions), func(c *query.Condition) bool { return c.Subquery != nil })
}

// OnlyFinds reports whether every subquery among conditions, at any depth, is a FIND.
func OnlyFinds(conditions []query.Condition) bool {
	return !slices.ContainsFunc(query.SimpleConditions(conditions), func(c *query.Condition) bool {
		if c.Subquery == nil {
			return false
		}
		find, isFind := c.Subquery.Statement.(*query.Find)
		return !isFind || !OnlyFinds(find.Where)
	})
}
