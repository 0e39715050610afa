package bind

import (
	"maps"
	"slices"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/query"
)

// scope binds one conjunction. A variable belongs to the outermost conjunction
// that gives it values. Inside a NOT or a branch of OR, any other means "some".
type scope struct {
	*binder
	parent *scope
	source []query.Condition
	// slots holds the variables that belong to this conjunction.
	slots map[string]Slot
	// exports are variables of an enclosing conjunction that this one must bind:
	// those of its OPTIONAL, or those that every branch of its OR binds.
	exports VarSet
	// isBranch says that the conjunction is a branch of OR.
	isBranch bool
	sources  *sources
	// places lists where each node variable stands in this conjunction.
	places map[Slot][]*Place
	// afterPlaces adds the conditions that had to wait until places was complete.
	afterPlaces []func()
	conditions  []*Condition
}

func (b *binder) newScope(parent *scope) *scope {
	return &scope{binder: b, parent: parent, slots: map[string]Slot{}, places: map[Slot][]*Place{}}
}

func (s *scope) declare(t query.Term, c class) Slot {
	if s.claimed[t.Text] {
		halt.With(s.unbound(t))
	}
	s.claimed[t.Text] = true
	v := s.newVariable("?"+t.Text, c, t.Pos)
	s.slots[t.Text] = v
	s.firstUse[v] = t
	return v
}

func (s *scope) lookUp(name string) (Slot, bool) {
	for outer := s; outer != nil; outer = outer.parent {
		if v, ok := outer.slots[name]; ok {
			return v, true
		}
	}
	return NoSlot, false
}

// outerClass returns the class of a variable that has its value before the conjunction starts.
func (s *scope) outerClass(name string) (class, bool) {
	if s.env.IsInput(name) {
		return classOf(ValueKind), true
	}
	v, ok := s.parent.lookUp(name)
	if !ok || s.exports.Has(v) {
		return class{}, false
	}
	return class{s.Variables[v].Kind, s.Variables[v].Type}, true
}

// mayBind reports whether a required condition of this conjunction may give a variable its value.
func (s *scope) mayBind(t query.Term) bool {
	source, ok := s.sources.byName[t.Text]
	return t.Kind == query.Variable && ok && source.origin != fromOptional
}

// placeOf returns the place of a value that is compared with a variable.
func (s *scope) placeOf(v Slot) *Place {
	all := new(Place)
	for outer := s; outer != nil; outer = outer.parent {
		all.All = append(all.All, outer.places[v]...)
	}
	return all
}

func (s *scope) add(c *Condition) { s.conditions = append(s.conditions, c) }

// bind declares the conjunction's variables and adds its conditions. Atoms and
// IS go first, since they give the places that decide what other names mean.
func (s *scope) bind(conditions []query.Condition) {
	s.source = conditions
	s.sources = s.findSources(conditions, s.outerClass, s.isBranch)
	for _, source := range s.sources.inOrder {
		if _, isExport := s.lookUp(source.term.Text); !isExport {
			v := s.declare(source.term, source.class)
			s.Variables[v].Nullable = source.origin != fromGraph
		}
	}
	for _, stage := range []func(*query.Condition) bool{s.addAtom, s.addTypeTest, s.addAlternatives, s.addOther} {
		conditions = slices.DeleteFunc(slices.Clone(conditions), func(c query.Condition) bool { return stage(&c) })
	}
	for _, add := range s.afterPlaces {
		add()
	}
}

// inner binds a conjunction inside s.
func (s *scope) inner(conditions []query.Condition, exports VarSet, isBranch bool) *scope {
	inner := s.newScope(s)
	inner.exports = exports
	inner.isBranch = isBranch
	inner.bind(conditions)
	return inner
}

// shared returns the variables of s and its enclosing conjunctions among vars.
func (s *scope) shared(vars VarSet) (visible VarSet) {
	for outer := s; outer != nil; outer = outer.parent {
		for _, v := range outer.slots {
			visible |= v.Set()
		}
	}
	return vars & visible
}

