// Package inspect runs the statements that show what a database holds: SHOW
// RELATIONS, SHOW TYPES and DESCRIBE. Each is a table that reads the catalog or
// one node's edges, and holds no rows in memory.
package inspect

import "github.com/kgdb/kgdb/engine/internal/stmt"

// Handlers lists the package's statements.
func Handlers() []stmt.Handler {
	return []stmt.Handler{stmt.HandleTable(showRelations), stmt.HandleTable(showTypes), stmt.HandleTable(describe)}
}
