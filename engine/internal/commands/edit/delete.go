package edit

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

func deleteEdges(env *stmt.Env, s *query.Delete) (result value.Result, err error) {
	err = env.Write(func(tx *storage.Tx) error {
		var doomed edgeList
		for i, a := range s.Edges {
			if err := cmp.Or(cancelled(env, i), findEdges(env, tx, &doomed, a, s.Where)); err != nil {
				return err
			}
		}
		deleted, err := tx.DeleteAll(env.Ctx, doomed, env.Limits())
		result = value.Result{Changed: int64(deleted), Summary: phrase.Count(deleted, "edge") + " deleted"}
		return err
	})
	return result, err
}

// findEdges adds the edges that fit an atom under some binding of the conditions.
func findEdges(env *stmt.Env, tx *storage.Tx, doomed *edgeList, a query.Atom, where []query.Condition) error {
	ground := where == nil && !a.Weight.Given()
	for place, t := range placesOf(&a) {
		if err := checkDeleted(*t, where); err != nil {
			return err
		}
		if t.Kind == query.Blank && place != weightPlace {
			// No variable that a user writes has a space in its name.
			t.Kind, t.Text = query.Variable, fmt.Sprint("_ ", place)
			ground = false
		}
	}
	fixed, found, err := findConstants(env, tx, &a)
	switch {
	case err != nil || !found:
		return err
	case ground:
		return doomed.add(env, fixed)
	}
	return instantiate(env, tx, doomed, &a, fixed, append(slices.Clip(where), query.Condition{Pos: a.Pos, Atom: &a}))
}

// checkDeleted refuses a variable that the conditions lack. Were it to match
// anything, a slip in its name would delete too much.
func checkDeleted(t query.Term, where []query.Condition) error {
	if t.Kind == query.Variable && !mentions(where, t.Text) {
		return value.Errorf(value.ErrInvalid, t.Pos, "no condition mentions %s", t).WithHint("use it after WHERE, or write _ for any node")
	}
	return checkBareName(t, where)
}

func findConstants(env *stmt.Env, tx *storage.Tx, a *query.Atom) (e storage.Edge, found bool, err error) {
	var r *storage.Relation
	if a.Relation.Kind != query.Variable {
		name, err := relationName(env, a)
		if err != nil {
			return e, false, err
		}
		if r, err = names.Relation(tx, name); err != nil {
			return e, false, err
		}
		e.Relation = r.ID
	}
	found = true
	for end, n := range [...]*storage.NodeID{&e.Source, &e.Target} {
		if t := *placesOf(a)[end]; t.Kind != query.Variable {
			var exists bool
			if *n, exists, err = findNode(env, tx, t, names.EndType(r, storage.Direction(end))); err != nil {
				return e, false, err
			}
			found = found && exists
		}
	}
	return e, found, nil
}

// findNode looks a node up as a read does, but refuses where a read would guess.
func findNode(env *stmt.Env, tx *storage.Tx, t query.Term, within storage.TypeID) (storage.NodeID, bool, error) {
	n, found, err := names.Find(env, tx, t, within)
	if found && t.Kind == query.Literal {
		if _, exact := names.Exact(tx, t.Text, within); !exact {
			return 0, false, value.Errorf(value.ErrAmbiguous, t.Pos, "%s exists only with a type", names.Brief(t.Text)).
				WithHint("write %s", names.Brief(tx.Text(n)))
		}
	}
	return n, found, err
}

func deleteNodes(env *stmt.Env, s *query.DeleteNode) (result value.Result, err error) {
	err = env.Write(func(tx *storage.Tx) error {
		nodes, err := findNodes(env, tx, s)
		if err != nil {
			return err
		}
		doomed, err := edgesOf(env, tx, nodes)
		if err != nil {
			return err
		}
		deleted, err := tx.DeleteAll(env.Ctx, doomed, env.Limits())
		result = value.Result{Changed: int64(deleted), Summary: phrase.Count(len(nodes), "node") + " and " + phrase.Count(deleted, "edge") + " deleted"}
		return err
	})
	return result, err
}

// findNodes returns the distinct nodes that s names, each as the source of an edge.
func findNodes(env *stmt.Env, tx *storage.Tx, s *query.DeleteNode) (nodes edgeList, err error) {
	for i, t := range s.Nodes {
		if err := cmp.Or(cancelled(env, i), addNodes(env, tx, &nodes, t, s.Where)); err != nil {
			return nil, err
		}
	}
	if len(s.Nodes) > 1 {
		slices.SortFunc(nodes, func(a, b storage.Edge) int { return cmp.Compare(a.Source, b.Source) })
	}
	return slices.Compact(nodes), nil
}

func addNodes(env *stmt.Env, tx *storage.Tx, nodes *edgeList, t query.Term, where []query.Condition) error {
	if err := checkBareName(t, where); err != nil {
		return err
	}
	var fixed storage.Edge
	if t.Kind != query.Variable {
		n, found, err := findNode(env, tx, t, storage.Untyped)
		if !found {
			return err
		}
		if fixed.Source = n; where == nil {
			return nodes.add(env, fixed)
		}
	}
	return instantiate(env, tx, nodes, &query.Atom{Source: t}, fixed, where)
}

func edgesOf(env *stmt.Env, tx *storage.Tx, nodes edgeList) (edges edgeList, err error) {
	for _, n := range nodes {
		for arc := range tx.Row(n.Source) {
			e := storage.Edge{Source: n.Source, Relation: arc.Relation, Target: arc.Neighbour}
			if arc.Direction == storage.Backward {
				e.Source, e.Target = e.Target, e.Source
			}
			if err := cmp.Or(cancelled(env, len(edges)), edges.add(env, e)); err != nil {
				return nil, err
			}
		}
	}
	return edges, nil
}
