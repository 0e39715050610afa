// Package graph holds the tables that run an algorithm over the stored graph and
// need no trained model: WALK, COMPONENTS and SEARCH.
//
// It resolves names, chooses the edges and orders the rows. The algorithms are in
// the packages walk, pagerank, components and bm25. Rows that tie are ordered by
// text and never by id, so an answer does not depend on the order of loading.
package graph

import (
	"context"
	"iter"

	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/tables/graph/internal/bm25"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// Handlers lists the package's statements, for one database.
func Handlers() []stmt.Handler {
	corpora := new(bm25.Cache)
	return []stmt.Handler{
		stmt.HandleTable(bindWalk),
		stmt.HandleTable(bindComponents),
		stmt.HandleTable(func(env *stmt.Env, s *query.Search) (stmt.Table, error) { return bindSearch(env, s, corpora) }),
	}
}

// edgesUntilDone yields r's edges, and stops early if ctx ends.
func edgesUntilDone(ctx context.Context, tx *storage.Tx, r storage.RelationID) iter.Seq[storage.Edge] {
	const edgesPerCheck = 1 << 16
	return func(yield func(storage.Edge) bool) {
		read := 0
		for e := range tx.Edges(r) {
			if read%edgesPerCheck == 0 && ctx.Err() != nil || !yield(e) {
				return
			}
			read++
		}
	}
}
