package edit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/literal"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

func insert(env *stmt.Env, s *query.Insert) (value.Result, error) {
	return store(env, s.Edges, s.Where, false)
}

func setEdges(env *stmt.Env, s *query.SetEdges) (value.Result, error) {
	for _, a := range s.Edges {
		// Whoever writes SQL's way to clear a field must not get a node named NULL in its place.
		if t := a.Target; t.Kind == query.Literal && !t.Quoted && !t.Untyped && strings.EqualFold(t.Text, "NULL") {
			return value.Result{}, value.Errorf(value.ErrInvalid, t.Pos, "an edge cannot lead to NULL").
				WithHint("DELETE r(x, _) removes a node's edges, and '%s' is a node of that name", t.Text)
		}
		// Skipping the edge, as INSERT does, would keep the old value.
		if t := a.Target; isNullParameter(env, t) {
			return value.Result{}, value.Errorf(value.ErrInvalid, t.Pos, "%s is null, and an edge cannot lead to null", t).
				WithHint("for a value that may be missing, write DELETE r(x, _); INSERT r(x, %s) in one transaction", t)
		}
	}
	return store(env, s.Edges, s.Where, true)
}

// store runs INSERT, or with replace SET.
func store(env *stmt.Env, atoms []query.Atom, where []query.Condition, replace bool) (value.Result, error) {
	matched, err := bindAtoms(env, atoms, where)
	if err != nil {
		return value.Result{}, err
	}
	w := writer{env: env}
	err = env.Write(func(tx *storage.Tx) error {
		w.tx = tx
		p := newPlan(env, tx)
		defer p.recycle()
		if len(atoms) > 1 {
			p.typedNames = map[string]string{}
		}
		for i := range atoms {
			var m *matches
			if where != nil {
				m = matched[i]
			}
			if err := cmp.Or(cancelled(env, i), p.addAtom(&atoms[i], m)); err != nil {
				return err
			}
		}
		if err := p.intern(); err != nil {
			return err
		}
		return w.apply(p, replace)
	})
	return value.Result{Changed: w.changed(), Summary: w.storeSummary()}, err
}

// bindAtoms checks the atoms' terms, and returns the matches of each if there are conditions.
func bindAtoms(env *stmt.Env, atoms []query.Atom, where []query.Condition) (matched []*matches, err error) {
	if err := env.CanWrite(); err != nil {
		return nil, err
	}
	var written []query.Term
	if where != nil {
		env.ShareSubqueries(len(atoms))
		written = variablesOf(atoms)
	}
	for i := range atoms {
		var buffer [firstPropertyTerm]query.Term
		if err := checkStored(&atoms[i], appendTerms(buffer[:0], &atoms[i]), where); err != nil {
			return nil, err
		}
		if where == nil {
			continue
		}
		m, err := bindMatches(env, where, appendTerms(nil, &atoms[i]), written, true)
		if err != nil {
			return nil, err
		}
		matched = append(matched, m)
	}
	return matched, nil
}

func checkStored(a *query.Atom, terms []query.Term, where []query.Condition) error {
	for _, t := range terms {
		switch {
		case t.Kind == query.Blank:
			return value.Errorf(value.ErrInvalid, t.Pos, "_ stands for any value, so it cannot be inserted")
		case t.Kind == query.Variable && where == nil:
			return value.Errorf(value.ErrInvalid, t.Pos, "no condition gives %s a value", t).WithHint("add WHERE, or write a node without the ?")
		}
		if err := checkBareName(t, where); err != nil {
			return err
		}
	}
	for _, end := range terms[:relationTerm] {
		isWeight := func(c query.Condition) bool {
			return c.Atom != nil && c.Atom.Weight.Kind == query.Variable && c.Atom.Weight.Text == end.Text
		}
		if end.Kind == query.Variable && slices.ContainsFunc(where, isWeight) { // Any other number may name a node.
			return value.Errorf(value.ErrInvalid, end.Pos, "%s is a weight, but a node is needed here", end)
		}
	}
	for _, property := range a.Properties {
		if err := storage.CheckName("property", property.Name.Text); err != nil {
			return value.Errorf(err, property.Name.Pos, "%v", err)
		}
	}
	return nil
}

