package storage

import (
	"context"
	"hash/maphash"
	"maps"
	"math"
	"math/bits"
	"slices"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/internal/ids"
	"github.com/kgdb/kgdb/storage/internal/codec"
	"github.com/kgdb/kgdb/storage/internal/kv"
	"github.com/kgdb/kgdb/storage/internal/task"
	"github.com/kgdb/kgdb/storage/internal/triples"
)

// Check verifies everything that tx sees, and the file's own pages: checksums
// as they are on disk, the order of keys, that the three copies of every edge
// and the two of every name agree, that properties have an edge, and all counts.
func (tx *Tx) Check(ctx context.Context, limits Limits) (err error) {
	defer halt.Catch(&err)
	work := task.New(ctx, limits)
	seed := maphash.MakeSeed()
	byNode := checker{work: work, tx: tx.Fork(), seed: seed}
	defer byNode.tx.Rollback()
	byKey := checker{work: work, tx: tx.Fork(), seed: seed}
	defer byKey.tx.Rollback()
	halt.On(tx.session.file().Verify(ctx))
	work.Together(
		func() { byNode.checkRows(byNode.checkTexts()) },
		func() {
			for space := range keyspaces {
				byKey.checkKeyspace(space)
			}
		})
	codec.Expect(byNode.names == byKey.names, "the names by id and by text disagree")
	codec.Expect(byNode.live == byKey.live, "the live nodes and the edges disagree")
	codec.Expect(byNode.arcs == byKey.arcs, "the edges by node and by relation disagree")
	return nil
}

// checker sums the hashes of the names, live nodes and arcs that it meets, so that two
// copies of them can be compared in little memory.
type checker struct {
	work              task.Task
	tx                *Tx
	seed              maphash.Seed
	names, live, arcs uint64
}

func (c *checker) addName(key []byte, n NodeID) {
	c.names += maphash.Bytes(c.seed, key) * (2*uint64(n) + 1)
}

func (c *checker) addLive(n NodeID) { c.live += fold(uint64(n), 0) }

func (c *checker) addArc(arc triples.Triple) {
	c.arcs += fold(fold(arc.Run, uint64(arc.Last)), math.Float64bits(arc.Weight))
}

// fold hashes two numbers by one multiplication. Any irregular constants would do.
// It is not linear, so unlike with hashtable.Words, two faults do not cancel in a sum.
func fold(a, b uint64) uint64 {
	high, low := bits.Mul64(a^0x9E3779B97F4A7C15, b^0xD1B54A32D192ED03)
	return high ^ low
}

// checkKeyspace checks any but those that are ordered by node.
func (c *checker) checkKeyspace(space kv.Keyspace) {
	switch tree := c.tx.session.tree(space); space {
	case rowSpace, textSpace:
	case edgeSpace:
		c.checkEdges(tree)
	case nameSpace:
		tree.Verify(c.work, func(key, value []byte) { c.addName(key, NodeID(decodeNumber(value))) })
	case liveSpace:
		liveSet{tree}.verify(c.work, c.addLive)
	case blobSpace:
		c.checkBlobs(tree)
	case propertySpace:
		c.checkProperties(tree)
	case degreeSpace:
		c.tx.degreeIndex.verify(c.work)
	default:
		tree.Verify(c.work, func(_, _ []byte) {})
	}
}

// noText stands for the type of a node that has no text.
const noText = ^TypeID(0)

// checkTexts returns the type of each node.
func (c *checker) checkTexts() []TypeID {
	c.work.Need(4 * c.tx.NodeBound())
	types := slices.Repeat([]TypeID{noText}, c.tx.NodeBound())
	var key nameKey
	c.tx.dictionary.texts().verify(c.work, func(node Node) {
		codec.Expect(int(node.ID) < len(types) && len(node.Name) > 0, "a node is malformed")
		types[node.ID] = node.Type
		c.addName(key.of(node.Type, node.Name), node.ID)
	})
	return types
}

// relation returns a relation that a record refers to.
func (c *checker) relation(id RelationID) *Relation {
	r := c.tx.Relation(id)
	codec.Expect(r != nil, "a record belongs to no relation")
	return r
}

