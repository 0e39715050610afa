// Package match runs the WHERE clause of a statement other than FIND: the
// filters of RANK, and the conditions of INSERT, SET and DELETE. It takes them
// through the same stages as FIND's: bind, plan and exec.
package match

import (
	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/exec"
	"github.com/kgdb/kgdb/engine/internal/plan"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// Conditions is a bound WHERE clause.
type Conditions struct {
	query  *bind.Query
	wanted []*bind.Expr
}

// Bind checks conditions, of which there may be none. given names the node
// variable that EachWith binds, or is empty. The variables in wanted, which may
// include given, are what the other methods number.
func Bind(env *stmt.Env, where []query.Condition, given string, wanted []query.Term) (*Conditions, error) {
	q, outputs, err := bind.Conditions(env, where, bind.Given{Name: given, Kind: bind.NodeKind}, wanted)
	return &Conditions{q, outputs}, err
}

// BindRelation is Bind where the given variable is a relation.
func BindRelation(env *stmt.Env, where []query.Condition, given string, wanted []query.Term) (*Conditions, error) {
	q, outputs, err := bind.Conditions(env, where, bind.Given{Name: given, Kind: bind.RelationKind}, wanted)
	return &Conditions{q, outputs}, err
}

// BindWrite is Bind for a statement that stores the wanted variables, or else deletes them.
func BindWrite(env *stmt.Env, where []query.Condition, wanted []query.Term, stores bool) (*Conditions, error) {
	var given bind.Given
	for i := 0; i < len(wanted) && stores; i++ {
		given.Stored = append(given.Stored, wanted[i].Text)
	}
	q, outputs, err := bind.Conditions(env, where, given, wanted)
	return &Conditions{q, outputs}, err
}

// Prepare finds or trains the views of subqueries. Call it outside any transaction.
func (c *Conditions) Prepare(env *stmt.Env) error { return c.query.Prepare(env) }

// Type returns what wanted variable i holds.
func (c *Conditions) Type(i int) value.Type { return c.wanted[i].Type }

// HasSubquery reports whether the conditions have one. Their matchers must then take turns.
func (c *Conditions) HasSubquery() bool { return len(c.query.Subqueries) > 0 }

// Matcher runs conditions in one transaction, for as long as that goes
// unwritten. It serves one goroutine.
type Matcher struct {
	wanted  []*bind.Expr
	machine *exec.Machine
	planner *plan.Planner
	plan    *plan.Plan
	// inputs, if set, has inputs that the plan has not yet taken.
	inputs *stmt.Env
	yield  func() bool
}

// Start resolves names and plans. which chooses the wanted variables that the
// matcher gives, each combination once. With none it gives all.
func (c *Conditions) Start(env *stmt.Env, tx *storage.Tx, which ...int) (m *Matcher, err error) {
	defer halt.Catch(&err)
	goal := plan.Goal{Repeats: c.query.Given != bind.NoSlot}
	for _, i := range which {
		goal.Wanted |= c.wanted[i].Vars
	}
	for i := 0; i < len(c.wanted) && len(which) == 0; i++ {
		goal.Wanted |= c.wanted[i].Vars
	}
	m = &Matcher{wanted: c.wanted, machine: exec.NewMachine(c.query)}
	m.planner = plan.NewPlanner(m.machine, goal, exec.Yield(func() bool { return m.yield() }))
	m.start(env, tx)
	return m, nil
}

func (m *Matcher) start(env *stmt.Env, tx *storage.Tx) {
	m.machine.Start(env, tx)
	m.plan = m.planner.Plan(m.machine.Query.Given != bind.NoSlot)
	m.inputs = nil
}

// SetInputs gives later matches the inputs of an enclosing statement.
func (m *Matcher) SetInputs(env *stmt.Env) { m.inputs = env }

// Each calls yield for each distinct binding of the wanted variables, until it
// returns false. Only yield may read the binding.
func (m *Matcher) Each(yield func() bool) (err error) {
	defer halt.Catch(&err)
	if m.inputs != nil {
		m.start(m.inputs, m.machine.Tx)
	}
	m.yield = yield
	m.plan.Run(m.machine)
	return nil
}

// EachWith is Each with the given variable bound to a node.
func (m *Matcher) EachWith(n storage.NodeID, yield func() bool) error {
	m.machine.Give(uint32(n))
	return m.Each(yield)
}

// EachWithRelation is Each with the given variable bound to a relation.
func (m *Matcher) EachWithRelation(r storage.RelationID, yield func() bool) error {
	m.machine.Give(uint32(r))
	return m.Each(yield)
}

// Cell returns wanted variable i: null, a node, a number, or text, such as the name of a relation.
func (m *Matcher) Cell(i int) value.Value { return m.machine.Value(m.wanted[i]) }

// Relation returns wanted variable i, which is of RelationType and not null.
func (m *Matcher) Relation(i int) storage.RelationID { return m.machine.Relation(m.wanted[i].Slot) }
