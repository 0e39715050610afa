package predict

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/names"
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

func evaluate(env *stmt.Env, s *query.Evaluate) (value.Result, error) {
	request := views.LateRequest{Using: query.Using{Model: s.Model, With: s.With}}
	var method string
	err := env.Read(func(tx *storage.Tx) (err error) {
		method, err = views.MethodOf(env, tx, request)
		return err
	})
	switch {
	case err != nil:
		return value.Result{}, err
	case s.Inputs.Given() && !strings.EqualFold(method, s.Model.Text):
		return value.Result{}, value.Errorf(value.ErrInvalid, s.Model.Pos, "model %s has its own FOR and FROM", query.QuoteName(s.Model.Text)).
			WithHint("leave them out, or name the method %s", method)
	case s.On.Given():
		return evaluateOn(env, s, request)
	case s.Against.Given() || method == topics.Method:
		return topics.Evaluate(env, s)
	}
	return evaluateHeldOut(env, s, request)
}

func evaluateHeldOut(env *stmt.Env, s *query.Evaluate, request views.LateRequest) (result value.Result, err error) {
	settings, err := options.Pick(env, s.With, holdoutOption)
	if err != nil {
		return result, err
	}
	request.Own = []string{holdoutOption.Name}
	request.Inputs = func(tx *storage.Tx, _ string) (views.Inputs, error) {
		written := s.Inputs
		written.ForAll = len(written.For) == 0
		return views.InputsOf(tx, written)
	}
	err = env.Read(func(tx *storage.Tx) error {
		t, err := views.Prepare(env, tx, request)
		if err != nil {
			return err
		}
		t.Task.Runtime = env.Runtime("evaluating " + s.Model.Text)
		reports, err := ranking.HoldOut(env.Ctx, t.Graph, t.Method, t.Task, settings.Number(holdoutOption))
		named := map[string]ranking.Report{}
		for r, report := range reports {
			named[names.RelationName(tx, t.ToStored.Relation(r))] = report
		}
		result = reportTable(named, true)
		return t.InStoredIDs(err)
	})
	return result, err
}

// reportTable has a row for each relation, and a last one for all.
func reportTable(reports map[string]ranking.Report, withPrecision bool) value.Result {
	result := value.Table("relation", "queries", "mrr", "hits1", "hits10", "map")
	if withPrecision {
		for _, depth := range ranking.PrecisionDepths() {
			result.Columns = append(result.Columns, "precision"+strconv.Itoa(depth))
		}
	}
	add := func(relation string, r ranking.Report) {
		result.Add(value.Text(relation), value.Int(r.Answers), value.Float(r.MRR()), value.Float(r.Hits1()), value.Float(r.Hits10()), value.Float(r.MAP()))
		if withPrecision {
			for _, share := range r.Precisions() {
				result.Add(value.Float(share))
			}
		}
	}
	var all ranking.Report
	for _, relation := range slices.Sorted(maps.Keys(reports)) {
		add(relation, reports[relation])
		all.Merge(reports[relation])
	}
	add("all", all)
	return result
}
