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

func showRelations(*stmt.Env, *query.ShowRelations) (stmt.Table, error) {
	return stmt.NewTable(listRelations,
		value.RelationColumn("relation"),
		value.TextColumn("source"),
		value.TextColumn("target"),
		value.IntColumn("edges"),
		value.BoolColumn("symmetric"),
		value.BoolColumn("guess"),
		value.BoolColumn("label"),
		value.TextColumn("properties"),
	), nil
}

func listRelations(env *stmt.Env, tx *storage.Tx, yield stmt.Yield) (stmt.Outcome, error) {
	byName := func(a, b *storage.Relation) int { return strings.Compare(a.Name, b.Name) }
	for _, r := range slices.SortedFunc(tx.Relations(), byName) {
		sources := value.Text(endTypes(tx, r, storage.Forward))
		targets := value.Text(endTypes(tx, r, storage.Backward))
		row := []value.Value{
			value.Text(r.Name), sources, targets, value.Int(r.Edges),
			value.Bool(r.Symmetric), value.Bool(r.Guess), value.Bool(names.IsLabel(r)), propertyNames(r),
		}
		if env.Ctx.Err() != nil || !yield(row...) {
			break
		}
	}
	return stmt.Outcome{}, env.Ctx.Err()
}

// propertyNames lists the properties that some edge of r has. It is null if there are none.
func propertyNames(r *storage.Relation) value.Value {
	listed := r.PropertyNames()
	if len(listed) == 0 {
		return value.Value{}
	}
	for i, name := range listed {
		listed[i] = query.QuoteName(name)
	}
	return value.Text(strings.Join(listed, ", "))
}

// endTypes names the type at one end of r, or the commonest of several.
func endTypes(tx *storage.Tx, r *storage.Relation, end storage.Direction) string {
	const mostNamed = 3
	if t := names.EndType(r, end); t != storage.Untyped {
		return tx.Type(t).Name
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

func showTypes(*stmt.Env, *query.ShowTypes) (stmt.Table, error) {
	return stmt.NewTable(listTypes, value.TextColumn("type"), value.IntColumn("nodes")), nil
}

func listTypes(_ *stmt.Env, tx *storage.Tx, yield stmt.Yield) (stmt.Outcome, error) {
	byName := func(a, b storage.Type) int { return strings.Compare(a.Name, b.Name) }
	for _, t := range slices.SortedFunc(slices.Values(tx.Types()), byName) {
		if t.Nodes > 0 && !yield(value.Text(t.Name), value.Int(t.Nodes)) {
			break
		}
	}
	return stmt.Outcome{}, nil
}
