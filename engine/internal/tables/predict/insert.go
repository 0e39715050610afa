package predict

import (
	"fmt"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/options"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// insertPredict makes a relation hold what PREDICT would list, with the scores as
// weights. If options choose the predictions, the usual limit does not apply.
func (h handlers) insertPredict(env *stmt.Env, s *query.InsertPredict) (result value.Result, err error) {
	usual := usualLimit
	if options.Find(s.Using.With, minScoreOption.Name) != nil || options.Find(s.Using.With, topOption.Name) != nil {
		usual = stmt.NoLimit
	}
	page, err := env.Page(s.Limit, usual)
	if err != nil {
		return result, err
	}
	table, err := h.newPredictTable(env, s.Relation, s.Using, page)
	if err != nil {
		return result, err
	}
	if err := env.CanWrite(); err != nil {
		return result, err
	}
	g := guesses{into: s.Into}
	if err := env.Read(g.checkTarget); err != nil {
		return result, err
	}
	if err := table.Prepare(env); err != nil {
		return result, err
	}
	// The search may be long, so it holds up no writer.
	err = env.Read(func(tx *storage.Tx) (err error) {
		if g.predictions, err = table.predictions(env, tx); err == nil {
			g.symmetric = tx.RelationNamed(s.Relation.Text).Symmetric
		}
		return err
	})
	if err != nil {
		return result, err
	}
	err = env.Write(func(tx *storage.Tx) error { return g.replace(env, tx) })
	result.Changed = int64(g.changed + g.removed)
	result.Summary = fmt.Sprintf("stored %s in %s", phrase.Count(g.stored, "prediction"), query.QuoteName(s.Into.Text))
	if g.removed > 0 {
		result.Summary += fmt.Sprintf(", and removed %s", phrase.Count(g.removed, "earlier one"))
	}
	return result, err
}

// guesses is the new contents of a relation made by INSERT PREDICT.
type guesses struct {
	into        query.Name
	symmetric   bool
	predictions []prediction

	// stored counts the predictions that the relation holds, changed those of them
	// that it did not hold at that weight, and removed the guesses that it has lost.
	stored, changed, removed int
}

// checkTarget keeps guesses apart from facts.
func (g *guesses) checkTarget(tx *storage.Tx) error {
	if r := tx.RelationNamed(g.into.Text); r != nil && !r.Guess {
		return value.Errorf(value.ErrExists, g.into.Pos, "%s exists and was not made by INSERT PREDICT", query.QuoteName(g.into.Text)).
			WithHint("name a new relation; INSERT ... WHERE can then copy the guesses that you accept")
	}
	return nil
}

func (g *guesses) replace(env *stmt.Env, tx *storage.Tx) error {
	if err := g.checkTarget(tx); err != nil {
		return err
	}
	r, err := g.relation(env, tx)
	if err != nil {
		return err
	}
	const bytesPerGuess = 64
	if err := env.Reserve(int64(len(g.predictions)+tx.Relation(r).Edges) * bytesPerGuess); err != nil {
		return err
	}
	current := map[[2]storage.NodeID]bool{}
	for _, p := range g.predictions {
		if err := env.Ctx.Err(); err != nil {
			return err
		}
		e := storage.Edge{Source: p.Source, Relation: r, Target: p.Target, Weight: p.Score}
		// Another writer may have deleted a node since the search.
		if e.Weight == 0 || !tx.Live(e.Source) || !tx.Live(e.Target) {
			continue
		}
		current[g.key(e)] = true
		if tx.Put(e) != storage.Unchanged {
			g.changed++
		}
	}
	g.stored = len(current)
	for _, e := range slices.Collect(tx.Edges(r)) {
		if err := env.Ctx.Err(); err != nil {
			return err
		}
		if !current[g.key(e)] && tx.Delete(e.Source, r, e.Target) {
			g.removed++
		}
	}
	return nil
}

// key is the same for both readings of a symmetric edge.
func (g *guesses) key(e storage.Edge) [2]storage.NodeID {
	if g.symmetric && e.Target < e.Source {
		return [2]storage.NodeID{e.Target, e.Source}
	}
	return [2]storage.NodeID{e.Source, e.Target}
}

// relation returns the relation to fill. One of the wrong symmetry is made anew.
func (g *guesses) relation(env *stmt.Env, tx *storage.Tx) (storage.RelationID, error) {
	if old := tx.RelationNamed(g.into.Text); old != nil {
		if old.Symmetric == g.symmetric {
			return old.ID, nil
		}
		g.removed = old.Edges
		if err := tx.DropRelation(env.Ctx, old.ID, env.Limits()); err != nil {
			return 0, err
		}
	}
	r, err := tx.InternRelation(g.into.Text)
	if err != nil {
		return 0, err
	}
	return r, tx.Declare(env.Ctx, r, storage.Declaration{Symmetric: g.symmetric, Guess: true}, env.Limits())
}
