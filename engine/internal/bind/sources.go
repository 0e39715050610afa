package bind

import (
	"slices"

	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/query"
)

// origin is what gives a variable its values. Where several could, the one
// listed first decides the variable's kind.
type origin uint8

const (
	// fromGraph is an end, a relation or a weight of an atom, or IS.
	fromGraph origin = iota
	// fromCell is a column of a subquery, or a property.
	fromCell
	fromOr
	// fromTest is =, IN or LIKE.
	fromTest
	fromOptional
)

type source struct {
	term query.Term
	class
	origin origin
	// list is the subject of the IN that gives the variable values to be stored, or nil.
	list *query.Expression
}

// sources lists the variables that a conjunction binds, and that have no value before it.
type sources struct {
	outer   func(name string) (class, bool)
	byName  map[string]source
	inOrder []source
	// exported lists the variables that each OR and OPTIONAL binds, by its first condition.
	exported map[*query.Condition][]string
}

func (s *sources) classOf(name string) (class, bool) {
	if source, ok := s.byName[name]; ok {
		return source.class, true
	}
	return s.outer(name)
}

func (s *sources) has(name string) bool {
	_, ok := s.classOf(name)
	return ok
}

// offer notes a source of t, unless t is no variable or has one. It reports whether it did.
func (s *sources) offer(t query.Term, c class, from origin) bool {
	if t.Kind != query.Variable || s.has(t.Text) {
		return false
	}
	s.byName[t.Text] = source{term: t, class: c, origin: from}
	s.inOrder = append(s.inOrder, s.byName[t.Text])
	return true
}

// findSources works out which variables a conjunction binds, and their kinds.
func (b *binder) findSources(conditions []query.Condition, outer func(string) (class, bool), isBranch bool) *sources {
	halt.On(b.env.Ctx.Err())
	s := &sources{outer: outer, byName: map[string]source{}, exported: map[*query.Condition][]string{}}
	required := slices.DeleteFunc(slices.Clone(conditions), func(c query.Condition) bool { return c.Not })
	for _, c := range required {
		s.offerGraph(&c)
	}
	for _, kind := range []Kind{NodeKind, RelationKind, ValueKind} {
		for _, c := range required {
			b.offerCells(s, &c, kind)
		}
	}
	for _, c := range required {
		s.offerComputed(&c)
	}
	b.offerOrs(s, required)
	optionals := b.findOptionals(s, required)
	// A test of what an OPTIONAL finds applies afterwards, and does not bind it.
	tested := func(t query.Term) bool {
		return slices.ContainsFunc(optionals, func(o optional) bool { return o.isAnchored && o.byName[t.Text].term.Given() })
	}
	for _, c := range required {
		if b.listsStored(c.In) && !tested(c.In.Subject.Term) {
			s.offerList(&c.In.Subject)
		}
	}
	for _, c := range required {
		if t, class := constantTest(&c, isBranch); !tested(t) {
			s.offer(t, class, fromTest)
		}
	}
	s.offerCopies(required, tested)
	s.offerOptionals(optionals)
	s.offerCopies(required, func(query.Term) bool { return false })
	return s
}

func (s *sources) offerGraph(c *query.Condition) {
	switch {
	case c.Atom != nil:
		s.offer(c.Atom.Relation, classOf(RelationKind), fromGraph)
		s.offer(c.Atom.Source, classOf(NodeKind), fromGraph)
		s.offer(c.Atom.Target, classOf(NodeKind), fromGraph)
		s.offer(c.Atom.Weight, classOf(WeightKind), fromGraph)
	case c.Is != nil:
		s.offer(c.Is.Term, classOf(NodeKind), fromGraph)
	}
}

func (b *binder) offerCells(s *sources, c *query.Condition, kind Kind) {
	switch {
	case c.Subquery != nil:
		for _, column := range b.tables[c.Subquery].columns {
			if column.class.kind == kind {
				s.offer(column.variable, column.class, fromCell)
			}
		}
	case c.Atom != nil && kind == ValueKind:
		for _, p := range c.Atom.Properties {
			s.offer(p.Value, class{ValueKind, value.TextType}, fromCell)
		}
	}
}

// equated returns the sides of =, each way round, or nil for another condition.
func equated(c *query.Condition) [][2]*query.Expression {
	if c.Compare == nil || c.Compare.Op != query.Equal {
		return nil
	}
	return [][2]*query.Expression{{&c.Compare.Left, &c.Compare.Right}, {&c.Compare.Right, &c.Compare.Left}}
}

func (s *sources) offerComputed(c *query.Condition) {
	for _, sides := range equated(c) {
		if sides[1].Function != query.Plain {
			s.offer(sides[0].Term, classOf(ValueKind), fromTest)
		}
	}
}

