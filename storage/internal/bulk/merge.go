package bulk

import (
	"iter"

	"github.com/kgdb/kgdb/internal/ids"
	"github.com/kgdb/kgdb/internal/radix"
	"github.com/kgdb/kgdb/storage/internal/spill"
	"github.com/kgdb/kgdb/storage/internal/task"
	"github.com/kgdb/kgdb/storage/internal/triples"
)

// Graph is what sorting needs to know of the graph that edges go into.
type Graph struct {
	// NodeBound is above every node id.
	NodeBound ids.Node
	// Symmetric has an entry for each relation id. A symmetric pair is stored with
	// the smaller id as its source, and has the forward step in both rows.
	Symmetric []bool
}

// sort orders edges as they are stored, and keeps the order of repeats. spare is
// as long as records. It returns the one of the two that is sorted, and then the other.
func (g Graph) sort(work task.Task, records, spare []radix.Record) (sorted, other []radix.Record) {
	inOrder := true
	for i := range records {
		work.Poll(i)
		r := &records[i]
		if r[targetField] < r[sourceField] && g.Symmetric[r[relationField]] {
			r[sourceField], r[targetField] = r[targetField], r[sourceField]
		}
		inOrder = inOrder && (i == 0 || !edgeOf(r, 0).Below(edgeOf(&records[i-1], 0)))
	}
	if !inOrder {
		records, spare = sortBy(work, records, spare, targetField, uint32(g.NodeBound-1))
		records, spare = sortBy(work, records, spare, sourceField, uint32(g.NodeBound-1))
		records, spare = sortBy(work, records, spare, relationField, uint32(len(g.Symmetric)-1))
	}
	return records, spare
}

// arcOut returns an edge as its source sees it.
func (g Graph) arcOut(r *radix.Record, weight float64) triples.Triple {
	return triples.New(r[sourceField], ids.Relation(r[relationField]).Forward(), r[targetField], weight)
}

// arcIn returns an edge as its target sees it.
func (g Graph) arcIn(r *radix.Record, weight float64) triples.Triple {
	relation := ids.Relation(r[relationField])
	step := relation.Backward()
	if g.Symmetric[relation] {
		step = relation.Forward()
	}
	return triples.New(r[targetField], step, r[sourceField], weight)
}

// Precedence says which of an edge's weights a merge keeps.
type Precedence uint8

// The weights that may count.
const (
	LastGiven Precedence = iota
	HighestGiven
	HighestGivenOrStored
)

// Merge stores edges, and deletes those whose weight is 0. Give it a List, or call
// Collect or Batch.Feed, and then call Edges and Rows.
type Merge struct {
	Task  task.Task
	Space *spill.Space
	Graph Graph
	Keep  Precedence
	// List has the edges that are in memory. The merge uses it up.
	List EdgeList
	// Between is called now and then between two edits, when the caller may spill its blocks.
	Between func()

	// spare and copied are room for sorting List.
	spare, copied []radix.Record
	// runs have the edges that came before those in List, in store.
	runs  []tripleRun
	store *spill.Store
}

const (
	// bytesPerListed is what an edge takes while its list is sorted: three records and two weights.
	bytesPerListed = 3*RecordBytes + 2*8
	// editsBetween is how many edits pass between two calls of Between.
	editsBetween = 256
)

// listLimit is how many edges are sorted in memory at once.
func (m *Merge) listLimit() int { return m.Space.Share(stageParts) / bytesPerListed }

// Collect gives the merge some edges, most of which have the weight plain. count is how many.
func (m *Merge) Collect(edges iter.Seq[triples.Triple], count int, plain float64) {
	room := max(1, min(count, m.listLimit()))
	m.Space.Use(RecordBytes * room)
	m.List = NewEdgeList(room, plain)
	for edge := range edges {
		m.Task.Poll(m.List.Len())
		if m.List.Len() == room {
			m.spill(m.sortEdges())
		}
		m.List.Add(edge)
	}
}

// roomLike makes *room as long as List. All lists get one capacity, since sorting exchanges them.
func (m *Merge) roomLike(room *[]radix.Record) []radix.Record {
	if capacity := cap(m.List.records); cap(*room) < capacity {
		m.Space.Use(RecordBytes * capacity)
		*room = make([]radix.Record, capacity)
	}
	return (*room)[:m.List.Len()]
}