// checkEdges adds the arcs that the edges by relation imply.
func (c *checker) checkEdges(tree kv.Tree) {
	counts := make([]int, c.tx.RelationBound())
	triples.Verify(c.work, tree, func(t, _ triples.Triple) {
		e := edgeOf(t)
		r := c.relation(e.Relation)
		codec.Expect(int(max(e.Source, e.Target)) < c.tx.NodeBound() && checkWeight(e.Weight) == nil, "an edge is malformed")
		counts[r.ID]++
		c.addArc(triples.New(e.Source, r.step(Forward), e.Target, e.Weight))
		if !r.Symmetric || e.Source != e.Target {
			c.addArc(triples.New(e.Target, r.step(Backward), e.Source, e.Weight))
		}
	})
	for r := range c.tx.Relations() {
		codec.Expect(r.Edges == counts[r.ID], "a relation's count of edges is wrong")
	}
}

func (c *checker) checkRows(types []TypeID) {
	live := make([]int, c.tx.TypeBound())
	ends := map[uint64]int{}
	triples.Verify(c.work, c.tx.session.tree(rowSpace), func(arc, before triples.Triple) {
		c.addArc(arc)
		if arc.Run == before.Run {
			return
		}
		n := arc.First()
		codec.Expect(int(n) < len(types) && types[n] != noText, "a node has no name")
		ends[stepAndType{ids.Step(arc.Second()), types[n]}.number()]++
		if n != before.First() {
			live[types[n]]++
			c.addLive(NodeID(n))
		}
	})
	for id, nodes := range live {
		t := c.tx.Type(TypeID(id))
		codec.Expect(t.Nodes == nodes && (nodes == 0 || !t.isReclaimed()), "a type's count of nodes is wrong")
	}
	c.checkEnds(ends)
}

func (c *checker) checkEnds(counted map[uint64]int) {
	stored := map[uint64]int{}
	for r := range c.tx.Relations() {
		for d := range Backward + 1 {
			var end End
			for _, t := range c.tx.EndTypes(r.ID, d) {
				stored[stepAndType{r.step(d), t.ID}.number()] = t.Nodes
				end = End{end.Nodes + t.Nodes, end.types + 1, end.mix ^ t.ID}
			}
			codec.Expect(end == r.Ends[d], "a relation's count of nodes is wrong")
		}
	}
	codec.Expect(maps.Equal(stored, counted), "a relation's count of types is wrong")
}

// checkProperties walks beside the edges by relation, which have the same order.
func (c *checker) checkProperties(tree kv.Tree) {
	counts := map[RelationID][]int{}
	var edges triples.Scanner
	edges.Seek(c.tx.session.tree(edgeSpace), triples.Triple{})
	var fields []field
	tree.Verify(c.work, func(key, first []byte) {
		if len(key) > len(triples.Key{}) {
			return // a further piece
		}
		edge := triples.FromKey(key)
		edges.SkipTo(edge)
		r := c.relation(RelationID(edge.First()))
		codec.Expect(edges.Is(edge), "properties belong to no edge")
		if counts[r.ID] == nil {
			counts[r.ID] = make([]int, len(r.properties))
		}
		fields = appendFields(fields[:0], r, tree.Complete(key, first))
		for i, f := range fields {
			codec.Expect(indexOfField(fields, f.number) == i, "an edge has a property twice")
			counts[r.ID][f.number]++
		}
	})
	for r := range c.tx.Relations() {
		agree := slices.EqualFunc(r.properties, counts[r.ID], func(p propertyName, edges int) bool { return p.edges == edges })
		codec.Expect(agree, "a relation's count of properties is wrong")
	}
}

func (c *checker) checkBlobs(tree kv.Tree) {
	sizes := map[string]int{}
	tree.Verify(c.work, func(key, piece []byte) {
		if len(key) > digestSize && key[0] == blobData {
			sizes[string(key[:1+digestSize])] += len(piece)
		}
	})
	for name, size := range c.tx.Blobs("") {
		codec.Expect(sizes[string(blobDataKey(name))] == size, "a stored model is incomplete")
	}
}
