package edit

import (
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// The indexes of an atom's terms. The first two equal the directions that start
// there, and the values of its properties follow the last.
const (
	sourceTerm = iota
	targetTerm
	relationTerm
	weightTerm
	firstPropertyTerm
)

var bothEnds = [...]storage.Direction{storage.Forward, storage.Backward}

// appendTerms appends an atom's terms. A relation's name becomes a literal in quotes.
func appendTerms(terms []query.Term, a *query.Atom) []query.Term {
	relation := a.Relation
	if a.Path != nil {
		relation = query.Term{Kind: query.Literal, Pos: a.Path.Pos, Text: a.Path.Relation, Quoted: true}
	}
	terms = append(terms, a.Source, a.Target, relation, a.Weight)
	for _, p := range a.Properties {
		terms = append(terms, p.Value)
	}
	return terms
}

// relationName returns the name that a literal or a parameter gives.
func relationName(env *stmt.Env, t query.Term) (query.Name, error) {
	text, err := env.Text(t)
	return query.Name{Pos: t.Pos, Text: text}, err
}

func isNullParameter(env *stmt.Env, t query.Term) bool {
	if t.Kind != query.Parameter {
		return false
	}
	v, err := env.Value(t)
	return err == nil && v.Kind() == value.NullKind
}

// checkType refuses a variable whose values cannot serve as the term at that index.
func checkType(variable query.Term, index int, typ value.Type) error {
	var needed string
	switch {
	case index <= targetTerm && typ == value.RelationType:
		needed = "a node"
	case index == relationTerm && typ != value.RelationType && typ != value.TextType && typ != value.AnyType:
		needed = "a relation"
	case index == weightTerm && (typ == value.RelationType || typ == value.BoolType):
		needed = "a weight"
	default:
		return nil
	}
	found := "a number"
	switch typ {
	case value.NodeType:
		found = "a node"
	case value.RelationType:
		found = "a relation"
	case value.BoolType:
		found = "a truth value"
	}
	return value.Errorf(value.ErrInvalid, variable.Pos, "%s is %s, but %s is needed here", variable, found, needed)
}

// mentions reports whether the conditions use the variable of that name.
func mentions(where []query.Condition, name string) bool {
	for _, c := range where {
		for t := range c.Terms() {
			if t.Kind == query.Variable && t.Text == name {
				return true
			}
		}
	}
	return false
}

// checkBareName refuses x where the conditions have ?x: it would quietly mean a node.
func checkBareName(t query.Term, where []query.Condition) error {
	if t.Kind != query.Literal || t.Quoted || t.Untyped || !mentions(where, t.Text) {
		return nil
	}
	return value.Errorf(value.ErrInvalid, t.Pos, "%s is not a variable here", t.Text).
		WithHint("write ?%s for the variable, or '%[1]s' for a node", t.Text)
}

// canonical orders the ends of a symmetric edge, so that equal edges compare equal.
func canonical(tx *storage.Tx, e storage.Edge) storage.Edge {
	if e.Source > e.Target && tx.Relation(e.Relation).Symmetric {
		e.Source, e.Target = e.Target, e.Source
	}
	return e
}

// edgeOf returns the stored edge that is an arc of n.
func edgeOf(n storage.NodeID, arc storage.Arc) storage.Edge {
	e := storage.Edge{Source: n, Relation: arc.Relation, Target: arc.Neighbour, Weight: arc.Weight}
	if arc.Direction == storage.Backward {
		e.Source, e.Target = e.Target, e.Source
	}
	return e
}
