package storage

import (
	"bytes"
	"cmp"
	"math"
	"slices"
)

// The fields of a record that is a name.
const (
	highBytesField = iota
	lowBytesField
	nodeField
)

// nameSorter orders a batch's nodes by name, then type.
type nameSorter struct {
	job
	types []Type
}

// sort orders names that agree in their first depth bytes: by radix on the
// next eight while there are many, then by comparison.
func (s nameSorter) sort(nodes []batchNode, depth int) {
	const fewNames = 4096
	if len(nodes) < fewNames || depth >= maxStemText {
		slices.SortFunc(nodes, s.compare)
		return
	}
	order, unsorted := s.byLead(nodes, depth), clone(s.job, nodes)
	tied := func(i int) bool { return i > 0 && i < len(order) && [2]uint32(order[i-1][:]) == [2]uint32(order[i][:]) }
	cuts := make([]int, s.shares(len(nodes))+1)
	for i := range cuts {
		for cuts[i] = len(nodes) * i / (len(cuts) - 1); tied(cuts[i]); {
			cuts[i]++
		}
	}
	s.spread(len(cuts)-1, func(share int) {
		start, end := cuts[share], cuts[share+1]
		s.gather(nodes[start:end], unsorted, order[start:end])
		for i := start + 1; i <= end; i++ {
			if !tied(i) {
				s.sort(nodes[start:i], depth+8)
				start = i
			}
		}
	})
}

// byLead sorts the indexes of nodes by eight bytes of their names.
func (s nameSorter) byLead(nodes []batchNode, depth int) []record {
	order := make([]record, len(nodes))
	for i, node := range nodes {
		s.poll(i)
		lead := probeFor(node.name[min(depth, len(node.name)):]).lead
		order[i] = record{highBytesField: uint32(lead >> 32), lowBytesField: uint32(lead), nodeField: uint32(i)}
	}
	order, spare := s.sortBy(order, make([]record, len(order)), lowBytesField, math.MaxUint32)
	order, _ = s.sortBy(order, spare, highBytesField, math.MaxUint32)
	return order
}

// gather puts nodes in order, and short names side by side. Here the cache
// misses overlap, and all that follows reads memory in sequence.
func (s nameSorter) gather(dst, nodes []batchNode, order []record) {
	var names []byte
	for i, r := range order {
		s.poll(i)
		dst[i] = nodes[r[nodeField]]
	}
	for i := range dst {
		s.poll(i)
		if name := dst[i].name; len(name) <= maxStemText {
			if cap(names)-len(names) < len(name) {
				names = make([]byte, 0, 64<<10)
			}
			names = append(names, name...)
			dst[i].name = names[len(names)-len(name):]
		}
	}
}

func (s nameSorter) compare(a, b batchNode) int {
	s.poll(int(a.id))
	if order := bytes.Compare(a.name, b.name); order != 0 {
		return order
	}
	return cmp.Compare(s.types[a.typ].Name, s.types[b.typ].Name)
}
