package edit

import (
	"cmp"

	"github.com/kgdb/kgdb/engine/internal/match"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// The places of an atom. The first two equal the directions that start there.
const (
	sourcePlace = iota
	targetPlace
	relationPlace
	weightPlace
)

func placesOf(a *query.Atom) [4]*query.Term {
	return [...]*query.Term{&a.Source, &a.Target, &a.Relation, &a.Weight}
}

// relationName returns the name in the relation's place, which is not a variable.
func relationName(env *stmt.Env, a *query.Atom) (query.Name, error) {
	if a.Path != nil {
		return query.Name{Pos: a.Path.Pos, Text: a.Path.Relation}, nil
	}
	text, err := env.Text(a.Relation)
	return query.Name{Pos: a.Relation.Pos, Text: text}, err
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
	return value.Errorf(value.ErrInvalid, t.Pos, "%s is not a variable here", t.Text).WithHint("write ?%s for the variable, or '%[1]s' for a node", t.Text)
}

// instantiate appends an edge for each distinct binding of the atom's
// variables. Its other places are those of fixed.
func instantiate(env *stmt.Env, tx *storage.Tx, list *edgeList, a *query.Atom, fixed storage.Edge, where []query.Condition) error {
	var wanted []query.Term
	var places []int
	for place, t := range placesOf(a) {
		if t.Kind == query.Variable {
			wanted, places = append(wanted, *t), append(places, place)
		}
	}
	conditions, err := match.Bind(env, where, "", wanted)
	if err != nil {
		return err
	}
	for i, place := range places {
		if need := [...]value.Type{value.NodeType, value.NodeType, value.RelationType, value.FloatType}[place]; conditions.Type(i) != need {
			what := map[value.Type]string{value.NodeType: "a node", value.RelationType: "a relation", value.FloatType: "a weight"}
			return value.Errorf(value.ErrInvalid, wanted[i].Pos, "?%s is %s, but %s is needed here", wanted[i].Text, cmp.Or(what[conditions.Type(i)], "a value"), what[need])
		}
	}
	if conditions.HasSubquery() {
		return value.Errorf(value.ErrInvalid, a.Pos, "a subquery in a write is not supported yet")
	}
	matcher, err := conditions.Start(env, tx)
	if err != nil {
		return err
	}
	var full error
	err = matcher.Each(func() bool {
		full = list.add(env, fill(fixed, matcher, places))
		return full == nil
	})
	return cmp.Or(err, full)
}

func fill(e storage.Edge, matcher *match.Matcher, places []int) storage.Edge {
	for i, place := range places {
		switch place {
		case sourcePlace:
			e.Source = matcher.Cell(i).Node()
		case targetPlace:
			e.Target = matcher.Cell(i).Node()
		case relationPlace:
			e.Relation = matcher.Relation(i)
		default:
			e.Weight = matcher.Cell(i).Float()
		}
	}
	return e
}

// edgeList holds the edges that a statement will write once it has read all it needs.
type edgeList []storage.Edge

func (l *edgeList) add(env *stmt.Env, e storage.Edge) (err error) {
	if *l, err = stmt.Grow(env, *l, 1); err == nil {
		*l = append(*l, e)
	}
	return err
}

// cancelled returns the context's error at every few hundredth round of a loop.
func cancelled(env *stmt.Env, round int) error {
	if round%256 != 255 {
		return nil
	}
	return env.Ctx.Err()
}
