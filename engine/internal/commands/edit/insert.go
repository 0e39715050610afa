package edit

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// newEdge is the constants of an inserted atom, checked but not yet stored.
// The text of a variable is empty.
type newEdge struct {
	relation string
	ends     [2]string
	weight   float64
}

// tally counts the effects of an INSERT.
type tally [storage.Reweighted + 1]int

func insert(env *stmt.Env, s *query.Insert) (value.Result, error) {
	var done tally
	err := env.Write(func(tx *storage.Tx) error {
		var one [1]newEdge
		edges, err := checkEdges(env, tx, one[:0], s)
		if err != nil {
			return err
		}
		if s.Where != nil {
			return insertMatches(env, tx, s, edges, &done)
		}
		return putEach(env, tx, edges, &done)
	})
	return value.Result{Changed: int64(done[storage.Added] + done[storage.Reweighted]), Summary: done.String()}, err
}

func putEach(env *stmt.Env, tx *storage.Tx, edges []newEdge, done *tally) error {
	for i := range edges {
		var e storage.Edge
		if err := cmp.Or(cancelled(env, i), edges[i].intern(tx, &e)); err != nil {
			return err
		}
		done[tx.Put(e)]++
	}
	return nil
}

func (t *tally) String() string {
	if *t == (tally{storage.Added: 1}) {
		return "1 edge added" // the commonest case, and worth no garbage
	}
	parts := []string{phrase.Count(t[storage.Added], "edge") + " added"}
	if n := t[storage.Reweighted]; n > 0 {
		parts = append(parts, phrase.Count(n, "weight")+" changed")
	}
	if n := t[storage.Unchanged]; n > 0 {
		parts = append(parts, strconv.Itoa(n)+" already stored")
	}
	return strings.Join(parts, ", ")
}

func checkEdges(env *stmt.Env, tx *storage.Tx, edges []newEdge, s *query.Insert) ([]newEdge, error) {
	for i := range s.Edges {
		if err := cancelled(env, i); err != nil {
			return nil, err
		}
		if err := checkVariables(&s.Edges[i], s.Where); err != nil {
			return nil, err
		}
		e, err := checkConstants(env, tx, &s.Edges[i])
		if err != nil {
			return nil, err
		}
		edges = append(edges, e)
	}
	return edges, checkTwins(tx, s.Edges, edges)
}

func checkVariables(a *query.Atom, where []query.Condition) error {
	for _, t := range placesOf(a) {
		switch {
		case t.Kind == query.Blank:
			return value.Errorf(value.ErrInvalid, t.Pos, "_ stands for any value, so it cannot be inserted")
		case t.Kind == query.Variable && where == nil:
			return value.Errorf(value.ErrInvalid, t.Pos, "no condition gives %s a value", t).WithHint("add WHERE, or write a node without the ?")
		case where != nil:
			if err := checkBareName(*t, where); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkConstants(env *stmt.Env, tx *storage.Tx, a *query.Atom) (e newEdge, err error) {
	var r *storage.Relation
	if a.Relation.Kind != query.Variable {
		name, err := relationName(env, a)
		if err != nil {
			return e, err
		}
		if err := storage.CheckName("relation", name.Text); err != nil {
			return e, value.Errorf(err, name.Pos, "%v", err)
		}
		e.relation, r = name.Text, tx.RelationNamed(name.Text)
	}
	for end, t := range [...]*query.Term{&a.Source, &a.Target} {
		if t.Kind == query.Variable {
			continue
		}
		if e.ends[end], err = names.ForWrite(env, tx, *t, r, storage.Direction(end)); err != nil {
			return e, err
		}
		if err := storage.CheckText(e.ends[end]); err != nil {
			return e, value.Errorf(err, t.Pos, "%v", err)
		}
	}
	e.weight, err = checkWeight(env, &a.Weight)
	return e, err
}

func checkWeight(env *stmt.Env, t *query.Term) (float64, error) {
	if !t.Given() || t.Kind == query.Variable {
		return 1, nil
	}
	weight, err := env.Number(*t, "a weight")
	if err == nil && weight <= 0 {
		err = value.Errorf(value.ErrInvalid, t.Pos, "a weight must be above 0, not %v", weight).WithHint("DELETE removes an edge")
	}
	return weight, err
}

// checkTwins applies to the nodes that one statement creates the rule for stored
// ones: an untyped literal must not be the name of a node that has a type.
func checkTwins(tx *storage.Tx, atoms []query.Atom, edges []newEdge) error {
	if len(edges) == 1 {
		return nil
	}
	typed := map[string]string{}
	for i, e := range edges {
		for end, t := range [...]*query.Term{&atoms[i].Source, &atoms[i].Target} {
			twin, isTwin := typed[e.ends[end]]
			if !isTwin || t.Kind != query.Literal || t.Untyped {
				continue
			}
			if _, exists := tx.Node(t.Text); !exists {
				return value.Errorf(value.ErrAmbiguous, t.Pos, "%s exists only with a type", names.Brief(t.Text)).
					WithHint("write %s; :%s is the untyped node", names.Brief(twin), names.Brief(t.Text))
			}
		}
		for end, text := range e.ends {
			if typ, name := storage.Split(text); typ != "" && !strings.Contains(name, ":") {
				typed[name] = text
			} else if typ == "" && placesOf(&atoms[i])[end].Untyped {
				delete(typed, name)
			}
		}
	}
	return nil
}

// intern puts n's constants into e, making the relation and nodes that are new.
func (n *newEdge) intern(tx *storage.Tx, e *storage.Edge) (err error) {
	e.Weight = n.weight
	if n.relation != "" {
		e.Relation, err = tx.InternRelation(n.relation)
	}
	if n.ends[0] != "" && err == nil {
		e.Source, err = tx.Intern(n.ends[0])
	}
	if n.ends[1] != "" && err == nil {
		e.Target, err = tx.Intern(n.ends[1])
	}
	return err
}
