package views

import (
	"cmp"

	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// trainFor trains the view that a query needs. It returns neither entry nor
// error if the query should look again.
func (c *Catalog) trainFor(env *stmt.Env, w wanted, at query.Position) (e *entry, err error) {
	if env.NoTraining {
		return nil, value.Errorf(value.ErrNoModel, at, "this needs the model %s, and training inside a query is forbidden", query.QuoteName(w.name)).
			WithHint("run CREATE MODEL name %s beforehand, and ask USING name", c.clauses(w.record))
	}
	if env.Tx != nil && env.Tx.Writable() {
		e, err = c.trainInTransaction(env, w)
	} else {
		e, err = c.trainShared(env, w.name, w.seen, func() (*Training, error) { return c.prepareNext(env, w.record) })
	}
	if e == nil || err != nil {
		return nil, cmp.Or(err, env.Ctx.Err())
	}
	return e, nil
}

// trainInTransaction may read uncommitted edges, so the view is stored in the
// same transaction and shares its fate.
func (c *Catalog) trainInTransaction(env *stmt.Env, w wanted) (*entry, error) {
	e, err := c.trainNext(env, w.record)
	if err == nil {
		err = env.Write(func(tx *storage.Tx) error { return c.storeNow(tx, e) })
	}
	if err != nil {
		return nil, err
	}
	env.Settle()
	c.announce(e)
	return e, nil
}

// prepareNext prepares a training of r that starts from its present model, if it has one.
func (c *Catalog) prepareNext(env *stmt.Env, r *record) (t *Training, err error) {
	err = env.Read(func(tx *storage.Tx) error {
		if t, err = c.prepare(env, tx, r); err != nil {
			return err
		}
		seen, err := c.look(tx, r.name)
		if err != nil || seen.entry == nil || seen.id != r.id && !r.Automatic {
			return err
		}
		previous, err := c.modelOf(env, tx, seen.entry)
		if err != nil {
			return err
		}
		return c.startFrom(t, previous)
	})
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (c *Catalog) trainNext(env *stmt.Env, r *record) (*entry, error) {
	t, err := c.prepareNext(env, r)
	if err != nil {
		return nil, err
	}
	return c.train(env, t)
}

func (c *Catalog) announce(e *entry) {
	if c.db.Store.ReadOnly() {
		c.db.Notice("%s, in memory only, as the database is read-only", e.summary())
	} else {
		c.db.Notice("%s", e.summary())
	}
}
