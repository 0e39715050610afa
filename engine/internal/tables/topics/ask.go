package topics

import (
	"cmp"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/words"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// usualLimit is that of the lists that are too long to show whole.
const usualLimit = 10

func topicsOf(env *stmt.Env, s *query.TopicsOf) (value.Result, error) {
	page, err := env.Page(s.Limit, stmt.NoLimit)
	if err != nil {
		return value.Result{}, err
	}
	return readAbout(env, s.Subject, s.Using, func(r reader, _ models.Node, mixture []float64) (value.Result, error) {
		return r.listMixture(mixture, page)
	})
}

func topicsIn(env *stmt.Env, s *query.TopicsIn) (value.Result, error) {
	page, err := env.Page(s.Limit, stmt.NoLimit)
	if err != nil {
		return value.Result{}, err
	}
	text, err := env.Text(s.Text)
	if err != nil {
		return value.Result{}, err
	}
	counted, err := words.Count(env.Ctx, text)
	if err != nil {
		return value.Result{}, err
	}
	return readAny(env, s.Using, func(r reader) (value.Result, error) {
		mixture := r.model.Infer(env.LiveGraph(r.tx), r.storedWords(counted))
		if mixture == nil {
			return value.Result{}, value.Errorf(value.ErrNotFound, s.Text.Pos, "model %s knows no word of this text", query.QuoteName(r.name)).
				WithHint("it leaves out stop words and rare words; SHOW TOPICS lists some that it knows")
		}
		return r.listMixture(mixture, page)
	})
}

// storedWords returns the counted words that are nodes.
func (r reader) storedWords(counted []words.Counted) (counts []models.Term) {
	for _, c := range counted {
		if r.env.Ctx.Err() != nil {
			break
		}
		if n, ok := r.tx.Node(words.Type + ":" + c.Word); ok {
			counts = append(counts, models.Term{Node: models.Node(n), Value: float64(c.Count)})
		}
	}
	return counts
}

func (r reader) listMixture(mixture []float64, page stmt.Page) (value.Result, error) {
	result := value.Table("topic", "probability", "terms")
	for _, z := range stmt.Cut(largestFirst(mixture), page) {
		result.Add(value.Int(z+1), value.Float(mixture[z]), value.Text(r.label(z)))
	}
	return result, r.env.Ctx.Err()
}

// largestFirst returns the indexes of values. Those that tie keep their order.
func largestFirst(values []float64) []int {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(values[b], values[a]), a-b) })
	return order
}

func similar(env *stmt.Env, s *query.Similar) (value.Result, error) {
	page, err := env.Page(s.Limit, usualLimit)
	if err != nil {
		return value.Result{}, err
	}
	return readAbout(env, s.Subject, s.Using, func(r reader, n models.Node, mixture []float64) (value.Result, error) {
		result, typ := value.Table("node", "similarity"), r.tx.TypeOf(storage.NodeID(n))
		others := models.Selection{Limit: page.End, Accept: func(other models.Node) bool { return other != n && r.isLive(other) }}
		nearest, err := r.model.Similar(env.Ctx, mixture, models.Type(typ), others)
		if err != nil {
			return result, err
		}
		err = r.addTerms(&result, stmt.Cut(nearest, page))
		return result, err
	})
}
