package exec

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/scalar"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/radix"
)

// directed returns the sign of a comparison in the direction of a key.
func directed(sign int, key bind.SortKey) int {
	if key.Descending {
		return -sign
	}
	return sign
}

const (
	// digestBytes of a text fit a digest beside their length.
	digestBytes   = 7
	sortedRowSize = 16
	// mostCompared rows are sorted sooner by comparisons than by digests.
	mostCompared = 4
)

// sortedRow is the index of a row's first cell, with a digest of the part of the
// row that is being sorted by. Rows whose digests differ are in their order.
type sortedRow struct {
	digest uint64
	start  int
}

func (r *sortedRow) key() uint64 { return r.digest }

// sorter sorts by a few bytes at a time, most significant first, and goes on
// within the rows that tie. So it fetches a row's text a few times, where a
// sort by comparisons would miss the cache at each of them.
type sorter struct {
	m     *Machine
	cells []value.Value
	spare []sortedRow
	// textBytes is what it has charged for naming nodes.
	textBytes int
}

// sortRows returns the rows of cells in order. It names the nodes that it has to
// compare, and also returns the bytes that it charged for those. A few rows are
// returned in the space of few.
func sortRows(m *Machine, cells []value.Value, width int, keys []bind.SortKey, few *[mostCompared]sortedRow) (rows []sortedRow, textBytes int) {
	count := len(cells) / width
	s := sorter{m: m, cells: cells}
	if count <= len(few) {
		rows = few[:count]
	} else {
		m.charge(2 * sortedRowSize * count)
		defer m.charge(-2 * sortedRowSize * count)
		rows = make([]sortedRow, count)
		s.spare = make([]sortedRow, count)
	}
	for i := range rows {
		rows[i].start = i * width
	}
	s.sort(rows, keys, 0)
	return rows, s.textBytes
}

// sort sorts rows that agree in the first depth bytes of the first key.
func (s *sorter) sort(rows []sortedRow, keys []bind.SortKey, depth int) {
	if len(rows) <= mostCompared {
		s.sortByComparing(rows, keys)
		return
	}
	for len(keys) > 0 && s.allEqual(rows, keys[0]) {
		keys = keys[1:]
		depth = 0
	}
	if len(keys) == 0 {
		return
	}
	depth = s.digest(rows, keys[0], depth)
	radix.Sort(rows, s.spare[:len(rows)], (*sortedRow).key, s.m.tick)
	if rows[0].digest == rows[len(rows)-1].digest {
		s.sortByComparing(rows, keys) // they share a sort key
		return
	}
	for len(rows) > 0 {
		tied := 1
		for tied < len(rows) && rows[tied].digest == rows[0].digest {
			tied++
		}
		if tied > 1 {
			s.sort(rows[:tied], keys, depth)
		}
		rows = rows[tied:]
	}
}

func (s *sorter) cell(row sortedRow, key bind.SortKey) value.Value {
	cell := &s.cells[row.start+key.Column]
	if cell.Kind() == value.NodeKind {
		*cell = s.m.named(*cell)
		s.textBytes += textSize(*cell)
		s.m.charge(textSize(*cell))
	}
	return *cell
}

func (s *sorter) sortByComparing(rows []sortedRow, keys []bind.SortKey) {
	sortFunc(s.m, rows, func(a, b sortedRow) int {
		for _, key := range keys {
			if sign := scalar.Order(s.cell(a, key), s.cell(b, key)); sign != 0 {
				return directed(sign, key)
			}
		}
		return 0
	})
}

func (s *sorter) allEqual(rows []sortedRow, key bind.SortKey) bool {
	for _, row := range rows {
		if s.m.tick(1); s.cell(row, key) != s.cell(rows[0], key) {
			return false
		}
	}
	return true
}

// digest gives the rows digests of their sort keys from where those first differ,
// and returns the depth to which rows with one digest agree.
func (s *sorter) digest(rows []sortedRow, key bind.SortKey, depth int) int {
	depth, sameText := s.sharedDepth(rows, key, depth)
	for i, row := range rows {
		s.m.tick(1)
		r := scalar.SortKey(s.cell(row, key))
		if rows[i].digest = digestText(after(r.Text, depth)); sameText {
			rows[i].digest = digestNumber(r.Number)
		}
		if key.Descending {
			rows[i].digest = ^rows[i].digest
		}
	}
	return depth + digestBytes
}

// sharedDepth returns how far past depth the texts of the rows' sort keys agree, and whether that is to their ends.
func (s *sorter) sharedDepth(rows []sortedRow, key bind.SortKey, depth int) (int, bool) {
	shared := after(scalar.SortKey(s.cell(rows[0], key)).Text, depth)
	same := true
	for i := 1; i < len(rows) && (same || shared != ""); i++ {
		s.m.tick(1 + len(shared)/bytesPerTick)
		text := after(scalar.SortKey(s.cell(rows[i], key)).Text, depth)
		if same = same && text == shared; !strings.HasPrefix(text, shared) {
			common := 0
			for common < len(text) && text[common] == shared[common] {
				common++
			}
			shared = shared[:common]
		}
	}
	return depth + len(shared), same
}

func after(text string, depth int) string { return text[min(depth, len(text)):] }

func digestText(text string) uint64 {
	var digest [8]byte
	copy(digest[:], text)
	digest[digestBytes] = byte(min(len(text), digestBytes+1))
	return binary.BigEndian.Uint64(digest[:])
}

func digestNumber(number float64) uint64 {
	if number < 0 {
		return ^math.Float64bits(number)
	}
	return math.Float64bits(number) | 1<<63 // so that -0 is 0
}
