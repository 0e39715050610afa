// Package predict holds the statements that ask a model about edges: RANK, SCORE,
// WHY, SHOW PATHS, PREDICT, AUDIT, INSERT PREDICT, CLASSIFY and EVALUATE. It turns
// names into ids and back. The packages under models do the mathematics.
//
// Each is a [stmt.Table] with the same three steps. Binding reads the syntax.
// Prepare finds the view, and trains it only after every name has been checked.
// Scan asks the model about the graph of the statement's own transaction.
//
// RANK, SCORE and WHY are point queries. They read the live graph, whose rows are
// fetched as walks reach them. A batch of inputs is spread over all threads, each
// with a fork of the transaction, and SCORE asks one question for all the pairs
// that share a source. The other statements ask about every node, and read the
// whole graph first.
package predict

import (
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/views"
)

// Handlers lists the package's statements.
func Handlers(catalog *views.Catalog) []stmt.Handler {
	h := handlers{catalog}
	return []stmt.Handler{
		stmt.HandleTable(h.rank),
		stmt.HandleTable(h.score),
		stmt.HandleTable(h.why),
		stmt.HandleTable(h.showPaths),
		stmt.HandleTable(h.predict),
		stmt.HandleTable(h.audit),
		stmt.HandleTable(h.classify),
		stmt.HandleTable(h.evaluate),
		stmt.Handle(h.insertPredict),
	}
}

type handlers struct{ catalog *views.Catalog }
