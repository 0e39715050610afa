package views

import (
	"cmp"
	"errors"
	"io"

	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// Listed is a view in a list.
type Listed struct {
	Name      string
	Method    models.Method
	Automatic bool
	Inputs
}

// List returns the views that tx sees, in order of name.
func (c *Catalog) List(tx *storage.Tx) ([]Listed, error) {
	views, err := c.all(tx)
	return each(views, func(v visible) Listed {
		return Listed{v.record.name, v.record.method, v.record.Automatic, v.record.Definition.inputs(tx)}
	}), err
}

// Stored returns the named view as it is, fresh or stale. It ends with tx.
func (c *Catalog) Stored(env *stmt.Env, tx *storage.Tx, name query.Name) (*View, error) {
	v, err := c.named(tx, name, nil)
	if err != nil {
		return nil, err
	}
	return c.view(env, tx, v)
}

func (c *Catalog) view(env *stmt.Env, tx *storage.Tx, v visible) (*View, error) {
	ref := &Reference{catalog: c, wanted: v.record, found: v}
	if c.staysInFile(v) {
		return ref.Open(env, tx)
	}
	return ref.Load(env, tx)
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

// Export writes the named view as it is, fresh or stale, as a model file.
func (c *Catalog) Export(env *stmt.Env, name query.Name, w io.Writer) error {
	var f *modelFile
	err := env.Read(func(tx *storage.Tx) error {
		v, err := c.named(tx, name, nil)
		if err != nil {
			return err
		}
		if err := c.methods.checkPortable(v.record.method); err != nil {
			return value.At(name.Pos, err)
		}
		model, err := c.load(env, tx, v)
		if err != nil {
			return err
		}
		if err := models.Check(env.Ctx, model); err != nil {
			return cmp.Or(env.Ctx.Err(), damagedModel(name.Text, err))
		}
		if err := env.Reserve(v.record.decodedBytes()); err != nil {
			return err
		}
		f = newModelFile(tx, v.record, model)
		return nil
	})
	if err != nil {
		return err
	}
	return f.write(w)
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
	r, err := decodeRecord(c.methods, name, id, text)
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