// exportsOf returns the variables that get their values from an OR or an OPTIONAL.
func (s *scope) exportsOf(c *query.Condition) (exports VarSet) {
	for _, name := range s.sources.exported[&c.Conjunctions()[0][0]] {
		v, _ := s.lookUp(name)
		exports |= v.Set()
	}
	return exports
}

func (s *scope) addAlternatives(c *query.Condition) bool {
	switch {
	case c.Or != nil:
		s.addOr(c)
	case c.Optional != nil:
		s.addOptional(c)
	default:
		return false
	}
	return true
}

func (s *scope) addOptional(c *query.Condition) {
	own := s.exportsOf(c)
	for _, t := range s.termsUsed(c.Optional) {
		if v, _ := s.lookUp(t.Text); s.sources.byName[t.Text].origin == fromOptional && !own.Has(v) {
			halt.With(invalid(t.Pos, "?%s belongs to another OPTIONAL", t.Text).
				WithHint("nest them, as in OPTIONAL (a(x, ?y), OPTIONAL b(?y, z))"))
		}
	}
	inner := s.inner(c.Optional, own, false)
	needs := s.shared(VarsOf(inner.conditions)) &^ own
	s.checkSafe(inner.conditions, needs, own)
	for _, v := range own.Slots() {
		s.places[v] = append(s.places[v], inner.places[v]...)
	}
	// Each _ is among its variables, since aggregates count those.
	s.add(&Condition{Pos: c.Pos, Text: c.String, Vars: VarsOf(inner.conditions), Needs: needs, Optional: inner.conditions})
}

func (s *scope) addOr(c *query.Condition) {
	exports := s.exportsOf(c)
	or := &Condition{Pos: c.Pos, Text: c.String}
	places := map[Slot]*Place{}
	for _, v := range exports.Slots() {
		places[v] = new(Place)
		s.places[v] = append(s.places[v], places[v])
	}
	outside := maps.Clone(s.places)
	before := s.claimed
	after := maps.Clone(s.claimed)
	for _, branch := range c.Or {
		s.claimed = maps.Clone(before)
		for v := range places { // one branch's places say nothing of another's names
			s.places[v] = outside[v][:len(outside[v])-1]
		}
		inner := s.inner(branch, exports, true)
		maps.Copy(after, s.claimed)
		for v, place := range places {
			place.Any = append(place.Any, &Place{All: inner.places[v]})
		}
		or.Or = append(or.Or, inner.conditions)
		or.Vars |= s.shared(VarsOf(inner.conditions))
	}
	s.claimed = after
	s.places = outside
	or.Needs = s.needsOfOr(or, exports)
	s.add(or)
}

// needsOfOr returns the variables that must be bound before an OR. It may bind
// those that every branch can, even if another condition could too.
func (s *scope) needsOfOr(or *Condition, exports VarSet) (needs VarSet) {
	mayBind := exports
	for name, source := range s.sources.byName {
		if v, _ := s.lookUp(name); source.origin != fromOptional {
			mayBind |= v.Set()
		}
	}
	needs = or.Vars &^ mayBind
	for _, branch := range or.Or {
		needs |= or.Vars &^ exports &^ reachable(branch, or.Vars&^mayBind)
	}
	for _, branch := range or.Or {
		s.checkSafe(branch, needs, or.Vars)
	}
	return needs
}

func (s *scope) addNot(c *query.Condition) {
	negated := c.Group
	if negated == nil {
		positive := *c
		positive.Not = false
		negated = []query.Condition{positive}
	}
	inner := s.inner(negated, 0, false)
	needs := s.shared(VarsOf(inner.conditions))
	s.checkSafe(inner.conditions, needs, 0)
	s.add(&Condition{Pos: c.Pos, Text: c.String, Vars: needs, Needs: needs, Not: inner.conditions})
}

func (s *scope) addOther(c *query.Condition) bool {
	switch {
	case c.Not && (c.Group != nil || c.Atom != nil || c.Subquery != nil):
		s.addNot(c)
	case c.Subquery != nil:
		s.addSubquery(c)
	default:
		s.addTest(c)
	}
	return true
}