// listsStored reports whether in gives a stored variable the values of parameters.
// Those are text and not nodes, since they may name nodes that do not exist yet.
func (b *binder) listsStored(in *query.In) bool {
	if in == nil || in.Subject.Kind != query.Variable || !slices.Contains(b.stored, in.Subject.Text) {
		return false
	}
	return !slices.ContainsFunc(in.List, func(t query.Term) bool { return t.Kind != query.Parameter })
}

func (s *sources) offerList(subject *query.Expression) {
	if s.offer(subject.Term, classOf(ValueKind), fromTest) {
		listed := s.byName[subject.Text]
		listed.list = subject
		s.byName[subject.Text] = listed
	}
}

// constantTest returns the variable that a test against constants can bind, if
// any. It is a node, unless it equals a number, or quoted text that marks a
// branch of OR.
func constantTest(c *query.Condition, isBranch bool) (query.Term, class) {
	isVariable := func(t query.Term) bool { return t.Kind == query.Variable }
	switch {
	case c.Like != nil:
		return c.Like.Subject.Term, classOf(NodeKind)
	case c.In != nil && !slices.ContainsFunc(c.In.List, isVariable):
		return c.In.Subject.Term, classOf(NodeKind)
	}
	for _, sides := range equated(c) {
		switch t := sides[1].Term; {
		case !isVariable(sides[0].Term) || t.Kind != query.Literal && t.Kind != query.Parameter:
		case isNumber(t) || isBranch && t.Quoted:
			return sides[0].Term, classOf(ValueKind)
		default:
			return sides[0].Term, classOf(NodeKind)
		}
	}
	return query.Term{}, class{}
}

func isNumber(t query.Term) bool {
	_, ok := query.ParseNumber(t.Text)
	return ok && t.Kind == query.Literal && !t.Quoted && !t.Untyped
}

// offerCopies offers the variables that equal another, until there are no more.
func (s *sources) offerCopies(conditions []query.Condition, skip func(query.Term) bool) {
	for offered := true; offered; {
		offered = false
		for _, c := range conditions {
			for _, sides := range equated(&c) {
				class, ok := s.classOf(sides[1].Text)
				if ok && sides[1].Kind == query.Variable && !skip(sides[0].Term) && s.offer(sides[0].Term, class, fromTest) {
					offered = true
				}
			}
		}
	}
}

// offerOrs offers the variables that every branch of an OR binds, and that are
// used outside it. Where several ORs could bind one, those that need a test or an
// OPTIONAL for it give way to those that do not.
func (b *binder) offerOrs(s *sources, conditions []query.Condition) {
	offers := make([][]source, len(conditions))
	best := map[string]origin{}
	for i, c := range conditions {
		if c.Or != nil {
			offers[i] = b.commonSources(conditions[i:i+1], s.classOf)
		}
		for _, source := range offers[i] {
			if known, ok := best[source.term.Text]; !ok || source.origin < known {
				best[source.term.Text] = source.origin
			}
		}
	}
	for i, c := range conditions {
		for _, source := range offers[i] {
			if name := source.term.Text; source.origin == best[name] {
				s.offer(source.term, source.class, fromOr)
				s.exported[&c.Or[0][0]] = append(s.exported[&c.Or[0][0]], name)
			}
		}
	}
}

// commonSources returns the variables that an OR, given as a list of itself, can
// bind for the conditions around it. Each has its weakest origin among the
// branches, and holds any value if its kinds differ.
func (b *binder) commonSources(or []query.Condition, outer func(string) (class, bool)) (common []source) {
	var branches []*sources
	for _, branch := range or[0].Or {
		branches = append(branches, b.findSources(branch, outer, true))
	}
	inside := map[string]int{}
	for _, t := range b.termsUsed(or) {
		inside[t.Text]++
	}
	for _, source := range branches[0].inOrder {
		name := source.term.Text
		isCommon := b.uses[name] > inside[name]
		for _, branch := range branches {
			twin, ok := branch.byName[name]
			isCommon = isCommon && ok
			source.origin = max(source.origin, twin.origin)
			if twin.class != source.class {
				source.class = classOf(ValueKind)
			}
		}
		if isCommon {
			common = append(common, source)
		}
	}
	return common
}

// optional is an OPTIONAL with the variables that it could bind.
type optional struct {
	*sources
	conditions []query.Condition
	// isAnchored says that it uses a variable that is bound without any test.
	isAnchored bool
}

func (b *binder) findOptionals(s *sources, conditions []query.Condition) (optionals []optional) {
	for _, c := range conditions {
		if c.Optional != nil {
			anchored := slices.ContainsFunc(b.termsUsed(c.Optional), func(t query.Term) bool { return s.has(t.Text) })
			optionals = append(optionals, optional{b.findSources(c.Optional, s.classOf, false), c.Optional, anchored})
		}
	}
	return optionals
}

func (s *sources) offerOptionals(optionals []optional) {
	for _, o := range optionals {
		for _, source := range o.inOrder {
			if s.offer(source.term, source.class, fromOptional) {
				s.exported[&o.conditions[0]] = append(s.exported[&o.conditions[0]], source.term.Text)
			}
		}
	}
}
