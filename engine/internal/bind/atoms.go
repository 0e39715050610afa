package bind

import (
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

func (s *scope) addAtom(c *query.Condition) bool {
	atom := c.Atom
	switch {
	case atom == nil || c.Not:
		return false
	case atom.Path == nil || isSingleStep(atom.Path):
		s.addEdge(atom)
	default:
		s.addPath(atom)
	}
	return true
}

func (s *scope) addEdge(atom *query.Atom) {
	e := &Edge{Weight: NoSlot}
	way := storage.Forward
	if atom.Path == nil {
		e.Relation = s.operand(atom.Relation, RelationKind, nil)
	} else {
		var step *query.Path
		step, way = withoutInverses(atom.Path)
		e.Relation = s.stepRelation(step)
	}
	for _, t := range []query.Term{atom.Source, atom.Target} {
		e.Ends[way] = s.end(t, &Place{Start: &Automaton{Steps: []Step{{e.Relation, way}}, First: 1}})
		way = way.Reverse()
	}
	if atom.Weight.Given() && atom.Weight.Kind != query.Blank {
		e.Weight = s.operand(atom.Weight, WeightKind, nil)
	}
	edge := SetOf(e.Relation, e.Ends[0], e.Ends[1])
	s.add(&Condition{Pos: atom.Pos, Text: atom.String, Vars: edge | e.Weight.Set(), Edge: e})
	for _, p := range atom.Properties {
		s.afterPlaces = append(s.afterPlaces, func() { s.addProperty(e, edge, p) })
	}
}

func (s *scope) addProperty(e *Edge, edge VarSet, p query.Property) {
	c := &Condition{Pos: p.Name.Pos, Vars: edge, Needs: edge, Property: &Property{Edge: e, Name: p.Name}}
	c.Text = func() string { return query.QuoteName(p.Name.Text) + " = " + p.Value.String() }
	if p.Value.Kind != query.Blank {
		target := s.target(p.Value)
		c.Property.Target = &target
		c.Vars |= target.Vars
	}
	s.add(c)
}

func (s *scope) addPath(atom *query.Atom) {
	const hint = "write a condition for each edge, as in a(x, ?y, ?w), b(?y, z)"
	if atom.Weight.Given() {
		halt.With(invalid(atom.Weight.Pos, "a path has no weight").WithHint(hint))
	}
	if len(atom.Properties) > 0 {
		halt.With(invalid(atom.Properties[0].Name.Pos, "a path has no properties").WithHint(hint))
	}
	forward := s.automaton(atom.Path)
	p := &Path{Automata: [2]*Automaton{forward, forward.Reversed()}}
	for end, t := range []query.Term{atom.Source, atom.Target} {
		p.Ends[end] = s.end(t, &Place{Start: p.Automata[end]})
	}
	s.add(&Condition{Pos: atom.Pos, Text: atom.String, Vars: SetOf(p.Ends[:]...), Path: p})
}

func (s *scope) automaton(path *query.Path) *Automaton {
	if countSteps(path) > MaxPathSteps {
		halt.With(value.Errorf(value.ErrLimit, path.Pos, "a path can name at most %d relations", MaxPathSteps))
	}
	return newAutomaton(path, s.stepRelation)
}

func (s *scope) stepRelation(step *query.Path) Slot {
	return s.constant(Constant{Term: query.Term{Kind: query.Literal, Pos: step.Pos, Text: step.Relation}, Kind: RelationKind})
}

// end returns the slot of a node that stands at a place.
func (s *scope) end(t query.Term, at *Place) Slot {
	slot := s.operand(t, NodeKind, at)
	s.places[slot] = append(s.places[slot], at)
	return slot
}

// operand returns the slot of a term that must be of that kind. at is for a node.
func (s *scope) operand(t query.Term, kind Kind, at *Place) Slot {
	isInput := t.Kind == query.Variable && s.env.IsInput(t.Text)
	switch {
	case t.Kind == query.Blank:
		return s.newVariable("_", classOf(kind), t.Pos)
	case t.Kind != query.Variable, isInput && kind == NodeKind:
		return s.constant(Constant{Term: t, Kind: kind, Place: at})
	}
	from := s.leaf(t)
	// A null node has no edges, but a null relation cannot even be read.
	mayBeNull := kind == RelationKind && from.Kind == kind && s.Variables[from.Slot].Nullable && !s.mayBind(t)
	switch {
	case from.Kind == kind && !mayBeNull:
		return from.Slot
	case from.Kind != kind && from.Kind != ValueKind:
		halt.With(invalid(t.Pos, "?%s is %s elsewhere, but %s is needed here", t.Text, from.Kind, kind))
	}
	to := s.temporary(t, classOf(kind))
	if s.mayBind(t) {
		s.addEqual(t.Pos, t.String, &Equal{Sides: [2]*Expr{from, to}, Binds: [2]bool{true, false}})
	} else {
		s.add(&Condition{Pos: t.Pos, Text: t.String, Vars: from.Vars | to.Vars, Needs: from.Vars, Convert: &Convert{from, Target{Expr: to, Place: at}}})
	}
	return to.Slot
}

// temporary returns a new variable that stands in for t.
func (s *scope) temporary(t query.Term, c class) *Expr {
	v := s.newVariable(t.String(), c, t.Pos)
	s.firstUse[v] = t
	return s.variable(v, &query.Expression{Term: t})
}

// target returns the slot that takes a cell or a property for t, or is compared with it.
func (s *scope) target(t query.Term) Target {
	slot := s.leaf(t)
	return Target{Expr: slot, Place: s.placeOf(slot.Slot), Nullable: s.sources.byName[t.Text].origin != fromGraph}
}

func (s *scope) addEqual(at query.Position, text func() string, e *Equal) {
	vars := e.Sides[0].Vars | e.Sides[1].Vars
	s.add(&Condition{Pos: at, Text: text, Vars: vars, Needs: vars, Equal: e})
}
