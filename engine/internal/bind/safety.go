package bind

import "github.com/kgdb/kgdb/internal/halt"

// CanRun reports whether c can be evaluated, or can bind its other variables,
// once those in bound have values.
func (c *Condition) CanRun(bound VarSet) bool {
	if c.Equal == nil {
		return bound.Covers(c.Needs)
	}
	_, ok := c.Equal.Target(bound)
	return ok || bound.Covers(c.Vars)
}

// Target returns the side that e would bind, if the other can be evaluated.
func (e *Equal) Target(bound VarSet) (side int, ok bool) {
	for side, binds := range e.Binds {
		if binds && !bound.Has(e.Sides[side].Slot) && bound.Covers(e.Sides[1-side].Vars) {
			return side, true
		}
	}
	return 0, false
}

// reachable returns the variables that have values after every condition that
// can run has done so, starting from bound.
func reachable(conditions []*Condition, bound VarSet) VarSet {
	for before := ^bound; bound != before; {
		before = bound
		for _, c := range conditions {
			if c.CanRun(bound) {
				bound |= c.Vars
			}
		}
	}
	return bound
}

// checkSafe refuses a conjunction that cannot run to its end and bind wanted.
func (s *scope) checkSafe(conditions []*Condition, bound, wanted VarSet) {
	missing := (VarsOf(conditions) | wanted) &^ reachable(conditions, bound)
	if missing == 0 {
		return
	}
	for _, c := range conditions {
		if c.Subquery != nil && c.Needs&missing != 0 {
			input := s.firstUse[(c.Needs & missing).Slots()[0]]
			halt.With(invalid(c.Pos, "this subquery needs ?%s, which depends on a subquery's result in turn", input.Text).
				WithHint("inputs cannot form a cycle; bind one of them with an edge or IS"))
		}
	}
	t := s.firstUse[missing.Slots()[0]]
	halt.With(invalid(t.Pos, "no condition gives ?%s a value", t.Text).WithHint("it depends on a variable that depends on it in turn"))
}
