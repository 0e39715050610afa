package exec

import (
	"errors"
	"math"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/storage"
)

const (
	// EdgesPerRead is how many edges can be put into arrays in the time of one point read.
	EdgesPerRead = 48
	// readsPerFetch is how many point reads take as long as one visit to the file.
	readsPerFetch = 8
	// freeReads are never worth a change to arrays, however small the relation.
	freeReads = 256
	// A list's first chunk is short, in case LIMIT wants little of it.
	firstChunk, laterChunk = 128, 1024
)

// Reader reads one relation in one direction. It starts with point reads, and
// changes to the relation's arrays (compressed sparse rows) once those reads have
// cost as much as the arrays would. This is the ski-rental rule: a point query
// never builds arrays, and a large join spends at most twice the least that it could.
type Reader struct {
	Relation  bind.Slot
	Direction storage.Direction
	// Expected is the number of reads that the planner is sure of.
	Expected float64

	ready bool
	id    storage.RelationID
	// spent is the cost so far, in point reads, and price that of the arrays.
	spent, price float64
	arrays       *storage.Adjacency
}

func (r *Reader) reset(e extent) {
	if e == ofRun {
		r.ready = false
		r.arrays = nil
	}
}

// use makes r read a relation, from arrays unless they are nil.
func (r *Reader) use(id storage.RelationID, arrays *storage.Adjacency) {
	r.ready = true
	r.id = id
	r.arrays = arrays
}

// prepare readies r for a read, after which r.arrays says how to make it.
func (r *Reader) prepare(m *Machine) {
	if r.arrays == nil || r.id != m.Relation(r.Relation) {
		r.spend(m)
	}
}

func (r *Reader) spend(m *Machine) {
	if id := m.Relation(r.Relation); !r.ready || id != r.id {
		r.use(id, m.Tx.CachedAdjacency(id, r.Direction))
		r.spent = 0
		r.price = freeReads + float64(m.Tx.Relation(id).Edges/EdgesPerRead)
	}
	r.spent++
	if max(r.Expected, m.Shares.Forecast(r.spent)) <= r.price {
		return
	}
	if err := r.load(m); errors.Is(err, value.ErrLimit) {
		r.price = math.Inf(1) // point reads are slower, but need no memory
	} else {
		halt.On(err)
	}
}

// payFetches charges for the visits to the file since there had been so many.
func (r *Reader) payFetches(m *Machine, before int) {
	r.spent += float64(readsPerFetch * (m.Tx.Fetches() - before))
}

// load changes to arrays now.
func (r *Reader) load(m *Machine) error {
	if r.arrays != nil {
		return nil
	}
	id := m.Relation(r.Relation)
	arrays, err := m.Env.Adjacency(m.Tx, id, r.Direction)
	if err == nil {
		r.use(id, arrays)
	}
	return err
}

// weight returns the weight of the edge that leads from one node to another, or 0.
func (r *Reader) weight(m *Machine, from, to storage.NodeID) float64 {
	if from == NoNode || to == NoNode {
		return 0
	}
	r.prepare(m)
	if r.arrays == nil {
		defer r.payFetches(m, m.Tx.Fetches())
		return storedWeight(m.Tx, from, r.id, r.Direction, to)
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

// Cursor walks an ascending list of nodes a chunk at a time: a node's
// neighbours, a relation's end, or a list that the statement gives.
type Cursor struct {
	Reader
	// From is the slot of the node whose neighbours are listed. With NoSlot the
	// list is the nodes that have any.
	From bind.Slot
	// List, if set, gives the nodes in place of the Reader.
	List *bind.List
	// share, if set, is the part of the list that this goroutine walks.
	share []storage.NodeID

	// nodes is what is left of the chunk, and more says that others may follow.
	nodes  []storage.NodeID
	more   bool
	origin storage.NodeID
	buffer []storage.NodeID
}

func resetCursors(cursors []Cursor, e extent) {
	for i := range cursors {
		cursors[i].reset(e)
		cursors[i].nodes = nil
		cursors[i].share = nil
	}
}

// open starts the list for the current binding.
func (c *Cursor) open(m *Machine) {
	switch {
	case c.List != nil:
		c.nodes = m.Nodes(c.List)
	case c.share != nil:
		c.nodes = c.share
		c.more = false
	case c.From == bind.NoSlot:
		c.read(m, 0)
	case m.Node(c.From) == NoNode:
		c.nodes = nil
		c.more = false
	default:
		c.origin = m.Node(c.From)
		c.read(m, 0)
	}
}

// seek drops the nodes below least. It leaves none only at the end of the list.
func (c *Cursor) seek(m *Machine, least storage.NodeID) {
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
func (c *Cursor) read(m *Machine, least storage.NodeID) {
	if c.prepare(m); c.arrays == nil && c.From == bind.NoSlot && !listsSources(m.Tx.Relation(c.id), c.Direction) {
		halt.On(c.load(m))
	}
	if c.arrays != nil {
		c.nodes = c.arrays.Nodes
		c.more = false
		if c.From != bind.NoSlot {
			c.nodes = c.arrays.Of(c.origin)
		}
		if least > 0 {
			c.nodes = c.nodes[gallop(c.nodes, least):]
		}
		return
	}
	defer c.payFetches(m, m.Tx.Fetches())
	limit := chunkFrom(least)
	if c.From == bind.NoSlot {
		c.buffer = m.Tx.AppendSources(c.buffer[:0], c.id, least, limit)
	} else {
		c.buffer = m.Tx.AppendNeighbours(c.buffer[:0], c.origin, c.id, c.Direction, least, limit)
	}
	c.nodes = c.buffer
	c.more = len(c.buffer) == limit
	c.spent += float64(len(c.buffer) / EdgesPerRead)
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
		low = high + 1
		high += stride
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
