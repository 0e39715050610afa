package storage

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"maps"
	"math"
	"slices"
)

// Loaded is the outcome of Load. Added, Reweighted and Duplicates sum to the batch's edges.
type Loaded struct {
	Added, Reweighted, Duplicates int
	// FirstNew is the lowest id that Load gave out: the new nodes run from it to NodeBound.
	FirstNew NodeID
}

// Load merges b into the graph and uses it up. Relations that do not exist are
// made, so declare symmetric ones first. New relations, types and nodes get
// their ids in order of name, whatever the order of the batch. After an error,
// roll tx back.
func (tx *Tx) Load(ctx context.Context, b *Batch) (loaded Loaded, err error) {
	err = Guard(func() error {
		tx.write().unlogged = true
		work := job{ctx, b.options.Threads, b.options.Reserve}
		loaded.FirstNew = tx.nodeBound
		edges := b.takeEdges(work, tx.internRelations(b.relations), tx.internNodes(work, b))
		loaded.Added, loaded.Reweighted = tx.merge(work, edges, b.options.KeepHighest)
		loaded.Duplicates = len(edges.records) - loaded.Added - loaded.Reweighted
		return nil
	})
	return loaded, err
}

// internRelations maps a batch's relation ids to the database's.
func (tx *Tx) internRelations(names map[string]uint32) []uint32 {
	ids := make([]uint32, len(names))
	for _, name := range slices.Sorted(maps.Keys(names)) {
		id, err := tx.InternRelation(name)
		must(err)
		ids[names[name]] = uint32(id)
	}
	return ids
}

// batchNode is a node of a batch.
type batchNode struct {
	name []byte
	typ  uint32 // an index into the batch's types
}

// internNodes maps a batch's node ids to the database's.
func (tx *Tx) internNodes(work job, b *Batch) []uint32 {
	const workingBytes = 32 + 2*recordBytes + 4
	work.reserve(workingBytes * int(b.nodes.count.Load()))
	nodes, typeNames := splitTexts(work, b.nodes)
	b.nodes = nil
	types := make([]TypeID, len(typeNames))
	for _, name := range slices.Sorted(maps.Keys(typeNames)) {
		typ, err := tx.InternType(name)
		must(err)
		types[typeNames[name]] = typ
	}

	order := make([]record, len(nodes))
	for i := range order {
		order[i][nodeField] = uint32(i)
	}
	sorter := nameSorter{work, nodes, func(i uint32) string { return tx.types[types[i]].Name }}
	sorter.sort(order, make([]record, len(order)), 0)

	ids := make([]uint32, len(nodes))
	for _, r := range order {
		work.poll(0)
		node := nodes[r[nodeField]]
		ids[r[nodeField]] = uint32(tx.intern(types[node.typ], string(node.name)))
	}
	return ids
}

// splitTexts lists a batch's nodes by id, and numbers their types.
func splitTexts(work job, in *interner) (nodes []batchNode, types map[string]uint32) {
	nodes, types = make([]batchNode, in.count.Load()), map[string]uint32{}
	stored := 0
	for id, text := range in.all() {
		work.poll(int(id))
		typeName, name := Split(text)
		typ, ok := types[string(typeName)]
		if !ok {
			typ = uint32(len(types))
			types[string(typeName)] = typ
		}
		nodes[id] = batchNode{name, typ}
		stored += len(name) + min(len(name), maxStem)
	}
	work.reserve(2 * stored) // in blocks, and again in bbolt's pages
	return nodes, types
}

// The fields of a record that is a name.
const (
	highBytesField = iota
	lowBytesField
	nodeField
)

// nameSorter orders a batch's nodes by name, then type.
type nameSorter struct {
	job
	nodes    []batchNode
	typeName func(typ uint32) string
}

// sort orders names that agree in their first depth bytes: by radix on the
// next eight while there are many, then by comparison.
func (s nameSorter) sort(order, spare []record, depth int) {
	const fewNames = 1024
	s.poll(0)
	if len(order) < fewNames || depth >= maxStemText {
		slices.SortFunc(order, s.compare)
		return
	}
	for i := range order {
		s.poll(i)
		var next [8]byte
		name := s.nodes[order[i][nodeField]].name
		copy(next[:], name[min(depth, len(name)):])
		order[i][highBytesField], order[i][lowBytesField] = binary.BigEndian.Uint32(next[:]), binary.BigEndian.Uint32(next[4:])
	}
	sorted, other := s.sortBy(order, spare, lowBytesField, math.MaxUint32)
	sorted, _ = s.sortBy(sorted, other, highBytesField, math.MaxUint32)
	copy(order, sorted)
	for len(order) > 0 {
		tied := 1
		for tied < len(order) && [2]uint32(order[tied][:]) == [2]uint32(order[0][:]) {
			tied++
		}
		if tied > 1 {
			s.sort(order[:tied], spare[:tied], depth+8)
		}
		order = order[tied:]
	}
}

func (s nameSorter) compare(a, b record) int {
	s.poll(int(a[nodeField]))
	x, y := &s.nodes[a[nodeField]], &s.nodes[b[nodeField]]
	if order := bytes.Compare(x.name, y.name); order != 0 {
		return order
	}
	return cmp.Compare(s.typeName(x.typ), s.typeName(y.typ))
}

// takeEdges moves the batch's edges to one list, in order and in the database's ids.
func (b *Batch) takeEdges(work job, relations, nodes []uint32) edgeList {
	segments := b.segments
	b.segments = nil
	slices.SortStableFunc(segments, func(a, b segment) int { return cmp.Compare(a.order, b.order) })
	list := edgeList{weights: []float64{1}}
	firstRecord, firstWeight := make([]int, len(segments)+1), make([]uint32, len(segments))
	for i, s := range segments {
		firstRecord[i+1], firstWeight[i] = firstRecord[i]+len(s.records), uint32(len(list.weights))
		list.weights = append(list.weights, s.weights...)
	}
	list.records = make([]record, firstRecord[len(segments)])
	shares := work.shares(len(list.records))
	spread(shares, func(share int) {
		for i := share; i < len(segments); i += shares {
			work.poll(0)
			out := list.records[firstRecord[i]:]
			for j, r := range segments[i].records {
				out[j] = record{relations[r[relationField]], nodes[r[sourceField]], nodes[r[targetField]], firstWeight[i] + r[weightField]}
			}
			segments[i] = segment{}
		}
	})
	return list
}
