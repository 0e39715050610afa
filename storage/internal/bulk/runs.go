package bulk

import (
	"encoding/binary"
	"math/bits"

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

// mergeRuns returns the union of one or more runs, by a tree of two-way merges.
// Equal triples come in the order of their runs.
func mergeRuns(runs []tripleRun) tripleRun {
	if len(runs) == 1 {
		return runs[0]
	}
	half := len(runs) / 2
	m := &twoWayMerge{{read: mergeRuns(runs[:half])}, {read: mergeRuns(runs[half:])}}
	return m.read
}

type twoWayMerge [2]bufferedRun

type bufferedRun struct {
	read   tripleRun
	rest   []triples.Triple // of buffer
	buffer [triplesPerRead]triples.Triple
}

// refill reports whether the run has more.
func (r *bufferedRun) refill() bool {
	if len(r.rest) == 0 && r.read != nil {
		if r.rest = r.buffer[:r.read(r.buffer[:])]; len(r.rest) == 0 {
			r.read = nil
		}
	}
	return len(r.rest) > 0
}

func (m *twoWayMerge) read(dst []triples.Triple) (count int) {
	first, second := &m[0], &m[1]
	for count < len(dst) {
		var fromFirst, fromSecond int
		switch hasFirst, hasSecond := first.refill(), second.refill(); {
		case hasFirst && hasSecond:
			fromFirst, fromSecond = interleave(dst[count:], first.rest, second.rest)
		case hasFirst:
			fromFirst = copy(dst[count:], first.rest)
		case hasSecond:
			fromSecond = copy(dst[count:], second.rest)
		default:
			return count
		}
		first.rest = first.rest[fromFirst:]
		second.rest = second.rest[fromSecond:]
		count += fromFirst + fromSecond
	}
	return count
}

// interleave merges two lists into dst until one of the three ends. Which list is next
// cannot be predicted, so the borrow of a subtraction chooses it, and not a branch.
func interleave(dst, first, second []triples.Triple) (i, j int) {
	for i < len(first) && j < len(second) && i+j < len(dst) {
		a, b := &first[i], &second[j]
		_, borrow := bits.Sub64(uint64(b.Last), uint64(a.Last), 0)
		_, isBelow := bits.Sub64(b.Run, a.Run, borrow)
		dst[i+j] = *[...]*triples.Triple{a, b}[isBelow&1]
		i += int(1 - isBelow)
		j += int(isBelow)
	}
	return i, j
}
