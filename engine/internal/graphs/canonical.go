package graphs

import (
	"cmp"
	"context"
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/storage"
)

// Canonical is a complete graph numbered by name, so that it depends on the
// data alone and not on the order in which they were loaded.
type Canonical struct {
	Graph *models.Graph
	// FromStored translates stored ids into Graph's, and ToStored back.
	FromStored, ToStored *models.Numbering
}

func canonicalOf(ctx context.Context, tx *storage.Tx, whole *models.Graph) (*Canonical, error) {
	ids := &models.Numbering{
		Nodes:     slices.Repeat([]models.Node{models.NoNode}, whole.Nodes),
		Relations: numberRelations(tx, whole),
	}
	used, next := make([]bool, whole.Types), models.Node(0)
	for n := range tx.NodesByName("") {
		if next%4096 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if whole.Row(models.Node(n.ID)).Degree() > 0 {
			ids.Nodes[n.ID], used[n.Type] = next, true
			next++
		}
	}
	ids.Types = numberTypes(tx, used)
	c := &Canonical{Graph: whole, FromStored: ids, ToStored: ids.Inverse()}
	if !isIdentity(ids.Nodes) || !isIdentity(ids.Relations) || !isIdentity(ids.Types) {
		schema, rows := whole.Renumbered(ids)
		c.Graph = models.Read(schema, &cancellable{Source: rows, ctx: ctx})
	}
	return c, ctx.Err()
}

func numberRelations(tx *storage.Tx, whole *models.Graph) []models.Relation {
	ids := slices.Repeat([]models.Relation{models.NoRelation}, len(whole.Relations))
	next := models.Relation(0)
	for _, r := range slices.SortedFunc(tx.Relations(), func(a, b *storage.Relation) int { return cmp.Compare(a.Name, b.Name) }) {
		if whole.Relations[r.ID].Edges > 0 {
			ids[r.ID] = next
			next++
		}
	}
	return ids
}

func numberTypes(tx *storage.Tx, used []bool) []models.Type {
	ids := make([]models.Type, len(used))
	next := models.Untyped + 1
	for _, t := range slices.SortedFunc(slices.Values(tx.Types()), func(a, b storage.Type) int { return cmp.Compare(a.Name, b.Name) }) {
		if t.ID != storage.Untyped && used[t.ID] {
			ids[t.ID] = next
			next++
		}
	}
	return ids
}

func isIdentity[ID ~uint32](ids []ID) bool {
	for i, id := range ids {
		if int(id) != i {
			return false
		}
	}
	return true
}
