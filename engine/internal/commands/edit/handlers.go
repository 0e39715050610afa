// Package edit runs the statements that change edges, nodes and relations:
// INSERT, SET, DELETE, RENAME, MERGE, and CREATE and DROP RELATION.
//
// A statement that fails after a write aborts the user's transaction, so each
// one reads and checks all that it can first. A statement about edges has three
// phases:
//
//  1. Bind its conditions, and train any model that they ask, outside the transaction.
//  2. Turn each atom into the edges that it stands for. Nothing is written yet,
//     so no atom sees another's edges (the Halloween problem), and a node or
//     relation that does not exist has a provisional id.
//  3. Write the edges, and then bring the word edges of changed prose in step.
package edit

import (
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/views"
	"github.com/kgdb/kgdb/query"
)

// Handlers lists the package's statements. The models in catalog follow a renamed relation.
func Handlers(catalog *views.Catalog) []stmt.Handler {
	return []stmt.Handler{
		stmt.Handle(insert),
		stmt.Handle(setEdges),
		stmt.Handle(deleteEdges),
		stmt.Handle(deleteNodes),
		stmt.Handle(renameNode),
		stmt.Handle(mergeNode),
		stmt.Handle(createRelation),
		stmt.Handle(dropRelation),
		stmt.Handle(func(env *stmt.Env, s *query.RenameRelation) (value.Result, error) {
			return renameRelation(env, catalog, s)
		}),
	}
}

// cancelled returns the context's error at every few hundredth round of a loop.
func cancelled(env *stmt.Env, round int) error {
	if round%256 != 255 {
		return nil
	}
	return env.Ctx.Err()
}

// push is append at the expense of the memory budget.
func push[T any](env *stmt.Env, list *[]T, item T) (err error) {
	if *list, err = stmt.Grow(env, *list, 1); err == nil {
		*list = append(*list, item)
	}
	return err
}
