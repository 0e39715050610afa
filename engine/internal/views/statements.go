package views

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/kgdb/kgdb/engine/internal/options"
	"github.com/kgdb/kgdb/engine/internal/spell"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

const maxNameBytes = 256

type handlers struct{ catalog *Catalog }

// Handlers lists the statements that manage views.
func Handlers(catalog *Catalog) []stmt.Handler {
	h := handlers{catalog}
	return []stmt.Handler{
		stmt.Handle(h.createModel),
		stmt.Handle(h.refreshModel),
		stmt.Handle(h.dropModel),
		stmt.Handle(h.importModel),
		stmt.HandleTable(h.showModels),
		stmt.HandleTable(h.describeModel),
	}
}

func (h handlers) createModel(env *stmt.Env, s *query.CreateModel) (value.Result, error) {
	var r *record
	err := env.Read(func(tx *storage.Tx) error {
		free, err := h.isFree(tx, s)
		if free {
			r, err = h.newRecord(env, tx, s)
		}
		return err
	})
	result := value.Result{Summary: fmt.Sprintf("model %s already exists", query.QuoteName(s.Name.Text))}
	if r == nil || err != nil {
		return result, err
	}
	t, err := retrain(env, h.catalog, r)
	if err != nil {
		return result, err
	}
	t.notify(env)
	err = env.Write(func(tx *storage.Tx) error {
		if free, err := h.isFree(tx, s); !free { // another statement took the name during training
			return err
		}
		result.Summary = t.record.summary()
		return h.catalog.store(tx, t)
	})
	return result, err
}

// isFree reports whether s should go on to make its model.
func (h handlers) isFree(tx *storage.Tx, s *query.CreateModel) (bool, error) {
	if err := h.catalog.methods.checkName(s.Name); err != nil {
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

func (h handlers) newRecord(env *stmt.Env, tx *storage.Tx, s *query.CreateModel) (*record, error) {
	method := h.catalog.methods.named(s.Method.Text)
	if method == nil {
		return nil, value.Errorf(value.ErrNotFound, s.Method.Pos, "unknown method %s", query.QuoteName(s.Method.Text)).
			WithHint("%s", spell.Hint(s.Method.Text, each(h.catalog.methods, models.Method.Name)))
	}
	in, err := InputsOf(tx, s.Inputs)
	if err != nil {
		return nil, err
	}
	d, err := define(env, tx, h.catalog.methods, method, in, s.With, nil)
	if err != nil {
		return nil, err
	}
	return &record{name: s.Name.Text, method: method, Definition: d}, env.CanWrite()
}

func (h handlers) refreshModel(env *stmt.Env, s *query.RefreshModel) (value.Result, error) {
	var before visible
	err := env.Read(func(tx *storage.Tx) (err error) {
		if before, err = h.catalog.named(tx, s.Name, nil); err != nil {
			return err
		}
		return env.CanWrite()
	})
	if err != nil {
		return value.Result{}, err
	}
	t, err := retrain(env, h.catalog, before.record)
	if err != nil {
		return value.Result{}, err
	}
	t.notify(env)
	err = env.Write(func(tx *storage.Tx) error {
		now, err := h.catalog.lookup(tx, s.Name.Text)
		if err != nil {
			return err
		}
		if now.record == nil || now.record.clauses() != before.record.clauses() {
			return value.Errorf(value.ErrNotFound, s.Name.Pos, "model %s was dropped or replaced while it was being refreshed", before.record.quotedName())
		}
		t.record.Annotations = now.record.Annotations
		return h.catalog.store(tx, t)
	})
	return value.Result{Summary: t.record.summary()}, err
}

func (h handlers) importModel(env *stmt.Env, s *query.ImportModel) (value.Result, error) {
	settings, err := options.Parse(env, s.With, options.Overwrite)
	if err != nil {
		return value.Result{}, err
	}
	if err := cmp.Or(h.catalog.methods.checkName(s.Name), env.CanWrite()); err != nil {
		return value.Result{}, err
	}
	parts, err := readParts(env, h.catalog.methods, s.Files)
	if err != nil {
		return value.Result{}, err
	}
	var result value.Result
	err = env.Write(func(tx *storage.Tx) error {
		name := query.QuoteName(s.Name.Text)
		if storedID(tx, s.Name.Text) != "" && !settings.Bool(options.Overwrite) {
			return value.Errorf(value.ErrExists, s.Name.Pos, "model %s already exists", name).WithHint("add WITH (overwrite = true) to replace it")
		}
		t, err := joinParts(tx, s.Name, parts)
		if err != nil {
			return err
		}
		t.notify(env)
		result.Summary = fmt.Sprintf("imported model %s from %s", name, phrase.Count(len(parts), "file"))
		return h.catalog.store(tx, t)
	})
	return result, err
}

func (h handlers) dropModel(env *stmt.Env, s *query.DropModel) (value.Result, error) {
	name := query.QuoteName(s.Name.Text)
	result := value.Result{Summary: "dropped model " + name}
	err := env.Write(func(tx *storage.Tx) error {
		if storedID(tx, s.Name.Text) == "" { // a stored one goes even if it cannot be read
			if _, err := h.catalog.named(tx, s.Name, nil); err != nil && !s.IfExists {
				return err
			} else if err != nil {
				result.Summary = "there is no model " + name
			}
		}
		h.catalog.drop(tx, s.Name.Text)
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

func (h handlers) showModels(*stmt.Env, *query.ShowModels) (stmt.Table, error) {
	scan := func(_ *stmt.Env, tx *storage.Tx, yield stmt.Yield) (stmt.Outcome, error) {
		views, err := h.catalog.all(tx)
		for _, v := range views {
			yield(v.record.row(tx)...)
		}
		return stmt.Outcome{}, err
	}
	return stmt.NewTable(scan, modelColumns...), nil
}

func (h handlers) describeModel(_ *stmt.Env, s *query.DescribeModel) (stmt.Table, error) {
	scan := func(env *stmt.Env, tx *storage.Tx, yield stmt.Yield) (stmt.Outcome, error) {
		facts, err := h.catalog.Describe(env, tx, s.Name)
		for _, fact := range facts {
			yield(value.Text(fact.Name), value.Text(fact.Value))
		}
		return stmt.Outcome{}, err
	}
	return stmt.NewTable(scan, value.TextColumn("property"), value.TextColumn("value")), nil
}
