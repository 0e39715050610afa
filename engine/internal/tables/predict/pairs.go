package predict

import (
	"math"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/options"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/views"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/ranking"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// The options of the statements that list predictions.
var (
	minScoreOption = models.Option{Name: "min_score", Kind: models.NumberOption, Max: 1, Help: "the least score of a prediction"}
	topOption      = models.Option{Name: "top", Kind: models.IntegerOption, Min: 1, Max: math.MaxInt32, Help: "the most predictions for one source"}
)

// wantedOf reads which predictions a statement wants.
func wantedOf(env *stmt.Env, using query.Using, p stmt.Page, usualTop int) (ranking.Wanted, error) {
	settings, err := options.Pick(env, using.With, minScoreOption, topOption)
	want := ranking.Wanted{Limit: p.End, PerSource: usualTop, MinScore: settings.Number(minScoreOption)}
	if settings.Has(topOption) {
		want.PerSource = settings.Int(topOption)
	}
	return want, err
}

// search finds scored pairs of one relation.
type search func(m model, job ranking.Job, r models.Relation) ([]ranking.Pair, error)

// run searches the whole graph with the view for a relation, and passes the
// pairs to use while their nodes can still be named.
func (find search) run(env *stmt.Env, request views.LateRequest, relation query.Name, use func(*storage.Tx, []ranking.Pair) error) error {
	m, err := findModel(env, request)
	if err != nil {
		return err
	}
	return env.Read(func(tx *storage.Tx) error {
		r, err := m.relation(tx, relation)
		if err != nil {
			return err
		}
		job, err := m.job(env, tx)
		if err != nil {
			return err
		}
		pairs, err := find(m, job, models.Relation(r.ID))
		if err != nil {
			return err
		}
		return use(tx, pairs)
	})
}

// predictions passes the likeliest missing edges of a relation to use.
func predictions(env *stmt.Env, relation query.Name, using query.Using, p stmt.Page, use func(*storage.Tx, []ranking.Pair) error) error {
	want, err := wantedOf(env, using, p, stmt.NoLimit)
	if err != nil {
		return err
	}
	return search(func(m model, job ranking.Job, r models.Relation) ([]ranking.Pair, error) {
		pairs, err := m.Predict(env.Ctx, job, r, want)
		if err == nil && len(pairs) == 0 && want.Limit > 0 && want.MinScore > 0 {
			env.Notice("no missing edge scores %g or more; PREDICT without min_score shows the best scores", want.MinScore)
		}
		return pairs, err
	}).run(env, requestFor(using, relation, minScoreOption.Name, topOption.Name), relation, use)
}

func predict(env *stmt.Env, s *query.Predict) (value.Result, error) {
	result := value.Table("source", "target", "score")
	p, err := env.Page(s.Limit, usualLimit)
	if err == nil {
		err = predictions(env, s.Relation, s.Using, p, into(env, &result, p))
	}
	return result, err
}

func audit(env *stmt.Env, s *query.Audit) (value.Result, error) {
	result := value.Table("source", "target", "score")
	p, err := env.Page(s.Limit, usualLimit)
	if err == nil {
		err = search(func(m model, job ranking.Job, r models.Relation) ([]ranking.Pair, error) {
			return m.Audit(env.Ctx, job, r, p.End)
		}).run(env, requestFor(s.Using, s.Relation), s.Relation, into(env, &result, p))
	}
	return result, err
}

// into returns a function that adds a page of pairs to a result.
func into(env *stmt.Env, result *value.Result, p stmt.Page) func(*storage.Tx, []ranking.Pair) error {
	return func(tx *storage.Tx, pairs []ranking.Pair) error {
		pairs = stmt.Cut(pairs, p)
		if err := env.ReserveRows(len(pairs), len(result.Columns)); err != nil {
			return err
		}
		name := nameIn(tx)
		result.Cells = slices.Grow(result.Cells, len(pairs)*len(result.Columns))
		for _, pair := range pairs {
			if err := env.Ctx.Err(); err != nil {
				return err
			}
			result.Add(value.Text(name(pair.Source)), value.Text(name(pair.Target)), value.Float(pair.Score))
		}
		return nil
	}
}
