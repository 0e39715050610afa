package predict

import (
	"math"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/literal"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/tables/topics"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/views"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/ranking"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

const (
	usualMethod = "PRA"
	usualLimit  = 10
)

// model is a view that ranks.
type model struct {
	*ranking.Model
	view *views.View
}

// requestFor asks for a view of one relation. own names the statement's options.
func requestFor(using query.Using, relation query.Name, own ...string) views.LateRequest {
	return views.LateRequest{Using: using, Method: usualMethod, Own: own, Inputs: func(tx *storage.Tx, method string) (views.Inputs, error) {
		return inputsFor(tx, relation, method)
	}}
}

func inputsFor(tx *storage.Tx, relation query.Name, method string) (views.Inputs, error) {
	in, err := views.InputsOf(tx, query.Inputs{For: []query.Name{relation}})
	if err == nil && method == topics.Method {
		in = topics.ForRelation(tx, in.For[0])
	}
	return in, err
}

// findModel may train, so call it outside Env.Read, and after the checks that
// need no model.
func findModel(env *stmt.Env, request views.LateRequest) (model, error) {
	view, err := views.Find(env, request)
	if err != nil {
		return model{}, err
	}
	return modelOf(view, request)
}

// readModel is findModel for a point query: see views.Read.
func readModel(env *stmt.Env, request views.LateRequest, answer func(*storage.Tx, model) error) error {
	return views.Read(env, request, func(tx *storage.Tx, view *views.View) error {
		m, err := modelOf(view, request)
		if err != nil {
			return err
		}
		return answer(tx, m)
	})
}

func modelOf(view *views.View, request views.LateRequest) (model, error) {
	m, ranks := view.Model.(*ranking.Model)
	if !ranks {
		return model{}, value.Errorf(value.ErrInvalid, request.Using.Model.Pos, "model %s ranks no edges", query.QuoteName(view.Name)).
			WithHint("make one with a FOR clause")
	}
	return model{m, view}, nil
}

// relation resolves a relation that the model must have been made for.
func (m model) relation(tx *storage.Tx, name query.Name) (*storage.Relation, error) {
	r, err := names.Relation(tx, name)
	if err != nil || slices.Contains(m.view.For, models.Relation(r.ID)) {
		return r, err
	}
	return nil, value.Errorf(value.ErrInvalid, name.Pos, "model %s was not made for %s", query.QuoteName(m.view.Name), query.QuoteName(name.Text)).
		WithHint("ask USING %s, or make a model FOR %s", m.view.Method.Name(), query.QuoteName(name.Text))
}

// ask returns an asker over tx's live graph, which the caller must release.
func (m model) ask(env *stmt.Env, tx *storage.Tx, step models.Step) (*ranking.Asker, error) {
	g := env.LiveGraph(tx)
	return m.Ask(g, step, m.Clock(g, numbers(tx)))
}

// job returns what a pass over tx's whole graph needs.
func (m model) job(env *stmt.Env, tx *storage.Tx) (ranking.Job, error) {
	g, err := env.WholeGraph(tx)
	if err != nil {
		return ranking.Job{}, err
	}
	return ranking.Job{Graph: g, Clock: m.Clock(g, numbers(tx)).Filled(), Runtime: env.Runtime("asking " + m.view.Name)}, nil
}

// numbers reads names as numbers, each once: many nodes share a date.
func numbers(tx *storage.Tx) func(models.Node) (float64, bool) {
	read := map[models.Node]float64{}
	return func(n models.Node) (float64, bool) {
		number, ok := read[n]
		if !ok {
			if number, ok = literal.Timestamp(tx.Name(storage.NodeID(n))); !ok {
				number = math.NaN()
			}
			read[n] = number
		}
		return number, !math.IsNaN(number)
	}
}

func nameIn(tx *storage.Tx) func(models.Node) string {
	return func(n models.Node) string { return tx.Text(storage.NodeID(n)) }
}
