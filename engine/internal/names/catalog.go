// Package names translates between what users write and the ids in storage. It
// resolves nodes, relations and types, finds labels, suggests the nearest names
// for a misspelt one, and prints paths and features.
//
// One rule gives the node that a value means, in reads, writes, deletes and
// loads. It depends on the value's [Place], which is usually one end of a relation:
//
//   - At an end that has a type, declared or shared by all its nodes, a value
//     without a type means the node of that type.
//   - At an end of mixed types, it means a node that stands there: the one with
//     exactly that text, else the one of that name.
//   - At an end whose nodes have no types, it means the node with exactly that text.
//   - With no end, it means the node with exactly that text, else the one of that name.
//
// The invariant is that the first three cases read only the place's own
// relation and type. So no write to another relation can change which edges a
// statement finds. The function resolve holds that shared part. [Find], [Given],
// [ForDelete], [ForWrite] and [Writer] differ in what they do when it finds nothing.
package names

import (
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
