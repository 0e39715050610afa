package views

import (
	"fmt"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/spell"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

const maxNameBytes = 256

// Handlers lists the statements that manage views.
func Handlers() []stmt.Handler {
	return []stmt.Handler{
		stmt.Handle(createModel), stmt.Handle(refreshModel), stmt.Handle(dropModel),
		stmt.Handle(showModels), stmt.Handle(describeModel),
	}
}

func (r *record) summary() string {
	return fmt.Sprintf("trained model %s in %.2f s", query.QuoteName(r.name), r.Seconds)
}

func createModel(env *stmt.Env, s *query.CreateModel) (value.Result, error) {
	c := catalogOf(env)
	var r *record
	err := env.Read(func(tx *storage.Tx) error {
		free, err := c.isFree(tx, s)
		if free {
			r, err = c.newRecord(env, tx, s)
		}
		return err
	})
	result := value.Result{Summary: fmt.Sprintf("model %s already exists", query.QuoteName(s.Name.Text))}
	if r == nil || err != nil {
		return result, err
	}
	e, err := c.trainNext(env, r)
	if err != nil {
		return result, err
	}
	err = env.Write(func(tx *storage.Tx) error {
		if free, err := c.isFree(tx, s); !free { // another statement took the name during training
			return err
		}
		result.Summary = e.summary()
		return c.storeNow(tx, e)
	})
	return result, err
}

// isFree reports whether s should go on to make its model.
func (c *Catalog) isFree(tx *storage.Tx, s *query.CreateModel) (bool, error) {
	if err := c.checkName(s.Name); err != nil {
		return false, err
	}
	switch id, _ := storedID(tx, s.Name.Text); {
	case id == "" || s.OrReplace && !s.IfNotExists:
		return true, nil
	case s.IfNotExists:
		return false, nil
	}
	return false, value.Errorf(value.ErrExists, s.Name.Pos, "model %s already exists", query.QuoteName(s.Name.Text)).
		WithHint("use CREATE OR REPLACE MODEL, or REFRESH MODEL to retrain it")
}

func (c *Catalog) checkName(name query.Name) error {
	if len(name.Text) > maxNameBytes {
		return value.Errorf(value.ErrLimit, name.Pos, "a model's name may have at most %d bytes", maxNameBytes)
	}
	for _, m := range c.methods {
		if strings.EqualFold(name.Text, m.Name()) || strings.HasPrefix(name.Text, automaticPrefix(m.Name())) {
			return value.Errorf(value.ErrInvalid, name.Pos, "the name %s is kept for the automatic views of %s", query.QuoteName(name.Text), m.Name()).
				WithHint("choose another")
		}
	}
	return nil
}

func (c *Catalog) newRecord(env *stmt.Env, tx *storage.Tx, s *query.CreateModel) (*record, error) {
	method := c.method(s.Method.Text)
	if method == nil {
		return nil, value.Errorf(value.ErrNotFound, s.Method.Pos, "unknown method %s", query.QuoteName(s.Method.Text)).
			WithHint("%s", spell.Hint(s.Method.Text, each(c.methods, models.Method.Name)))
	}
	in, err := InputsOf(tx, s.Inputs)
	if err != nil {
		return nil, err
	}
	d, err := define(env, tx, method, in, s.With, nil)
	if err != nil {
		return nil, err
	}
	return &record{name: s.Name.Text, Definition: d}, env.CanWrite()
}

func refreshModel(env *stmt.Env, s *query.RefreshModel) (value.Result, error) {
	c := catalogOf(env)
	var before sighting
	err := env.Read(func(tx *storage.Tx) (err error) {
		if before, err = c.named(tx, s.Name, nil); err != nil {
			return err
		}
		return env.CanWrite()
	})
	if err != nil {
		return value.Result{}, err
	}
	e, err := c.trainNext(env, before.record)
	if err != nil {
		return value.Result{}, err
	}
	err = env.Write(func(tx *storage.Tx) error {
		now, err := c.look(tx, s.Name.Text)
		if err != nil {
			return err
		}
		if now.entry == nil || c.clauses(now.record) != c.clauses(before.record) {
			return value.Errorf(value.ErrNotFound, s.Name.Pos, "model %s was dropped or replaced while it was being refreshed", query.QuoteName(s.Name.Text))
		}
		return c.storeNow(tx, e)
	})
	return value.Result{Summary: e.summary()}, err
}

func dropModel(env *stmt.Env, s *query.DropModel) (value.Result, error) {
	c, name := catalogOf(env), query.QuoteName(s.Name.Text)
	result := value.Result{Summary: "dropped model " + name}
	err := env.Write(func(tx *storage.Tx) error {
		if id, _ := storedID(tx, s.Name.Text); id == "" { // a stored one goes even if it cannot be read
			if _, err := c.named(tx, s.Name, nil); err != nil && !s.IfExists {
				return err
			} else if err != nil {
				result.Summary = "there is no model " + name
			}
		}
		remove(tx, s.Name.Text)
		c.forget(s.Name.Text)
		return nil
	})
	return result, err
}
