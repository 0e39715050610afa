package exec

import (
	"slices"
	"sync/atomic"

	"golang.org/x/sys/cpu"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/internal/parallel"
	"github.com/kgdb/kgdb/storage"
)

// nodesPerShare is small, because a few hubs may hold much of the work.
const nodesPerShare = 512

// ParallelCount runs copies of a counting subplan that starts with a scan, on
// shares of the scanned nodes (morsel-driven parallelism: Leis et al. 2014). The
// copies read nothing but arrays.
type ParallelCount struct {
	Stage
	Copies []*Subplan
}

func (p *ParallelCount) reset(e extent) {
	for _, c := range p.Copies {
		c.reset(e)
	}
}

func (p *ParallelCount) push(m *Machine, ways uint64) bool {
	m.large = true // The workers charge for buffers that the copies keep.
	var readers []*Reader
	for _, c := range p.Copies {
		readers = appendReaders(readers, c)
	}
	loadOnce(m, readers)
	var claimed atomic.Int64
	counts := make([]uint64, len(p.Copies))
	parallel.Run(len(p.Copies), func(i int) {
		worker := &Machine{Env: m.Env, words: slices.Clone(m.words), lists: m.lists}
		counts[i] = countShares(worker, p.Copies[i], &claimed)
	})
	var total uint64
	for _, count := range counts {
		total = plus(total, count)
	}
	return total == 0 || p.pass(m, times(ways, total))
}

func countShares(m *Machine, s *Subplan, claimed *atomic.Int64) (total uint64) {
	scan := s.branches[0].scan()
	for nodes := scan.arrays.Nodes; ; {
		end := int(claimed.Add(nodesPerShare))
		if end-nodesPerShare >= len(nodes) {
			return total
		}
		scan.share = nodes[end-nodesPerShare : min(end, len(nodes))]
		total = plus(total, s.count(m))
	}
}

// appendReaders appends the readers that an operator uses for each binding.
func appendReaders(readers []*Reader, o Operator) []*Reader {
	var inner []*Pipeline
	switch o := o.(type) {
	case *Probe:
		readers = append(readers, &o.Reader)
	case *Extend:
		for i := range o.Cursors {
			if o.Cursors[i].List == nil {
				readers = append(readers, &o.Cursors[i].Reader)
			}
		}
	case *Subplan:
		inner = o.branches
	case *Union:
		inner = o.branches
	case *Optional:
		inner = []*Pipeline{o.inner}
	}
	for _, p := range inner {
		for _, operator := range p.Operators {
			readers = appendReaders(readers, operator)
		}
	}
	return readers
}

// loadOnce changes all the readers to arrays. Those of one step share them, even if the cache has no room.
func loadOnce(m *Machine, readers []*Reader) {
	type step struct {
		storage.RelationID
		storage.Direction
	}
	loaded := map[step]*storage.Adjacency{}
	for _, r := range readers {
		s := step{m.Relation(r.Relation), r.Direction}
		if m.Tx.Relation(s.RelationID).Symmetric {
			s.Direction = storage.Forward
		}
		r.use(s.RelationID, loaded[s])
		halt.On(r.load(m))
		loaded[s] = r.arrays
	}
}

// IsDivisible reports whether the pipeline can run apart on shares of what its
// first operator gives: no operator need compare the bindings of two shares.
func (p *Pipeline) IsDivisible() bool {
	return !slices.ContainsFunc(p.distincts, func(d *Distinct) bool { return len(d.seen.Prefix) == 0 })
}

// Source returns the subquery whose rows the pipeline starts from, or nil.
func (p *Pipeline) Source() *bind.Subquery {
	if j, ok := p.first.(*Join); ok && j.method == Stream {
		return j.subquery
	}
	return nil
}

// scan returns the end of a relation that the pipeline starts from, or nil.
func (p *Pipeline) scan() *Cursor {
	if e, ok := p.first.(*Extend); ok && e.Cursors[0].From == bind.NoSlot && e.Cursors[0].List == nil {
		return &e.Cursors[0]
	}
	return nil
}

// Scanned returns the nodes that the pipeline starts from, if it is sure to read them from arrays.
func (p *Pipeline) Scanned(m *Machine) []storage.NodeID {
	scan := p.scan()
	if scan == nil || scan.Expected <= freeReads {
		return nil
	}
	if scan.open(m); scan.arrays == nil {
		return nil
	}
	return scan.arrays.Nodes
}

// Restrict makes the pipeline start from a part of what Scanned returns, until it is reset.
func (p *Pipeline) Restrict(nodes []storage.NodeID) { p.scan().share = nodes }

// inParallel does some jobs, each on a machine that has only a transaction of its own.
func (m *Machine) inParallel(jobs int, do func(worker *Machine, job int)) {
	type worker struct {
		Machine
		_ cpu.CacheLinePad // since each writes to its machine all the time
	}
	workers := make([]worker, min(jobs, m.Threads()))
	for i := range workers {
		workers[i].Machine = Machine{Env: m.Env, Tx: m.Tx.Fork()}
		defer workers[i].Tx.Rollback()
	}
	parallel.Each(len(workers), jobs, func(i, job int) {
		do(&workers[i].Machine, job)
	})
	for i := range workers {
		m.charge(int(workers[i].owed))
	}
}

// StarCount counts the matches of edges that meet at one variable and share no
// other: the sum over nodes of the product of their degrees. One pass over each
// relation gives those, with no sort and no arrays of neighbours.
type StarCount struct {
	Stage
	// Arms are the steps that lead out from the centre.
	Arms []bind.Step
}

func (s *StarCount) push(m *Machine, ways uint64) bool {
	const degreeBytes = 4
	size := int64(degreeBytes * m.Tx.NodeBound() * len(s.Arms))
	halt.On(m.Env.Reserve(size))
	defer m.Env.Release(size)
	degrees := make([][]uint32, len(s.Arms))
	m.inParallel(len(s.Arms), func(worker *Machine, i int) {
		degrees[i] = degreesOf(worker, m.Relation(s.Arms[i].Relation), s.Arms[i].Direction)
	})
	var total uint64
	for n := range degrees[0] {
		m.tick(1)
		product := uint64(1)
		for _, arm := range degrees {
			product = times(product, uint64(arm[n]))
		}
		total = plus(total, product)
	}
	return total == 0 || s.pass(m, times(ways, total))
}

// degreesOf returns, by node, how many others r reaches in direction d.
func degreesOf(m *Machine, r storage.RelationID, d storage.Direction) []uint32 {
	degrees := make([]uint32, m.Tx.NodeBound())
	if arrays := m.Tx.CachedAdjacency(r, d); arrays != nil {
		for i, n := range arrays.Nodes {
			m.tick(1)
			degrees[n] = arrays.Offsets[i+1] - arrays.Offsets[i]
		}
		return degrees
	}
	symmetric := m.Tx.Relation(r).Symmetric
	for e := range m.Tx.Edges(r) {
		if m.tick(1); d == storage.Backward {
			e.Source, e.Target = e.Target, e.Source
		}
		if degrees[e.Source]++; symmetric && e.Source != e.Target {
			degrees[e.Target]++
		}
	}
	return degrees
}
