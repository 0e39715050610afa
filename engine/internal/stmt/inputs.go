package stmt

import (
	"slices"

	"github.com/kgdb/kgdb/engine/internal/value"
)

// inputs are the variables that an enclosing statement binds for a subquery.
type inputs struct {
	// subquery is nil at the top level. It is a pointer to keep the Env of a point query small.
	*subquery
	// values runs beside names. It is nil before Scan.
	values []value.Value
}

type subquery struct {
	names  []string
	demand Demand
}

// Demand is what an enclosing statement can say about its use of a table. The
// table may plan by it, but gives the same rows, apart from those below Floor.
type Demand struct {
	// MayStop says that the first few rows may be enough.
	MayStop bool
	// Shares is the part of its work that a statement has begun, if it shares that
	// among the threads. There is then no thread to spare.
	Shares
	Floor Floor
}

// Floor says that a row is of no use if the number in one column is less than Least.
// The table may leave such rows out. The zero value says nothing.
type Floor struct {
	Column int
	Least  float64
}

// Shares counts equal parts of some work. The zero value says that it is not divided.
type Shares struct{ Begun, All int }

// Forecast returns what a cost so far is likely to come to in the end.
func (s Shares) Forecast(cost float64) float64 {
	if s.All == 0 {
		return cost
	}
	return cost * float64(s.All) / float64(s.Begun)
}

// Subquery returns the environment in which a subquery with those inputs is
// bound and prepared. It shares e's memory, transaction and notices.
func (e *Env) Subquery(names []string) *Env { return e.SubqueryFor(names, Demand{}) }

// SubqueryFor is Subquery for a scan.
func (e *Env) SubqueryFor(names []string, d Demand) *Env {
	inner := *e
	inner.inputs = inputs{subquery: &subquery{names, d}}
	inner.Plan = nil
	return &inner
}

// Demand returns that of the enclosing statement, if there is one.
func (e *Env) Demand() Demand {
	if !e.IsSubquery() {
		return Demand{}
	}
	return e.inputs.demand
}

// SetInputs gives a copy of a subquery's environment one value for each input.
func (e *Env) SetInputs(values []value.Value) { e.inputs.values = values }

// IsSubquery reports whether the statement stands inside another.
func (e *Env) IsSubquery() bool { return e.inputs.subquery != nil }

// HasInputs reports whether the statement runs once for each value of some variables.
func (e *Env) HasInputs() bool { return e.IsSubquery() && len(e.inputs.names) > 0 }

// IsInput reports whether the enclosing statement binds the variable of that name.
func (e *Env) IsInput(name string) bool {
	return e.IsSubquery() && slices.Contains(e.inputs.names, name)
}

// Input returns the value of an input. It is null before Scan.
func (e *Env) Input(name string) value.Value {
	if e.inputs.values == nil {
		return value.Value{}
	}
	return e.inputs.values[slices.Index(e.inputs.names, name)]
}
