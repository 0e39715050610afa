// Package graph holds the tables that run an algorithm over the stored graph and
// need no trained model.
package graph

import "github.com/kgdb/kgdb/engine/internal/stmt"

// usualLimit is the number of rows of a ranked list without LIMIT.
const usualLimit = 10

// Handlers lists the package's statements.
func Handlers() []stmt.Handler { return []stmt.Handler{stmt.HandleTable(bindWalk)} }
