package topics

import (
	"maps"
	"math"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/options"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/views"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/categories"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

var (
	holdoutOption   = shareOption("holdout", 0.001, 0.9, 0.1, "the share of links and documents that is scored")
	linksOption     = shareOption("links", 0, 1, 1, "the share of the other links that is trained on")
	documentsOption = shareOption("documents", 0, 1, 1, "the share of the other documents that is trained on")
	labelledOption  = shareOption("labelled", 0.001, 0.9, 0.1, "the share of nodes whose categories align the topics")
)

func shareOption(name string, least, most, usual float64, help string) models.Option {
	return models.Option{Name: name, Kind: models.NumberOption, Min: least, Max: most, Default: usual, Help: help}
}

// Evaluate binds EVALUATE for a topic model: the category protocol if it has
// AGAINST, and otherwise held-out perplexity. Both train a throwaway copy.
func Evaluate(catalog *views.Catalog, env *stmt.Env, s *query.Evaluate) (stmt.Table, error) {
	// seed is one of the statement's own options, so that a stored model's definition can be tried with several.
	own := []models.Option{holdoutOption, linksOption, documentsOption, models.Seed}
	if s.Against.Given() {
		own = []models.Option{labelledOption, models.Seed}
	}
	e := &evaluation{statement: s}
	return e, env.Read(func(tx *storage.Tx) error { return e.bind(catalog, env, tx, own) })
}

// evaluation does its work in Prepare, so that it holds no transaction while it trains.
type evaluation struct {
	statement *query.Evaluate
	view      *views.Reference
	settings  models.Settings
	// categories is the relation after AGAINST.
	categories models.Relation
	cells      []value.Value
}

func (e *evaluation) bind(catalog *views.Catalog, env *stmt.Env, tx *storage.Tx, own []models.Option) error {
	s := e.statement
	if s.Against.Given() {
		in, err := views.InputsOf(tx, query.Inputs{For: []query.Name{s.Against}})
		if err != nil {
			return err
		}
		e.categories = in.For[0]
		if tx.Relation(e.categories).Edges == 0 {
			return value.Errorf(value.ErrNoData, s.Against.Pos, "%s has no edges", query.QuoteName(s.Against.Text)).WithHint("load the categories first")
		}
	}
	request := views.Request{Using: query.Using{Model: s.Model, With: s.With}, Own: options.Names(own)}
	method, automatic, err := topicMethod(catalog, tx, request)
	if err != nil {
		return err
	}
	if e.settings, err = options.Pick(env, s.With, own...); err != nil {
		return err
	}
	if automatic {
		if request.Inputs, err = e.inputs(catalog, tx, method); err != nil {
			return err
		}
	}
	e.view, err = catalog.Bind(env, tx, request)
	return err
}

// inputs returns what a method is to learn.
func (e *evaluation) inputs(catalog *views.Catalog, tx *storage.Tx, method models.Method) (views.Inputs, error) {
	if e.statement.Inputs.Given() {
		return views.InputsOf(tx, e.statement.Inputs)
	}
	if e.statement.Against.Given() {
		classified := endTypes(tx, tx.Relation(e.categories), storage.Forward)[0]
		return readableBy(method, schemaOf(tx).forType(classified)), nil
	}
	known, err := topicModels(catalog, tx, nil)
	if err != nil {
		return views.Inputs{}, err
	}
	in, err := usualInputs(tx, known)
	return readableBy(method, in), err
}

func (e *evaluation) Columns() []value.Column {
	if e.statement.Against.Given() {
		return []value.Column{value.TextColumn("method"), value.FloatColumn("f1"), value.FloatColumn("precision"), value.FloatColumn("recall")}
	}
	return []value.Column{value.TextColumn("part"), value.FloatColumn("perplexity"), value.FloatColumn("coherence"), value.FloatColumn("diversity")}
}

func (e *evaluation) Prepare(env *stmt.Env) error {
	var t *views.Training
	err := env.Read(func(tx *storage.Tx) (err error) {
		t, err = e.view.Training(env, tx)
		return err
	})
	if err != nil {
		return err
	}
	maps.Copy(t.Task.Settings, e.settings)
	method, _ := models.As[models.TopicMethod](t.Method)
	if e.statement.Against.Given() {
		return t.InStoredIDs(e.scoreCategories(env, method, t))
	}
	return t.InStoredIDs(e.scoreHeldOut(env, method, t))
}

func (e *evaluation) scoreCategories(env *stmt.Env, method models.TopicMethod, t *views.Training) error {
	scores, err := categories.Evaluate(env.Ctx, method, t.Graph, t.Task, t.FromStored.Relation(e.categories), e.settings.Number(labelledOption))
	for _, score := range scores {
		e.cells = append(e.cells, value.Text(score.Name), value.Float(score.F1), value.Float(score.Precision), value.Float(score.Recall))
	}
	return err
}

func (e *evaluation) scoreHeldOut(env *stmt.Env, method models.TopicMethod, t *views.Training) error {
	scores, err := method.Evaluate(env.Ctx, t.Graph, t.Task, models.TopicSplit{
		Holdout:   e.settings.Number(holdoutOption),
		Links:     e.settings.Number(linksOption),
		Documents: e.settings.Number(documentsOption),
	})
	if err != nil {
		return err
	}
	for _, score := range scores {
		name := "links"
		if score.Bag != models.NoRelation {
			name = t.RelationNames[score.Bag]
		}
		if score.Scored == 0 {
			env.Notice("nothing of %s was held out, so it has no perplexity", query.QuoteName(name))
			continue
		}
		e.cells = append(e.cells, value.Text(name), value.Float(score.Perplexity), floatOrNull(score.Coherence), floatOrNull(score.Diversity))
	}
	if e.cells == nil {
		return value.Errorf(value.ErrNoData, query.Position{}, "there is too little data to hold any out").WithHint("raise holdout")
	}
	return nil
}

func floatOrNull(f float64) value.Value {
	if math.IsNaN(f) {
		return value.Value{}
	}
	return value.Float(f)
}

func (e *evaluation) Scan(tx *storage.Tx, batch stmt.Batch, sink stmt.Sink) (stmt.Outcome, error) {
	return batch.Each(tx, sink, func(_ *stmt.Env, _ *storage.Tx, yield stmt.Yield) (stmt.Outcome, error) {
		yield(slices.Clone(e.cells)...)
		return stmt.Outcome{}, nil
	})
}
