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

func deleteEdges(env *stmt.Env, s *query.Delete) (value.Result, error) {
	var deleted []query.Term
	for i := range s.Edges {
		var buffer [firstPropertyTerm]query.Term
		for _, t := range appendTerms(buffer[:0], &s.Edges[i]) {
			if s.Where != nil || t.Kind == query.Variable { // A long list of constants needs no check.
				deleted = append(deleted, t)
			}
		}
	}
	written, err := checkDelete(env, deleted, s.Where, len(s.Edges))
	if err != nil {
		return value.Result{}, err
	}
	matched := make([]*matches, len(s.Edges))
	for i := range s.Edges {
		if matched[i], err = bindDeleted(env, &s.Edges[i], s.Where, written); err != nil {
			return value.Result{}, err
		}
	}
	w, err := deleteFound(env, func(tx *storage.Tx) (edges []storage.Edge, err error) {
		for i := range s.Edges {
			if err := cmp.Or(cancelled(env, i), findEdges(env, tx, &edges, &s.Edges[i], matched[i])); err != nil {
				return nil, err
			}
		}
		return edges, nil
	})
	return value.Result{Changed: w.changed(), Summary: phrase.Count(w.deleted, "edge") + " deleted" + w.wordSummary()}, err
}

// checkDelete checks a statement that lists that many edges or nodes, and returns the variables among them.
func checkDelete(env *stmt.Env, deleted []query.Term, where []query.Condition, listed int) (variables []query.Term, err error) {
	if err := env.CanWrite(); err != nil {
		return nil, err
	}
	if where != nil {
		env.ShareSubqueries(listed)
	}
	if err := checkDeleted(env, deleted, where); err != nil {
		return nil, err
	}
	return appendNewVariables(nil, deleted), nil
}

// deleteFound deletes the edges that find returns.
func deleteFound(env *stmt.Env, find func(*storage.Tx) ([]storage.Edge, error)) (writer, error) {
	w := writer{env: env}
	err := env.Write(func(tx *storage.Tx) error {
		w.tx = tx
		edges, err := find(tx)
		if err != nil {
			return err
		}
		if err := w.deleteAll(edges); err != nil {
			return err
		}
		return w.finish()
	})
	return w, err
}

// bindDeleted returns the stored edges that fit an atom under some match of the
// conditions, or nil if the atom states one edge outright.
func bindDeleted(env *stmt.Env, atom *query.Atom, where []query.Condition, written []query.Term) (*matches, error) {
	isBlank := atom.Source.Kind == query.Blank || atom.Target.Kind == query.Blank || atom.Relation.Kind == query.Blank
	if !isBlank && where == nil && !atom.Weight.Given() && atom.Properties == nil {
		return nil, nil
	}
	a := *atom
	if hasOptional(where) {
		where = asSubquery(where, written)
	}
	for i, t := range [...]*query.Term{&a.Source, &a.Target, &a.Relation} {
		if t.Kind == query.Blank {
			t.Kind = query.Variable
			t.Text = fmt.Sprint("_ ", i) // No variable that a user writes has a space in its name.
		}
	}
	return bindMatches(env, append(slices.Clip(where), query.Condition{Pos: a.Pos, Atom: &a}), appendTerms(nil, &a)[:weightTerm], written, false)
}

func hasOptional(where []query.Condition) bool {
	return slices.ContainsFunc(where, func(c query.Condition) bool { return c.Optional != nil || slices.ContainsFunc(c.Or, hasOptional) })
}

// asSubquery wraps conditions in a FIND of some variables. Beside
// them, the deleted atom would bind an OPTIONAL's own variables, which would
// then match every edge.
func asSubquery(where []query.Condition, variables []query.Term) []query.Condition {
	find := &query.Find{Where: where}
	for _, t := range variables {
		find.Columns = append(find.Columns, query.Column{Expr: query.Expression{Term: t}})
	}
	if find.Columns == nil {
		return where
	}
	return []query.Condition{{Pos: where[0].Pos, Subquery: &query.Subquery{Statement: find}}}
}

