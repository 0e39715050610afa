package views

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/spell"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

const maxNameBytes = 256

// Handlers lists the statements that manage views.
func Handlers(c *Catalog) []stmt.Handler {
	return []stmt.Handler{
		stmt.Handle(c.createModel),
		stmt.Handle(c.refreshModel),
		stmt.Handle(c.dropModel),
		stmt.Handle(c.importModel),
		stmt.HandleTable(c.showModels),
		stmt.HandleTable(c.describeModel),
	}
}

func (c *Catalog) createModel(env *stmt.Env, s *query.CreateModel) (value.Result, error) {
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
	t, err := c.retrain(env, r)
	if err != nil {
		return result, err
	}
	t.notify(env)
	err = env.Write(func(tx *storage.Tx) error {
		if free, err := c.isFree(tx, s); !free { // another statement took the name during training
			return err
		}
		result.Summary = t.record.summary()
		return c.store(tx, t)
	})
	return result, err
}

// isFree reports whether s should go on to make its model.
func (c *Catalog) isFree(tx *storage.Tx, s *query.CreateModel) (bool, error) {
	if err := c.checkName(s.Name); err != nil {
		return false, err
	}
	switch {
	case storedID(tx, s.Name.Text) == "" || s.OrReplace && !s.IfNotExists:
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
	d, err := c.define(env, tx, method, in, s.With, nil)
	if err != nil {
		return nil, err
	}
	return &record{name: s.Name.Text, method: method, Definition: d}, env.CanWrite()
}

func (c *Catalog) refreshModel(env *stmt.Env, s *query.RefreshModel) (value.Result, error) {
	var before visible
	err := env.Read(func(tx *storage.Tx) (err error) {
		if before, err = c.named(tx, s.Name, nil); err != nil {
			return err
		}
		return env.CanWrite()
	})
	if err != nil {
		return value.Result{}, err
	}
	t, err := c.retrain(env, before.record)
	if err != nil {
		return value.Result{}, err
	}
	t.notify(env)
	err = env.Write(func(tx *storage.Tx) error {
		now, err := c.lookup(tx, s.Name.Text)
		if err != nil {
			return err
		}
		if now.record == nil || now.record.clauses() != before.record.clauses() {
			return value.Errorf(value.ErrNotFound, s.Name.Pos, "model %s was dropped or replaced while it was being refreshed", before.record.quotedName())
		}
		t.record.Annotations = now.record.Annotations
		return c.store(tx, t)
	})
	return value.Result{Summary: t.record.summary()}, err
}

func (c *Catalog) dropModel(env *stmt.Env, s *query.DropModel) (value.Result, error) {
	name := query.QuoteName(s.Name.Text)
	result := value.Result{Summary: "dropped model " + name}
	err := env.Write(func(tx *storage.Tx) error {
		if storedID(tx, s.Name.Text) == "" { // a stored one goes even if it cannot be read
			if _, err := c.named(tx, s.Name, nil); err != nil && !s.IfExists {
				return err
			} else if err != nil {
				result.Summary = "there is no model " + name
			}
		}
		c.drop(tx, s.Name.Text)
		return nil
	})
	return result, err
}

// modelColumns are those of SHOW MODELS, and the first rows of DESCRIBE MODEL.
var modelColumns = []value.Column{
	value.TextColumn("name"),
	value.TextColumn("method"),
	value.TextColumn("target"),
	value.TextColumn("state"),
	value.FloatColumn("changed"),
	value.TextColumn("trained"),
	value.FloatColumn("seconds"),
	value.IntColumn("bytes"),
}

func (r *record) row(tx *storage.Tx) []value.Value {
	drift := r.drift(tx)
	state := "fresh"
	if r.isStale(drift) {
		state = "stale"
	}
	return []value.Value{
		value.Text(r.name),
		value.Text(r.Definition.Method),
		value.Text(r.Definition.target()),
		value.Text(state),
		value.Float(drift.changed),
		value.Text(r.Trained.Format(time.RFC3339)),
		value.Float(math.Round(r.Seconds*1e3) / 1e3),
		value.Int(r.Bytes),
	}
}

func (c *Catalog) showModels(*stmt.Env, *query.ShowModels) (stmt.Table, error) {
	scan := func(_ *stmt.Env, tx *storage.Tx, yield stmt.Yield) (stmt.Outcome, error) {
		views, err := c.all(tx)
		for _, v := range views {
			yield(v.record.row(tx)...)
		}
		return stmt.Outcome{}, err
	}
	return stmt.NewTable(scan, modelColumns...), nil
}

func (c *Catalog) describeModel(_ *stmt.Env, s *query.DescribeModel) (stmt.Table, error) {
	scan := func(env *stmt.Env, tx *storage.Tx, yield stmt.Yield) (stmt.Outcome, error) {
		facts, err := c.Describe(env, tx, s.Name)
		for _, fact := range facts {
			yield(value.Text(fact.Name), value.Text(fact.Value))
		}
		return stmt.Outcome{}, err
	}
	return stmt.NewTable(scan, value.TextColumn("property"), value.TextColumn("value")), nil
}

// Describe returns the rows of DESCRIBE MODEL.
func (c *Catalog) Describe(env *stmt.Env, tx *storage.Tx, name query.Name) (facts []models.Fact, err error) {
	v, err := c.named(tx, name, nil)
	if err != nil {
		return nil, err
	}
	view, err := c.view(env, tx, v)
	if err != nil {
		return nil, err
	}
	for i, cell := range v.record.row(tx) {
		facts = append(facts, models.Fact{Name: modelColumns[i].Name, Value: cell.String()})
	}
	facts = append(facts, models.Fact{Name: "definition", Value: v.record.clauses()})
	learned := view.Model.Describe()
	for i, fact := range learned {
		for _, r := range fact.Of {
			learned[i].Name += " " + query.QuoteName(names.RelationName(tx, r))
		}
	}
	return append(facts, learned...), nil
}

// Check decodes every stored view afresh, and returns how many there are.
func (c *Catalog) Check(env *stmt.Env, tx *storage.Tx) (int, error) {
	stored := storedNames(tx)
	for _, name := range stored {
		if err := errors.Join(env.Ctx.Err(), c.check(env, tx, name)); err != nil {
			return 0, err
		}
	}
	return len(stored), nil
}

func (c *Catalog) check(env *stmt.Env, tx *storage.Tx, name string) error {
	id, text := readRecord(tx, name)
	r, err := c.decodeRecord(name, id, text)
	if err != nil {
		return err
	}
	data, _ := tx.Blob(modelPrefix + name)
	if len(data) != r.Bytes {
		return damagedModel(name, models.ErrMalformed)
	}
	if r.lacksMethod() {
		return nil
	}
	model, err := r.decodeModel(models.BulkOf(data))
	if err != nil {
		return err
	}
	if err := models.Check(env.Ctx, model); err != nil {
		return cmp.Or(env.Ctx.Err(), damagedModel(name, err))
	}
	return nil
}
