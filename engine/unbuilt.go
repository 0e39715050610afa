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
	case *query.ShortestPath:
		if s.With != nil {
			return "PATH with options"
		}

	case *query.Insert:
		if slices.ContainsFunc(s.Edges, hasProperties) {
			return "storing a property"
		}

	case *query.Delete:
		if slices.ContainsFunc(s.Edges, hasProperties) {
			return "deleting by a property"
		}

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
