package topics

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/views"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/blocklda"
	"github.com/kgdb/kgdb/models/ranking"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// Method is the name of the method whose models have topics.
const Method = blocklda.Name

// reader is one statement's reading of a topic model over the live graph.
type reader struct {
	env   *stmt.Env
	tx    *storage.Tx
	name  string
	model models.TopicModel
}

// chooser picks the inputs of an automatic view.
type chooser func(*storage.Tx) (views.Inputs, error)

func requestFor(using query.Using, choose chooser, own ...string) views.LateRequest {
	return views.LateRequest{
		Using: using, Method: Method, Own: own,
		Inputs: func(tx *storage.Tx, _ string) (views.Inputs, error) { return choose(tx) },
	}
}

// read finds a request's view, training it if need be, and has answer read it.
func read(env *stmt.Env, request views.LateRequest, answer func(reader) (value.Result, error)) (result value.Result, err error) {
	if err := env.Read(func(tx *storage.Tx) error { return checkMethod(env, tx, request) }); err != nil {
		return result, err
	}
	err = views.Read(env, request, func(tx *storage.Tx, view *views.View) (err error) {
		result, err = answer(reader{env, tx, view.Name, ranking.Unwrap(view.Model).(models.TopicModel)})
		if err == nil && view.Name != request.Using.Model.Text {
			env.Notice("using %s", describe(tx, view))
		}
		return err
	})
	return result, err
}

// checkMethod refuses another method before anything is trained for it.
func checkMethod(env *stmt.Env, tx *storage.Tx, request views.LateRequest) error {
	method, err := views.MethodOf(env, tx, request)
	if err != nil || method == Method {
		return err
	}
	return value.Errorf(value.ErrInvalid, request.Using.Model.Pos, "a %s model has no topics", method).
		WithHint("name %s, or a model made with it", Method)
}

// describe says what an automatic view chose, as CREATE MODEL would spell it.
func describe(tx *storage.Tx, view *views.View) string {
	list := func(relations []models.Relation) string {
		const most = 12 // DESCRIBE MODEL lists them all
		var quoted []string
		for _, r := range relations[:min(len(relations), most)] {
			quoted = append(quoted, query.QuoteName(names.RelationName(tx, r)))
		}
		if len(relations) > most {
			return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), len(relations)-most)
		}
		return strings.Join(quoted, ", ")
	}
	text := Method
	if len(view.For) > 0 {
		text += " FOR " + list(view.For)
	}
	if len(view.From) > 0 {
		text += " FROM (" + list(view.From) + ")"
	}
	return text
}

// readAbout is read for a statement that names a node. answer gets it with its mixture.
func readAbout(env *stmt.Env, subject query.Subject, using query.Using, answer func(reader, models.Node, []float64) (value.Result, error)) (value.Result, error) {
	choose := func(tx *storage.Tx) (views.Inputs, error) {
		n, err := names.Subject(env, tx, subject)
		if err != nil {
			return views.Inputs{}, err
		}
		in := schemaOf(tx).forSubject(tx.TypeOf(n))
		if len(in.For)+len(in.From) == 0 {
			return in, value.Errorf(value.ErrNoData, subject.Node.Pos, "%s has no edges that a model can read", names.Brief(tx.Text(n))).
				WithHint("models read neither prose nor guesses")
		}
		return in, nil
	}
	return read(env, requestFor(using, choose), func(r reader) (value.Result, error) {
		n, err := names.Subject(env, r.tx, subject)
		if err != nil {
			return value.Result{}, err
		}
		mixture := r.model.Mixture(env.LiveGraph(r.tx), models.Node(n))
		if mixture == nil {
			return value.Result{}, r.notCovered(models.Node(n), subject.Node.Pos)
		}
		return answer(r, models.Node(n), mixture)
	})
}

func (r reader) notCovered(n models.Node, at query.Position) error {
	name := query.QuoteName(r.name)
	return value.Errorf(value.ErrNotFound, at, "model %s knows neither %s nor any of its neighbours", name, names.Brief(r.tx.Text(storage.NodeID(n)))).
		WithHint("DESCRIBE MODEL %s shows the relations that it reads, and REFRESH MODEL %s takes in new edges", name, name)
}

// readAny is read for a statement that names no node. Without USING it takes
// the one topic model there is.
func readAny(env *stmt.Env, using query.Using, answer func(reader) (value.Result, error)) (value.Result, error) {
	err := env.Read(func(tx *storage.Tx) error {
		if using.Model.Given() || len(using.With) > 0 {
			return nil
		}
		known, err := topicModels(env, tx)
		if len(known) > 1 {
			return askWhich(known)
		}
		if len(known) == 1 {
			using.Model.Text = known[0]
		}
		return err
	})
	if err != nil {
		return value.Result{}, err
	}
	return read(env, requestFor(using, func(tx *storage.Tx) (views.Inputs, error) { return usualInputs(env, tx) }), answer)
}

func topicModels(env *stmt.Env, tx *storage.Tx) (known []string, err error) {
	all, err := views.List(env, tx)
	for _, v := range all {
		if v.Method.Name() == Method {
			known = append(known, v.Name)
		}
	}
	return known, err
}

func askWhich(known []string) error {
	quoted := slices.Clone(known)
	for i, name := range known {
		quoted[i] = query.QuoteName(name)
	}
	return value.Errorf(value.ErrAmbiguous, query.Position{}, "there are %d topic models", len(known)).
		WithHint("add USING and one of %s", strings.Join(quoted, ", "))
}

// usualInputs returns the inputs that the topic models share or, if there are
// none, those that the data suggest.
func usualInputs(env *stmt.Env, tx *storage.Tx) (views.Inputs, error) {
	known, err := topicModels(env, tx)
	var used []views.Inputs
	for i := 0; i < len(known) && err == nil; i++ {
		var view *views.View
		if view, err = views.Stored(env, tx, query.Name{Text: known[i]}); err == nil {
			used = append(used, view.Inputs)
		}
	}
	if in, ok := only(used); ok || err != nil {
		return in, err
	}
	if len(known) > 0 {
		return views.Inputs{}, askWhich(known)
	}
	if in, ok := schemaOf(tx).obvious(); ok {
		return in, nil
	}
	return views.Inputs{}, value.Errorf(value.ErrNoModel, query.Position{}, "there is no topic model yet").
		WithHint("ask for the TOPICS OF a node, or run CREATE MODEL name USING %s FOR links FROM (bags)", Method)
}
