package inspect

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

func describe(env *stmt.Env, s *query.Describe) (stmt.Table, error) {
	page, err := env.Page(s.Limit, stmt.NoLimit)
	scan := func(env *stmt.Env, tx *storage.Tx, yield stmt.Yield) (stmt.Outcome, error) {
		n, found, err := names.Given(env, tx, s.Node, names.Anywhere)
		if e, ok := errors.AsType[*value.Error](err); ok && errors.Is(e, value.ErrNotFound) && tx.RelationNamed(s.Node.Text) != nil {
			err = e.WithHint("it is a relation, which SHOW RELATIONS describes")
		}
		if !found {
			return stmt.Outcome{}, err
		}
		return stmt.Outcome{}, listEdges(env, tx, n, page, yield)
	}
	return stmt.NewTable(scan,
		value.NodeColumn("source"),
		value.RelationColumn("relation"),
		value.NodeColumn("target"),
		value.FloatColumn("weight"),
		value.TextColumn("properties"),
	), err
}

func listEdges(env *stmt.Env, tx *storage.Tx, n storage.NodeID, page stmt.Page, yield stmt.Yield) error {
	row := 0
	for _, group := range groupsOf(tx, n) {
		r := group.relation
		for neighbour, weight := range tx.Neighbours(n, r.ID, group.direction) {
			if neighbour == n && group.direction == storage.Backward {
				continue // A loop was listed as outgoing.
			}
			if row++; row <= page.Start {
				continue
			}
			source, target := n, neighbour
			if group.direction == storage.Backward {
				source, target = target, source
			}
			if err := env.Ctx.Err(); err != nil || row > page.End {
				return err
			}
			properties := propertiesCell(tx.Properties(source, r.ID, target))
			if !yield(value.Node(source), value.Text(r.Name), value.Node(target), value.Float(weight), properties) {
				return nil
			}
		}
	}
	return nil
}

// propertiesCell writes properties as INSERT takes them. It is null if there are none.
func propertiesCell(properties []storage.Property) value.Value {
	if len(properties) == 0 {
		return value.Value{}
	}
	parts := make([]string, len(properties))
	for i, p := range properties {
		text := query.QuoteNode(p.Value)
		if strings.EqualFold(text, "NULL") { // Bare, it would remove the property.
			text = `"` + text + `"`
		}
		parts[i] = query.QuoteName(p.Name) + " = " + text
	}
	return value.Text(strings.Join(parts, ", "))
}

// edgeGroup is a node's edges of one relation in one direction.
type edgeGroup struct {
	relation  *storage.Relation
	direction storage.Direction
}

// groupsOf returns n's groups, outgoing before incoming and then by the relation's name.
func groupsOf(tx *storage.Tx, n storage.NodeID) (groups []edgeGroup) {
	for arc := range tx.Row(n) {
		if g := (edgeGroup{tx.Relation(arc.Relation), arc.Direction}); len(groups) == 0 || g != groups[len(groups)-1] {
			groups = append(groups, g)
		}
	}
	slices.SortFunc(groups, func(a, b edgeGroup) int {
		return cmp.Or(cmp.Compare(a.direction, b.direction), strings.Compare(a.relation.Name, b.relation.Name))
	})
	return groups
}
