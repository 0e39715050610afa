package predict

import (
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/tables/topics"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/views"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// question is an atom read as relation(given, asked), in that direction.
type question struct {
	relation     query.Name
	direction    storage.Direction
	given, asked query.Term
}

// questionOf reads an atom in the direction in which its edge is stored.
func questionOf(env *stmt.Env, atom *query.Atom) (q question, err error) {
	q.given, q.asked = atom.Source, atom.Target
	path := atom.Path
	for ; path != nil && path.Op == query.Inverse; path = path.Parts[0] {
		q.given, q.asked = q.asked, q.given
	}
	switch {
	case atom.Weight.Given():
		err = value.Errorf(value.ErrInvalid, atom.Weight.Pos, "a question to a model takes no weight")
	case path == nil && atom.Relation.Kind == query.Parameter:
		q.relation.Pos = atom.Relation.Pos
		q.relation.Text, err = env.Text(atom.Relation)
	case path != nil && path.Op == query.Step:
		q.relation = query.Name{Pos: path.Pos, Text: path.Relation}
	default:
		err = value.Errorf(value.ErrInvalid, atom.Pos, "a model is asked about one named relation").
			WithHint("WALK ... VIA follows a path")
	}
	return q, err
}

// asking turns q so that it asks for a variable.
func (q question) asking(variable query.Term) (question, error) {
	isAsked := func(t query.Term) bool { return t.Kind == query.Variable && t.Text == variable.Text }
	if !isAsked(q.asked) {
		q.given, q.asked, q.direction = q.asked, q.given, storage.Backward
	}
	switch {
	case !isAsked(q.asked):
		return q, value.Errorf(value.ErrInvalid, variable.Pos, "%s must be one end of the first condition", variable.Text).
			WithHint("the first condition is the question, and the first variable is ranked")
	case q.given.Kind == query.Variable || q.given.Kind == query.Blank:
		return q, value.Errorf(value.ErrInvalid, q.given.Pos, "the other end of the question must be a node").
			WithHint("PREDICT %s ranks all pairs", query.QuoteName(q.relation.Text))
	}
	return q, nil
}

// request asks for the view that suits q. A set's members choose its FROM clause.
func (q question) request(env *stmt.Env, using query.Using) views.LateRequest {
	request := requestFor(using, q.relation)
	if q.given.Kind != query.Set || q.direction != storage.Forward {
		return request
	}
	request.Inputs = func(tx *storage.Tx, method string) (views.Inputs, error) {
		in, err := inputsFor(tx, q.relation, method)
		if r := tx.RelationNamed(q.relation.Text); err == nil && !r.Symmetric && method != topics.Method {
			var resolved models.Question
			resolved, _, err = q.resolve(env, tx, r, nil)
			in.From = profileOf(resolved.Neighbours, models.Relation(r.ID))
		}
		return in, err
	}
	return request
}

// check resolves q's names, and so finds any that is misspelt.
func (q question) check(env *stmt.Env, tx *storage.Tx) error {
	r, err := names.Relation(tx, q.relation)
	if err == nil {
		_, _, err = q.resolve(env, tx, r, nil)
	}
	return err
}

// resolve returns q in ids, and the members of a set that it had to skip.
// profile is the model's.
func (q question) resolve(env *stmt.Env, tx *storage.Tx, r *storage.Relation, profile []models.Relation) (models.Question, []string, error) {
	if q.given.Kind == query.Set {
		set := newSet(env, tx, r, q.direction, profile)
		err := set.addAll(q.given)
		return models.Question{Source: models.NoNode, Neighbours: set.neighbours}, set.skipped, err
	}
	n, err := names.Node(env, tx, q.given, names.At(r, q.direction))
	return models.Question{Source: models.Node(n)}, nil, err
}
