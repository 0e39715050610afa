package engine

import (
	"slices"

	"github.com/kgdb/kgdb/query"
)

// refuseUnbuilt refuses syntax that the parser accepts and a handler would
// ignore. Each case goes when its handler reads that syntax, and this file with
// the last. A statement without a handler needs no case.
func refuseUnbuilt(tree query.Statement) error {
	what := unbuiltPart(tree)
	if what == "" {
		return nil
	}
	return &query.Error{Pos: tree.Position(), Message: what + " is not supported yet"}
}

func unbuiltPart(tree query.Statement) string {
	switch s := tree.(type) {
	case *query.Export:
		return unbuiltPart(s.Query)
	case *query.Explain:
		return unbuiltPart(s.Find)
	case *query.Find:
		if slices.ContainsFunc(s.Columns, func(c query.Column) bool { return isComputed(c.Expr) }) ||
			slices.ContainsFunc(s.OrderBy, func(o query.Order) bool { return isComputed(o.Expr) }) {
			return "a computed column"
		}
		return unbuiltCondition(s.Where)
	case *query.Rank:
		return unbuiltCondition(s.Where)
	case *query.DeleteNode:
		return unbuiltCondition(s.Where)
	case *query.ShortestPath:
		if s.With != nil {
			return "PATH with options"
		}

	case *query.Insert:
		if slices.ContainsFunc(s.Edges, hasProperties) {
			return "storing a property"
		}
		return unbuiltCondition(s.Where)

	case *query.SetEdges:
		return unbuiltCondition(s.Where)

	case *query.Delete:
		if slices.ContainsFunc(s.Edges, hasProperties) {
			return "deleting by a property"
		}
		return unbuiltCondition(s.Where)

	case *query.CreateRelation:
		if d := s.Relation; d.Label || d.Source.Given() != d.Target.Given() {
			return "LABEL or an open end"
		}

	case *query.Load:
		if d := s.Into; d != nil && (d.Label || d.Source.Given() != d.Target.Given()) {
			return "LABEL or an open end in LOAD"
		}

	case *query.Walk:
		if s.From == nil {
			return "WALK without FROM"
		}
	}
	return ""
}

func hasProperties(a query.Atom) bool { return a.Properties != nil }

func isComputed(e query.Expression) bool {
	switch e.Function {
	case query.Plain:
		return e.Kind != query.Variable
	case query.NameOf, query.TypeOf, query.Count, query.Sum, query.Avg, query.Min, query.Max:
		return e.Args != nil && e.Args[0].Kind != query.Variable
	}
	return true
}

func unbuiltCondition(where []query.Condition) string {
	for _, c := range where {
		switch {
		case c.Atom != nil && !hasProperties(*c.Atom), c.Is != nil:
		case c.Compare != nil && c.Compare.Left.Given() && c.Compare.Right.Given():
		case c.In != nil && c.In.Subject.Given(), c.Like != nil && c.Like.Subject.Given():
		default:
			return "the condition " + c.String()
		}
	}
	return ""
}
