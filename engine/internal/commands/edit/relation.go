package edit

import (
	"cmp"
	"fmt"

	"github.com/kgdb/kgdb/engine/internal/graphs"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/views"
	"github.com/kgdb/kgdb/engine/internal/words"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

func createRelation(env *stmt.Env, s *query.CreateRelation) (result value.Result, err error) {
	name := query.QuoteName(s.Relation.Name.Text)
	err = env.Write(func(tx *storage.Tx) error {
		switch exists := tx.RelationNamed(s.Relation.Name.Text) != nil; {
		case exists && s.IfNotExists:
			result.Summary = "the relation " + name + " already exists"
			return nil
		case exists:
			result.Summary = "declared the relation " + name
		default:
			result.Summary = "created the relation " + name
		}
		if !s.FullText {
			return Declare(env, tx, s.Relation)
		}
		w := writer{env: env, tx: tx}
		w.words, err = declareFullText(env, tx, s.Relation)
		result.Changed = w.changed()
		result.Summary += w.wordSummary()
		return err
	})
	return result, err
}

// declareFullText declares a relation of prose, and returns the number of word edges that its texts changed.
func declareFullText(env *stmt.Env, tx *storage.Tx, d query.Declaration) (changed int, err error) {
	if d.Target.Given() && d.Target.Text != graphs.ProseType {
		return 0, value.Errorf(value.ErrInvalid, d.Target.Pos, "a FULLTEXT relation leads to nodes of type %s, not %s", graphs.ProseType, d.Target.Text)
	}
	d.Target = query.Name{Pos: cmp.Or(d.Target.Pos, d.Name.Pos), Text: graphs.ProseType}
	if err := Declare(env, tx, d); err != nil {
		return 0, err
	}
	r := tx.RelationNamed(d.Name.Text)
	declared := r.Declaration
	declared.Prose = cmp.Or(declared.Prose, words.Rules{Stop: words.English()}.String())
	if err := tx.Declare(env.Ctx, r.ID, declared, env.Limits()); err != nil {
		return 0, err
	}
	if tx.RelationNamed(words.Type) == nil { // SEARCH must work before the first text is stored.
		word := query.Name{Pos: d.Name.Pos, Text: words.Type}
		if err := Declare(env, tx, query.Declaration{Name: word, Target: word}); err != nil {
			return 0, err
		}
	}
	return CutAll(env, tx, r.ID)
}

// Declare makes a relation, or declares an existing one if its edges fit. The
// relation keeps the types and the LABEL that the declaration does not mention.
func Declare(env *stmt.Env, tx *storage.Tx, d query.Declaration) error {
	existing := tx.RelationNamed(d.Name.Text)
	if err := checkDeclaration(tx, d, existing); err != nil {
		return err
	}
	id, err := tx.InternRelation(d.Name.Text)
	if err != nil {
		return err
	}
	declared := tx.Relation(id).Declaration
	declared.Symmetric = d.Symmetric
	declared.Label = declared.Label || d.Label
	for end, name := range []query.Name{d.Source, d.Target} {
		if !name.Given() {
			continue
		}
		if declared.Declared[end], err = tx.InternType(name.Text); err != nil {
			return err
		}
	}
	return tx.Declare(env.Ctx, id, declared, env.Limits())
}

func checkDeclaration(tx *storage.Tx, d query.Declaration, existing *storage.Relation) error {
	name := query.QuoteName(d.Name.Text)
	types := [2]query.Name{d.Source, d.Target}
	for end, typ := range types {
		if err := CheckType(typ); err != nil {
			return err
		}
		if !typ.Given() && existing != nil {
			types[end] = query.Name{Pos: d.Name.Pos, Text: tx.Type(existing.Declared[end]).Name}
		}
	}
	if d.Symmetric && types[0].Text != types[1].Text {
		return value.Errorf(value.ErrInvalid, cmp.Or(types[1].Pos, d.Name.Pos), "a symmetric relation has one type at both ends, not %s and %s",
			cmp.Or(types[0].Text, "_"), cmp.Or(types[1].Text, "_"))
	}
	if d.Symmetric && (d.Label || existing != nil && existing.Label) {
		return value.Errorf(value.ErrInvalid, d.Name.Pos, "a LABEL relation leads from a node to its label, so it cannot be symmetric")
	}
	if existing == nil {
		return nil
	}
	if existing.Symmetric && !d.Symmetric {
		return value.Errorf(value.ErrInvalid, d.Name.Pos, "%s is symmetric, and cannot cease to be", name).WithHint("add SYMMETRIC, or drop the relation first")
	}
	for end, typ := range types {
		if err := checkFit(tx, existing, storage.Direction(end), typ); err != nil {
			return err
		}
	}
	return nil
}

// CheckType refuses a name, if one is given, that a type cannot have.
func CheckType(typ query.Name) error {
	if !typ.Given() || storage.IsIdentifier(typ.Text) {
		return nil
	}
	return value.Errorf(value.ErrInvalid, typ.Pos, "%s cannot name a type", query.QuoteName(typ.Text)).
		WithHint("use letters, digits and _, and do not start with a digit")
}

// checkFit refuses a type for one end of r if a node there has another.
func checkFit(tx *storage.Tx, r *storage.Relation, end storage.Direction, want query.Name) error {
	if want.Text == "" {
		return nil
	}
	for _, t := range tx.EndTypes(r.ID, end) {
		if t.Name == want.Text || t.Nodes == 0 {
			continue
		}
		found := "of type " + t.Name
		if t.ID == storage.Untyped {
			found = "without a type"
		}
		return value.Errorf(value.ErrInvalid, want.Pos, "%s has %s %s, not of type %s",
			query.QuoteName(r.Name), phrase.Count(t.Nodes, endNames[end]), found, want.Text).
			WithHint("delete those edges first, or copy the edges into a new relation with INSERT … WHERE")
	}
	return nil
}

func dropRelation(env *stmt.Env, s *query.DropRelation) (result value.Result, err error) {
	env.ReserveAsLoad() // what could be loaded can be dropped
	name := query.QuoteName(s.Name.Text)
	err = env.Write(func(tx *storage.Tx) error {
		if s.IfExists && tx.RelationNamed(s.Name.Text) == nil {
			result.Summary = "there is no relation " + name
			return nil
		}
		r, err := names.Relation(tx, s.Name)
		if err != nil {
			return err
		}
		edges := r.Edges
		w := writer{env: env, tx: tx}
		if err := w.drop(r); err != nil {
			return err
		}
		result.Changed = int64(edges + w.words)
		result.Summary = fmt.Sprintf("dropped the relation %s and its %s", name, phrase.Count(edges, "edge")) + w.wordSummary()
		return nil
	})
	return result, err
}

// drop removes a relation. Its prose goes first, while the rules that cut it are still stored.
func (w *writer) drop(r *storage.Relation) error {
	id := r.ID
	if r.Prose != "" {
		edges, err := allEdges(w.env, w.tx, id)
		if err != nil {
			return err
		}
		if err := w.deleteAll(edges); err != nil {
			return err
		}
		if err := w.finish(); err != nil {
			return err
		}
	}
	return w.tx.DropRelation(w.env.Ctx, id, w.env.SpillingLimits())
}

func renameRelation(env *stmt.Env, catalog *views.Catalog, s *query.RenameRelation) (result value.Result, err error) {
	err = env.Write(func(tx *storage.Tx) error {
		r, err := names.Relation(tx, s.Name)
		if err != nil {
			return err
		}
		if err := storage.CheckName("relation", s.To.Text); err != nil {
			return value.Errorf(err, s.To.Pos, "%v", err)
		}
		if tx.RelationNamed(s.To.Text) != nil {
			return value.Errorf(value.ErrExists, s.To.Pos, "the relation %s already exists", query.QuoteName(s.To.Text)).
				WithHint("to join two relations, copy the edges with INSERT … WHERE, and drop the first")
		}
		result.Changed = int64(r.Edges)
		result.Summary = fmt.Sprintf("renamed the relation %s to %s", query.QuoteName(s.Name.Text), query.QuoteName(s.To.Text))
		if names.IsLabel(r) && !r.Label && !r.Symmetric { // It gave labels by its name alone.
			declared := r.Declaration
			declared.Label = true
			if err := tx.Declare(env.Ctx, r.ID, declared, env.Limits()); err != nil {
				return err
			}
		}
		return catalog.RenameRelation(tx, tx.Relation(r.ID), s.To.Text)
	})
	return result, err
}
