// Package topics runs the statements that read a topic model, chooses what an
// automatic one learns from, and evaluates them.
package topics

import (
	"github.com/kgdb/kgdb/engine/internal/stmt"
)

// Handlers lists the package's statements.
func Handlers() []stmt.Handler {
	return []stmt.Handler{
		stmt.Handle(topicsOf), stmt.Handle(topicsIn), stmt.Handle(similar),
		stmt.Handle(showTopics), stmt.Handle(showTopic), stmt.Handle(showBlocks),
	}
}
