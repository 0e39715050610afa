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
		relations := tx.internRelations(b.relations)
		ids, fresh := tx.numberNodes(work, b)
		var effects [Reweighted + 1]int
		var given int
		tx.writeBeside(work, []table{nameTable, textTable}, func(side *Tx) { side.storeNodes(work, fresh, loaded.FirstNew) }, func() {
			edges := b.takeEdges(work, relations, ids)
			given, effects = len(edges.records), tx.merge(work, edges, b.precedence())
		})
		tx.writer.lastGroup = openGroup{}
		loaded.Added, loaded.Reweighted = effects[Added], effects[Reweighted]
		loaded.Duplicates = given - loaded.Added - loaded.Reweighted
		return nil
	})
	return loaded, err
}

func (b *Batch) precedence() precedence {
	if b.options.KeepHighest {
		return highestGivenOrStored
	}
	return lastGiven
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

// numberNodes maps a batch's node ids to the database's. It returns the new
// nodes too, in order of id and yet to be stored.
func (tx *Tx) numberNodes(work job, b *Batch) (ids []uint32, fresh []batchNode) {
	const workingBytes = 2*32 + 2*recordBytes + 8
	work.reserve(workingBytes * int(b.nodes.count.Load()))
	nodes, isFirstLoad := tx.splitTexts(work, b.nodes), tx.nodeBound == 0
	b.nodes = nil
	nameSorter{work, tx.types}.sort(nodes, 0)
	ids, fresh = make([]uint32, len(nodes)), nodes[:0]
	var key nameKey
	for i, node := range nodes {
		work.poll(i * stepsPerName)
		n, found := NodeID(0), false
		if !isFirstLoad {
			n, found = tx.lookUp(key.of(node.typ, node.name), node.typ)
		}
		if !found {
			n, fresh = tx.newNode(node.typ), append(fresh, node)
		}
		ids[node.id] = uint32(n)
	}
	return ids, fresh
}

// stepsPerName is how many cheap steps a name counts as, since it may be long.
const stepsPerName = 64

func (tx *Tx) storeNodes(work job, nodes []batchNode, first NodeID) {
	var key nameKey
	for i, node := range nodes {
		work.poll(i * stepsPerName)
		tx.storeNode(key.of(node.typ, node.name), Node{first + NodeID(i), node.typ, node.name})
	}
	tx.storeGroup()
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
	work.reserve(size + size/4) // in blocks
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
