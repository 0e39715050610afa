package match

import "github.com/kgdb/kgdb/engine/internal/stmt"

// Handlers lists the package's statements.
func Handlers() []stmt.Handler { return nil }
