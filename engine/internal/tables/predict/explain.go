package predict

import (
	"fmt"

	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/ranking"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

func why(env *stmt.Env, s *query.Why) (result value.Result, err error) {
	q, err := questionOf(env, &s.Edge)
	if err != nil {
		return result, err
	}
	p, err := env.Page(s.Limit, stmt.NoLimit)
	if err != nil {
		return result, err
	}
	request := requestFor(s.Using, q.relation)
	request.Check = func(tx *storage.Tx) error {
		_, err := q.claim(env, tx)
		return err
	}
	err = readModel(env, request, func(tx *storage.Tx, m model) error {
		if _, err := m.relation(tx, q.relation); err != nil {
			return err
		}
		claim, err := q.claim(env, tx)
		if err != nil {
			return err
		}
		asker, err := m.ask(env, tx, claim.Step)
		if err != nil {
			return err
		}
		defer asker.Release()
		result = whyTable(tx, claim, asker.Explain(env.Ctx, models.Question{Source: claim.From}, claim.To), p)
		return env.Ctx.Err()
	})
	return result, err
}

// claim resolves a question that names both its nodes.
func (q question) claim(env *stmt.Env, tx *storage.Tx) (models.Hop, error) {
	r, err := names.Relation(tx, q.relation)
	if err != nil {
		return models.Hop{}, err
	}
	source, err := names.Node(env, tx, q.given, names.At(r, storage.Forward))
	if err != nil {
		return models.Hop{}, err
	}
	target, err := names.Node(env, tx, q.asked, names.At(r, storage.Backward))
	return models.Hop{From: models.Node(source), Step: names.Step(r, storage.Forward), To: models.Node(target)}, err
}

func whyTable(tx *storage.Tx, claim models.Hop, e ranking.Explanation, p stmt.Page) value.Result {
	result := value.Table("feature", "contribution", "example")
	result.Evidence = &value.Evidence{Claim: &names.Hops(tx, []models.Hop{claim})[0]}
	for _, c := range stmt.Cut(e.Contributions, p) {
		chain := value.Chain{Label: names.FeatureText(tx, c.Feature), Weight: c.Value, Hops: names.Hops(tx, c.Example)}
		var example value.Value
		if len(chain.Hops) > 0 {
			example = value.Text(names.ChainText(chain.Hops))
		}
		result.Add(value.Text(chain.Label), value.Float(chain.Weight), example)
		result.Evidence.Chains = append(result.Evidence.Chains, chain)
	}
	result.Summary = "the model has no evidence for this edge"
	if e.Score > 0 {
		result.Summary = fmt.Sprintf("score %.3g, from a raw score of %.4g", e.Score, e.Raw)
	}
	if e.Known {
		result.Summary += "; the edge is stored, and was hidden"
	}
	return result
}

func showPaths(env *stmt.Env, s *query.ShowPaths) (value.Result, error) {
	result := value.Table("path", "weight", "support", "precision")
	p, err := env.Page(s.Limit, stmt.NoLimit)
	if err != nil {
		return result, err
	}
	err = readModel(env, requestFor(s.Using, s.Relation), func(tx *storage.Tx, m model) error {
		lister, ok := m.Unwrap().(models.RuleLister)
		if !ok {
			return value.Errorf(value.ErrInvalid, s.Using.Model.Pos, "%s learns no paths", m.view.Method.Name()).WithHint("ask USING %s", usualMethod)
		}
		r, err := m.relation(tx, s.Relation)
		if err != nil {
			return err
		}
		rules, err := lister.Rules(names.Step(r, storage.Forward))
		for _, rule := range stmt.Cut(rules, p) {
			var support, precision value.Value
			if rule.Support > 0 {
				support, precision = value.Int(rule.Support), value.Float(rule.Precision)
			}
			result.Add(value.Text(names.FeatureText(tx, rule.Feature)), value.Float(rule.Weight), support, precision)
		}
		return err
	})
	return result, err
}
