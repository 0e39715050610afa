package storage

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/storage/internal/bulk"
	"github.com/kgdb/kgdb/storage/internal/kv"
	"github.com/kgdb/kgdb/storage/internal/task"
)

// Loaded is the outcome of Load. Added, Reweighted and Duplicates sum to the batch's edges.
type Loaded struct {
	Added, Reweighted, Duplicates int
	// PropertiesSet counts the properties that are new or have another value.
	PropertiesSet int
	// FirstNew is the lowest id that Load gave out: the new nodes run from it to NodeBound.
	FirstNew NodeID
}

// Load merges b into the graph and uses it up. Relations that do not exist are
// made, so declare symmetric ones first. New relations, types and nodes get
// their ids in order of name, whatever the order of the batch. After an error,
// roll tx back.
func (tx *Tx) Load(ctx context.Context, b *Batch) (loaded Loaded, err error) {
	defer halt.Catch(&err)
	tx.session.mustWrite()
	tx.session.journal.overflow()
	l := loader{work: task.New(ctx, b.options.Limits), tx: tx, batch: b}
	return l.run(), nil
}

// loader gives the names of a batch their ids, and has package bulk merge its edges.
type loader struct {
	work  task.Task
	tx    *Tx
	batch *Batch
}

func (l *loader) run() Loaded {
	loaded := Loaded{FirstNew: NodeID(l.tx.NodeBound())}
	relations := internAll(l.batch.relations.names, l.tx.InternRelation)
	nodes, fresh := l.numberNodes()
	keep := bulk.LastGiven
	if l.batch.options.KeepHighest {
		keep = bulk.HighestGivenOrStored
	}
	l.tx.dictionary.edits.names.texts.close()
	storeNames := func(side *kv.Tx) { storeNodes(l.work, newNameWriter(side), fresh, loaded.FirstNew) }
	l.tx.session.kv.WriteBeside(l.work, []kv.Keyspace{nameSpace, textSpace}, storeNames, func() {
		edges, properties := l.batch.edges.Take(l.work, relations, nodes)
		given := edges.Len()
		effects := l.tx.edgeStore.merge(l.work, edges, keep)
		loaded.Added = effects[Added]
		loaded.Reweighted = effects[Reweighted]
		loaded.Duplicates = given - loaded.Added - loaded.Reweighted
		loaded.PropertiesSet = l.setProperties(&properties)
	})
	return loaded
}

// internAll returns the ids of some names, which it interns in order of name.
func internAll[ID any](names []string, intern func(string) (ID, error)) []ID {
	interned := make([]ID, len(names))
	for _, i := range sortedIndexes(names) {
		id, err := intern(names[i])
		halt.On(err)
		interned[i] = id
	}
	return interned
}

func sortedIndexes(names []string) []int {
	indexes := make([]int, len(names))
	for i := range indexes {
		indexes[i] = i
	}
	slices.SortFunc(indexes, func(a, b int) int { return cmp.Compare(names[a], names[b]) })
	return indexes
}

// stepsPerName is how many cheap steps a name counts as, since it may be long.
const stepsPerName = 64

// numberNodes maps the numbers of the batch's texts to node ids. It returns the
// new nodes too, in order of id, with their type ids, and yet to be stored.
func (l *loader) numberNodes() (nodes []NodeID, fresh []bulk.Name) {
	const workingBytes = 2*32 + 2*bulk.RecordBytes + 8
	l.work.Need(workingBytes * l.batch.edges.TextCount())
	names, types := l.splitTexts()
	bulk.SortNames(l.work, names)

	d := &l.tx.dictionary
	isFirstLoad := d.NodeBound() == 0
	nodes = make([]NodeID, len(names))
	fresh = names[:0]
	var key nameKey
	for i, name := range names {
		l.work.Poll(i * stepsPerName)
		typ := types[name.Type]
		var n NodeID
		var found bool
		if !isFirstLoad {
			n, found = d.lookUp(key.of(typ, name.Name), typ)
		}
		if !found {
			n = d.newID(typ, name.Name)
			fresh = append(fresh, bulk.Name{Name: name.Name, Type: uint32(typ)})
		}
		nodes[name.Number] = n
	}
	return nodes, fresh
}

// splitTexts lists the batch's texts and makes their types. A name's Type is the
// rank of its type by name, and an index into the second result.
func (l *loader) splitTexts() ([]bulk.Name, []TypeID) {
	names := make([]bulk.Name, 0, l.batch.edges.TextCount())
	numbers := map[string]uint32{}
	size := 0
	for number, text := range l.batch.edges.TakeTexts() {
		l.work.Poll(len(names))
		typeName, name := Split(text)
		typ, ok := numbers[string(typeName)]
		if !ok {
			typ = uint32(len(numbers))
			numbers[string(typeName)] = typ
		}
		names = append(names, bulk.Name{Name: name, Type: typ, Number: number})
		size += len(name) + min(len(name), maxTruncatedKey)
	}
	l.work.Need(size + size/4) // in blocks
	typeNames := slices.Sorted(maps.Keys(numbers))
	ranks := make([]uint32, len(numbers))
	for rank, name := range typeNames {
		ranks[numbers[name]] = uint32(rank)
	}
	for i := range names {
		names[i].Type = ranks[names[i].Type]
	}
	return names, internAll(typeNames, l.tx.InternType)
}

func storeNodes(work task.Task, w nameWriter, fresh []bulk.Name, first NodeID) {
	var key nameKey
	for i, name := range fresh {
		work.Poll(i * stepsPerName)
		node := Node{first + NodeID(i), TypeID(name.Type), name.Name}
		w.add(key.of(node.Type, node.Name), node)
	}
	w.texts.flush()
}

func (l *loader) setProperties(properties *bulk.Notes) (changed int) {
	var assignments []assignment
	for edge, notes := range properties.ByEdge(l.work, l.tx.edgeStore.shape()) {
		assignments = assignments[:0]
		for _, note := range notes {
			assignments = append(assignments, assignment{l.batch.properties.names[note.Number], note.Value})
		}
		changed += l.tx.propertyStore.assign(edgeOf(edge), assignments...)
	}
	return changed
}
