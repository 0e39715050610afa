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
		if err := checkLinked(termsOf(s.Edges), s.Where); err != nil {
			return err
		}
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

func termsOf(atoms []query.Atom) (terms []query.Term) {
	for i := range atoms {
		for _, t := range placesOf(&atoms[i]) {
			terms = append(terms, *t)
		}
	}
	return terms
}

// checkLinked refuses a condition whose variables have no chain of shared
// variables to what is deleted. It would hold for every candidate or for none,
// so a slip in a variable's name would delete them all.
func checkLinked(deleted []query.Term, where []query.Condition) error {
	linked := map[string]bool{}
	for _, t := range deleted {
		if err := checkDeleted(t, where); err != nil {
			return err
		}
		if t.Kind == query.Variable {
			linked[t.Text] = true
		}
	}
	isLinked := func(t query.Term) bool { return linked[t.Text] }
	var pending [][]query.Term
	for _, c := range where {
		variables := slices.DeleteFunc(slices.Collect(c.Terms()), func(t query.Term) bool { return t.Kind != query.Variable })
		if len(variables) > 0 {
			pending = append(pending, variables)
		}
	}
	for len(pending) > 0 {
		next := slices.IndexFunc(pending, func(variables []query.Term) bool { return slices.ContainsFunc(variables, isLinked) })
		if next < 0 {
			t := pending[0][0]
			return value.Errorf(value.ErrInvalid, t.Pos, "no chain of variables links %s to what is deleted", t).
				WithHint("check its spelling, or write _ if any node will do")
		}
		for _, t := range pending[next] {
			linked[t.Text] = true
		}
		pending = slices.Delete(pending, next, next+1)
	}
	return nil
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
			if *n, exists, err = names.ForDelete(env, tx, t, placeAt(r, storage.Direction(end))); err != nil {
				return e, false, err
			}
			found = found && exists
		}
	}
	return e, found, nil
}

// placeAt returns one end of r, which is nil for a variable.
func placeAt(r *storage.Relation, end storage.Direction) names.Place {
	if r == nil {
		return names.Anywhere
	}
	return names.At(r, end)
}

func deleteNodes(env *stmt.Env, s *query.DeleteNode) (result value.Result, err error) {
	err = env.Write(func(tx *storage.Tx) error {
		if err := checkLinked(s.Nodes, s.Where); err != nil {
			return err
		}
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
	var fixed storage.Edge
	if t.Kind != query.Variable {
		n, found, err := names.ForDelete(env, tx, t, names.Anywhere)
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
