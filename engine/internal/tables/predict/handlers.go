// Package predict runs the statements that ask a model about edges: RANK, WHY,
// PREDICT, AUDIT, CLASSIFY, SHOW PATHS and EVALUATE, and also WALK. It turns
// names into ids and back; package ranking does the work.
package predict

import "github.com/kgdb/kgdb/engine/internal/stmt"

// Handlers lists the package's statements.
func Handlers() []stmt.Handler {
	return []stmt.Handler{
		stmt.Handle(rank), stmt.Handle(why), stmt.Handle(showPaths),
		stmt.Handle(predict), stmt.Handle(audit), stmt.Handle(insertPredict), stmt.Handle(classify),
		stmt.Handle(evaluate),
	}
}
