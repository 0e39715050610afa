package storage

import (
	"bytes"
	"context"
	"hash/maphash"
	"maps"
	"math"
	"slices"
)

// Check verifies everything that tx sees, and the file's own pages: checksums
// as they are on disk, the order of keys, that the three copies of every edge
// and the two of every name agree, and all counts.
func (tx *Tx) Check(ctx context.Context, limits Limits) error {
	return Guard(func() error {
		f := tx.store.file
		must(f.whileOpen(func() error { return vet(f.os, func(v *vetter) { v.vetUses(selection{}) }) }))
		_, err := f.head()
		must(err)
		tx.storeEndCounts()
		c := checker{job: job{ctx, limits}, Tx: tx, seed: maphash.MakeSeed()}
		for t := range tables {
			root, b := tx.root(t)
			c.checkStored([]child{{vertex: root}})
			c.checkTree(root, b, nil, nil)
		}
		c.checkNames()
		if c.checkEdges() != c.checkRows() {
			return damaged("the edges by node and by relation disagree")
		}
		c.checkBlobs()
		return nil
	})
}

// checker compares copies of the same set by the sums of their members' hashes.
type checker struct {
	job
	*Tx
	seed maphash.Seed
}

func expect(holds bool, problem string) {
	if !holds {
		fail(damaged("%s", problem))
	}
}

// checkStored reads blocks from the file again, whether or not they are cached.
func (c *checker) checkStored(vertices []child) {
	c.store.mu.Lock()
	defer c.store.mu.Unlock()
	var bad error
	must(c.store.file.read(func(fetch func(ref) *block) {
		for i := range vertices {
			if v := vertices[i].vertex; !v.dirty && !v.pinned && fetch(v.ref) == nil {
				bad = badBlock(v.ref)
			}
		}
	}))
	must(bad)
}

func (c *checker) checkTree(v *vertex, b *block, lower, upper []byte) {
	c.poll(0)
	first := min(int(b.height()), 1) // a branch's first key means nothing
	for i := first; i < b.count(); i++ {
		key := b.key(i)
		expect(bytes.Compare(lower, key) <= 0 && (upper == nil || bytes.Compare(key, upper) < 0) &&
			(i == first || bytes.Compare(b.key(i-1), key) < 0), "keys are out of order")
	}
	if b.height() > 0 {
		c.checkStored(v.children)
	}
	for i := range v.children {
		end := upper
		if i+1 < b.count() {
			end = b.key(i + 1)
		}
		child, below := c.child(v, i)
		expect(below.height()+1 == b.height(), "a tree is uneven")
		c.checkTree(child, below, lower, end)
		lower = end
	}
}

func (c *checker) checkNames() {
	var sum uint64
	for node := range c.storedNodes(0) {
		c.poll(int(node.ID))
		expect(node.ID < c.nodeBound, "a node's id is out of range")
		var key nameKey
		sum += maphash.Bytes(c.seed, key.of(node.Type, string(node.Name))) * (2*uint64(node.ID) + 1)
	}
	for key, value := range c.entries(nameTable, nil) {
		d := decoder(value)
		n := d.number()
		c.poll(int(n))
		sum -= maphash.Bytes(c.seed, key) * (2*n + 1)
	}
	expect(sum == 0, "the names by id and by text disagree")
}

// eachTriple visits a table's triples, and insists on their order.
func (c *checker) eachTriple(t table, visit func(now, before triple)) {
	var s scanner
	before := triple{run: noRun}
	s.start(c.Tx, t, triple{})
	for i := 0; s.run != noRun; i++ {
		c.poll(i)
		expect(i == 0 || before.below(s.triple), "edges are out of order")
		visit(s.triple, before)
		before = s.triple
		s.next()
	}
}

func (c *checker) hash(arc triple) uint64 {
	return maphash.Comparable(c.seed, [3]uint64{arc.run, uint64(arc.last), math.Float64bits(arc.weight)})
}

// checkEdges returns the hash of the rows that the edge table implies.
func (c *checker) checkEdges() (sum uint64) {
	counts := make([]int, len(c.relations))
	c.eachTriple(edgeTable, func(t, _ triple) {
		r, source, target := c.Relation(RelationID(t.first())), NodeID(t.second()), NodeID(t.last)
		expect(r != nil && max(source, target) < c.nodeBound && checkWeight(t.weight) == nil, "an edge is malformed")
		counts[r.ID]++
		sum += c.hash(arcOf(source, r.step(Forward), target, t.weight))
		if !r.Symmetric || source != target {
			sum += c.hash(arcOf(target, r.step(Backward), source, t.weight))
		}
	})
	for r := range c.Relations() {
		expect(r.Edges == counts[r.ID], "a relation's count of edges is wrong")
	}
	return sum
}

// checkRows returns the hash of the rows.
func (c *checker) checkRows() (sum uint64) {
	live, ends := make([]int, len(c.types)), map[uint64]int{}
	var node Node
	c.eachTriple(rowTable, func(arc, before triple) {
		if arc.first() != before.first() {
			node = c.node(NodeID(arc.first()))
			expect(len(node.Name) > 0, "a node has no name")
			live[node.Type]++
		}
		if arc.run != before.run {
			ends[runOf(arc.second(), uint32(node.Type))]++
		}
		sum += c.hash(arc)
	})
	expect(slices.EqualFunc(c.types, live, func(t Type, n int) bool { return t.Nodes == n }), "a type's count of nodes is wrong")
	c.checkEnds(ends)
	return sum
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
	for name, size := range c.Blobs("") {
		c.poll(0)
		for _, piece := range c.entries(blobTable, blobDataKey(name)) {
			size -= len(piece)
		}
		expect(size == 0, "a stored model is incomplete")
	}
}
