package predict

import (
	"fmt"

	"github.com/kgdb/kgdb/engine/internal/options"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/models/ranking"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// insertPredict stores what PREDICT would list, with the scores as weights. If
// options choose the predictions, the usual limit does not apply.
func insertPredict(env *stmt.Env, s *query.InsertPredict) (result value.Result, err error) {
	usual := usualLimit
	if options.Find(s.Using.With, minScoreOption.Name) != nil || options.Find(s.Using.With, topOption.Name) != nil {
		usual = stmt.NoLimit
	}
	p, err := env.Page(s.Limit, usual)
	if err != nil {
		return result, err
	}
	if err := env.CanWrite(); err != nil {
		return result, err
	}
	if err := env.Read(func(tx *storage.Tx) error { return checkHoldsGuesses(tx, s.Into) }); err != nil {
		return result, err
	}
	g := guesses{into: s.Into}
	err = predictions(env, s.Relation, s.Using, p, func(tx *storage.Tx, pairs []ranking.Pair) error {
		g.pairs, g.symmetric = stmt.Cut(pairs, p), tx.RelationNamed(s.Relation.Text).Symmetric
		return nil
	})
	if err != nil {
		return result, err
	}
	err = env.Write(func(tx *storage.Tx) (err error) {
		result.Changed, err = g.store(env, tx)
		return err
	})
	result.Summary = fmt.Sprintf("stored %s in %s", phrase.Count(int(result.Changed), "prediction"), query.QuoteName(s.Into.Text))
	return result, err
}

// checkHoldsGuesses keeps guesses apart from facts.
func checkHoldsGuesses(tx *storage.Tx, into query.Name) error {
	if r := tx.RelationNamed(into.Text); r != nil && !r.Guess {
		return value.Errorf(value.ErrExists, into.Pos, "%s exists and was not made by INSERT PREDICT", query.QuoteName(into.Text)).
			WithHint("name a new relation; INSERT ... WHERE can then copy the guesses that you accept")
	}
	return nil
}

type guesses struct {
	into      query.Name
	symmetric bool
	pairs     []ranking.Pair
}

func (g guesses) store(env *stmt.Env, tx *storage.Tx) (changed int64, err error) {
	r, err := g.relation(env, tx)
	if err != nil {
		return 0, err
	}
	for _, pair := range g.pairs {
		if err := env.Ctx.Err(); err != nil {
			return 0, err
		}
		e := storage.Edge{Source: storage.NodeID(pair.Source), Relation: r, Target: storage.NodeID(pair.Target), Weight: pair.Score}
		// Another writer may have deleted a node since the search.
		if e.Weight > 0 && tx.Live(e.Source) && tx.Live(e.Target) && tx.Put(e) != storage.Unchanged {
			changed++
		}
	}
	return changed, nil
}

func (g guesses) relation(env *stmt.Env, tx *storage.Tx) (storage.RelationID, error) {
	if r := tx.RelationNamed(g.into.Text); r != nil {
		return r.ID, checkHoldsGuesses(tx, g.into)
	}
	r, err := tx.InternRelation(g.into.Text)
	if err != nil {
		return 0, err
	}
	return r, tx.Declare(env.Ctx, r, storage.Declaration{Symmetric: g.symmetric, Guess: true}, env.Limits())
}
