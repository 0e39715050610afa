package predict

import (
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// question is an atom read as relation(given, asked), in that direction.
type question struct {
	// relation is not given if the atom has a variable in its place.
	relation         query.Name
	relationVariable query.Term
	direction        storage.Direction
	given, asked     query.Term
}

// questionOf reads an atom in the direction in which its edge is stored.
func questionOf(env *stmt.Env, atom *query.Atom) (q question, err error) {
	q.given = atom.Source
	q.asked = atom.Target
	path := atom.Path
	for ; path != nil && path.Op == query.Inverse; path = path.Parts[0] {
		q.given, q.asked = q.asked, q.given
	}
	switch {
	case atom.Weight.Given():
		err = value.Errorf(value.ErrInvalid, atom.Weight.Pos, "a question to a model takes no weight")
	case path == nil && atom.Relation.Kind == query.Variable:
		q.relationVariable = atom.Relation
	case path == nil && atom.Relation.Kind == query.Parameter:
		q.relation.Pos = atom.Relation.Pos
		q.relation.Text, err = env.Text(atom.Relation)
		if err == nil && q.relation.Text == "" {
			err = value.Errorf(value.ErrInvalid, q.relation.Pos, "a relation's name cannot be empty")
		}
	case path != nil && path.Op == query.Step:
		q.relation = query.Name{Pos: path.Pos, Text: path.Relation}
	default:
		err = value.Errorf(value.ErrInvalid, atom.Pos, "a model is asked about one named relation").
			WithHint("WALK ... VIA follows a path")
	}
	return q, err
}

// edgeOf is questionOf for a statement about one edge, of which all is given.
func edgeOf(env *stmt.Env, atom *query.Atom) (question, error) {
	q, err := questionOf(env, atom)
	if err != nil {
		return q, err
	}
	return q, checkBound(env, q.relationVariable, q.given, q.asked)
}

// checkBound refuses the variables that are no inputs.
func checkBound(env *stmt.Env, terms ...query.Term) error {
	for _, t := range terms {
		if t.Kind != query.Variable {
			continue
		}
		if _, err := env.Value(t); err != nil {
			return err
		}
	}
	return nil
}

func isVariable(t query.Term, name string) bool { return t.Kind == query.Variable && t.Text == name }

// asking turns q so that it asks for a variable.
func (q question) asking(env *stmt.Env, variable query.Term) (question, error) {
	if !isVariable(q.asked, variable.Text) {
		q.given, q.asked = q.asked, q.given
		q.direction = storage.Backward
	}
	switch {
	case !isVariable(q.asked, variable.Text):
		return q, value.Errorf(value.ErrInvalid, variable.Pos, "%s must be one end of the first condition", variable.Text).
			WithHint("the first condition is the question, and the first variable is ranked")
	case q.given.Kind == query.Blank || q.given.Kind == query.Variable && !env.IsInput(q.given.Text):
		relation := "*"
		if q.relation.Given() {
			relation = query.QuoteName(q.relation.Text)
		}
		return q, value.Errorf(value.ErrInvalid, q.given.Pos, "the other end of the question must be a node").
			WithHint("PREDICT %s ranks all pairs", relation)
	}
	return q, checkBound(env, q.relationVariable)
}

// relationOf returns the relation that one input asks about. That is nil if it is
// an input that names none which the model has learned.
func (q question) relationOf(env *stmt.Env, tx *storage.Tx, m model) (*storage.Relation, error) {
	if q.relation.Given() {
		return names.Relation(tx, q.relation)
	}
	v, err := env.Value(q.relationVariable)
	if r := tx.RelationNamed(v.Text(tx)); r != nil && m.learned(r.ID) {
		return r, err
	}
	return nil, err
}

// ends resolves both nodes of an edge of r. It reports false if an input names no node.
func (q question) ends(env *stmt.Env, tx *storage.Tx, r *storage.Relation) (edge models.Hop, found bool, err error) {
	source, found, err := names.Given(env, tx, q.given, names.At(r, storage.Forward))
	if err != nil {
		return edge, false, err
	}
	target, hasTarget, err := names.Given(env, tx, q.asked, names.At(r, storage.Backward))
	edge = models.Hop{From: source, Step: names.Step(r, storage.Forward), To: target}
	return edge, found && hasTarget, err
}
