package bulk

import (
	"encoding/binary"

	"github.com/kgdb/kgdb/internal/radix"
	"github.com/kgdb/kgdb/storage/internal/codec"
	"github.com/kgdb/kgdb/storage/internal/spill"
	"github.com/kgdb/kgdb/storage/internal/task"
	"github.com/kgdb/kgdb/storage/internal/triples"
)

// tripleRun reads sorted triples. It puts the next ones into dst, and returns how
// many: 0 at the end. Taking several at once lets their cache misses overlap.
type tripleRun func(dst []triples.Triple) int

// triplesPerRead is how many triples a run is asked for.
const triplesPerRead = 128

// listRun reads sorted records, as tripleOf sees them.
func listRun(records []radix.Record, weights []float64, tripleOf func(*radix.Record, float64) triples.Triple) tripleRun {
	return func(dst []triples.Triple) int {
		count := min(len(dst), len(records))
		for i := range count {
			dst[i] = tripleOf(&records[i], weights[records[i][payloadField]])
		}
		records = records[count:]
		return count
	}
}

// moveTo writes a run to a store, and returns the run that reads it from there.
func (run tripleRun) moveTo(work task.Task, store *spill.Store) tripleRun {
	w := store.NewWriter()
	buffer := make([]triples.Triple, triplesPerRead)
	for count := run(buffer); count > 0; count = run(buffer) {
		work.Check()
		for _, t := range buffer[:count] {
			w.Buffer = codec.AppendWeight(appendIDs(w.Buffer, t), t.Weight)
			w.EndRecord()
		}
	}
	r := w.Finish()
	return func(dst []triples.Triple) (count int) {
		for ; count < len(dst) && r.More(); count++ {
			dst[count] = decodeIDs(&r.Rest)
			dst[count].Weight = r.Rest.Weight()
		}
		return count
	}
}

func appendIDs(dst []byte, t triples.Triple) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(dst, t.Run), t.Last)
}

func decodeIDs(d *codec.Decoder) triples.Triple {
	return triples.FromKey(d.Bytes(uint64(len(triples.Key{}))))
}

// mergedRuns is a position in the union of some runs. Its Triple is the one there,
// whose Run is NoRun at the end. Equal triples come in the order of their runs.
type mergedRuns struct {
	triples.Triple
	cursors []runCursor
	tree    loserTree
}

type runCursor struct {
	read      tripleRun
	at, count int
	buffer    [triplesPerRead]triples.Triple
}

// mergeRuns starts at the lowest triple of one or more runs.
func mergeRuns(runs []tripleRun) *mergedRuns {
	m := &mergedRuns{cursors: make([]runCursor, len(runs))}
	keys := make([]sortKey, len(runs))
	for i, run := range runs {
		c := &m.cursors[i]
		c.read = run
		c.refill()
		keys[i] = keyOfTriple(c.buffer[0], i)
	}
	m.tree = newLoserTree(keys, nil)
	m.Triple = m.cursors[m.tree.winner()].buffer[0]
	return m
}

func (c *runCursor) refill() {
	c.at = 0
	if c.count = c.read(c.buffer[:]); c.count == 0 {
		c.buffer[0] = triples.Triple{Run: triples.NoRun}
	}
}

func (m *mergedRuns) ended() bool { return m.Run == triples.NoRun }

func (m *mergedRuns) next() {
	run := m.tree.winner()
	c := &m.cursors[run]
	if c.at++; c.at >= c.count {
		c.refill()
	}
	m.tree.replace(keyOfTriple(c.buffer[c.at], run))
	c = &m.cursors[m.tree.winner()]
	m.Triple = c.buffer[c.at]
}
