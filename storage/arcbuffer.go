package storage

import (
	"unsafe"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/internal/ids"
	"github.com/kgdb/kgdb/internal/radix"
	"github.com/kgdb/kgdb/storage/internal/kv"
	"github.com/kgdb/kgdb/storage/internal/triples"
)

// arcBuffer holds new arcs that are yet to be written to their rows, like the
// change buffer of InnoDB. Single inserts land all over the rows, and each would
// wait for memory or the file. In order, they share their descents and blocks.
type arcBuffer struct {
	arcs, spare []bufferedArc
}

// bufferedArc has the type of its node, which would cost a search later.
type bufferedArc struct {
	run    uint64
	last   uint32
	typ    TypeID
	weight float64
}

func (a *bufferedArc) triple() triples.Triple {
	return triples.Triple{Run: a.run, Last: a.last, Weight: a.weight}
}

func (a *bufferedArc) node() NodeID { return NodeID(a.run >> 32) }

func (b *arcBuffer) add(arc triples.Triple, typ TypeID) {
	b.arcs = append(b.arcs, bufferedArc{arc.Run, arc.Last, typ, arc.Weight})
}

// isFull bounds the time of a flush, which cannot be cancelled. It also keeps the
// blocks that a flush may change, and that are not yet charged, to an eighth of the budget.
func (b *arcBuffer) isFull(budget Budget) bool {
	const mostArcs, parts = 1 << 17, 8
	return len(b.arcs) >= mostArcs || !budget.Allows(int64(len(b.arcs))*parts*kv.ChangedBlockBytes)
}

// bytes never falls.
func (b *arcBuffer) bytes() int64 {
	return 2 * int64(cap(b.arcs)) * int64(unsafe.Sizeof(bufferedArc{}))
}

// take empties the buffer, and returns its arcs in order. They are valid until the next add.
func (b *arcBuffer) take() []bufferedArc {
	arcs := b.arcs
	b.arcs = arcs[:0]
	if len(b.spare) < len(arcs) {
		b.spare = make([]bufferedArc, cap(arcs))
	}
	noPoll := func(int) {}
	radix.Sort(arcs, b.spare[:len(arcs)], func(a *bufferedArc) uint64 { return a.run }, noPoll)
	for start, end := 0, 0; start < len(arcs); start = end {
		for end < len(arcs) && arcs[end].run == arcs[start].run {
			end++
		}
		radix.Sort(arcs[start:end], b.spare[:end-start], func(a *bufferedArc) uint64 { return uint64(a.last) }, noPoll)
	}
	return arcs
}

// PutBuffered is Put, but may leave a new edge's arcs in a buffer. Whatever reads
// or writes rows flushes that first, so the only sign of it is that End.Nodes may
// be too low until FlushBuffer. That any call may flush means that it may meet
// damage, after which the transaction is of no more use.
func (g *edgeStore) PutBuffered(e Edge) Change {
	halt.On(checkWeight(e.Weight))
	return effect(g.setWith(e, g.bufferArc), e.Weight)
}

// bufferArc keeps the live nodes and the types at each end exact, since the next insert asks for them.
func (g *edgeStore) bufferArc(arc triples.Triple) {
	n, step := NodeID(arc.First()), ids.Step(arc.Second())
	typ := g.dictionary.TypeOf(n)
	if !g.dictionary.Live(n) {
		g.dictionary.setLive(n, typ, 1)
	}
	if !g.catalog.endHasType(step, typ) {
		g.addArc(arc, typ, g.edits.rows.SetOne(arc))
		g.degrees.finish()
		return
	}
	g.edits.buffer.add(arc, typ)
	g.s.buffering = g
	if g.edits.buffer.isFull(g.s.db.options.Memory) {
		g.FlushBuffer()
	}
}

// addArc counts an arc of a live node that has just been added to its row.
func (g *edgeStore) addArc(arc triples.Triple, typ TypeID, at triples.Site) {
	g.degrees.note(arc, at)
	if !at.SharesRun(arc) {
		g.catalog.countEnd(ids.Step(arc.Second()), typ, 1)
	}
}

// FlushBuffer writes the arcs that PutBuffered has left. It counts among Writes only if it halts.
func (g *edgeStore) FlushBuffer() {
	if g.s.buffering == nil {
		return
	}
	g.s.buffering = nil
	writes := g.s.writes
	g.s.changeGraph()
	arcs := g.edits.buffer.take()
	rows := &g.edits.rows
	for i := range arcs {
		// Rewriting a chunk pays only if several arcs go into it.
		const several, nearNodes = 3, 8
		arc := arcs[i].triple()
		if rows.IsOpenAt(arc) || i+several < len(arcs) && arcs[i+several].node()-arcs[i].node() < nearNodes {
			g.addArc(arc, arcs[i].typ, rows.Set(arc))
		} else {
			rows.Close()
			g.addArc(arc, arcs[i].typ, rows.SetOne(arc))
		}
	}
	rows.Close()
	g.degrees.finish()
	g.s.writes = writes
}
