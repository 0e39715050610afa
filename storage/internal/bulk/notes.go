package bulk

import (
	"iter"
	"slices"

	"github.com/kgdb/kgdb/internal/radix"
	"github.com/kgdb/kgdb/storage/internal/codec"
	"github.com/kgdb/kgdb/storage/internal/spill"
	"github.com/kgdb/kgdb/storage/internal/task"
	"github.com/kgdb/kgdb/storage/internal/triples"
)

// Note is a numbered value that goes with an edge, such as one of its properties.
type Note struct {
	Number uint32
	Value  []byte
}

func (n Note) append(dst []byte) []byte {
	return codec.AppendText(codec.AppendNumbers(dst, uint64(n.Number)), n.Value)
}

func decodeNote(d *codec.Decoder) Note { return Note{uint32(d.Number()), d.Text()} }

// noteList holds the notes of a segment, each after the index of its edge.
type noteList struct {
	bytes []byte
	count int
}

func (l *noteList) add(edge int, note Note) {
	l.bytes = note.append(codec.AppendNumbers(l.bytes, uint64(edge)))
	l.count++
}

// Notes yields each note with its edge as that is stored, in order of edge and
// then as they were given. A value is valid until the next.
func (b *Batch) Notes(work task.Task, g Graph, to IDs) iter.Seq2[triples.Triple, Note] {
	return func(yield func(triples.Triple, Note) bool) {
		store := b.space.NewStore()
		defer store.Close()
		runs := b.sortNotes(work, g, to, store)
		if len(runs) == 0 {
			return
		}
		keys := make([]sortKey, len(runs))
		for i := range runs {
			keys[i] = keyOfTriple(runs[i].next(), i)
		}
		tree := newLoserTree(keys, nil)
		for i := 0; ; i++ {
			work.Poll(i)
			c := &runs[tree.winner()]
			if c.edge.Run == triples.NoRun || !yield(c.edge, c.note) {
				return
			}
			tree.replace(keyOfTriple(c.next(), tree.winner()))
		}
	}
}

// sortNotes turns the segments into sorted runs of notes.
func (b *Batch) sortNotes(work task.Task, g Graph, to IDs, store *spill.Store) (runs []noteCursor) {
	// The limit also keeps the offset of a note within 32 bits.
	limit := min(b.space.Share(stageParts), 1<<30)
	segments := slices.DeleteFunc(b.segments, func(s segment) bool { return s.noteCount == 0 })
	b.segments = nil
	sorter := noteSorter{batch: b, to: to}
	for _, list := range cutSegments(segments, limit, func(s *segment) int { return s.notes.Len() + 2*RecordBytes*s.noteCount }) {
		b.space.Use(2 * list.size) // and as much again in blocks
		sorter.read(work, list.segments)
		runs = append(runs, noteCursor{run: sorter.write(work, g, store)})
	}
	b.store.Close()
	b.texts.numbers.Close()
	return runs
}

// noteSorter makes one run after another, in the same memory.
type noteSorter struct {
	batch *Batch
	to    IDs
	// records has the edge of each note, and its offset in bytes.
	records, spare []radix.Record
	bytes          []byte

	reader segmentReader
	edges  EdgeList // of one segment
	buffer []byte
}

func (n *noteSorter) read(work task.Task, segments []segment) {
	count, size := 0, 0
	for i := range segments {
		count += segments[i].noteCount
		size += segments[i].notes.Len()
	}
	n.records = slices.Grow(n.records[:0], count)
	n.spare = slices.Grow(n.spare[:0], count)[:count]
	n.bytes = slices.Grow(n.bytes[:0], size)
	for i := range segments {
		work.Check()
		n.readSegment(&segments[i])
		segments[i] = segment{} // lets go of its memory
	}
}

func (n *noteSorter) readSegment(s *segment) {
	n.edges.records = slices.Grow(n.edges.records[:0], s.edgeCount)[:s.edgeCount]
	n.edges.weights = slices.Grow(n.edges.weights[:0], s.weightCount)[:s.weightCount]
	n.reader.read(n.batch, s, n.to, n.edges.records, n.edges.weights)
	start := len(n.bytes)
	n.bytes = append(n.bytes, n.batch.store.Get(s.notes, &n.buffer)...)
	for rest := codec.Decoder(n.bytes[start:]); len(rest) > 0; decodeNote(&rest) {
		record := n.edges.records[rest.Number()]
		record[payloadField] = uint32(len(n.bytes) - len(rest))
		n.records = append(n.records, record)
	}
}

func (n *noteSorter) write(work task.Task, g Graph, store *spill.Store) *spill.Reader {
	n.records, n.spare = g.sort(work, n.records, n.spare)
	w := store.NewWriter()
	for i := range n.records {
		work.Poll(i)
		r := &n.records[i]
		note := codec.Decoder(n.bytes[r[payloadField]:])
		w.Buffer = decodeNote(&note).append(appendIDs(w.Buffer, edgeOf(r, 0)))
		w.EndRecord()
	}
	return w.Finish()
}

// noteCursor is a position in a run of notes.
type noteCursor struct {
	run  *spill.Reader
	edge triples.Triple
	note Note
}

// next steps forward and returns the edge there, whose Run is NoRun at the end.
func (c *noteCursor) next() triples.Triple {
	c.edge = triples.Triple{Run: triples.NoRun}
	if c.run.More() {
		c.edge = decodeIDs(&c.run.Rest)
		c.note = decodeNote(&c.run.Rest)
	}
	return c.edge
}
