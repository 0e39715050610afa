// Package inspect runs the statements that show what a database holds: SHOW
// RELATIONS, SHOW TYPES and DESCRIBE.
package inspect

import "github.com/kgdb/kgdb/engine/internal/stmt"

// Handlers lists the package's statements.
func Handlers() []stmt.Handler {
	return []stmt.Handler{stmt.Handle(showRelations), stmt.Handle(showTypes), stmt.Handle(describe)}
}
