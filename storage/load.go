package storage

import (
	"cmp"
	"context"
	"maps"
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
		work := job{ctx, b.options.Limits}
		loaded.FirstNew = tx.nodeBound
		edges := b.takeEdges(work, tx.internRelations(b.relations), tx.internNodes(work, b))
		keep := lastGiven
		if b.options.KeepHighest {
			keep = highestGivenOrStored
		}
		effects := tx.merge(work, edges, keep)
		loaded.Added, loaded.Reweighted = effects[Added], effects[Reweighted]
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
	typ  TypeID
	id   uint32 // the batch's own
}

// internNodes maps a batch's node ids to the database's.
func (tx *Tx) internNodes(work job, b *Batch) []uint32 {
	const workingBytes = 2*32 + 2*recordBytes + 4
	work.reserve(workingBytes * int(b.nodes.count.Load()))
	nodes := tx.splitTexts(work, b.nodes)
	b.nodes = nil
	nameSorter{work, tx.types}.sort(nodes, 0)
	ids := make([]uint32, len(nodes))
	for i, node := range nodes {
		work.poll(i * 64) // a name may be long
		ids[node.id] = uint32(tx.intern(node.typ, node.name))
	}
	tx.storeGroup()
	return ids
}

// splitTexts lists a batch's nodes, and makes their types.
func (tx *Tx) splitTexts(work job, in *interner) []batchNode {
	nodes, numbers, size := make([]batchNode, 0, in.count.Load()), map[string]TypeID{}, 0
	for id, text := range in.all() {
		work.poll(len(nodes))
		typeName, name := Split(text)
		number, ok := numbers[string(typeName)]
		if !ok {
			number = TypeID(len(numbers))
			numbers[string(typeName)] = number
		}
		nodes = append(nodes, batchNode{name, number, id})
		size += len(name) + min(len(name), maxStem)
	}
	work.reserve(2 * size) // in blocks, and again in bbolt's pages
	types := make([]TypeID, len(numbers))
	for _, name := range slices.Sorted(maps.Keys(numbers)) {
		typ, err := tx.InternType(name)
		must(err)
		types[numbers[name]] = typ
	}
	for i := range nodes {
		nodes[i].typ = types[nodes[i].typ]
	}
	return nodes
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
	work.spread(shares, func(share int) {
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
