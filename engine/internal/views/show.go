package views

import (
	"cmp"
	"errors"
	"math"
	"time"

	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

var modelColumns = [...]string{"name", "method", "target", "state", "changed", "trained", "seconds", "bytes"}

func (r *record) row(tx *storage.Tx) [len(modelColumns)]value.Value {
	state := "fresh"
	if r.isStale(tx) {
		state = "stale"
	}
	return [...]value.Value{
		value.Text(r.name), value.Text(r.Definition.Method), value.Text(r.Definition.target()), value.Text(state),
		value.Float(r.changed(tx)), value.Text(r.Trained.Format(time.RFC3339)), value.Float(math.Round(r.Seconds*1e3) / 1e3), value.Int(r.Bytes),
	}
}

// clauses returns what follows the name in the CREATE MODEL that would make r.
func (c *Catalog) clauses(r *record) string { return r.Definition.text(c.method(r.Definition.Method)) }

func showModels(env *stmt.Env, _ *query.ShowModels) (value.Result, error) {
	result := value.Table(modelColumns[:]...)
	err := env.Read(func(tx *storage.Tx) error {
		records, err := catalogOf(env).records(tx)
		for _, r := range records {
			row := r.row(tx)
			result.Add(row[:]...)
		}
		return err
	})
	return result, err
}

func describeModel(env *stmt.Env, s *query.DescribeModel) (value.Result, error) {
	c, result := catalogOf(env), value.Table("property", "value")
	err := env.Read(func(tx *storage.Tx) error {
		seen, err := c.named(tx, s.Name, nil)
		if err != nil {
			return err
		}
		model, err := c.peek(env, tx, seen.entry)
		if err != nil {
			return err
		}
		for i, cell := range seen.row(tx) {
			result.Add(value.Text(modelColumns[i]), value.Text(cell.String()))
		}
		result.Add(value.Text("definition"), value.Text(c.clauses(seen.record)))
		for _, fact := range model.Describe() {
			result.Add(value.Text(fact.Name), value.Text(fact.Value))
		}
		return nil
	})
	return result, err
}

// Check decodes every stored view afresh, and returns how many there are.
func Check(env *stmt.Env, tx *storage.Tx) (int, error) {
	stored := storedNames(tx)
	for _, name := range stored {
		if err := errors.Join(env.Ctx.Err(), catalogOf(env).check(env, tx, name)); err != nil {
			return 0, err
		}
	}
	return len(stored), nil
}

func (c *Catalog) check(env *stmt.Env, tx *storage.Tx, name string) error {
	id, text := storedID(tx, name)
	r, err := c.decodeRecord(name, id, text)
	if err != nil {
		return err
	}
	data, _ := tx.Blob(modelPrefix + name)
	if len(data) != r.Bytes {
		return damagedModel(name, models.ErrMalformed)
	}
	model, err := c.decode(r, models.BulkOf(data))
	if err != nil {
		return err
	}
	if err := models.Check(env.Ctx, model); err != nil {
		return cmp.Or(env.Ctx.Err(), damagedModel(name, err))
	}
	return nil
}
