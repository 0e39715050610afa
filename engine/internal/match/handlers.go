// Package match finds patterns in the graph: FIND, EXPLAIN and PATH, and the
// conditions of other statements.
//
// A statement's conditions become a pattern: clauses over numbered slots, with
// no ids in them. Each run looks up the pattern's names. The planner turns the
// clauses into a chain of steps, each of which binds or tests variables and
// calls the next, and plans again only when the sizes of the relations have
// changed much. The last consumer groups, sorts and names the bindings.
package match

import "github.com/kgdb/kgdb/engine/internal/stmt"

// Handlers lists the package's statements.
func Handlers() []stmt.Handler {
	return []stmt.Handler{stmt.Handle(find), stmt.Handle(explain), stmt.Handle(shortestPath)}
}
