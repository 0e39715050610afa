// Package load runs LOAD: it gives the edges that package formats reads their
// types, and stores them all or none.
package load

import "github.com/kgdb/kgdb/engine/internal/stmt"

// Handlers lists the package's statements.
func Handlers() []stmt.Handler { return []stmt.Handler{stmt.Handle(load)} }
