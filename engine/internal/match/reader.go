package match

import (
	"errors"
	"math"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/storage"
)

const (
	// edgesPerRead is how many edges can be put into arrays in the time of one point read.
	edgesPerRead = 48
	// readsPerFetch is how many point reads take as long as one visit to the file.
	readsPerFetch = 8
	// freeReads are never worth a change to arrays, however small the relation.
	freeReads = 256
	// A list's first chunk is short, in case LIMIT wants little of it.
	firstChunk, laterChunk = 128, 1024
)

// reader reads one relation in one direction. It starts with point reads, and
// changes to the relation's arrays once those reads have cost as much as the
// arrays would. So a point query never builds arrays, and a large join spends
// at most twice the least that it could.
type reader struct {
	relation  slot
	direction storage.Direction
	// expected is the number of reads that the planner is sure of.
	expected float64

	ready  bool
	id     storage.RelationID
	credit float64 // the reads left until arrays are the better buy
	arrays *storage.Adjacency
}

func (r *reader) release() { r.ready, r.arrays = false, nil }

// prepare readies r for a read, after which r.arrays says how to make it.
func (r *reader) prepare(m *machine) {
	if r.arrays == nil || r.id != m.relation(r.relation) {
		r.spend(m)
	}
}

func (r *reader) spend(m *machine) {
	if id := m.relation(r.relation); !r.ready || id != r.id {
		r.ready, r.id, r.arrays = true, id, m.tx.CachedAdjacency(id, r.direction)
		r.credit = freeReads + float64(m.tx.Relation(id).Edges/edgesPerRead)
		if r.expected > r.credit {
			r.credit = 0
		}
	}
	if r.credit--; r.credit >= 0 {
		return
	}
	if err := r.load(m); errors.Is(err, value.ErrLimit) {
		r.credit = math.Inf(1) // point reads are slower, but need no memory
	} else {
		must(err)
	}
}

// payFetches charges for the visits to the file since there had been so many.
func (r *reader) payFetches(m *machine, before int) {
	r.credit -= float64(readsPerFetch * (m.tx.Fetches() - before))
}

// load changes to arrays now. If it fails, it has taken nothing from the budget.
func (r *reader) load(m *machine) error {
	if r.arrays != nil {
		return nil
	}
	var reserved int64
	arrays, err := m.tx.Adjacency(m.env.Ctx, m.relation(r.relation), r.direction, func(bytes int64) error {
		err := m.env.Reserve(bytes)
		if err == nil {
			reserved += bytes
		}
		return err
	})
	if err != nil {
		m.env.Release(reserved)
		return err
	}
	r.ready, r.id, r.arrays = true, m.relation(r.relation), arrays
	return nil
}

// weight returns the weight of the edge that leads from one node to another, or 0.
func (r *reader) weight(m *machine, from, to storage.NodeID) float64 {
	if from == noNode || to == noNode {
		return 0
	}
	r.prepare(m)
	if r.arrays == nil {
		defer r.payFetches(m, m.tx.Fetches())
		return storedWeight(m.tx, from, r.id, r.direction, to)
	}
	start, end := r.arrays.Span(from)
	at, found := slices.BinarySearch(r.arrays.Neighbours[start:end], to)
	switch {
	case !found:
		return 0
	case r.arrays.Weights == nil:
		return 1
	}
	return r.arrays.Weights[int(start)+at]
}

func storedWeight(tx *storage.Tx, from storage.NodeID, r storage.RelationID, d storage.Direction, to storage.NodeID) float64 {
	if d == storage.Backward {
		from, to = to, from
	}
	return tx.Weight(from, r, to)
}

// cursor walks an ascending list of nodes a chunk at a time: a node's
// neighbours, a relation's end, or a list that the statement gives.
type cursor struct {
	reader
	// from is the slot of the node whose neighbours are listed. With noSlot the
	// list is the nodes that have any.
	from slot
	// list, if set, gives the nodes in place of reader.
	list func(*machine) []storage.NodeID

	// nodes is what is left of the chunk, and more says that others may follow.
	nodes  []storage.NodeID
	more   bool
	origin storage.NodeID
	buffer []storage.NodeID
}

func releaseAll(cursors []cursor) {
	for i := range cursors {
		cursors[i].release()
		cursors[i].nodes = nil
	}
}

// open starts the list for the current binding.
func (c *cursor) open(m *machine) {
	switch {
	case c.list != nil:
		c.nodes = c.list(m)
	case c.from == noSlot:
		c.read(m, 0)
	case m.node(c.from) == noNode:
		c.nodes, c.more = nil, false
	default:
		c.origin = m.node(c.from)
		c.read(m, 0)
	}
}

// seek drops the nodes below least. It leaves none only at the end of the list.
func (c *cursor) seek(m *machine, least storage.NodeID) {
	c.nodes = c.nodes[gallop(c.nodes, least):]
	if len(c.nodes) == 0 && c.more {
		c.read(m, least)
	}
}

// chunkFrom returns the length of the chunk that starts at least.
func chunkFrom(least storage.NodeID) int {
	if least == 0 {
		return firstChunk
	}
	return laterChunk
}

// read fetches the list from least on: a chunk of it, or from arrays all.
func (c *cursor) read(m *machine, least storage.NodeID) {
	if c.prepare(m); c.arrays == nil && c.from == noSlot && !listsSources(m.tx.Relation(c.id), c.direction) {
		must(c.load(m))
	}
	if c.arrays != nil {
		if c.nodes, c.more = c.arrays.Nodes, false; c.from != noSlot {
			c.nodes = c.arrays.Of(c.origin)
		}
		if least > 0 {
			c.nodes = c.nodes[gallop(c.nodes, least):]
		}
		return
	}
	defer c.payFetches(m, m.tx.Fetches())
	limit := chunkFrom(least)
	if c.from == noSlot {
		c.buffer = m.tx.AppendSources(c.buffer[:0], c.id, least, limit)
	} else {
		c.buffer = m.tx.AppendNeighbours(c.buffer[:0], c.origin, c.id, c.direction, least, limit)
	}
	c.nodes, c.more = c.buffer, len(c.buffer) == limit
	c.credit -= float64(len(c.buffer) / edgesPerRead)
}

// listsSources reports whether storage can list an end of r without its arrays.
func listsSources(r *storage.Relation, end storage.Direction) bool {
	return end == storage.Forward && !r.Symmetric
}

// gallop returns the index of the first node that is at least least, in time
// logarithmic in that index.
func gallop(nodes []storage.NodeID, least storage.NodeID) int {
	low, high := 0, 0
	for stride := 1; high < len(nodes) && nodes[high] < least; stride *= 2 {
		low, high = high+1, high+stride
	}
	high = min(high, len(nodes))
	for low < high {
		if middle := int(uint(low+high) >> 1); nodes[middle] < least {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// intersect appends to dst the nodes that are in both lists. dst may be short[:0].
func intersect(dst, short, long []storage.NodeID) []storage.NodeID {
	for _, n := range short {
		if long = long[gallop(long, n):]; len(long) == 0 {
			break
		}
		if long[0] == n {
			dst = append(dst, n)
		}
	}
	return dst
}
