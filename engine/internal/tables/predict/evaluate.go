package predict

import (
	"iter"
	"maps"
	"slices"
	"strconv"

	"github.com/kgdb/kgdb/engine/internal/options"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/tables/topics"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/views"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/ranking"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

var holdoutOption = models.Option{
	Name: "holdout", Kind: models.NumberOption, Min: 0.001, Max: 0.9, Default: 0.1,
	Help: "the share of edges that are held out",
}

// evaluate chooses among the three forms of EVALUATE, which have different columns.
func (h handlers) evaluate(env *stmt.Env, s *query.Evaluate) (stmt.Table, error) {
	using := query.Using{Model: s.Model, With: s.With}
	var method models.Method
	var automatic bool
	err := env.Read(func(tx *storage.Tx) (err error) {
		method, automatic, err = h.catalog.MethodOf(tx, views.Request{Using: using})
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case s.Inputs.Given() && !automatic:
		return nil, value.Errorf(value.ErrInvalid, s.Model.Pos, "model %s has its own FOR and FROM", query.QuoteName(s.Model.Text)).
			WithHint("leave them out, or name the method %s", method.Name())
	case s.On.Given():
		return &fileTest{source: h.source(using, query.Name{}, testFileOptions()...), statement: s, automatic: automatic}, nil
	case s.Against.Given() || hasTopics(method):
		result, err := topics.Evaluate(env, s)
		return stmt.Finished(result), err
	}
	settings, err := options.Pick(env, s.With, holdoutOption)
	return &holdoutTest{
		catalog: h.catalog,
		request: views.Request{Using: using, Own: []string{holdoutOption.Name}},
		inputs:  s.Inputs,
		share:   settings.Number(holdoutOption),
	}, err
}

// holdoutTest is EVALUATE without a file. It trains a throwaway copy without a
// share of the edges, and ranks those.
type holdoutTest struct {
	catalog *views.Catalog
	request views.Request
	inputs  query.Inputs
	share   float64
	reports reports
}

func (t *holdoutTest) Columns() []value.Column {
	columns := rankingColumns()
	for _, depth := range ranking.PrecisionDepths() {
		columns = append(columns, value.FloatColumn("precision"+strconv.Itoa(depth)))
	}
	return columns
}

// Prepare does all the work, which needs no transaction once the graph is read.
func (t *holdoutTest) Prepare(env *stmt.Env) error {
	var training *views.Training
	err := env.Read(func(tx *storage.Tx) (err error) {
		t.inputs.ForAll = len(t.inputs.For) == 0
		if t.request.Inputs, err = views.InputsOf(tx, t.inputs); err != nil {
			return err
		}
		view, err := t.catalog.Bind(env, tx, t.request)
		if err == nil {
			training, err = view.Training(env, tx)
		}
		return err
	})
	if err != nil {
		return err
	}
	training.Task.Runtime = env.Runtime("evaluating " + t.request.Using.Model.Text)
	byRelation, err := ranking.HoldOut(env.Ctx, training.Graph, training.Method, training.Task, t.share)
	t.reports = reports{}
	for r, report := range byRelation {
		t.reports[training.RelationNames[r]] = report
	}
	return training.InStoredIDs(err)
}

func (t *holdoutTest) Scan(tx *storage.Tx, batch stmt.Batch, sink stmt.Sink) (stmt.Outcome, error) {
	return batch.Each(tx, sink, func(_ *stmt.Env, _ *storage.Tx, yield stmt.Yield) (stmt.Outcome, error) {
		for relation, report := range t.reports.withTotal() {
			row := rankingRow(relation, report)
			for _, precision := range report.Precisions() {
				row = append(row, value.Float(precision))
			}
			yield(row...)
		}
		return stmt.Outcome{}, nil
	})
}

// reports holds a report for each relation, by name.
type reports map[string]ranking.Report

// withTotal yields the reports in order of name, and then their total as "all".
func (r reports) withTotal() iter.Seq2[string, ranking.Report] {
	return func(yield func(string, ranking.Report) bool) {
		var total ranking.Report
		for _, relation := range slices.Sorted(maps.Keys(r)) {
			total.Merge(r[relation])
			if !yield(relation, r[relation]) {
				return
			}
		}
		yield("all", total)
	}
}

func rankingColumns() []value.Column {
	return []value.Column{
		value.TextColumn("relation"),
		value.IntColumn("queries"),
		value.FloatColumn("mrr"),
		value.FloatColumn("hits1"),
		value.FloatColumn("hits10"),
		value.FloatColumn("map"),
	}
}

func rankingRow(relation string, r ranking.Report) []value.Value {
	return []value.Value{
		value.Text(relation),
		value.Int(r.Answers),
		value.Float(r.MRR()),
		value.Float(r.Hits1()),
		value.Float(r.Hits10()),
		value.Float(r.MAP()),
	}
}
