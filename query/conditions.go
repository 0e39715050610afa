package query

import (
	"iter"
	"slices"

	"github.com/alecthomas/participle/v2/lexer"
)

// Condition is one condition after WHERE. Exactly one of the fields after Not
// is set. A list of conditions is their conjunction; parentheses around a part
// of such a list leave no trace.
type Condition struct {
	Pos Position
	// Not is set by a leading NOT, and by IS NOT, NOT IN and NOT LIKE. It is
	// never set with Or or Optional.
	Not     bool
	Atom    *Atom
	Compare *Compare
	In      *In
	Is      *Is
	Like    *Like
	// IsNull is the subject of IS NULL.
	IsNull   *Expression
	Subquery *Subquery
	// Group is the list in NOT (…), so it always comes with Not.
	Group []Condition
	// Or has two or more branches, each a list of conditions.
	Or [][]Condition
	// Optional is the condition after OPTIONAL, or the list in OPTIONAL (…).
	Optional []Condition
}

// Atom is relation(source, target[, weight][, property = value, …]).
type Atom struct {
	Pos Position
	// Path is the relation or path. It is nil if Relation is given.
	Path *Path
	// Relation is a Variable or a Parameter in the relation's place.
	Relation Term
	// Source and Target are always given, and Weight may be. Only in the first
	// condition of RANK can Source or Target be a Set.
	Source, Target, Weight Term
	// Properties have different names. An edge that a model is asked about has none.
	Properties []Property
}

// Property is name = value in an Atom. Only in an edge that INSERT or SET
// stores can Value be Null.
type Property struct {
	Name  Name
	Value Term
}

// Operator is a comparison, as it is written. <> is read as NotEqual.
type Operator string

// The comparisons.
const (
	Equal          Operator = "="
	NotEqual       Operator = "!="
	Less           Operator = "<"
	LessOrEqual    Operator = "<="
	Greater        Operator = ">"
	GreaterOrEqual Operator = ">="
)

// Compare is left < right, or another comparison.
type Compare struct {
	Left  Expression
	Op    Operator
	Right Expression
}

// In is subject IN (a, b, …).
type In struct {
	Subject Expression
	List    []Term
}

// Is is term IS type, or term IS (a|b|…).
type Is struct {
	Term  Term
	Types []Name
}

// Like is subject LIKE pattern.
type Like struct {
	Subject Expression
	Pattern Term
}

// Subquery is (statement) [AS (a, b, …)].
type Subquery struct {
	// Statement returns rows and changes nothing. Where it takes a node or text,
	// it may have a Variable, which the statement around it must bind.
	Statement Statement
	// As names the first columns, by position. Each is a Variable or Blank.
	As []Term
	// tokens are those of Statement, from which it is printed.
	tokens []lexer.Token
}

// Terms yields the terms of the condition in the order of its text, absent ones
// included. It descends into groups and subqueries.
func (d *Condition) Terms() iter.Seq[Term] { return termsOf(d.eachTerm) }

// termsOf turns an eachTerm method into an iterator.
func termsOf(eachTerm func(visit func(*Term))) iter.Seq[Term] {
	return func(yield func(Term) bool) {
		more := true
		eachTerm(func(term *Term) { more = more && yield(*term) })
	}
}

// Conjunctions returns the lists of conditions directly inside d. It is nil for a simple condition.
func (d *Condition) Conjunctions() [][]Condition {
	switch {
	case d.Group != nil:
		return [][]Condition{d.Group}
	case d.Optional != nil:
		return [][]Condition{d.Optional}
	}
	return d.Or
}

// OwnVariables returns the variables that a simple condition names outside any subquery.
func (d *Condition) OwnVariables() []Term {
	var terms []Term
	if d.Subquery != nil {
		terms = slices.Clone(d.Subquery.As)
	} else {
		terms = slices.Collect(d.Terms())
	}
	return slices.DeleteFunc(terms, func(t Term) bool { return t.Kind != Variable })
}

// SimpleConditions returns the conditions that hold no others, at any depth. It does not enter subqueries.
func SimpleConditions(list []Condition) (simple []*Condition) {
	walkConditions(list, func(d *Condition) {
		if d.Conjunctions() == nil {
			simple = append(simple, d)
		}
	})
	return simple
}

// walkConditions visits the conditions of one statement, each before those
// nested in it. It does not enter subqueries.
func walkConditions(list []Condition, visit func(*Condition)) {
	for i := range list {
		list[i].walk(visit)
	}
}

func (d *Condition) walk(visit func(*Condition)) {
	visit(d)
	for _, conjunction := range d.Conjunctions() {
		walkConditions(conjunction, visit)
	}
}

// expressions returns the expressions that d itself tests.
func (d *Condition) expressions() []*Expression {
	switch {
	case d.Compare != nil:
		return []*Expression{&d.Compare.Left, &d.Compare.Right}
	case d.In != nil:
		return []*Expression{&d.In.Subject}
	case d.Like != nil:
		return []*Expression{&d.Like.Subject}
	case d.IsNull != nil:
		return []*Expression{d.IsNull}
	}
	return nil
}

func (d *Condition) eachTerm(visit func(*Term)) {
	d.walk(func(part *Condition) {
		for _, e := range part.expressions() {
			e.eachTerm(visit)
		}
		switch {
		case part.Atom != nil:
			part.Atom.eachTerm(visit)
		case part.In != nil:
			visitAll(part.In.List, visit)
		case part.Is != nil:
			visit(&part.Is.Term)
		case part.Like != nil:
			visit(&part.Like.Pattern)
		case part.Subquery != nil:
			part.Subquery.Statement.eachTerm(visit)
			visitAll(part.Subquery.As, visit)
		}
	})
}

func (a *Atom) eachTerm(visit func(*Term)) {
	for _, term := range [...]*Term{&a.Relation, &a.Source, &a.Target, &a.Weight} {
		visit(term)
		for i := range term.Members {
			visit(&term.Members[i].Term)
		}
	}
	for i := range a.Properties {
		visit(&a.Properties[i].Value)
	}
}

func visitAll(terms []Term, visit func(*Term)) {
	for i := range terms {
		visit(&terms[i])
	}
}

// flatten replaces each group that has no NOT by its conditions. Groups inside
// groups were flattened when they were parsed.
func flatten(list []Condition) []Condition {
	isPlainGroup := func(d Condition) bool { return d.Group != nil && !d.Not }
	if !slices.ContainsFunc(list, isPlainGroup) {
		return list
	}
	if len(list) == 1 {
		return list[0].Group
	}
	var flat []Condition
	for _, d := range list {
		if isPlainGroup(d) {
			flat = append(flat, d.Group...)
		} else {
			flat = append(flat, d)
		}
	}
	return flat
}
