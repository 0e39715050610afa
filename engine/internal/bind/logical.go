// Package bind turns the conditions and columns of a statement into a logical
// plan: the first of the three stages bind, plan and execute.
//
// A logical plan says what must hold, and not in which order to find it. It is
// a conjunction of conditions over numbered slots. NOT, OR and OPTIONAL hold
// conjunctions of their own, and a subquery holds a [stmt.Table].
//
// Binding settles three things, from the syntax alone:
//
//   - Scope: which conjunction gives each variable its values (scope.go).
//   - Kind: whether a variable holds a node, a relation, a weight or any value.
//     Where a value stands for a node, a Convert condition says so.
//   - Safety, in the sense of Datalog: some order of the conditions binds every
//     variable before it is needed (safety.go).
//
// A plan holds no ids. Names are Constants, which each run resolves in its own
// transaction, so a plan without subqueries can be kept for later runs.
package bind

import (
	"slices"

	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
)

// Query is the logical plan of a WHERE clause.
type Query struct {
	// Variables is indexed by slot.
	Variables  []Variable
	Conditions []*Condition
	// Given is the variable that the caller binds before a run, or NoSlot.
	Given Slot
	// Constants are in an order in which each needs only earlier ones.
	Constants []Constant
	// Lists are the constants of Member and In conditions.
	Lists []*List
	// Subqueries lists those of all conditions, at any depth.
	Subqueries []*Subquery
	// Slots is above every slot.
	Slots int
}

// Prepare finds or trains the views of q's subqueries.
func (q *Query) Prepare(env *stmt.Env) error {
	for _, s := range q.Subqueries {
		if err := s.Table.Prepare(env.Subquery(s.InputNames)); err != nil {
			return value.At(s.Pos, err)
		}
	}
	return nil
}

// Constant is a literal, a parameter or an input, which is resolved before each run.
type Constant struct {
	Slot Slot
	Term query.Term
	Kind Kind
	// Place is where a node stands.
	Place *Place
	// Numeric says that a literal which is spelt as a number is one, and not text.
	Numeric bool
}

// IsInput reports whether c may change from one run to the next within a statement.
func (c *Constant) IsInput() bool { return c.Term.Kind == query.Variable }

// ReadsInput reports whether one of some slots holds an input.
func (q *Query) ReadsInput(slots ...Slot) bool {
	return slices.ContainsFunc(q.Constants, func(c Constant) bool { return c.IsInput() && slices.Contains(slots, c.Slot) })
}

// List is the constants after IN, or the one after =.
type List struct {
	// Index is the list's own in Query.Lists.
	Index int
	Terms []query.Term
	Kind  Kind
	Place *Place
	// TakesSlices says that a parameter may hold several values.
	TakesSlices bool
}

// HasInput reports whether an input is among l's terms.
func (l *List) HasInput() bool {
	return slices.ContainsFunc(l.Terms, func(t query.Term) bool { return t.Kind == query.Variable })
}

// Place describes where a node stands, which decides the node that a name means
// there. At most one field is set. The nil Place is anywhere.
type Place struct {
	// Start is the path, or single step, that starts there.
	Start *Automaton
	// Type is the constant of a type that the node must have.
	Type *Slot
	// The node stands at all of the places in All, or at one of those in Any.
	All, Any []*Place
}

// Condition is one conjunct. Exactly one of the fields after Negated is set.
type Condition struct {
	Pos query.Position
	// Text returns the condition as EXPLAIN prints it.
	Text func() string
	// Vars are the variables that it shares with other conditions. Needs are those
	// of them that it cannot bind itself.
	Vars, Needs VarSet
	// ReadsInputs says that a test's outcome depends on the statement's inputs.
	ReadsInputs bool
	// Negated reverses a test. It still fails on null, unless it is IsNull.
	Negated bool

	Edge     *Edge
	Path     *Path
	Property *Property
	Convert  *Convert
	Equal    *Equal

	// The tests.
	Member  *Member
	In      *In
	HasType *HasType
	Like    *Like
	Compare *Compare
	IsNull  *Expr

	Not      []*Condition
	Or       [][]*Condition
	Optional []*Condition
	Subquery *Subquery
}

