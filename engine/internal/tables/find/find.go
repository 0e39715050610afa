// Package find holds the tables that match patterns in the graph: FIND, EXPLAIN
// and PATH. It only joins the stages: package bind makes a logical plan, package
// plan orders it, and package exec runs it.
package find

import (
	"sync"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/exec"
	"github.com/kgdb/kgdb/engine/internal/plan"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// Handlers lists the package's statements.
func Handlers() []stmt.Handler {
	return []stmt.Handler{stmt.HandleTable(bindFind), stmt.HandleTable(bindExplain), stmt.HandleTable(bindPath)}
}

// findTable is FIND.
type findTable struct {
	statement *query.Find
	machine   *exec.Machine
	planner   *plan.Planner
	rows      *exec.Collector
	// groups is nil if no column is an aggregate.
	groups *exec.Grouper
	// idle, if set, keeps the table with its plans for the statement's next run.
	// Binding and planning cost more than a lookup.
	idle *sync.Pool
	// copies answer a part of a large batch each, on other goroutines.
	copies []*findTable

	// These belong to the latest input.
	plan          *plan.Plan
	limit, offset int
	input         int

	// totals counts the rows before and after LIMIT, over all inputs, for EXPLAIN.
	totals struct{ offered, passed uint64 }

	sink stmt.Sink
	more bool
	// yield is the method pass, which would otherwise be allocated for each run.
	yield stmt.Yield
}

func bindFind(env *stmt.Env, s *query.Find) (stmt.Table, error) {
	idle := idleTables(env)
	if idle != nil {
		if t, ok := idle.Get().(*findTable); ok {
			return t, nil
		}
	}
	t, err := newFindTable(env, s)
	if err != nil {
		return nil, err
	}
	if len(t.machine.Query.Subqueries) == 0 { // Their tables last for only one run.
		t.idle = idle
	}
	return t, nil
}

func idleTables(env *stmt.Env) *sync.Pool {
	if env.Plan == nil {
		return nil
	}
	if env.Plan.Load() == nil {
		env.Plan.CompareAndSwap(nil, new(sync.Pool))
	}
	return env.Plan.Load().(*sync.Pool)
}

func newFindTable(env *stmt.Env, s *query.Find) (*findTable, error) {
	q, projection, err := bind.Find(env, s)
	if err != nil {
		return nil, err
	}
	t := &findTable{statement: s, machine: exec.NewMachine(q), rows: exec.NewCollector(projection)}
	t.yield = t.pass
	goal := plan.Goal{Wanted: projection.Keys | projection.Arguments(), CountsBindings: projection.CountsBindings(), Repeats: env.HasInputs()}
	var consumer exec.Consumer = t.rows
	if len(projection.Aggregates) > 0 {
		t.groups = exec.NewGrouper(t.rows)
		goal.GroupKeys = projection.Keys
		goal.Counted = projection.Counted()
		consumer = t.groups
	}
	t.planner = plan.NewPlanner(t.machine, goal, consumer)
	return t, nil
}

func (t *findTable) Columns() []value.Column { return t.rows.Headings }

func (t *findTable) Prepare(env *stmt.Env) error { return t.machine.Query.Prepare(env) }

func (t *findTable) Scan(tx *storage.Tx, batch stmt.Batch, sink stmt.Sink) (_ stmt.Outcome, err error) {
	defer halt.Catch(&err)
	if len(batch) >= 2*inputsPerShare && batch[0].Threads > 1 && len(t.machine.Query.Subqueries) == 0 {
		t.scanInParallel(tx, batch, sink)
		return stmt.Outcome{}, nil
	}
	t.scan(tx, batch, sink)
	if env := batch[0]; !env.IsSubquery() && env.Observer.OnNotice != nil && !t.matched() {
		explainNoMatch(t.machine)
	}
	// A large run's buffers must not outlive its claim on the budget.
	if t.idle != nil && t.machine.IsSmall() {
		t.sink = nil
		t.planner.Release()
		t.idle.Put(t)
	}
	return stmt.Outcome{}, nil
}

func (t *findTable) scan(tx *storage.Tx, batch stmt.Batch, sink stmt.Sink) {
	t.sink = sink
	t.more = true
	for t.input = 0; t.input < len(batch) && t.more; t.input++ {
		t.start(batch[t.input], tx)
		t.run()
	}
}

// start resolves the constants for one input, and finds its plan.
func (t *findTable) start(env *stmt.Env, tx *storage.Tx) {
	var err error
	t.limit, t.offset, err = env.Limit(t.statement.Limit, stmt.NoLimit)
	halt.On(err)
	if t.machine.Tx != tx {
		t.planner.Release()
	}
	t.machine.Start(env, tx)
	t.plan = t.planner.Plan(t.limit != stmt.NoLimit && t.rows.Order == nil && t.rows.Keys != 0)
	t.rows.Start(t.yield, !env.IsSubquery(), t.limit, t.offset)
	if t.groups != nil {
		t.groups.Start(t.plan.GroupKey)
	}
}

func (t *findTable) run() {
	t.plan.Preload(t.machine)
	if t.limit > 0 && t.plan.Run(t.machine) && t.groups != nil {
		t.groups.Finish(t.machine)
	}
	t.rows.Finish(t.machine)
	t.totals.offered += uint64(t.rows.Offered())
	t.totals.passed += uint64(t.rows.Passed())
}

func (t *findTable) pass(cells ...value.Value) bool {
	t.more = t.more && t.sink(t.input, cells...)
	return t.more
}

// matched reports whether the latest run found a binding, or looked for none.
func (t *findTable) matched() bool {
	if t.groups != nil {
		return t.groups.Matched() || t.limit == 0
	}
	return t.rows.Offered() > 0 || t.limit == 0
}