// findEdges adds the edges that an atom deletes. m is from bindDeleted.
func findEdges(env *stmt.Env, tx *storage.Tx, edges *[]storage.Edge, a *query.Atom, m *matches) error {
	var buffer [firstPropertyTerm]query.Term
	terms := appendTerms(buffer[:0], a)
	var r *storage.Relation
	if t := terms[relationTerm]; t.Kind == query.Literal || t.Kind == query.Parameter {
		name, err := relationName(env, t)
		if err != nil {
			return err
		}
		if r, err = names.Relation(tx, name); err != nil {
			return err
		}
	}
	var e storage.Edge
	exist := true
	for _, end := range bothEnds {
		if t := terms[end]; t.Kind == query.Literal || t.Kind == query.Parameter {
			n, found, err := names.ForDelete(env, tx, t, placeAt(r, end))
			if err != nil {
				return err
			}
			*endOf(&e, end) = n
			exist = exist && found
		}
	}
	if r != nil {
		e.Relation = r.ID
	}
	switch {
	case !exist:
		return nil
	case m == nil:
		return push(env, edges, e)
	}
	return m.each(env, tx, func(cells []value.Value) error { return addMatchedEdge(env, tx, edges, e, cells) })
}

// addMatchedEdge completes e from the cells of a match, which are null where e is known.
func addMatchedEdge(env *stmt.Env, tx *storage.Tx, edges *[]storage.Edge, e storage.Edge, cells []value.Value) error {
	if cell := cells[relationTerm]; cell.Kind() != value.NullKind {
		e.Relation = tx.RelationNamed(cell.Text(tx)).ID
	}
	for _, end := range bothEnds {
		if cells[end].Kind() == value.NullKind {
			continue
		}
		n, found, err := nodeOf(tx, cells[end], tx.Relation(e.Relation), end)
		if !found {
			return err
		}
		*endOf(&e, end) = n
	}
	return push(env, edges, e)
}

// nodeOf returns the stored node that a cell means at one end of r, or anywhere if r is nil.
func nodeOf(tx *storage.Tx, cell value.Value, r *storage.Relation, end storage.Direction) (n storage.NodeID, found bool, err error) {
	switch cell.Kind() {
	case value.NullKind:
		return 0, false, nil
	case value.NodeKind:
		return cell.Node(), true, nil
	}
	return names.Lookup(tx, cell.String(), placeAt(r, end))
}

// placeAt returns one end of r, or anywhere if r is nil.
func placeAt(r *storage.Relation, end storage.Direction) names.Place {
	if r == nil {
		return names.Anywhere
	}
	return names.At(r, end)
}

func deleteNodes(env *stmt.Env, s *query.DeleteNode) (value.Result, error) {
	written, err := checkDelete(env, s.Nodes, s.Where, len(s.Nodes))
	if err != nil {
		return value.Result{}, err
	}
	matched := make([]*matches, len(s.Nodes))
	for i := 0; i < len(s.Nodes) && s.Where != nil; i++ {
		if matched[i], err = bindMatches(env, s.Where, s.Nodes[i:i+1], written, false); err != nil {
			return value.Result{}, err
		}
	}
	var nodes []storage.NodeID
	w, err := deleteFound(env, func(tx *storage.Tx) ([]storage.Edge, error) {
		for i, t := range s.Nodes {
			if err := cmp.Or(cancelled(env, i), findNodes(env, tx, &nodes, t, matched[i])); err != nil {
				return nil, err
			}
		}
		slices.Sort(nodes)
		nodes = slices.Compact(nodes)
		return edgesOf(env, tx, nodes...)
	})
	summary := phrase.Count(len(nodes), "node") + " and " + phrase.Count(w.deleted, "edge") + " deleted" + w.wordSummary()
	return value.Result{Changed: w.changed(), Summary: summary}, err
}

// findNodes adds the nodes that t stands for. m is nil if there are no conditions.
func findNodes(env *stmt.Env, tx *storage.Tx, nodes *[]storage.NodeID, t query.Term, m *matches) error {
	if t.Kind == query.Variable {
		return m.each(env, tx, func(cells []value.Value) error {
			n, found, err := nodeOf(tx, cells[0], nil, storage.Forward)
			if !found {
				return value.At(t.Pos, err)
			}
			return push(env, nodes, n)
		})
	}
	n, found, err := names.ForDelete(env, tx, t, names.Anywhere)
	switch {
	case !found:
		return err
	case m == nil:
		return push(env, nodes, n)
	}
	return m.each(env, tx, func([]value.Value) error { return push(env, nodes, n) })
}

// edgesOf returns the edges of some nodes. One between two of them comes twice.
func edgesOf(env *stmt.Env, tx *storage.Tx, nodes ...storage.NodeID) (edges []storage.Edge, err error) {
	for _, n := range nodes {
		for arc := range tx.Row(n) {
			if err := cmp.Or(cancelled(env, len(edges)), push(env, &edges, edgeOf(n, arc))); err != nil {
				return nil, err
			}
		}
	}
	return edges, nil
}