// sortEdges returns List as a run of edges.
func (m *Merge) sortEdges() []tripleRun {
	m.List.records, m.spare = m.Graph.sort(m.Task, m.List.records, m.roomLike(&m.spare))
	return []tripleRun{listRun(m.List.records, m.List.weights, edgeOf)}
}

// sortArcs returns List, which is in the order of edges, as runs of arcs: by source and by target.
func (m *Merge) sortArcs() []tripleRun {
	lastNode := uint32(m.Graph.NodeBound - 1)
	task.Copy(m.Task, m.roomLike(&m.copied), m.List.records)
	m.copied, m.spare = sortBy(m.Task, m.roomLike(&m.copied), m.roomLike(&m.spare), targetField, lastNode)
	m.List.records, m.spare = sortBy(m.Task, m.List.records, m.spare, sourceField, lastNode)
	return []tripleRun{
		listRun(m.List.records, m.List.weights, m.Graph.arcOut),
		listRun(m.copied, m.List.weights, m.Graph.arcIn),
	}
}

// spill moves the runs of List to the store, and empties List.
func (m *Merge) spill(runs []tripleRun) {
	if m.store == nil {
		m.store = m.Space.NewStore()
	}
	var jobs []func()
	for i, run := range runs {
		jobs = append(jobs, func() { runs[i] = run.moveTo(m.Task, m.store) })
	}
	m.Task.Together(jobs...)
	m.runs = append(m.runs, runs...)
	m.List.records = m.List.records[:0]
	m.List.weights = m.List.weights[:1]
}

// eachDistinct merges the stored runs with those that are still in memory, and visits
// each triple once, with the weight that counts.
func (m *Merge) eachDistinct(last []tripleRun, visit func(triples.Triple)) (distinct int) {
	if m.store != nil {
		defer m.store.Close()
	}
	read := mergeRuns(append(m.runs, last...))
	m.runs = nil
	m.store = nil
	held := triples.Triple{Run: triples.NoRun} // until all its repeats are known
	release := func() {
		if held.Run != triples.NoRun {
			visit(held)
			distinct++
		}
	}
	buffer := make([]triples.Triple, editsBetween)
	for count := read(buffer); count > 0; count = read(buffer) {
		m.Task.Check()
		m.Between()
		for _, t := range buffer[:count] {
			if !t.Is(held) {
				release()
				held = t
			} else if m.Keep == LastGiven || t.Weight > held.Weight {
				held.Weight = t.Weight
			}
		}
	}
	release()
	return distinct
}

// Edges edits the set of (relation, source, target). It calls changed for each
// edge whose weight was another, and returns how many distinct edges it has met.
func (m *Merge) Edges(set *triples.Editor, changed func(edge triples.Triple, was float64)) (distinct int) {
	last := m.sortEdges()
	if len(m.runs) > 0 {
		m.spill(last)
		last = nil
	}
	// List now collects the edges that concern the rows. If it is also the only run,
	// then it overwrites only what has been read, and cannot fill up.
	m.List = EdgeList{records: m.List.records[:0], weights: []float64{m.List.weights[0]}}
	distinct = m.eachDistinct(last, func(edge triples.Triple) {
		was := set.Take(edge)
		if m.Keep == HighestGivenOrStored {
			edge.Weight = max(edge.Weight, was)
		}
		set.Put(edge, was)
		if edge.Weight == was {
			return
		}
		changed(edge, was)
		if m.List.Len() == cap(m.List.records) {
			m.spill(m.sortArcs())
		}
		m.List.Add(edge)
	})
	set.Close()
	return distinct
}

// storedEdgeBytes is about what an edge's three entries take in blocks,
// with the stored triples that share them.
const storedEdgeBytes = 26

// Rows edits the set of (node, step, neighbour), and calls changed for each arc.
func (m *Merge) Rows(set *triples.Editor, changed func(arc triples.Triple, at triples.Site)) {
	m.Space.Use(storedEdgeBytes * m.List.Len())
	last := m.sortArcs()
	m.List = EdgeList{}
	m.spare = nil
	m.copied = nil
	// A symmetric loop is the one arc that comes twice.
	m.eachDistinct(last, func(arc triples.Triple) { changed(arc, set.Set(arc)) })
	set.Close()
}
