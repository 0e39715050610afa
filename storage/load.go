package storage

import (
	"bytes"
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/storage/internal/bulk"
	"github.com/kgdb/kgdb/storage/internal/codec"
	"github.com/kgdb/kgdb/storage/internal/kv"
	"github.com/kgdb/kgdb/storage/internal/spill"
	"github.com/kgdb/kgdb/storage/internal/task"
	"github.com/kgdb/kgdb/storage/internal/triples"
)

// Loaded is the outcome of Load. Added, Reweighted and Duplicates sum to the batch's edges.
type Loaded struct {
	Added, Reweighted, Duplicates int
	// PropertiesSet counts the properties that are new or have another value.
	PropertiesSet int
	// FirstNew is the lowest id that Load gave out: the new nodes run from it to NodeBound.
	FirstNew NodeID
}

// Load merges b into the graph and closes it. Relations that do not exist are
// made, so declare symmetric ones first. New relations, types and nodes get
// their ids in order of name, whatever the order of the batch. After an error,
// roll tx back.
func (tx *Tx) Load(ctx context.Context, b *Batch) (loaded Loaded, err error) {
	defer b.Close()
	defer halt.Catch(&err)
	tx.session.mustWrite()
	halt.On(b.Sort(ctx))
	tx.FlushBuffer()
	tx.session.journal.overflow()
	defer tx.session.kv.Limit(b.space.Share(bulk.BlockParts))()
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
	fresh := l.batch.space.NewStore()
	to := bulk.IDs{Relations: internAll(l.batch.relations.names, l.tx.InternRelation)}
	internAll(l.batch.edges.Types(), l.tx.InternType)
	var newNodes *spill.Reader
	to.Nodes, newNodes = l.numberNodes(fresh.NewWriter())
	keep := bulk.LastGiven
	if l.batch.options.KeepHighest {
		keep = bulk.HighestGivenOrStored
	}
	l.tx.dictionary.edits.names.texts.close()
	storeNames := func(side *kv.Tx) {
		defer fresh.Close()
		l.storeNodes(side, newNodes, loaded.FirstNew)
	}
	l.tx.session.kv.WriteBeside(l.work, []kv.Keyspace{nameSpace, textSpace}, storeNames, func() {
		m := l.tx.edgeStore.newMerge(l.work, l.batch.space, keep)
		given := l.batch.edges.Feed(m, to)
		effects := l.tx.edgeStore.merge(m)
		loaded.Added = effects[Added]
		loaded.Reweighted = effects[Reweighted]
		loaded.Duplicates = given - loaded.Added - loaded.Reweighted
		loaded.PropertiesSet = l.setProperties(l.batch.edges.Notes(l.work, m.Graph, to))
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

// numberNodes maps the numbers of the batch's texts to node ids. It writes the types
// and names of the new nodes, in order of id, and returns them for storeNodes.
func (l *loader) numberNodes(fresh *spill.Writer) (nodes []NodeID, newNodes *spill.Reader) {
	const bytesPerText = 8 // its id here, and its type in the dictionary
	count := l.batch.edges.TextBound()
	l.batch.space.Need(bytesPerText * count)
	nodes = make([]NodeID, count)
	d := &l.tx.dictionary
	d.newTypes = slices.Grow(d.newTypes, count)
	isFirstLoad := d.NodeBound() == 0

	var last bulk.Name // n is its node
	var n NodeID
	var key nameKey
	var seen, storedBytes int
	for name := range l.batch.edges.Names() {
		l.work.Poll(seen * stepsPerName)
		seen++
		if !bytes.Equal(name.Name, last.Name) || !bytes.Equal(name.Type, last.Type) {
			last.Name = append(last.Name[:0], name.Name...)
			last.Type = append(last.Type[:0], name.Type...)
			typ, _ := l.tx.TypeNamed(string(name.Type))
			found := false
			if !isFirstLoad {
				n, found = d.lookUp(key.of(typ, name.Name), typ)
			}
			if !found {
				n = d.newID(typ, name.Name)
				fresh.Buffer = codec.AppendText(codec.AppendNumbers(fresh.Buffer, uint64(typ)), name.Name)
				fresh.EndRecord()
				storedBytes += len(name.Name) + min(len(name.Name), maxTruncatedKey)
			}
		}
		nodes[name.Number] = n
	}
	l.batch.space.Use(storedBytes + storedBytes/4) // in blocks
	return nodes, fresh.Finish()
}

func (l *loader) storeNodes(side *kv.Tx, newNodes *spill.Reader, first NodeID) {
	w := newNameWriter(side)
	var key nameKey
	for i := 0; newNodes.More(); i++ {
		l.work.Poll(i * stepsPerName)
		node := Node{first + NodeID(i), TypeID(newNodes.Rest.Number()), newNodes.Rest.Text()}
		w.add(key.of(node.Type, node.Name), node)
		if side.IsOverLimit() {
			side.Spill(l.work)
		}
	}
	w.texts.flush()
}

// setProperties writes the record of each edge once.
func (l *loader) setProperties(notes iter.Seq2[triples.Triple, bulk.Note]) (changed int) {
	var edge triples.Triple
	var assignments []assignment // of edge, one for each name
	assign := func() {
		changed += l.tx.propertyStore.assign(edgeOf(edge), assignments...)
		assignments = assignments[:0]
		l.tx.session.spillIfLarge(l.work)
	}
	for next, note := range notes {
		// More names than a relation may have are about to be refused.
		if len(assignments) > 0 && !next.Is(edge) || len(assignments) > MaxPropertyNames {
			assign()
		}
		edge = next
		name := l.batch.properties.names[note.Number]
		at := slices.IndexFunc(assignments, func(a assignment) bool { return a.name == name })
		if at < 0 {
			at = len(assignments)
			assignments = slices.Grow(assignments, 1)[:at+1] // with the buffer of an earlier value
		}
		assignments[at] = assignment{name, append(assignments[at].value[:0], note.Value...)}
	}
	if len(assignments) > 0 {
		assign()
	}
	return changed
}
