package match

import (
	"sync"

	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// finder is a compiled FIND.
type finder struct {
	*program
	statement *query.Find
	rows      collector
	// groups is nil if no column is an aggregate.
	groups *grouper
}

func find(env *stmt.Env, s *query.Find) (result value.Result, err error) {
	idle := idleFinders(env)
	f, _ := idle.Get().(*finder)
	if f == nil {
		if f, err = newFinder(s); err != nil {
			return result, err
		}
	}
	err = env.Read(func(tx *storage.Tx) (err error) {
		defer catch(&err)
		f.prepare(env, tx)
		if result = f.run(); !f.matched() && env.Observer.OnNotice != nil {
			f.noteMisfit()
		}
		return nil
	})
	// A large run's buffers must not outlive its claim on the budget.
	if err == nil && !f.m.large {
		f.release()
		idle.Put(f)
	}
	return result, err
}

// idleFinders returns the finders that earlier runs of the statement left.
func idleFinders(env *stmt.Env) *sync.Pool {
	if env.Plan.Load() == nil {
		env.Plan.CompareAndSwap(nil, new(sync.Pool))
	}
	return env.Plan.Load().(*sync.Pool)
}

func newFinder(s *query.Find) (*finder, error) {
	p := newPattern(s.Where, "")
	l := newLayout(p, s)
	if p.err != nil {
		return nil, p.err
	}
	f := &finder{statement: s, rows: collector{layout: l}}
	g, output := distinctRows, consumer(&f.rows)
	if l.aggregates {
		f.groups = &grouper{layout: l, rows: &f.rows, counted: make([]seenValues, len(l.columns)), values: make([]uint64, len(p.variables))}
		output = f.groups
	}
	if l.countsWays {
		g = allWays
	}
	f.program = newProgram(p, g, l.keys|l.inputs, output)
	if l.aggregates {
		f.groupKeys = l.keys
	}
	return f, nil
}

func (f *finder) prepare(env *stmt.Env, tx *storage.Tx) {
	limit, offset, err := env.Limit(f.statement.Limit, stmt.NoLimit)
	must(err)
	f.rows.start(limit, offset)
	mayStopEarly := limit != stmt.NoLimit && f.rows.order == nil && f.rows.keys != 0
	if isNew := f.program.prepare(env, tx, mayStopEarly); isNew && f.groups != nil {
		f.groups.groups = f.plan.keyedBy(f.groupKeys)
	}
}

func (f *finder) run() value.Result {
	if f.rows.limit > 0 && f.first.run(f.m, 1) && f.groups != nil {
		f.groups.finish(f.m)
	}
	return f.rows.finish(f.m)
}

// matched reports whether the last run found a binding, or looked for none.
func (f *finder) matched() bool {
	if f.groups != nil && f.rows.keys == 0 {
		return f.groups.matched || f.rows.limit == 0
	}
	return f.rows.offered > 0 || f.rows.limit == 0
}
