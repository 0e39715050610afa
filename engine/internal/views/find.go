package views

import (
	"cmp"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/spell"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// View is a trained model with its definition, in stored ids.
type View struct {
	Name string
	// Method is the method's name, in capitals.
	Method string
	Model  models.Model
	Inputs
	Settings models.Settings
}

// Request says which view a statement wants.
type Request struct {
	// Using names a model, or a method and the options of its automatic view.
	Using query.Using
	// Method is the method of a statement without USING.
	Method string
	// Own names the options in Using.With that are the statement's, not the view's.
	Own []string
	// Inputs chooses what the automatic view of a method learns.
	Inputs func(tx *storage.Tx, method string) (Inputs, error)
	// Check, if set, runs before a training, so that a mistake in the statement
	// does not wait for one.
	Check func(*storage.Tx) error
}

func (r Request) check(tx *storage.Tx) error {
	if r.Check == nil {
		return nil
	}
	return r.Check(tx)
}

// wanted is a view that a statement asks for, and what it found.
type wanted struct {
	*record // the stored one, or just a name and a definition
	seen    sighting
}

// Find returns the view for a request, training it first if it is missing or
// stale. Call it outside Env.Read.
func Find(env *stmt.Env, request Request) (view *View, err error) {
	c := catalogOf(env)
	err = c.find(env, request, c.modelOf, func(_ *storage.Tx, found *View) error {
		view = found
		return nil
	})
	return view, err
}

// Read is Find for a point query, which answer runs in one transaction and on
// one goroutine. The view ends with that, and so may be read from the file in parts.
func Read(env *stmt.Env, request Request, answer func(*storage.Tx, *View) error) error {
	c := catalogOf(env)
	return c.find(env, request, c.peek, answer)
}

// opener is Catalog.modelOf or Catalog.peek.
type opener func(*stmt.Env, *storage.Tx, *entry) (models.Model, error)

func (c *Catalog) find(env *stmt.Env, request Request, open opener, answer func(*storage.Tx, *View) error) error {
	var w wanted
	var trained *entry
	for found := false; ; {
		err := env.Read(func(tx *storage.Tx) (err error) {
			e := trained
			if e == nil || e.version > tx.Version() { // a model from the future of a user's snapshot will not do
				if w, err = c.resolve(env, tx, request); err != nil {
					return err
				}
				if e = w.seen.entry; !answers(env, tx, e) {
					return request.check(tx)
				}
			}
			view, err := viewOf(env, tx, e, open)
			if found = true; err != nil {
				return err
			}
			return answer(tx, view)
		})
		if found || err != nil {
			return err
		}
		if trained, err = c.trainFor(env, w, request.Using.Model.Pos); err != nil {
			return err
		}
	}
}

// Stored returns the named view as it is, fresh or stale. It ends with tx.
func Stored(env *stmt.Env, tx *storage.Tx, name query.Name) (*View, error) {
	c := catalogOf(env)
	seen, err := c.named(tx, name, nil)
	if err != nil {
		return nil, err
	}
	return viewOf(env, tx, seen.entry, c.peek)
}

// Prepare returns what is needed to train a throwaway copy of a request's view.
func Prepare(env *stmt.Env, tx *storage.Tx, request Request) (*Training, error) {
	c := catalogOf(env)
	w, err := c.resolve(env, tx, request)
	if err != nil {
		return nil, err
	}
	return c.prepare(env, tx, w.record)
}

// MethodOf returns the name of the method behind a request, without training.
func MethodOf(env *stmt.Env, tx *storage.Tx, request Request) (string, error) {
	c := catalogOf(env)
	if method := c.method(cmp.Or(request.Using.Model.Text, request.Method)); method != nil {
		return method.Name(), nil
	}
	seen, err := c.named(tx, request.Using.Model, c.methods)
	if err != nil {
		return "", err
	}
	return seen.Definition.Method, nil
}

// Listed is a view in a list.
type Listed struct {
	Name, Method string
	Automatic    bool
}

// List returns the views that tx sees, by name.
func List(env *stmt.Env, tx *storage.Tx) ([]Listed, error) {
	records, err := catalogOf(env).records(tx)
	return each(records, func(r *record) Listed { return Listed{r.name, r.Definition.Method, r.Automatic} }), err
}

func (c *Catalog) resolve(env *stmt.Env, tx *storage.Tx, request Request) (w wanted, err error) {
	method := c.method(cmp.Or(request.Using.Model.Text, request.Method))
	if method == nil {
		return c.resolveNamed(tx, request)
	}
	in, err := request.Inputs(tx, method.Name())
	if err != nil {
		return w, err
	}
	d, err := define(env, tx, method, in, request.Using.With, request.Own)
	if err != nil {
		return w, err
	}
	w.record = &record{name: d.automaticName(method), Definition: d, Automatic: true}
	w.seen, err = c.look(tx, w.name)
	return w, err
}

func (c *Catalog) resolveNamed(tx *storage.Tx, request Request) (wanted, error) {
	seen, err := c.named(tx, request.Using.Model, c.methods)
	if err != nil {
		return wanted{}, err
	}
	for _, o := range request.Using.With {
		if slices.Contains(request.Own, o.Name) {
			continue
		}
		if hint := spell.DidYouMean(spell.Nearest(o.Name, request.Own)); hint != "" {
			return wanted{}, value.Errorf(value.ErrNotFound, o.Pos, "unknown option %s", o.Name).WithHint("%s", hint)
		}
		return wanted{}, value.Errorf(value.ErrInvalid, o.Pos, "%s cannot be set here: the options of model %s were fixed when it was made", o.Name, query.QuoteName(seen.name)).
			WithHint("use CREATE OR REPLACE MODEL, or USING %s WITH (...)", seen.Definition.Method)
	}
	return wanted{seen.record, seen}, nil
}

// named is look for a name that must exist. Its error also suggests methods.
func (c *Catalog) named(tx *storage.Tx, name query.Name, methods []models.Method) (sighting, error) {
	seen, err := c.look(tx, name.Text)
	if err != nil || seen.entry != nil {
		return seen, err
	}
	records, err := c.records(tx)
	if err != nil {
		return seen, err
	}
	known := append(each(methods, models.Method.Name), each(records, func(r *record) string { return query.QuoteName(r.name) })...)
	return seen, value.Errorf(value.ErrNotFound, name.Pos, "unknown model %s", query.QuoteName(name.Text)).
		WithHint("%s", cmp.Or(spell.Hint(name.Text, known), "SHOW MODELS lists them"))
}

// answers reports whether e can answer as it is.
func answers(env *stmt.Env, tx *storage.Tx, e *entry) bool {
	switch {
	case e == nil:
		return false
	case !e.isStale(tx):
		return true
	case !e.Definition.isManual() && !env.NoTraining:
		return false
	}
	name := query.QuoteName(e.name)
	env.Notice("model %s is stale: %.0f%% of its edges have changed; REFRESH MODEL %s retrains it", name, 100*e.changed(tx), name)
	return true
}

func viewOf(env *stmt.Env, tx *storage.Tx, e *entry, open opener) (*View, error) {
	model, err := open(env, tx, e)
	if err != nil {
		return nil, err
	}
	v := &View{Name: e.name, Method: e.Definition.Method, Model: model}
	v.Inputs, v.Settings = e.Definition.resolve(tx)
	return v, nil
}
