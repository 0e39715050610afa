package foil

import (
	"context"
	"iter"
	"math/bits"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/walk"
)

// maxPaths is the number of paths that the clauses of one step can choose from.
const maxPaths = 128

// pathSet is a bit set of indexes into examples.paths.
type pathSet [maxPaths / 64]uint64

func (s *pathSet) add(path int)      { s[path/64] |= 1 << (path % 64) }
func (s *pathSet) has(path int) bool { return s[path/64]&(1<<(path%64)) != 0 }

func (s *pathSet) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(64*i + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// pair is a training query's source with one candidate answer.
type pair struct {
	// paths are those that join the two.
	paths  pathSet
	answer models.Node
	// The query's hidden answer is a positive, and any node that is not a stored
	// answer a negative. That assumes complete only the sources that have answers, as
	// N-FOIL does for functional relations.
	isPositive bool
	// isCovered marks a positive that an earlier clause derives.
	isCovered bool
}

// examples is the table from which clauses are learned. It holds only the pairs
// that some path joins, since no clause could cover another.
type examples struct {
	queries int
	paths   []models.Path
	pairs   []pair
	// byPath lists the indexes of the pairs that each path joins.
	byPath [][]int32
}

// tabulate walks the paths for each query.
func (t *trainer) tabulate(ctx context.Context, mask walk.Mask, queries []models.Question, paths []models.Path) (*examples, error) {
	const bytesPerPair, bytesPerEntry = 48, 8 // twice their size, since slices grow
	table := &examples{queries: len(queries), paths: paths, byPath: make([][]int32, len(paths))}
	trie := walk.NewTrie()
	prefixes := make([]walk.Prefix, len(paths))
	for i, path := range paths {
		prefixes[i] = trie.Add(path)
	}
	pairOf := make([]int32, t.graph.Nodes) // by answer, 1 + the index of its latest pair
	var entries int64
	for _, q := range queries {
		t.view.Reset(t.graph, q, mask)
		t.walker.Walk(ctx, &t.view, trie, t.strategy)
		stored := t.graph.Row(q.Source).Neighbours(mask.Step)
		earlierPairs := int32(len(table.pairs))
		for path, prefix := range prefixes {
			reached, _ := t.walker.Reached(prefix)
			entries += int64(len(reached))
			for _, n := range reached {
				if pairOf[n] <= earlierPairs {
					if n != q.Hidden[0] && models.Among(stored, n) {
						continue
					}
					table.pairs = append(table.pairs, pair{answer: n, isPositive: n == q.Hidden[0]})
					pairOf[n] = int32(len(table.pairs))
				}
				table.pairs[pairOf[n]-1].paths.add(path)
				table.byPath[path] = append(table.byPath[path], pairOf[n]-1)
			}
		}
		if err := t.need(ctx, t.searcher.Bytes()+bytesPerPair*int64(len(table.pairs))+bytesPerEntry*entries); err != nil {
			return nil, err
		}
	}
	return table, nil
}
