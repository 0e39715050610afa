package topics

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/words"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

func topicsOf(env *stmt.Env, s *query.TopicsOf) (value.Result, error) {
	return readAbout(env, s.Subject, s.Using, func(r reader, n models.Node) (value.Result, error) {
		mixture := r.model.Mixture(env.LiveGraph(r.tx), n)
		if mixture == nil {
			return value.Result{}, r.notCovered(n, s.Subject.Node.Pos)
		}
		return r.listMixture(mixture, s.Limit)
	})
}

func (r reader) notCovered(n models.Node, at query.Position) error {
	name := query.QuoteName(r.name)
	return value.Errorf(value.ErrNotFound, at, "model %s knows neither %s nor any of its neighbours", name, names.Brief(r.tx.Text(storage.NodeID(n)))).
		WithHint("DESCRIBE MODEL %s shows the relations that it reads, and REFRESH MODEL %s takes in new edges", name, name)
}

func topicsIn(env *stmt.Env, s *query.TopicsIn) (value.Result, error) {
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
		return r.listMixture(mixture, s.Limit)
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

func (r reader) listMixture(mixture []float64, limit query.Limit) (value.Result, error) {
	order := indexes(len(mixture))
	slices.SortStableFunc(order, func(a, b int) int { return descending(mixture[a], mixture[b]) })
	order, err := window(r.env, limit, stmt.NoLimit, order)
	result := value.Table("topic", "probability", "terms")
	for _, z := range order {
		result.Add(value.Int(z+1), value.Float(mixture[z]), value.Text(r.label(z)))
	}
	return result, cmp.Or(err, r.env.Ctx.Err())
}

func indexes(count int) []int {
	numbers := make([]int, count)
	for z := range numbers {
		numbers[z] = z
	}
	return numbers
}

// label names a topic by its words, or by its next type of terms if it has none.
func (r reader) label(topic int) string {
	for _, t := range r.model.TermTypes() {
		if text := r.summary(topic, t); text != "" {
			return text
		}
	}
	return ""
}

func similar(env *stmt.Env, s *query.Similar) (value.Result, error) {
	const usualLimit = 10
	count, offset, err := env.Limit(s.Limit, usualLimit)
	if err != nil {
		return value.Result{}, err
	}
	return readAbout(env, s.Subject, s.Using, func(r reader, n models.Node) (value.Result, error) {
		g := env.LiveGraph(r.tx)
		mixture := r.model.Mixture(g, n)
		if mixture == nil {
			return value.Result{}, r.notCovered(n, s.Subject.Node.Pos)
		}
		isOther := func(other models.Node) bool { return other != n && r.isLive(other) }
		nearest, err := r.model.Similar(env.Ctx, mixture, g.Type(n), models.Selection{Limit: count + offset, Accept: isOther})
		if err != nil {
			return value.Result{}, err
		}
		return r.listNearest(nearest[min(offset, len(nearest)):])
	})
}

func (r reader) listNearest(nearest []models.Term) (value.Result, error) {
	result := value.Table("node", "similarity")
	if err := r.reserveCells(2 * len(nearest)); err != nil {
		return result, err
	}
	for _, other := range nearest {
		if err := r.env.Ctx.Err(); err != nil {
			return result, err
		}
		result.Add(value.Text(r.tx.Text(storage.NodeID(other.Node))), value.Float(other.Value))
	}
	return result, nil
}

// reserveCells allows for short text in each cell.
func (r reader) reserveCells(cells int) error { return r.env.Reserve(2 * value.Size * int64(cells)) }

// isLive leaves out the nodes that were deleted since training, and all once the statement is cancelled.
func (r reader) isLive(n models.Node) bool {
	return r.env.Ctx.Err() == nil && r.tx.Live(storage.NodeID(n))
}

func (r reader) terms(topic int, t models.Type, count int) []models.Term {
	return r.model.Terms(topic, t, models.Selection{Limit: count, Accept: r.isLive})
}

// summary lists the names of a topic's top terms of one type.
func (r reader) summary(topic int, t models.Type) string {
	const shown = 10
	var listed []string
	for _, term := range r.terms(topic, t, shown) {
		name := r.tx.Name(storage.NodeID(term.Node))
		if strings.Contains(name, ",") {
			name = query.QuoteNode(name)
		}
		listed = append(listed, name)
	}
	return strings.Join(listed, ", ")
}
