package topics

import (
	"maps"

	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/options"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/views"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/blocklda"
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

// Evaluate runs EVALUATE for a topic model: the category protocol if it has
// AGAINST, and otherwise held-out perplexity. Both train a throwaway copy.
func Evaluate(env *stmt.Env, s *query.Evaluate) (value.Result, error) {
	if s.Against.Given() {
		return against(env, s)
	}
	return perplexity(env, s)
}

// trial is a training with the statement's own options among its settings.
type trial struct {
	*views.Training
	// relations holds the names of the training's relations.
	relations []string
}

// prepare lets seed be one of the statement's own options, so that a stored
// model's definition can be tried with several.
func prepare(env *stmt.Env, tx *storage.Tx, s *query.Evaluate, usual chooser, own ...models.Option) (t trial, err error) {
	own = append(own, models.Seed)
	if s.Inputs.Given() {
		usual = func(tx *storage.Tx) (views.Inputs, error) { return views.InputsOf(tx, s.Inputs) }
	}
	request := requestFor(query.Using{Model: s.Model, With: s.With}, usual, options.Names(own)...)
	if err := checkMethod(env, tx, request); err != nil {
		return t, err
	}
	settings, err := options.Pick(env, s.With, own...)
	if err != nil {
		return t, err
	}
	if t.Training, err = views.Prepare(env, tx, request); err != nil {
		return t, err
	}
	maps.Copy(t.Task.Settings, settings)
	for _, r := range t.ToStored.Relations {
		t.relations = append(t.relations, names.RelationName(tx, r))
	}
	return t, nil
}

func perplexity(env *stmt.Env, s *query.Evaluate) (value.Result, error) {
	var t trial
	result := value.Table("part", "perplexity")
	err := env.Read(func(tx *storage.Tx) (err error) {
		usual := func(tx *storage.Tx) (views.Inputs, error) { return usualInputs(env, tx) }
		t, err = prepare(env, tx, s, usual, holdoutOption, linksOption, documentsOption)
		return err
	})
	if err != nil {
		return result, err
	}
	share := t.Task.Settings.Number
	split := models.TopicSplit{Holdout: share(holdoutOption), Links: share(linksOption), Documents: share(documentsOption)}
	parts, err := blocklda.Method{}.Perplexity(env.Ctx, t.Graph, t.Task, split)
	if err != nil {
		return result, t.InStoredIDs(err)
	}
	for _, part := range parts {
		name := "links"
		if part.Bag != models.NoRelation {
			name = t.relations[part.Bag]
		}
		if part.Scored > 0 {
			result.Add(value.Text(name), value.Float(part.Value))
		} else {
			env.Notice("nothing of %s was held out, so it has no perplexity", query.QuoteName(name))
		}
	}
	if result.Len() == 0 {
		return result, value.Errorf(value.ErrNoData, query.Position{}, "there is too little data to hold any out").WithHint("raise holdout")
	}
	return result, nil
}

func against(env *stmt.Env, s *query.Evaluate) (value.Result, error) {
	var t trial
	var relation models.Relation
	result := value.Table("method", "f1", "precision", "recall")
	err := env.Read(func(tx *storage.Tx) error {
		in, err := views.InputsOf(tx, query.Inputs{For: []query.Name{s.Against}})
		if err != nil {
			return err
		}
		stored := tx.Relation(storage.RelationID(in.For[0]))
		if stored.Edges == 0 {
			return value.Errorf(value.ErrNoData, s.Against.Pos, "%s has no edges", query.QuoteName(stored.Name)).WithHint("load the categories first")
		}
		usual := func(tx *storage.Tx) (views.Inputs, error) {
			return schemaOf(tx).forType(endTypes(tx, stored, storage.Forward)[0]), nil
		}
		if t, err = prepare(env, tx, s, usual, labelledOption); err == nil {
			relation = t.FromStored.Relation(in.For[0])
		}
		return err
	})
	if err != nil {
		return result, err
	}
	scores, err := categories.Evaluate(env.Ctx, blocklda.Method{}, t.Graph, t.Task, relation, t.Task.Settings.Number(labelledOption))
	for _, score := range scores {
		result.Add(value.Text(score.Name), value.Float(score.F1), value.Float(score.Precision), value.Float(score.Recall))
	}
	return result, t.InStoredIDs(err)
}
