// Package export runs EXPORT, of the whole graph or of a statement's rows.
package export

import "github.com/kgdb/kgdb/engine/internal/stmt"

// Handlers lists the package's statements.
func Handlers() []stmt.Handler { return []stmt.Handler{stmt.Handle(export)} }
