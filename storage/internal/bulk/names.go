package bulk

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/kgdb/kgdb/internal/parallel"
	"github.com/kgdb/kgdb/internal/radix"
	"github.com/kgdb/kgdb/storage/internal/codec"
	"github.com/kgdb/kgdb/storage/internal/task"
)

// Name is a text of a batch, cut into a name and a type.
type Name struct {
	Name []byte
	// Type orders names that are equal.
	Type uint32
	// Number is the text's in the batch.
	Number uint32
}

// The fields of a record that is a name.
const (
	highBytesField = iota
	lowBytesField
	indexField
)

// shortName bounds the bytes that are sorted by radix, and the names that are moved side by side.
const shortName = 128

// SortNames sorts by name, then type.
func SortNames(work task.Task, names []Name) { nameSorter{work}.sort(names, 0) }

type nameSorter struct{ work task.Task }

// sort orders names that agree in their first depth bytes: by radix on the
// next eight while there are many, then by comparison.
func (s nameSorter) sort(names []Name, depth int) {
	const fewNames = 4096
	if len(names) < fewNames || depth >= shortName {
		slices.SortFunc(names, s.compare)
		return
	}
	order := s.byPrefix(names, depth)
	unsorted := task.Clone(s.work, names)
	tied := func(i int) bool { return i > 0 && i < len(order) && [2]uint32(order[i-1][:]) == [2]uint32(order[i][:]) }
	workers := s.work.Workers(len(names))
	cuts := make([]int, workers+1)
	for i := range cuts {
		cuts[i] = len(names) * i / workers
		for tied(cuts[i]) {
			cuts[i]++
		}
	}
	parallel.Run(workers, func(worker int) {
		start, end := cuts[worker], cuts[worker+1]
		s.gather(names[start:end], unsorted, order[start:end])
		for i := start + 1; i <= end; i++ {
			if !tied(i) {
				s.sort(names[start:i], depth+8)
				start = i
			}
		}
	})
}

// byPrefix sorts the indexes of names by eight of their bytes.
func (s nameSorter) byPrefix(names []Name, depth int) []radix.Record {
	order := make([]radix.Record, len(names))
	for i, n := range names {
		s.work.Poll(i)
		prefix := codec.Prefix(n.Name[min(depth, len(n.Name)):])
		order[i] = radix.Record{highBytesField: uint32(prefix >> 32), lowBytesField: uint32(prefix), indexField: uint32(i)}
	}
	order, spare := sortBy(s.work, order, make([]radix.Record, len(order)), lowBytesField, math.MaxUint32)
	order, _ = sortBy(s.work, order, spare, highBytesField, math.MaxUint32)
	return order
}

// gather puts names in order, and the bytes of short ones side by side. Here the
// cache misses overlap, and all that follows reads memory in sequence.
func (s nameSorter) gather(dst, names []Name, order []radix.Record) {
	for i, r := range order {
		s.work.Poll(i)
		dst[i] = names[r[indexField]]
	}
	var arena []byte
	for i := range dst {
		s.work.Poll(i)
		if name := dst[i].Name; len(name) <= shortName {
			if cap(arena)-len(arena) < len(name) {
				arena = make([]byte, 0, 64<<10)
			}
			arena = append(arena, name...)
			dst[i].Name = arena[len(arena)-len(name):]
		}
	}
}

func (s nameSorter) compare(a, b Name) int {
	s.work.Poll(int(a.Number))
	if order := bytes.Compare(a.Name, b.Name); order != 0 {
		return order
	}
	return cmp.Compare(a.Type, b.Type)
}
