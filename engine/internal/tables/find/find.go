// Package find holds the tables that match patterns in the graph: FIND, EXPLAIN
// and PATH. It only joins the stages: package bind makes a logical plan, package
// plan orders it, and package exec runs it.
package find

import (
	"cmp"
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
	// copies run shares of the work on other goroutines.
	copies []*findTable
	// shares is set in a copy. share, if set, is the part of the scanned nodes that it runs on.
	shares stmt.Shares
	share  []storage.NodeID

	// floor is that of the latest scan.
	floor stmt.Floor

	// These belong to the latest input.
	plan          *plan.Plan
	limit, offset int
	input         int

	// matched says that the latest scan found a binding, or looked for none.
	matched bool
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
	if bind.OnlyFinds(s.Where) { // Other tables last for only one run.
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

func (t *findTable) Prepare(env *stmt.Env) error {
	if t.idle != nil { // It has no views.
		return nil
	}
	return t.machine.Query.Prepare(env)
}

func (t *findTable) Scan(tx *storage.Tx, batch stmt.Batch, sink stmt.Sink) (_ stmt.Outcome, err error) {
	defer halt.Catch(&err)
	t.matched = false
	if work := t.divide(tx, batch); work.shares > 1 {
		t.scanInParallel(tx, work, sink)
	} else {
		t.scan(tx, batch, sink)
	}
	if env := batch[0]; !env.IsSubquery() && env.Observer.OnNotice != nil && !t.matched {
		explainNoMatch(t.machine)
	}
	// A large run's buffers must not outlive its claim on the budget.
	if t.idle != nil && t.release() {
		t.idle.Put(t)
	}
	return stmt.Outcome{}, nil
}

// release forgets the run, in the subqueries too, and reports whether all their buffers are small.
func (t *findTable) release() (isSmall bool) {
	isSmall = t.machine.IsSmall()
	t.sink = nil
	t.copies = nil
	t.planner.Release()
	for _, s := range t.machine.Query.Subqueries {
		isSmall = s.Table.(*findTable).release() && isSmall
		for _, keyed := range s.Keyed {
			isSmall = keyed.Table.(*findTable).release() && isSmall
		}
	}
	return isSmall
}

func (t *findTable) scan(tx *storage.Tx, batch stmt.Batch, sink stmt.Sink) {
	t.sink = sink
	t.more = true
	demand := batch[0].Demand()
	t.floor = demand.Floor
	t.machine.Shares = cmp.Or(t.shares, demand.Shares)
	for t.input = 0; t.input < len(batch) && t.more; t.input++ {
		t.start(batch[t.input], tx)
		t.run()
	}
}

// start readies t for one input or one share.
func (t *findTable) start(env *stmt.Env, tx *storage.Tx) {
	if t.share == nil || t.machine.Tx != tx { // Shares have one plan, and gain from what it remembers.
		t.findPlan(env, tx)
	}
	if t.share != nil {
		t.restrict()
	}
	t.rows.Start(t.yield, !env.IsSubquery(), t.limit, t.offset)
	if t.groups != nil {
		var floor stmt.Floor
		if t.limit == stmt.NoLimit && t.offset == 0 { // Otherwise a dropped row would let another in.
			floor = t.floor
		}
		t.groups.Start(t.plan.GroupKey, floor)
	}
}

// findPlan resolves the constants, and finds the plan for them.
func (t *findTable) findPlan(env *stmt.Env, tx *storage.Tx) {
	limit := &t.statement.Limit
	if t.machine.Tx != tx || limit.Count.Kind == query.Variable || limit.Offset.Kind == query.Variable {
		var err error
		t.limit, t.offset, err = env.Limit(*limit, stmt.NoLimit)
		halt.On(err)
	}
	if t.machine.Tx != tx {
		t.planner.Release()
	}
	t.machine.Start(env, tx)
	canStop := t.rows.Order == nil && t.rows.Keys != 0
	t.plan = t.planner.Plan(canStop && (t.limit != stmt.NoLimit || env.Demand().MayStop))
}

func (t *findTable) run() {
	if t.limit > 0 && t.plan.Run(t.machine) && t.groups != nil {
		t.groups.Finish(t.machine)
	}
	t.rows.Finish(t.machine)
	t.totals.offered += uint64(t.rows.Offered())
	t.totals.passed += uint64(t.rows.Passed())
	if t.groups != nil {
		t.matched = t.matched || t.limit == 0 || t.groups.Matched()
	} else {
		t.matched = t.matched || t.limit == 0 || t.rows.Offered() > 0
	}
}

func (t *findTable) pass(cells ...value.Value) bool {
	t.more = t.more && t.sink(t.input, cells...)
	return t.more
}
