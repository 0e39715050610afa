package query

import "strings"

// Variables returns every use of a named variable in s, in the order of the
// text, those in its subqueries and after their AS included. A column's heading
// is no variable, whether after the column's AS or after ORDER BY.
func Variables(s Statement) (variables []Term) {
	s.eachTerm(func(term *Term) {
		if term.Kind == Variable {
			variables = append(variables, *term)
		}
	})
	return variables
}

// Listed returns the columns and the conditions of FIND or RANK, and nothing for another statement.
func Listed(s Statement) ([]Column, []Condition) {
	switch s := s.(type) {
	case *Find:
		return s.Columns, s.Where
	case *Rank:
		return s.Columns, s.Where
	}
	return nil, nil
}

// isBareName reports whether t is a literal with no quotes or leading colon.
func (t Term) isBareName() bool { return t.Kind == Literal && !t.Quoted && !t.Untyped }

// canBeVariable reports whether t is a bare name that is no number and has no type.
func (t Term) canBeVariable() bool {
	return t.isBareName() && decimalSize(t.Text) < len(t.Text) && !strings.Contains(t.Text, ":")
}

// resolveVariables turns into variables the bare names in s that its columns or
// the AS of its subqueries list. It descends into subqueries, each of which
// later resolves the names that it lists itself.
func resolveVariables(s Statement, columns []Column, where []Condition) {
	listed := map[string]bool{}
	list := func(term *Term) {
		if term.Kind == Variable {
			listed[term.Text] = true
		}
	}
	for i := range columns {
		columns[i].Expr.eachTerm(list)
	}
	walkConditions(where, func(d *Condition) {
		if d.Subquery != nil {
			visitAll(d.Subquery.As, list)
		}
	})
	if len(listed) == 0 {
		return
	}
	s.eachTerm(func(term *Term) {
		if term.isBareName() && listed[term.Text] {
			term.Kind = Variable
		}
	})
}

// The eachTerm methods visit the terms of a statement that can be variables.
// Files, options and limits cannot, so a column named weight leaves
// WITH (cost = weight) alone.

func (s *statement) eachTerm(func(*Term))       {}
func (s *Insert) eachTerm(visit func(*Term))    { eachTermOfWrite(s.Edges, s.Where, visit) }
func (s *SetEdges) eachTerm(visit func(*Term))  { eachTermOfWrite(s.Edges, s.Where, visit) }
func (s *Delete) eachTerm(visit func(*Term))    { eachTermOfWrite(s.Edges, s.Where, visit) }
func (s *Rank) eachTerm(visit func(*Term))      { eachTermOfQuery(s.Columns, s.Where, visit) }
func (s *Explain) eachTerm(visit func(*Term))   { s.Find.eachTerm(visit) }
func (s *Why) eachTerm(visit func(*Term))       { s.Edge.eachTerm(visit) }
func (s *Score) eachTerm(visit func(*Term))     { s.Edge.eachTerm(visit) }
func (s *Walk) eachTerm(visit func(*Term))      { visitAll(s.From, visit) }
func (s *Describe) eachTerm(visit func(*Term))  { visit(&s.Node) }
func (s *Search) eachTerm(visit func(*Term))    { visit(&s.Text) }
func (s *TopicsIn) eachTerm(visit func(*Term))  { visit(&s.Text) }
func (s *TopicsOf) eachTerm(visit func(*Term))  { visit(&s.Subject.Node) }
func (s *Similar) eachTerm(visit func(*Term))   { visit(&s.Subject.Node) }
func (s *ShowTopic) eachTerm(visit func(*Term)) { visit(&s.Topic) }

func (s *ShortestPath) eachTerm(visit func(*Term)) {
	visit(&s.From)
	visit(&s.To)
}

func (s *Find) eachTerm(visit func(*Term)) {
	eachTermOfQuery(s.Columns, s.Where, visit)
	for i := range s.OrderBy {
		if key := &s.OrderBy[i]; key.Column == 0 {
			key.Expr.eachTerm(visit)
		}
	}
}

func (s *DeleteNode) eachTerm(visit func(*Term)) {
	visitAll(s.Nodes, visit)
	eachTermOfConditions(s.Where, visit)
}

func (s *Export) eachTerm(visit func(*Term)) {
	if s.Query != nil {
		s.Query.eachTerm(visit)
	}
}

func eachTermOfQuery(columns []Column, where []Condition, visit func(*Term)) {
	for i := range columns {
		columns[i].Expr.eachTerm(visit)
	}
	eachTermOfConditions(where, visit)
}

func eachTermOfWrite(edges []Atom, where []Condition, visit func(*Term)) {
	for i := range edges {
		edges[i].eachTerm(visit)
	}
	eachTermOfConditions(where, visit)
}

func eachTermOfConditions(where []Condition, visit func(*Term)) {
	for i := range where {
		where[i].eachTerm(visit)
	}
}
