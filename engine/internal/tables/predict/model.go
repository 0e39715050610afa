package predict

import (
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/graphs"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/tables/topics"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/views"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/lexicon"
	"github.com/kgdb/kgdb/models/ranking"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

const (
	usualMethod = "PRA"
	usualLimit  = 10
)

// modelSource finds the model behind a statement's USING clause.
type modelSource struct {
	catalog *views.Catalog
	request views.Request
	// relation is what the statement asks about. If it is not given, that is every relation.
	relation query.Name
	// view is set by bind.
	view *views.Reference
}

// source returns a statement's modelSource. own names the statement's own options.
func (h handlers) source(using query.Using, relation query.Name, own ...string) *modelSource {
	return &modelSource{catalog: h.catalog, request: views.Request{Using: using, Method: usualMethod, Own: own}, relation: relation}
}

// Prepare serves the tables that name nothing but a relation.
func (s *modelSource) Prepare(env *stmt.Env) error {
	if err := env.Read(func(tx *storage.Tx) error { return s.bind(env, tx) }); err != nil {
		return err
	}
	return s.view.Ensure(env)
}

// bind finds the view, which may have to be trained yet.
func (s *modelSource) bind(env *stmt.Env, tx *storage.Tx) error {
	method, automatic, err := s.catalog.MethodOf(tx, s.request)
	if err != nil {
		return err
	}
	if automatic {
		if s.request.Inputs, err = s.automaticInputs(tx, method); err != nil {
			return err
		}
	}
	s.view, err = s.catalog.Bind(env, tx, s.request)
	if err != nil || automatic || !s.relation.Given() {
		return err
	}
	return s.checkMadeFor(tx)
}

// automaticInputs chooses what a method's automatic view learns. It keeps any FROM
// that the request has.
func (s *modelSource) automaticInputs(tx *storage.Tx, method models.Method) (views.Inputs, error) {
	if !s.relation.Given() {
		return views.Inputs{All: true}, nil
	}
	in, err := views.InputsOf(tx, query.Inputs{For: []query.Name{s.relation}})
	if err != nil {
		return in, err
	}
	if topics.HasTopics(method) {
		return topics.ForRelation(tx, method, in.For[0]), nil
	}
	in.From = s.request.Inputs.From
	return in, nil
}

func (s *modelSource) checkMadeFor(tx *storage.Tx) error {
	r, err := names.Relation(tx, s.relation)
	if err != nil {
		return err
	}
	name := query.QuoteName(s.view.Name())
	switch in := s.view.Inputs(tx); {
	case slices.Contains(in.For, r.ID):
		return nil
	case len(in.For) == 0 && len(in.From) > 0:
		return s.ranksNothing()
	}
	return value.Errorf(value.ErrInvalid, s.relation.Pos, "model %s was not made for %s", name, query.QuoteName(r.Name)).
		WithHint("ask USING %s, or make a model FOR %s", s.view.Method().Name(), query.QuoteName(r.Name))
}

func (s *modelSource) ranksNothing() error {
	return value.Errorf(value.ErrInvalid, s.request.Using.Model.Pos, "model %s ranks no edges", query.QuoteName(s.view.Name())).
		WithHint("make one with a FOR clause")
}

// model is a view that ranks.
type model struct {
	*ranking.Model
	view *views.View
	// names is nil unless the model reads them.
	names *lexicon.Lexicon
}

// open returns the model for a point query. Only a subquery asks many questions,
// and so needs all of it in memory.
func (s *modelSource) open(env *stmt.Env, tx *storage.Tx) (model, error) {
	if env.IsSubquery() {
		return s.load(env, tx)
	}
	return s.read(env, tx, s.view.Open)
}

// load returns the whole model, which serves any goroutine.
func (s *modelSource) load(env *stmt.Env, tx *storage.Tx) (model, error) {
	return s.read(env, tx, s.view.Load)
}

func (s *modelSource) read(env *stmt.Env, tx *storage.Tx, get func(*stmt.Env, *storage.Tx) (*views.View, error)) (model, error) {
	view, err := get(env, tx)
	if err != nil {
		return model{}, err
	}
	m, ranks := view.Model.(*ranking.Model)
	if !ranks {
		return model{}, s.ranksNothing()
	}
	if !models.ReadsNames(m.Unwrap()) {
		return model{Model: m, view: view}, nil
	}
	index, err := env.Graphs.Names(env.Ctx, tx, env.Reserve)
	return model{m, view, index}, err
}

// learned reports whether the model answers questions about r. One for every
// relation leaves out those that are too small, or newer than itself.
func (m model) learned(r models.Relation) bool {
	return slices.Contains(m.view.For, r) && m.Answers(r.Forward())
}

// relations lists the stored relations that the model has learned, in order of name.
func (m model) relations(tx *storage.Tx) (learned []*storage.Relation) {
	for _, r := range m.view.For {
		if m.learned(r) {
			learned = append(learned, tx.Relation(r))
		}
	}
	slices.SortFunc(learned, func(a, b *storage.Relation) int { return strings.Compare(a.Name, b.Name) })
	return learned
}

// job returns what a pass over tx's whole graph needs.
func (m model) job(env *stmt.Env, tx *storage.Tx) (ranking.Job, error) {
	g, err := env.WholeGraph(tx)
	if err != nil {
		return ranking.Job{}, err
	}
	return ranking.Job{Graph: g.WithNames(m.names), Clock: m.Clock(g, graphs.Dates(tx)).Filled(), Runtime: env.Runtime("asking " + m.view.Name)}, nil
}