// EqualSides returns the two expressions that c requires to have equal values, or nil.
func (c *Condition) EqualSides() []*Expr {
	switch {
	case c.Negated:
	case c.Equal != nil:
		return c.Equal.Sides[:]
	case c.Compare != nil && c.Compare.Op == query.Equal:
		return c.Compare.Sides[:]
	case c.In != nil && len(c.In.Variables) == 1 && len(c.In.List.Terms) == 0:
		return []*Expr{c.In.Subject, c.In.Variables[0]}
	}
	return nil
}

// Edge is an atom of one edge. Its ends are indexed by the direction that starts there.
type Edge struct {
	Relation Slot
	Ends     [2]Slot
	// Weight may be NoSlot.
	Weight Slot
}

// Path is an atom with a path expression. Both arrays are indexed as an Edge's ends are.
type Path struct {
	Automata [2]*Automaton
	Ends     [2]Slot
}

// Property holds if an edge has a property with the value in Target.
type Property struct {
	Edge *Edge
	Name query.Name
	// Target is nil for any value.
	Target *Target
}

// Target is a slot that takes a value from outside the graph, or is compared with it.
type Target struct {
	*Expr
	// Place decides the node that text means, if the slot holds a node.
	Place *Place
	// Nullable says that the slot may take null.
	Nullable bool
}

// Convert finds the node, relation or weight that a value stands for.
type Convert struct {
	From *Expr
	To   Target
}

// Equal is = where it can bind one side to the value of the other.
type Equal struct {
	Sides [2]*Expr
	// Binds says which sides are variables that it may bind.
	Binds [2]bool
	// KeepsNull is set for a computed column, which may be null.
	KeepsNull bool
}

// Member tests that a node, a relation or a weight is among some others, by id.
type Member struct {
	Subject   Slot
	List      *List
	Variables []Slot
}

// In is Member for values of any kind.
type In struct {
	Subject   *Expr
	List      *List
	Variables []*Expr
}

// HasType tests a node's type against constants.
type HasType struct {
	Subject Slot
	Types   []Slot
}

// Like tests a name against a pattern.
type Like struct {
	Subject, Pattern *Expr
}

// Compare is =, <, <=, > or >= on values.
type Compare struct {
	Sides [2]*Expr
	Op    query.Operator
}

// Subquery joins the rows of a table.
type Subquery struct {
	Pos        query.Position
	Table      stmt.Table
	InputNames []string
	Inputs     []*Expr
	// Columns are those that the statement uses.
	Columns []Column
	// Distinct says that no two rows agree in all of Columns.
	Distinct bool
	// Keyed lists other ways to run it. Each has one more input, its last, and
	// gives only the rows that have that node in one column.
	Keyed []*Subquery
}

// Column is where one column of a subquery goes.
type Column struct {
	Index int
	Target
}

// Expr is an expression. A leaf has the function Plain, and reads a slot.
type Expr struct {
	// Source is the expression as it was written.
	Source   *query.Expression
	Function query.Function
	Args     []*Expr
	Slot     Slot
	Kind     Kind
	// Type is what is known of its value before it runs.
	Type value.Type
	Vars VarSet
}

// IsLeaf reports whether e only reads a slot.
func (e *Expr) IsLeaf() bool { return e.Function == query.Plain }

// Leaves returns the slots that e reads.
func (e *Expr) Leaves() (slots []Slot) {
	if e.IsLeaf() {
		return []Slot{e.Slot}
	}
	for _, argument := range e.Args {
		slots = append(slots, argument.Leaves()...)
	}
	return slots
}

// IsWritten reports whether e is a literal or a parameter.
func (e *Expr) IsWritten() bool {
	return e.Source.Kind == query.Literal || e.Source.Kind == query.Parameter
}

// VarsOf returns the variables of some conditions.
func VarsOf(conditions []*Condition) (all VarSet) {
	for _, c := range conditions {
		all |= c.Vars
	}
	return all
}
