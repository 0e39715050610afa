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

// numberByName gives ids to the nodes, relations and types that models can see.
func numberByName(ctx context.Context, s *source) (*models.Numbering, error) {
	ids := &models.Numbering{
		Nodes:     slices.Repeat([]models.Node{models.NoNode}, s.Nodes),
		Relations: numberRelations(s.tx, s.Schema),
	}
	used := make([]bool, s.Types)
	next := models.Node(0)
	byName, err := s.listByName(ctx)
	if err != nil {
		return nil, err
	}
	for i, n := range byName {
		if i%4096 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if s.hasRow(n) {
			ids.Nodes[n] = next
			used[s.types[n]] = true
			next++
		}
	}
	ids.Types = numberTypes(s.tx, used)
	return ids, nil
}

// listByName lists the live nodes but for prose, and fills s.types on the way:
// the table of texts, which has the types too, may be mostly prose.
func (s *source) listByName(ctx context.Context) ([]models.Node, error) {
	var except []storage.TypeID
	if s.prose != storage.Untyped {
		except = append(except, s.prose)
	}
	s.types = slices.Repeat([]storage.TypeID{s.prose}, s.Nodes)
	nodes := make([]models.Node, 0, s.Nodes)
	for n := range s.tx.NodesByName("", except...) {
		if len(nodes)%4096 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		nodes = append(nodes, n.ID)
		s.types[n.ID] = n.Type
	}
	return nodes, nil
}

func changesNothing(ids *models.Numbering) bool {
	return isIdentity(ids.Nodes) && isIdentity(ids.Relations) && isIdentity(ids.Types)
}

func numberRelations(tx *storage.Tx, schema models.Schema) []models.Relation {
	ids := slices.Repeat([]models.Relation{models.NoRelation}, len(schema.Relations))
	next := models.Relation(0)
	for _, r := range slices.SortedFunc(tx.Relations(), func(a, b *storage.Relation) int { return cmp.Compare(a.Name, b.Name) }) {
		if schema.Relations[r.ID].Edges > 0 {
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
