package predict

import (
	"cmp"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/match"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/ranking"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

func rank(env *stmt.Env, s *query.Rank) (result value.Result, err error) {
	q, err := questionOf(env, s.Where[0].Atom)
	if err == nil {
		q, err = q.asking(s.Columns[0].Expr.Term)
	}
	if err != nil {
		return result, err
	}
	p, err := env.Page(s.Limit, usualLimit)
	if err != nil {
		return result, err
	}
	prepare := func(tx *storage.Tx) (*match.Matcher, error) {
		return match.Prepare(env, tx, s.Where[1:], q.asked.Text, variablesOf(s.Columns))
	}
	request := q.request(env, s.Using)
	request.Check = func(tx *storage.Tx) error {
		_, err := prepare(tx)
		return cmp.Or(q.check(env, tx), err)
	}
	err = readModel(env, request, func(tx *storage.Tx, m model) error {
		filter, err := prepare(tx)
		if err != nil {
			return err
		}
		answers, err := m.top(env, tx, q, filter, p.End)
		if err == nil {
			result, err = rankTable(env, tx, s.Columns, filter, answers, p)
		}
		return err
	})
	return result, err
}

func variablesOf(columns []query.Column) []query.Term {
	variables := make([]query.Term, len(columns))
	for i, c := range columns {
		variables[i] = c.Expr.Term
	}
	return variables
}

// top returns the best answers that pass the filter.
func (m model) top(env *stmt.Env, tx *storage.Tx, q question, filter *match.Matcher, limit int) ([]ranking.Answer, error) {
	r, err := m.relation(tx, q.relation)
	if err != nil {
		return nil, err
	}
	asker, err := m.ask(env, tx, names.Step(r, q.direction))
	if err != nil {
		return nil, err
	}
	defer asker.Release()
	resolved, skipped, err := q.resolve(env, tx, r, m.Profile())
	if err != nil {
		return nil, err
	}
	noticeSkipped(env, skipped)
	noticeMisfit(env, tx, r, q.direction, resolved.Source)
	var filterErr error
	var passed bool
	pass := func() bool { passed = true; return false }
	accept := func(n models.Node) bool {
		if passed = false; filterErr == nil {
			filterErr = filter.EachWith(storage.NodeID(n), pass)
		}
		return passed
	}
	answers, err := asker.Top(env.Ctx, resolved, ranking.Selection{Limit: limit, Name: nameIn(tx), Accept: accept})
	if err = cmp.Or(filterErr, err); err == nil && len(answers) == 0 && limit > 0 {
		env.Notice("the model has no evidence for any node that meets the conditions")
	}
	return answers, err
}

// rankTable gives an answer one row for each way to bind the other columns.
func rankTable(env *stmt.Env, tx *storage.Tx, columns []query.Column, filter *match.Matcher, answers []ranking.Answer, p stmt.Page) (value.Result, error) {
	var result value.Result
	for _, c := range columns {
		result.Columns = append(result.Columns, c.Heading())
	}
	result.Columns = append(result.Columns, "score", "known", "why")
	var rows [][]value.Value
	for _, answer := range answers {
		if len(rows) >= p.End {
			break
		}
		bound, err := bindings(env, filter, answer.Node, len(columns))
		if err != nil {
			return result, err
		}
		var reason value.Value
		if answer.Reason != nil {
			reason = value.Text(names.FeatureText(tx, *answer.Reason))
		}
		for _, row := range bound {
			rows = append(rows, append(row, value.Float(answer.Score), value.Bool(answer.Known), reason))
		}
	}
	result.Cells = slices.Concat(stmt.Cut(rows, p)...)
	return result, nil
}

// bindings returns the listed variables' values for one answer, in order of text.
func bindings(env *stmt.Env, filter *match.Matcher, answer models.Node, width int) (rows [][]value.Value, err error) {
	const added = 3 // score, known and why
	var memoryErr error
	err = filter.EachWith(storage.NodeID(answer), func() bool {
		row := make([]value.Value, width, width+added)
		for i := range row {
			row[i] = filter.Value(i)
		}
		rows, memoryErr = append(rows, row), env.ReserveRows(1, cap(row))
		return memoryErr == nil
	})
	slices.SortFunc(rows, func(a, b []value.Value) int {
		return slices.CompareFunc(a, b, func(a, b value.Value) int { return cmp.Compare(a.String(), b.String()) })
	})
	return rows, cmp.Or(err, memoryErr)
}
