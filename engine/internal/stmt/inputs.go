package stmt

import (
	"slices"

	"github.com/kgdb/kgdb/engine/internal/value"
)

// inputs are the variables that an enclosing statement binds for a subquery.
type inputs struct {
	// names is nil at the top level. It is a pointer to keep the Env of a point query small.
	names *[]string
	// values runs beside names. It is nil before Scan.
	values []value.Value
}

// Subquery returns the environment in which a subquery with those inputs is
// bound and prepared. It shares e's memory, transaction and notices.
func (e *Env) Subquery(names []string) *Env {
	inner := *e
	inner.inputs = inputs{names: &names}
	inner.Plan = nil
	return &inner
}

// WithInputs returns a subquery's environment for one value of each input.
func (e *Env) WithInputs(values []value.Value) Env {
	inner := *e
	inner.inputs.values = values
	return inner
}

// IsSubquery reports whether the statement stands inside another.
func (e *Env) IsSubquery() bool { return e.inputs.names != nil }

// HasInputs reports whether the statement runs once for each value of some variables.
func (e *Env) HasInputs() bool { return e.IsSubquery() && len(*e.inputs.names) > 0 }

// IsInput reports whether the enclosing statement binds the variable of that name.
func (e *Env) IsInput(name string) bool {
	return e.IsSubquery() && slices.Contains(*e.inputs.names, name)
}

// Input returns the value of an input. It is null before Scan.
func (e *Env) Input(name string) value.Value {
	if e.inputs.values == nil {
		return value.Value{}
	}
	return e.inputs.values[slices.Index(*e.inputs.names, name)]
}
