package topics

import (
	"cmp"
	"math"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
)

func showTopics(env *stmt.Env, s *query.ShowTopics) (value.Result, error) {
	page, err := env.Page(s.Limit, stmt.NoLimit)
	if err != nil {
		return value.Result{}, err
	}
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
		for z := page.Start; z < min(page.End, len(shares)); z++ {
			row := []value.Value{value.Int(z + 1), value.Float(shares[z])}
			for _, t := range types {
				row = append(row, value.Text(r.summary(z, t)))
			}
			result.Add(row...)
		}
		return result, env.Ctx.Err()
	})
}

func (r reader) typeName(t models.Type) string { return r.tx.Types()[t].Name }

// showTopic applies LIMIT and OFFSET to each type's terms.
func showTopic(env *stmt.Env, s *query.ShowTopic) (value.Result, error) {
	number, err := env.Number(s.Topic, "the topic")
	if err != nil {
		return value.Result{}, err
	}
	page, err := env.Page(s.Limit, usualLimit)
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
			terms := stmt.Cut(r.terms(int(number)-1, t, page.End), page)
			if err := r.addTerms(&result, terms, value.Text(r.typeName(t))); err != nil {
				return result, err
			}
		}
		return result, nil
	})
}

func showBlocks(env *stmt.Env, s *query.ShowBlocks) (value.Result, error) {
	page, err := env.Page(s.Limit, stmt.NoLimit)
	if err != nil {
		return value.Result{}, err
	}
	return readAny(env, s.Using, func(r reader) (value.Result, error) {
		const bytesPerBlock = 24
		result, topics := value.Table("from_topic", "to_topic", "probability"), len(r.model.Shares())
		if err := env.Reserve(bytesPerBlock * int64(topics*topics)); err != nil {
			return result, err
		}
		blocks := slices.Concat(r.model.Blocks()...)
		if len(blocks) == 0 {
			return result, value.Errorf(value.ErrInvalid, s.Using.Model.Pos, "model %s has no links, and so no blocks", query.QuoteName(r.name)).
				WithHint("name the links after FOR in CREATE MODEL")
		}
		order := stmt.Cut(largestFirst(blocks), page)
		if err := env.ReserveRows(len(order), len(result.Columns)); err != nil {
			return result, err
		}
		for _, cell := range order {
			result.Add(value.Int(cell/topics+1), value.Int(cell%topics+1), value.Float(blocks[cell]))
		}
		return result, env.Ctx.Err()
	})
}
