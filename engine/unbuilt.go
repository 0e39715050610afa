package engine

import (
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

	case *query.Walk:
		if s.From == nil {
			return "WALK without FROM"
		}
	}
	return ""
}
