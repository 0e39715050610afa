package bulk

import (
	"iter"

	"github.com/kgdb/kgdb/internal/radix"
	"github.com/kgdb/kgdb/storage/internal/codec"
	"github.com/kgdb/kgdb/storage/internal/task"
	"github.com/kgdb/kgdb/storage/internal/triples"
)

// Note is a numbered value that goes with an edge, such as one of its properties.
type Note struct {
	Number uint32
	Value  []byte
}

// noteList holds the notes of a segment: for each the index of its edge, its number and its value.
type noteList struct {
	bytes []byte
	count int
}

func (l *noteList) add(edge int, number uint32, value []byte) {
	l.bytes = codec.AppendText(codec.AppendNumbers(l.bytes, uint64(edge), uint64(number)), value)
	l.count++
}

// Notes holds the notes of a batch.
type Notes struct {
	lists     []noteList
	firstEdge []int // of each list's segment
	// records has the edge of each note, and an index into places.
	records []radix.Record
	places  []notePlace
}

// notePlace is where a note's number starts.
type notePlace struct{ list, offset uint32 }

func (n *Notes) addList(firstEdge int, list noteList) {
	if list.count > 0 {
		n.lists = append(n.lists, list)
		n.firstEdge = append(n.firstEdge, firstEdge)
	}
}

// attach gives each note a record of its own, since sorting will move the edges.
func (n *Notes) attach(work task.Task, edges []radix.Record) {
	count, size := 0, 0
	for _, list := range n.lists {
		count += list.count
		size += len(list.bytes)
	}
	const placeBytes, storedKeyBytes = 8, 16
	work.Need((RecordBytes+placeBytes+storedKeyBytes)*count + size)
	n.records = make([]radix.Record, 0, count)
	n.places = make([]notePlace, 0, count)
	for i, list := range n.lists {
		work.Check()
		for rest := codec.Decoder(list.bytes); len(rest) > 0; {
			record := edges[n.firstEdge[i]+int(rest.Number())]
			record[payloadField] = uint32(len(n.places))
			n.records = append(n.records, record)
			n.places = append(n.places, notePlace{uint32(i), uint32(len(list.bytes) - len(rest))})
			rest.Number()
			rest.Text()
		}
	}
}

// ByEdge yields each edge that has notes, in order and as it is stored, with its
// notes in the order in which they were given. The slice is reused.
func (n *Notes) ByEdge(work task.Task, g Graph) iter.Seq2[triples.Triple, []Note] {
	return func(yield func(triples.Triple, []Note) bool) {
		if len(n.records) == 0 {
			return
		}
		records, _ := g.sort(work, n.records)
		var notes []Note
		for i := range records {
			work.Poll(i)
			r := &records[i]
			place := n.places[r[payloadField]]
			note := codec.Decoder(n.lists[place.list].bytes[place.offset:])
			notes = append(notes, Note{uint32(note.Number()), note.Text()})
			if i+1 < len(records) && sameEdge(r, &records[i+1]) {
				continue
			}
			if !yield(edgeOf(r, 0), notes) {
				return
			}
			notes = notes[:0]
		}
	}
}
