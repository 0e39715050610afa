package bulk

import (
	"math"

	"github.com/kgdb/kgdb/storage/internal/triples"
)

// sortKey is the first 16 bytes of what orders a record.
type sortKey struct{ high, low uint64 }

// lastKey is that of a run which has ended.
var lastKey = sortKey{math.MaxUint64, math.MaxUint64}

// keyOfTriple orders equal triples by their runs, which keeps a merge stable.
func keyOfTriple(t triples.Triple, run int) sortKey {
	return sortKey{t.Run, uint64(t.Last)<<32 | uint64(run)}
}

// loserTree tells which of some sorted runs has the lowest record. Replacing that
// record takes one comparison for each level (Knuth, vol. 3, section 5.4.1).
type loserTree struct {
	// nodes has the winner, and then a binary tree of those that lost at each node.
	nodes []contender
	// before orders two runs whose keys are equal. It is nil if none can be.
	before func(a, b int) bool
}

type contender struct {
	sortKey
	run int
}

// newLoserTree starts with the first key of each run. There is at least one.
func newLoserTree(keys []sortKey, before func(a, b int) bool) loserTree {
	t := loserTree{nodes: make([]contender, len(keys)), before: before}
	t.nodes[0] = t.play(keys, 1)
	return t
}

// play returns the winner below a node. The runs are the leaves, from len(keys) on.
func (t *loserTree) play(keys []sortKey, node int) contender {
	if run := node - len(keys); run >= 0 {
		return contender{keys[run], run}
	}
	winner := t.play(keys, 2*node)
	loser := t.play(keys, 2*node+1)
	if t.beats(loser, winner) {
		winner, loser = loser, winner
	}
	t.nodes[node] = loser
	return winner
}

func (t *loserTree) beats(a, b contender) bool {
	if a.high != b.high {
		return a.high < b.high
	}
	if a.low != b.low {
		return a.low < b.low
	}
	return t.before != nil && t.before(a.run, b.run)
}

// winner returns the run with the lowest record.
func (t *loserTree) winner() int { return t.nodes[0].run }

// replace gives the winner the key of its next record.
func (t *loserTree) replace(key sortKey) {
	c := contender{key, t.winner()}
	for node := (len(t.nodes) + c.run) / 2; node > 0; node /= 2 {
		if other := t.nodes[node]; other.high < c.high || other.high == c.high && t.beats(other, c) {
			t.nodes[node] = c
			c = other
		}
	}
	t.nodes[0] = c
}
