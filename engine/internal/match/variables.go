package match

import (
	"slices"

	"github.com/kgdb/kgdb/engine/internal/spell"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
)

// slot is an index of a machine's values. Variables come first, and constants
// from maxVariables on.
type slot int

const (
	noSlot slot = -1
	// maxVariables lets a set of variables fit a word.
	maxVariables = 64
)

func (s slot) isConstant() bool { return s >= maxVariables }

// bit returns the set of s alone, which is empty unless s is a variable.
func (s slot) bit() varSet { return 1 << uint(s) }

// varSet is a set of variables.
type varSet uint64

func setOf(slots []slot) (set varSet) {
	for _, s := range slots {
		set |= s.bit()
	}
	return set
}

func (v varSet) slots() (slots []slot) {
	for s := range members(uint64(v)) {
		slots = append(slots, slot(s))
	}
	return slots
}

// Kind is what a variable stands for.
type Kind uint8

// The kinds of variable.
const (
	NodeKind Kind = iota
	RelationKind
	WeightKind
	// textKind is the name or the type of a node, as a number in machine.texts.
	textKind
)

// String returns "a node", "a relation" or "a weight".
func (k Kind) String() string { return [...]string{"a node", "a relation", "a weight", "text"}[k] }

type variable struct {
	label string // as EXPLAIN prints it
	kind  Kind
}

// scope gives slots to a statement's variables. It keeps the first error, and
// goes on with slots that must not be run.
type scope struct {
	variables []variable
	slots     map[string]slot
	// sameAs joins the names that = makes one variable.
	sameAs map[string]string
	err    error
}

func (s *scope) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

func (s *scope) canonical(name string) string {
	for s.sameAs[name] != "" {
		name = s.sameAs[name]
	}
	return name
}

func (s *scope) unify(a, b string) {
	if a, b = s.canonical(a), s.canonical(b); a != b {
		s.sameAs[b] = a
	}
}

func (s *scope) newVariable(label string, kind Kind, at query.Position) slot {
	if len(s.variables) == maxVariables {
		s.fail(value.Errorf(value.ErrLimit, at, "a statement can have at most %d variables, each _ included", maxVariables))
		return 0
	}
	s.variables = append(s.variables, variable{label, kind})
	return slot(len(s.variables) - 1)
}

// declare returns the slot of a named variable, which is of that kind if it is new.
func (s *scope) declare(t query.Term, kind Kind) slot {
	name := s.canonical(t.Text)
	if _, ok := s.slots[name]; !ok {
		s.slots[name] = s.newVariable("?"+name, kind, t.Pos)
	}
	return s.slots[name]
}

// variable returns the slot of a variable or _ in a place that needs that kind.
func (s *scope) variable(t query.Term, kind Kind) slot {
	if t.Kind == query.Blank {
		return s.newVariable("_", kind, t.Pos)
	}
	v := s.declare(t, kind)
	if s.kind(v) != kind {
		s.fail(value.Errorf(value.ErrInvalid, t.Pos, "?%s is %s elsewhere, but %s is needed here", t.Text, s.kind(v), kind))
	}
	return v
}

func (s *scope) kind(v slot) Kind { return s.variables[v].kind }

func (s *scope) lookUp(name string) (slot, bool) {
	v, ok := s.slots[s.canonical(name)]
	return v, ok
}

// failUnbound reports a variable that is not among those that are bound.
func (s *scope) failUnbound(name string, at query.Position, bound varSet) {
	var known []string
	for name, v := range s.slots {
		if v.bit()&bound != 0 {
			known = append(known, "?"+name)
		}
	}
	slices.Sort(known)
	hint := "use it in an edge outside NOT, as in r(?" + name + ", _)"
	// Among names of one letter, each is as near as any other.
	if nearest := spell.Nearest("?"+name, known); len(nearest) > 0 && len(name) > 1 {
		hint = spell.DidYouMean(nearest)
	}
	s.fail(value.Errorf(value.ErrInvalid, at, "no condition gives ?%s a value", name).WithHint("%s", hint))
}
