package storage

import (
	"context"
	"hash/maphash"
	"maps"
	"math"
	"math/bits"
	"slices"
)

// Check verifies everything that tx sees, and the file's own pages: checksums
// as they are on disk, the order of keys, that the three copies of every edge
// and the two of every name agree, and all counts.
func (tx *Tx) Check(ctx context.Context, limits Limits) error {
	return Guard(func() error {
		work, seed := job{ctx, limits}, maphash.MakeSeed()
		must(tx.store.file.Verify(ctx))
		tx.storeEndCounts()
		byNode, byKey := checker{job: work, Tx: tx.view(), seed: seed}, checker{job: work, Tx: tx.view(), seed: seed}
		work.together(
			func() { byNode.checkRows(byNode.checkTexts()) },
			func() { byKey.checkNames(); byKey.checkLive(); byKey.checkEdges(); byKey.checkBlobs() })
		expect(byNode.names == byKey.names, "the names by id and by text disagree")
		expect(byNode.live == byKey.live, "the live nodes and the edges disagree")
		expect(byNode.arcs == byKey.arcs, "the edges by node and by relation disagree")
		return nil
	})
}

// checker sums the hashes of the names, live nodes and arcs that it meets, so that two
// copies of them can be compared in little memory.
type checker struct {
	job
	*Tx
	seed              maphash.Seed
	names, live, arcs uint64
}

func (c *checker) addName(key []byte, n NodeID) {
	c.names += maphash.Bytes(c.seed, key) * (2*uint64(n) + 1)
}

func (c *checker) addArc(arc triple) {
	c.arcs += fold(fold(arc.run, uint64(arc.last)), math.Float64bits(arc.weight))
}

// fold hashes two numbers by one multiplication. Any irregular constants would do.
func fold(a, b uint64) uint64 {
	high, low := bits.Mul64(a^0x9E3779B97F4A7C15, b^0xD1B54A32D192ED03)
	return high ^ low
}

// noText stands for the type of a node that has no text.
const noText = ^TypeID(0)

// checkTexts returns the type of each node.
func (c *checker) checkTexts() []TypeID {
	c.reserve(4 * c.NodeBound())
	types := slices.Repeat([]TypeID{noText}, c.NodeBound())
	var key nameKey
	c.sweepNodes(c.job, func(node Node) {
		expect(node.ID < c.nodeBound && len(node.Name) > 0, "a node is malformed")
		types[node.ID] = node.Type
		c.addName(key.of(node.Type, node.Name), node.ID)
	})
	return types
}

func (c *checker) checkNames() {
	c.sweep(c.job, nameTable, func(key, value []byte) {
		d := decoder(value)
		c.addName(key, NodeID(d.number()))
	})
}

func (c *checker) checkLive() {
	c.sweep(c.job, liveTable, func(key, flags []byte) {
		d := decoder(key)
		first := uint64(d.uint32())
		for i := range 8 * len(flags) {
			if flags[i/8]>>(i%8)&1 != 0 {
				c.live += fold(first+uint64(i), 0)
			}
		}
	})
}

// checkEdges adds the arcs that the edge table implies.
func (c *checker) checkEdges() {
	counts := make([]int, len(c.relations))
	c.sweepTriples(c.job, edgeTable, func(t, _ triple) {
		r, source, target := c.Relation(RelationID(t.first())), NodeID(t.second()), NodeID(t.last)
		expect(r != nil && max(source, target) < c.nodeBound && checkWeight(t.weight) == nil, "an edge is malformed")
		counts[r.ID]++
		c.addArc(arcOf(source, r.step(Forward), target, t.weight))
		if !r.Symmetric || source != target {
			c.addArc(arcOf(target, r.step(Backward), source, t.weight))
		}
	})
	for r := range c.Relations() {
		expect(r.Edges == counts[r.ID], "a relation's count of edges is wrong")
	}
}

func (c *checker) checkRows(types []TypeID) {
	live, ends := make([]int, len(c.types)), map[uint64]int{}
	c.sweepTriples(c.job, rowTable, func(arc, before triple) {
		if n := arc.first(); arc.run != before.run {
			expect(int(n) < len(types) && types[n] != noText, "a node has no name")
			if ends[runOf(arc.second(), uint32(types[n]))]++; n != before.first() {
				live[types[n]]++
				c.live += fold(uint64(n), 0)
			}
		}
		c.addArc(arc)
	})
	expect(slices.EqualFunc(c.types, live, func(t Type, n int) bool { return t.Nodes == n }), "a type's count of nodes is wrong")
	c.sweep(c.job, catalogTable, func(_, _ []byte) {})
	c.checkEnds(ends)
}

func (c *checker) checkEnds(counted map[uint64]int) {
	stored := map[uint64]int{}
	for r := range c.Relations() {
		for d, recorded := range r.Ends {
			var end End
			for _, typ := range c.EndTypes(r.ID, Direction(d)) {
				stored[runOf(uint32(r.step(Direction(d))), uint32(typ.ID))] = typ.Nodes
				end = End{end.Nodes + typ.Nodes, end.types + 1, end.mix ^ typ.ID}
			}
			expect(end == recorded, "a relation's count of nodes is wrong")
		}
	}
	expect(maps.Equal(stored, counted), "a relation's count of types is wrong")
}

func (c *checker) checkBlobs() {
	sizes := map[string]int{}
	c.sweep(c.job, blobTable, func(key, piece []byte) {
		if len(key) > digestSize && key[0] == blobData {
			sizes[string(key[:1+digestSize])] += len(piece)
		}
	})
	for name, size := range c.Blobs("") {
		expect(sizes[string(blobDataKey(name))] == size, "a stored model is incomplete")
	}
}
