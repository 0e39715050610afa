package triples

import (
	"github.com/kgdb/kgdb/storage/internal/codec"
	"github.com/kgdb/kgdb/storage/internal/kv"
	"github.com/kgdb/kgdb/storage/internal/task"
)

// Scanner is a position in a set. Its Triple is the one there, whose Run is
// NoRun at the end. A write to the set invalidates it.
type Scanner struct {
	chunkReader
	chunks kv.Cursor
}

// Seek moves to the first triple of a set that is not below from.
func (s *Scanner) Seek(set kv.Tree, from Triple) {
	key := from.Key()
	s.chunks = set.Floor(key[:])
	s.openChunk()
	for s.Below(from) {
		s.Next()
	}
}

// SkipTo is Seek for a triple that is likely to be a little way ahead.
func (s *Scanner) SkipTo(to Triple) {
	for s.Below(to) {
		if !s.advance() {
			s.Seek(s.chunks.Tree(), to)
		}
	}
}

// Next steps forward.
func (s *Scanner) Next() {
	if !s.advance() {
		s.chunks.Next()
		s.openChunk()
	}
}

func (s *Scanner) openChunk() {
	if s.chunks.Valid() {
		s.open(s.chunks.Key(), s.chunks.Value())
	} else {
		s.chunkReader = chunkReader{Triple: Triple{Run: NoRun}}
	}
}

// Sweep is kv's Sweep for a set. It visits the triples from start up to end, a few at a time.
func Sweep(set kv.Tree, start, end Triple, visit func([]Triple)) {
	var chunk []Triple
	startKey, endKey := start.Key(), end.Key()
	set.Sweep(startKey[:], endKey[:], func(key, value []byte) {
		chunk = appendTriples(chunk[:0], key, value)
		inside := chunk
		for len(inside) > 0 && inside[0].Below(start) {
			inside = inside[1:]
		}
		for len(inside) > 0 && !inside[len(inside)-1].Below(end) {
			inside = inside[:len(inside)-1]
		}
		visit(inside)
	})
}

// Verify is kv's Verify for a set. It visits each triple with the one before it,
// whose Run is NoRun at first, and insists on their order.
func Verify(work task.Task, set kv.Tree, visit func(now, before Triple)) {
	before := Triple{Run: NoRun}
	set.Verify(work, func(key, value []byte) {
		var r chunkReader
		r.open(key, value)
		for more := true; more; more = r.advance() {
			codec.Expect(before.Below(r.Triple) || before.Run == NoRun, "edges are out of order")
			visit(r.Triple, before)
			before = r.Triple
		}
	})
}

// Repack gives put the entries of a copy of a set, in order. It joins the chunks
// that deletes have left small, and takes the others as they are.
func Repack(work task.Task, set kv.Tree, put func(key, value []byte)) {
	var small packer
	putChunk := func(key Key, value []byte) { put(key[:], value) }
	set.Verify(work, func(key, value []byte) {
		if len(value) >= chunkSize*3/4 {
			small.pack(0, putChunk)
			put(key, value)
			return
		}
		small.out = appendTriples(small.out, key, value)
		if len(small.out) >= maxPending {
			small.pack(keptPending, putChunk)
		}
	})
	small.pack(0, putChunk)
}
