package inspect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

func showRelations(env *stmt.Env, _ *query.ShowRelations) (value.Result, error) {
	result := value.Table("relation", "source", "target", "edges", "symmetric", "guess")
	err := env.Read(func(tx *storage.Tx) error {
		byName := func(a, b *storage.Relation) int { return strings.Compare(a.Name, b.Name) }
		for _, r := range slices.SortedFunc(tx.Relations(), byName) {
			if err := env.Ctx.Err(); err != nil {
				return err
			}
			result.Add(value.Text(r.Name), value.Text(endTypes(tx, r, storage.Forward)), value.Text(endTypes(tx, r, storage.Backward)),
				value.Int(r.Edges), value.Bool(r.Symmetric), value.Bool(r.Guess))
		}
		return nil
	})
	return result, err
}

// endTypes names the type at one end of r, or the commonest of several.
func endTypes(tx *storage.Tx, r *storage.Relation, end storage.Direction) string {
	const mostNamed = 3
	if t := names.EndType(r, end); t != storage.Untyped {
		return tx.Types()[t].Name
	}
	types := tx.EndTypes(r.ID, end)
	if len(types) < 2 {
		return ""
	}
	slices.SortFunc(types, func(a, b storage.Type) int { return cmp.Or(b.Nodes-a.Nodes, strings.Compare(a.Name, b.Name)) })
	var named []string
	for _, t := range types[:min(len(types), mostNamed)] {
		named = append(named, cmp.Or(t.Name, "(untyped)"))
	}
	if len(types) > mostNamed {
		named = append(named, "…")
	}
	return strings.Join(named, "|")
}

func showTypes(env *stmt.Env, _ *query.ShowTypes) (value.Result, error) {
	result := value.Table("type", "nodes")
	err := env.Read(func(tx *storage.Tx) error {
		byName := func(a, b storage.Type) int { return strings.Compare(a.Name, b.Name) }
		for _, t := range slices.SortedFunc(slices.Values(tx.Types()), byName) {
			if t.Nodes > 0 {
				result.Add(value.Text(t.Name), value.Int(t.Nodes))
			}
		}
		return nil
	})
	return result, err
}
