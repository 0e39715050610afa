package predict

import (
	"fmt"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/ranking"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// whyTable is WHY: the terms of one edge's raw score, each with an example.
type whyTable struct {
	source *modelSource
	edge   question
	page   stmt.Page
}

func (h handlers) why(env *stmt.Env, s *query.Why) (stmt.Table, error) {
	edge, err := edgeOf(env, &s.Edge)
	if err != nil {
		return nil, err
	}
	page, err := env.Page(s.Limit, stmt.NoLimit)
	return &whyTable{h.source(s.Using, edge.relation), edge, page}, err
}

func (t *whyTable) Columns() []value.Column {
	return []value.Column{value.TextColumn("feature"), value.FloatColumn("contribution"), value.TextColumn("example")}
}

func (t *whyTable) Prepare(env *stmt.Env) error {
	err := env.Read(func(tx *storage.Tx) error {
		if err := t.source.bind(env, tx); err != nil || !t.edge.relation.Given() {
			return err
		}
		_, _, err := t.edge.ends(env, tx, tx.RelationNamed(t.edge.relation.Text))
		return err
	})
	if err != nil {
		return err
	}
	return t.source.view.Ensure(env)
}

func (t *whyTable) Scan(tx *storage.Tx, batch stmt.Batch, sink stmt.Sink) (stmt.Outcome, error) {
	m, err := t.source.open(batch[0], tx)
	if err != nil {
		return stmt.Outcome{}, err
	}
	w := newWorker(batch[0], tx, m, nil)
	defer w.release()
	return batch.Each(tx, sink, func(env *stmt.Env, _ *storage.Tx, yield stmt.Yield) (stmt.Outcome, error) {
		return t.explain(env, w, yield)
	})
}

func (t *whyTable) explain(env *stmt.Env, w *worker, yield stmt.Yield) (outcome stmt.Outcome, err error) {
	r, err := t.edge.relationOf(env, w.tx, w.model)
	if r == nil {
		return outcome, err
	}
	edge, found, err := t.edge.ends(env, w.tx, r)
	if !found {
		return outcome, err
	}
	asker, err := w.along(r, storage.Forward)
	if err != nil {
		return outcome, err
	}
	explanation := asker.Explain(env.Ctx, models.Question{Source: edge.From}, edge.To)
	if err := env.Ctx.Err(); err != nil {
		return outcome, err
	}
	labels := names.LabelsOf(w.tx) // a drawing is always for people
	evidence := &value.Evidence{Claim: &names.Hops(w.tx, []models.Hop{edge})[0]}
	for _, c := range stmt.Cut(explanation.Contributions, t.page) {
		chain := value.Chain{Label: labels.Feature(c.Feature), Weight: c.Value, Hops: names.Hops(w.tx, c.Example)}
		var example value.Value
		// The cell can be pasted after WHERE, so only a drawing has the steps between namesakes.
		if stored := slices.DeleteFunc(slices.Clone(c.Example), isBetweenNamesakes); len(stored) > 0 {
			example = w.labels.ChainCell(names.Hops(w.tx, stored))
		}
		yield(w.labels.FeatureCell(c.Feature), value.Float(chain.Weight), example)
		evidence.Chains = append(evidence.Chains, chain)
	}
	return stmt.Outcome{Summary: summarize(explanation), Evidence: evidence}, nil
}

func isBetweenNamesakes(hop models.Hop) bool { return hop.Step.Relation() == models.NameRelation }

func summarize(e ranking.Explanation) string {
	summary := "the model has no evidence for this edge"
	if e.Score > 0 {
		summary = fmt.Sprintf("score %.3g, from a raw score of %.4g", e.Score, e.Raw)
	}
	if e.Known {
		summary += "; the edge is stored, and was hidden"
	}
	return summary
}

// pathsTable is SHOW PATHS: the rules that a model has learned for a relation.
type pathsTable struct {
	*modelSource
	page stmt.Page
}

func (h handlers) showPaths(env *stmt.Env, s *query.ShowPaths) (stmt.Table, error) {
	page, err := env.Page(s.Limit, stmt.NoLimit)
	return &pathsTable{h.source(s.Using, s.Relation), page}, err
}

func (t *pathsTable) Columns() []value.Column {
	return []value.Column{value.TextColumn("path"), value.FloatColumn("weight"), value.IntColumn("support"), value.FloatColumn("precision")}
}

func (t *pathsTable) Scan(tx *storage.Tx, batch stmt.Batch, sink stmt.Sink) (stmt.Outcome, error) {
	return batch.Each(tx, sink, t.listRules)
}

func (t *pathsTable) listRules(env *stmt.Env, tx *storage.Tx, yield stmt.Yield) (outcome stmt.Outcome, err error) {
	m, err := t.open(env, tx)
	if err != nil {
		return outcome, err
	}
	lister, ok := m.Unwrap().(models.RuleLister)
	if !ok {
		return outcome, value.Errorf(value.ErrInvalid, t.request.Using.Model.Pos, "%s learns no paths", m.view.Method.Name()).
			WithHint("ask USING %s", usualMethod)
	}
	r, err := names.Relation(tx, t.relation)
	if err != nil {
		return outcome, err
	}
	labels := names.WantedLabels(env, tx)
	rules, err := lister.Rules(names.Step(r, storage.Forward))
	for _, rule := range stmt.Cut(rules, t.page) {
		var support, precision value.Value
		if rule.Support > 0 {
			support = value.Int(rule.Support)
			precision = value.Float(rule.Precision)
		}
		yield(labels.FeatureCell(rule.Feature), value.Float(rule.Weight), support, precision)
	}
	return outcome, err
}