// apply stores a plan's edges, atom by atom. With replace, their sources then
// lose their other edges of the same relations.
func (w *writer) apply(p *plan, replace bool) (err error) {
	var replaced []storage.Edge
	if replace {
		if replaced, err = otherEdges(w.env, w.tx, p.edges); err != nil {
			return err
		}
	}
	if err := w.prose.noteAll(w.env, w.tx, p.edges, proseAdded); err != nil {
		return err
	}
	edges, values := p.edges, p.values
	for i, atom := range p.atoms {
		if atom.properties == nil {
			err = w.putAll(edges[:atom.edges])
		} else {
			err = w.putWithProperties(edges[:atom.edges], atom.properties, values[:atom.values])
		}
		if err = cmp.Or(err, cancelled(w.env, i)); err != nil {
			return err
		}
		edges = edges[atom.edges:]
		values = values[atom.values:]
	}
	if err := w.deleteAll(replaced); err != nil {
		return err
	}
	return w.finish()
}

func compareEdges(a, b storage.Edge) int {
	return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Relation, b.Relation), cmp.Compare(a.Target, b.Target))
}

// otherEdges returns the stored edges that share their source and relation with
// one of edges, but are not among them.
func otherEdges(env *stmt.Env, tx *storage.Tx, edges []storage.Edge) (others []storage.Edge, err error) {
	kept, err := stmt.Grow(env, []storage.Edge(nil), len(edges))
	if err != nil {
		return nil, err
	}
	kept = append(kept, edges...)
	slices.SortFunc(kept, compareEdges)
	isKept := func(e storage.Edge) bool {
		_, found := slices.BinarySearchFunc(kept, e, compareEdges)
		return found
	}
	for i, e := range kept {
		if err := cancelled(env, i); err != nil {
			return nil, err
		}
		if i > 0 && kept[i-1].Source == e.Source && kept[i-1].Relation == e.Relation {
			continue
		}
		symmetric := tx.Relation(e.Relation).Symmetric
		for target := range tx.Neighbours(e.Source, e.Relation, storage.Forward) {
			other := storage.Edge{Source: e.Source, Relation: e.Relation, Target: target}
			if isKept(other) || symmetric && isKept(storage.Edge{Source: target, Relation: e.Relation, Target: e.Source}) {
				continue
			}
			if err := cmp.Or(cancelled(env, len(others)), push(env, &others, other)); err != nil {
				return nil, err
			}
		}
	}
	return others, nil
}

// putWithProperties stores the edges of one atom, which has a value of each
// property for each edge. Of an edge's repeats, the highest weight counts, and
// the value that sorts last, so that the order of the matches makes no difference.
func (w *writer) putWithProperties(edges []storage.Edge, properties []query.Property, values []value.Value) error {
	order, err := stmt.Grow(w.env, []int(nil), len(edges))
	if err != nil {
		return err
	}
	for i, e := range edges {
		edges[i] = canonical(w.tx, e)
		order = append(order, i)
	}
	slices.SortFunc(order, func(a, b int) int { return compareEdges(edges[a], edges[b]) })
	width := len(properties)
	for round := 0; len(order) > 0; round++ {
		e := edges[order[0]]
		best := values[order[0]*width:][:width]
		for order = order[1:]; len(order) > 0 && compareEdges(edges[order[0]], e) == 0; order = order[1:] {
			e.Weight = max(e.Weight, edges[order[0]].Weight)
			for i, v := range values[order[0]*width:][:width] {
				if best[i].Kind() == value.NullKind || v.Kind() != value.NullKind && literal.Order(v.String(), best[i].String()) > 0 {
					best[i] = v
				}
			}
		}
		if err := cmp.Or(cancelled(w.env, round), w.putOne(e, properties, best)); err != nil {
			return err
		}
	}
	return nil
}

// putOne stores an edge and sets its properties. A null value removes one.
func (w *writer) putOne(e storage.Edge, properties []query.Property, values []value.Value) (err error) {
	if e.Weight == keepWeight {
		e.Weight = cmp.Or(w.tx.Weight(e.Source, e.Relation, e.Target), 1)
	}
	effect := w.tx.Put(e)
	before := w.properties
	for i, property := range properties {
		var changed bool
		if values[i].Kind() == value.NullKind {
			changed = w.tx.DeleteProperty(e.Source, e.Relation, e.Target, property.Name.Text)
		} else if changed, err = w.tx.SetProperty(e.Source, e.Relation, e.Target, property.Name.Text, values[i].String()); err != nil {
			return err
		}
		if changed && effect != storage.Added {
			w.properties++
		}
	}
	if effect == storage.Unchanged && w.properties > before {
		w.annotated++
	} else {
		w.effects[effect]++
	}
	return nil
}
