package blocklda

import (
	"encoding/binary"
	"iter"
	"math"
	"sync"

	"github.com/kgdb/kgdb/models"
)

// rows holds a table's nodes with their topic counts. The counts stay packed as
// they are stored, so that reading one row of a million costs little.
type rows struct {
	nodes []models.Node
	// degrees holds each node's links by side, in halves: a symmetric link is
	// half on each side. It is nil if the table is not linked.
	degrees [][2]uint32
	// Row i is packed[starts[i]:starts[i+1]]: varint pairs of a topic and its
	// count summed over the samples.
	starts []int
	packed []byte

	topics    int
	perSample float64

	indexOnce sync.Once
	pages     []*indexPage
}

const pageBits = 10

// indexPage maps consecutive nodes to their rows plus one.
type indexPage [1 << pageBits]int32

func newRows(topics, samples int) *rows {
	return &rows{starts: []int{0}, topics: topics, perSample: 1 / float64(samples)}
}

// pack appends a row with the counts in the given order.
func (r *rows) pack(counts []int32, order []int) {
	for z, old := range order {
		if count := counts[old]; count != 0 {
			r.packed = binary.AppendUvarint(binary.AppendUvarint(r.packed, uint64(z)), uint64(count))
		}
	}
	r.starts = append(r.starts, len(r.packed))
}

// entries yields the topics of row i with their mean counts. It ends at a malformed one.
func (r *rows) entries(i int) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		for row := r.packed[r.starts[i]:r.starts[i+1]]; len(row) >= 2; {
			z, count := uint64(row[0]), uint64(row[1])
			if z|count < 0x80 {
				row = row[2:]
			} else {
				z, count, row = longEntry(row)
			}
			if z >= uint64(r.topics) || !yield(int(z), float64(int64(count))*r.perSample) {
				return
			}
		}
	}
}

func longEntry(row []byte) (z, count uint64, rest []byte) {
	z, first := binary.Uvarint(row)
	count, second := binary.Uvarint(row[max(first, 0):])
	if first <= 0 || second <= 0 || count > math.MaxInt32 {
		return math.MaxUint64, 0, nil
	}
	return z, count, row[first+second:]
}

// find returns n's row or noRow, and whether it has counts.
func (r *rows) find(n models.Node) (int, bool) {
	r.indexOnce.Do(r.index)
	page := int(n >> pageBits)
	if page >= len(r.pages) || r.pages[page] == nil {
		return noRow, false
	}
	i := int(r.pages[page][n%(1<<pageBits)]) - 1
	return i, i >= 0 && !r.isEmpty(i)
}

func (r *rows) isEmpty(i int) bool { return r.starts[i] == r.starts[i+1] }

func (r *rows) index() {
	for i, n := range r.nodes {
		if n == models.NoNode {
			continue
		}
		page := int(n >> pageBits)
		if page >= len(r.pages) {
			r.pages = append(r.pages, make([]*indexPage, page+1-len(r.pages))...)
		}
		if r.pages[page] == nil {
			r.pages[page] = new(indexPage)
		}
		r.pages[page][n%(1<<pageBits)] = int32(i + 1)
	}
}
