// Package edit runs the statements that change relations and edges one by one.
// Each checks all that it can before its first write, because a failure after
// a write aborts the user's transaction.
package edit

import (
	"github.com/kgdb/kgdb/engine/internal/stmt"
)

// Handlers lists the package's statements.
func Handlers() []stmt.Handler {
	return []stmt.Handler{
		stmt.Handle(createRelation), stmt.Handle(dropRelation),
		stmt.Handle(insert), stmt.Handle(deleteEdges), stmt.Handle(deleteNodes),
	}
}
