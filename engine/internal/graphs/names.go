package graphs

import (
	"context"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/lexicon"
	"github.com/kgdb/kgdb/storage"
)

// maxNamed is the most nodes that a graph may have for training to read their names.
// The first question of each process must index them all.
const maxNamed = 500_000

// Names returns the index of tx's names, in stored ids. Later snapshots share it until
// a node comes, goes or is renamed.
func (c *Cache) Names(ctx context.Context, tx *storage.Tx, reserve storage.Reserve) (*lexicon.Lexicon, error) {
	s := c.snapshot(tx)
	defer c.recharge(s)
	return build(ctx, s, &s.names, reserve, namesBytes(tx), func() (*lexicon.Lexicon, error) { return readNames(ctx, tx, nil) })
}

// Named returns c's graph with an index of its names, unless it has too many.
func (c *Canonical) Named(ctx context.Context, tx *storage.Tx, reserve storage.Reserve) (*models.Graph, error) {
	if c.Graph.Nodes > maxNamed {
		return c.Graph, nil
	}
	if err := reserve(namesBytes(tx)); err != nil {
		return nil, err
	}
	names, err := readNames(ctx, tx, c.FromStored)
	return c.Graph.WithNames(names), err
}

func namesBytes(tx *storage.Tx) int64 {
	const perName = 128
	return perName * int64(tx.NodeCount())
}

// readNames indexes the names of the live nodes but for prose, under other ids. It leaves
// out the nodes that ids lacks.
func readNames(ctx context.Context, tx *storage.Tx, ids *models.Numbering) (*lexicon.Lexicon, error) {
	var except []storage.TypeID
	if prose, ok := tx.TypeNamed(ProseType); ok {
		except = append(except, prose)
	}
	var names lexicon.Builder
	names.Grow(tx.NodeCount())
	read := 0
	for node := range tx.NodesByName("", except...) {
		if read++; read%4096 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if n := ids.Node(node.ID); n != models.NoNode {
			names.Add(n, node.Name)
		}
	}
	return names.Lexicon(tx.NodeBound()), nil
}
