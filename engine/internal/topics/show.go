package topics

import (
	"cmp"
	"math"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

func showTopics(env *stmt.Env, s *query.ShowTopics) (value.Result, error) {
	return readAny(env, s.Using, func(r reader) (value.Result, error) {
		shares, types := r.model.Shares(), r.model.TermTypes()
		result := value.Table("topic", "share")
		for _, t := range types {
			column := cmp.Or(r.typeName(t), "node")
			for slices.Contains(result.Columns, column) {
				column += "_terms"
			}
			result.Columns = append(result.Columns, column)
		}
		shown, err := window(env, s.Limit, stmt.NoLimit, indexes(len(shares)))
		for _, z := range shown {
			row := []value.Value{value.Int(z + 1), value.Float(shares[z])}
			for _, t := range types {
				row = append(row, value.Text(r.summary(z, t)))
			}
			result.Add(row...)
		}
		return result, cmp.Or(err, env.Ctx.Err())
	})
}

func (r reader) typeName(t models.Type) string { return r.tx.Types()[t].Name }

// showTopic applies LIMIT and OFFSET to each type's terms.
func showTopic(env *stmt.Env, s *query.ShowTopic) (value.Result, error) {
	const usualLimit = 10
	number, err := env.Number(s.Topic, "the topic")
	if err != nil {
		return value.Result{}, err
	}
	count, offset, err := env.Limit(s.Limit, usualLimit)
	if err != nil {
		return value.Result{}, err
	}
	return readAny(env, s.Using, func(r reader) (value.Result, error) {
		result := value.Table("type", "node", "probability")
		if topics := len(r.model.Shares()); number < 1 || number > float64(topics) || number != math.Trunc(number) {
			return result, value.Errorf(value.ErrNotFound, s.Topic.Pos, "model %s has no topic %s", query.QuoteName(r.name), value.Float(number)).
				WithHint("its topics are numbered from 1 to %d", topics)
		}
		for _, t := range r.model.TermTypes() {
			terms := r.terms(int(number)-1, t, count+offset)
			if err := r.reserveCells(3 * len(terms)); err != nil {
				return result, err
			}
			for _, term := range terms[min(offset, len(terms)):] {
				result.Add(value.Text(r.typeName(t)), value.Text(r.tx.Text(storage.NodeID(term.Node))), value.Float(term.Value))
			}
		}
		return result, env.Ctx.Err()
	})
}

func showBlocks(env *stmt.Env, s *query.ShowBlocks) (value.Result, error) {
	return readAny(env, s.Using, func(r reader) (value.Result, error) {
		result, topics := value.Table("from_topic", "to_topic", "probability"), len(r.model.Shares())
		if err := r.reserveCells(3 * topics * topics); err != nil {
			return result, err
		}
		blocks := slices.Concat(r.model.Blocks()...)
		if len(blocks) == 0 {
			return result, value.Errorf(value.ErrInvalid, s.Using.Model.Pos, "model %s has no links, and so no blocks", query.QuoteName(r.name)).
				WithHint("name the links after FOR in CREATE MODEL")
		}
		order := indexes(len(blocks))
		slices.SortFunc(order, func(a, b int) int { return cmp.Or(descending(blocks[a], blocks[b]), a-b) })
		order, err := window(env, s.Limit, stmt.NoLimit, order)
		for _, cell := range order {
			result.Add(value.Int(cell/topics+1), value.Int(cell%topics+1), value.Float(blocks[cell]))
		}
		return result, err
	})
}
