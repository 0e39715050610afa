package views

import (
	"context"
	"fmt"

	"github.com/kgdb/kgdb/engine/internal/stmt"
)

// flight is one training that any number of queries wait for. It ends when the
// last of them gives up.
type flight struct {
	key     flightKey
	ctx     context.Context
	cancel  context.CancelFunc
	waiters int // guarded by Catalog.mu
	done    chan struct{}
	// Once done is closed, the outcome. With neither, the waiters start again.
	entry *entry
	err   error
}

type flightKey struct{ name, replaces string }

// trainShared trains the view that a query found missing or stale, or waits
// for the query that is doing so. A nil entry without an error means that
// things have moved on, and the caller should look again.
func (c *Catalog) trainShared(env *stmt.Env, name string, seen sighting, prepare func() (*Training, error)) (*entry, error) {
	f, leads := c.join(flightKey{name, seen.stored}, seen.published)
	if f == nil {
		return nil, nil
	}
	defer c.leave(f)
	if leads {
		if err := c.launch(f, prepare); err != nil {
			return nil, err
		}
	}
	select {
	case <-f.done:
		return f.entry, f.err
	case <-env.Ctx.Done():
		return nil, env.Ctx.Err()
	}
}

func (c *Catalog) join(key flightKey, seen *entry) (f *flight, leads bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.published[key.name] != seen {
		return nil, false
	}
	if f = c.flights[key]; f == nil {
		f, leads = &flight{key: key, done: make(chan struct{})}, true
		f.ctx, f.cancel = context.WithCancel(c.closing)
		c.flights[key] = f
	}
	f.waiters++
	return f, leads
}

func (c *Catalog) leave(f *flight) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if f.waiters--; f.waiters == 0 {
		f.cancel()
		c.delist(f)
	}
}

func (c *Catalog) delist(f *flight) {
	if c.flights[f.key] == f {
		delete(c.flights, f.key)
	}
}

func (c *Catalog) land(f *flight) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.delist(f)
	close(f.done)
}

// launch reads the graph on the leader's goroutine, which may own a
// transaction, and trains on another, which outlives the leader if need be.
func (c *Catalog) launch(f *flight, prepare func() (*Training, error)) error {
	var t *Training
	defer func() {
		if t == nil {
			c.land(f)
		}
	}()
	t, err := prepare()
	if err != nil {
		return err
	}
	c.background.Go(func() {
		defer c.land(f)
		f.entry, f.err = c.fly(f, t)
	})
	return nil
}

func (c *Catalog) fly(f *flight, t *Training) (e *entry, err error) {
	defer func() {
		// No caller can recover a panic on this goroutine.
		if cause := recover(); cause != nil {
			e, err = nil, fmt.Errorf("internal error while training %s: %v", f.key.name, cause)
		}
	}()
	env := c.db.NewEnv(f.ctx)
	defer env.Finish()
	if e, err = c.train(env, t); err != nil {
		return nil, err
	}
	e.replaces = f.key.replaces
	c.publish(e)
	c.announce(e)
	return e, nil
}
