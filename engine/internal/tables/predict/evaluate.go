package predict

import (
	"iter"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/kgdb/kgdb/engine/internal/commands/load"
	"github.com/kgdb/kgdb/engine/internal/options"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/tables/topics"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/views"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/evaluate"
	"github.com/kgdb/kgdb/models/metrics"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

var holdoutOption = models.Option{
	Name: "holdout", Kind: models.NumberOption, Min: 0.001, Max: 0.9, Default: 0.1,
	Help: "the share of edges that are held out",
}

// directionOption lists its choices in the order of evaluate.Direction.
var directionOption = models.Option{
	Name: "direction", Kind: models.ChoiceOption, Choices: []string{"both", "forward", "backward"},
	Help: "the end of a test edge that is asked for: forward is the target",
}

// negativesOption names files of false edges.
const negativesOption = "negatives"

// protocol is what both tests of a ranker take from their options.
type protocol struct {
	statement *query.Evaluate
	direction evaluate.Direction
}

func protocolOf(env *stmt.Env, s *query.Evaluate) (protocol, error) {
	settings, err := options.Pick(env, s.With, directionOption)
	return protocol{s, evaluate.Direction(slices.Index(directionOption.Choices, settings.Choice(directionOption)))}, err
}

func (p protocol) hasNegatives() bool { return options.Find(p.statement.With, negativesOption) != nil }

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
	case !s.On.Given() && (s.Against.Given() || topics.HasTopics(method)):
		return topics.Evaluate(h.catalog, env, s)
	}
	p, err := protocolOf(env, s)
	if err != nil {
		return nil, err
	}
	own := []string{directionOption.Name, negativesOption}
	if s.On.Given() || p.hasNegatives() {
		own = append(own, load.ReadingOptions()...)
	}
	if s.On.Given() {
		return &fileTest{protocol: p, source: h.source(using, query.Name{}, append(own, knownOption)...), automatic: automatic}, nil
	}
	settings, err := options.Pick(env, s.With, holdoutOption)
	return &holdoutTest{
		protocol: p,
		catalog:  h.catalog,
		request:  views.Request{Using: using, Own: append(own, holdoutOption.Name)},
		inputs:   s.Inputs,
		share:    settings.Number(holdoutOption),
	}, err
}

// holdoutTest is EVALUATE without a file. It trains a throwaway copy without a
// share of the edges, and ranks those.
type holdoutTest struct {
	protocol
	catalog *views.Catalog
	request views.Request
	inputs  query.Inputs
	share   float64
	reports reports
}

func (t *holdoutTest) Columns() []value.Column {
	columns := rankingColumns()
	for _, depth := range evaluate.PrecisionDepths() {
		columns = append(columns, value.FloatColumn("precision"+strconv.Itoa(depth)))
	}
	return append(columns, t.furtherColumns()...)
}

// Prepare does all the work, which needs no transaction once the graph is read.
func (t *holdoutTest) Prepare(env *stmt.Env) error {
	negatives, err := readOptionFiles(env, t.statement, negativesOption)
	if err != nil {
		return err
	}
	var training *views.Training
	var set *testSet
	err = env.Read(func(tx *storage.Tx) (err error) {
		set = newTestSet(tx)
		if err := set.addNegatives(env, negatives); err != nil {
			return err
		}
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
	test := evaluate.Test{Negatives: inTrainingIDs(training, set.negatives), Direction: t.direction}
	result, err := evaluate.HoldOut(env.Ctx, training.Graph, training.Method, training.Task, t.share, test)
	if err != nil {
		return training.InStoredIDs(err)
	}
	t.reports = reports{}
	for r, report := range result.Reports {
		t.reports[training.RelationNames[r]] = report
	}
	var unlearned []string
	for _, r := range slices.Sorted(maps.Keys(result.Unlearned)) {
		unlearned = append(unlearned, training.RelationNames[r])
	}
	if len(unlearned) > 0 {
		env.Notice("left out %s", views.TooSmall(unlearned))
	}
	return nil
}

// inTrainingIDs translates edges. A node that the training lacks gets an id of its
// own past the others.
func inTrainingIDs(training *views.Training, stored []models.Edge) []models.Edge {
	node := func(n models.Node) models.Node {
		if translated := training.FromStored.Node(n); translated != models.NoNode {
			return translated
		}
		return models.Node(training.Graph.Nodes) + n
	}
	edges := make([]models.Edge, len(stored))
	for i, e := range stored {
		edges[i] = models.Edge{Source: node(e.Source), Relation: training.FromStored.Relation(e.Relation), Target: node(e.Target)}
	}
	return edges
}

func (t *holdoutTest) Scan(tx *storage.Tx, batch stmt.Batch, sink stmt.Sink) (stmt.Outcome, error) {
	return batch.Each(tx, sink, func(_ *stmt.Env, _ *storage.Tx, yield stmt.Yield) (stmt.Outcome, error) {
		for relation, report := range t.reports.withTotal() {
			row := rankingRow(relation, report)
			for _, precision := range report.Precisions() {
				row = append(row, value.Float(precision))
			}
			yield(append(row, t.furtherCells(report)...)...)
		}
		return stmt.Outcome{}, nil
	})
}

// reports holds a report for each relation, by name.
type reports map[string]evaluate.Report

// withTotal yields the reports in order of name, and then their total as "all".
func (r reports) withTotal() iter.Seq2[string, evaluate.Report] {
	return func(yield func(string, evaluate.Report) bool) {
		var total evaluate.Report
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

func rankingRow(relation string, r evaluate.Report) []value.Value {
	return []value.Value{
		value.Text(relation),
		value.Int(r.Answers),
		value.Float(r.MRR()),
		value.Float(r.Hits1()),
		value.Float(r.Hits10()),
		value.Float(r.MAP()),
	}
}

// furtherColumns come last in both tests.
func (p protocol) furtherColumns() []value.Column {
	columns := []value.Column{value.FloatColumn("hits3"), value.FloatColumn("ndcg10"), value.FloatColumn("recall20")}
	if p.hasNegatives() {
		columns = append(columns, value.FloatColumn("auroc"), value.FloatColumn("ap"))
	}
	return columns
}

func (p protocol) furtherCells(r evaluate.Report) []value.Value {
	cells := []value.Value{value.Float(r.Hits3()), value.Float(r.NDCG10()), value.Float(r.Recall20())}
	if !p.hasNegatives() {
		return cells
	}
	if auroc := metrics.AUROC(r.Labelled); !math.IsNaN(auroc) {
		return append(cells, value.Float(auroc), value.Float(metrics.AveragePrecision(r.Labelled)))
	}
	return append(cells, value.Value{}, value.Value{}) // the relation has no negatives
}
