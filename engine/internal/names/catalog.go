// Package names goes between what users write and the ids in storage: it looks
// up nodes, relations and types by the rules of the language, suggests the
// nearest names for a misspelt one, and prints paths and features.
package names

import (
	"slices"

	"github.com/kgdb/kgdb/engine/internal/spell"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// Relation returns the relation of that name, or an error with the nearest.
func Relation(tx *storage.Tx, name query.Name) (*storage.Relation, error) {
	if r := tx.RelationNamed(name.Text); r != nil {
		return r, nil
	}
	var known []string
	for r := range tx.Relations() {
		known = append(known, query.QuoteName(r.Name))
	}
	if known == nil {
		return nil, unknown("relation", name, nil, "the database is empty: add edges with LOAD or INSERT")
	}
	if name.Text == "_" {
		return nil, unknown("relation", name, nil, "write ?r for any relation")
	}
	return nil, unknown("relation", name, known, "SHOW RELATIONS lists them")
}

// Type returns the type of that name, or an error with the nearest.
func Type(tx *storage.Tx, name query.Name) (storage.TypeID, error) {
	if t, ok := tx.TypeNamed(name.Text); ok {
		return t, nil
	}
	return 0, unknown("type", name, Types(tx), "SHOW TYPES lists them")
}

// Types lists the types that have nodes.
func Types(tx *storage.Tx) (names []string) {
	for _, t := range tx.Types() {
		if t.ID != storage.Untyped && t.Nodes > 0 {
			names = append(names, t.Name)
		}
	}
	return names
}

func unknown(what string, name query.Name, known []string, otherwise string) error {
	hint := spell.DidYouMean(spell.Nearest(name.Text, known))
	if hint == "" {
		hint = otherwise
	}
	return value.Errorf(value.ErrNotFound, name.Pos, "unknown %s %s", what, query.QuoteName(name.Text)).WithHint("%s", hint)
}

// EndHasType reports whether some node of that type stands at one end of r.
func EndHasType(tx *storage.Tx, r *storage.Relation, end storage.Direction, typ storage.TypeID) bool {
	if shared, ok := r.Ends[end].SharedType(); ok {
		return shared == typ
	}
	return slices.ContainsFunc(tx.EndTypes(r.ID, end), func(t storage.Type) bool { return t.ID == typ })
}

// EndType returns r's type at one end (Forward for its sources): the declared
// one, or the one that all its nodes there share. It is Untyped if there is
// neither, or if r is nil.
func EndType(r *storage.Relation, end storage.Direction) storage.TypeID {
	if r == nil {
		return storage.Untyped
	}
	if r.Declared[end] != storage.Untyped {
		return r.Declared[end]
	}
	if shared, ok := r.Ends[end].SharedType(); ok {
		return shared
	}
	return storage.Untyped
}
