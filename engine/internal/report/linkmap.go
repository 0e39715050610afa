package report

import (
	"context"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/storage"
)

// linkMap draws the links with the nodes sorted by their main topics, as in Figure 2 of
// Balasubramanyan and Cohen (2010). It is nil for a model without links.
func linkMap(env *stmt.Env, tx *storage.Tx, model models.TopicModel) (*heatMap, error) {
	const bytesPerNode = 64
	links, _ := model.Parts()
	if len(links) == 0 {
		return nil, nil
	}
	if err := env.Reserve(bytesPerNode * int64(tx.NodeBound())); err != nil {
		return nil, err
	}
	members := slices.DeleteFunc(model.Linked(), func(m models.Member) bool { return int(m.Node) >= tx.NodeBound() })
	if len(members) == 0 {
		return nil, nil
	}
	places, sizes := placeMembers(members, tx.NodeBound(), len(model.Shares()))
	sums := newGrid(len(members))
	for _, link := range links {
		if r := tx.Relation(storage.RelationID(link)); r != nil {
			if err := sums.addLinks(env.Ctx, tx, r, places); err != nil {
				return nil, err
			}
		}
	}
	m := sums.draw(sizes)
	m.RowTitle, m.ColumnTitle = "sources, by topic", "targets, by topic"
	return m, nil
}

// placeMembers returns each node's place, or -1, and the members of each topic. Within a
// topic its surest members come first, by a counting sort as fine as the grid.
func placeMembers(members []models.Member, nodes, topics int) (places []int32, sizes []int) {
	key := func(m models.Member) int { return m.Topic*maxCells + int((1-m.Probability)*(maxCells-1)) }
	next := make([]int32, topics*maxCells+1)
	places, sizes = slices.Repeat([]int32{-1}, nodes), make([]int, topics)
	for _, m := range members {
		next[key(m)+1]++
		sizes[m.Topic]++
	}
	for i := 1; i < len(next); i++ {
		next[i] += next[i-1]
	}
	for _, m := range members {
		places[m.Node] = next[key(m)]
		next[key(m)]++
	}
	return places, sizes
}

func (g grid) addLinks(ctx context.Context, tx *storage.Tx, r *storage.Relation, places []int32) error {
	for edge := range tx.Edges(r.ID) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if row, column := int(places[edge.Source]), int(places[edge.Target]); row >= 0 && column >= 0 {
			if g.add(row, column, 1); r.Symmetric {
				g.add(column, row, 1)
			}
		}
	}
	return nil
}
