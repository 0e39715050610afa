package match

import (
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/storage"
)

// nodesPerShare is small, because a few hubs may hold much of the work.
const nodesPerShare = 512

// parallelCount runs copies of a counting subplan that starts with a scan, on
// shares of the scanned nodes. The copies read nothing but arrays.
type parallelCount struct {
	stage
	copies []*subplan
}

func (p *parallelCount) run(m *machine, ways uint64) bool {
	m.large = true // so the copies run once, and need no release
	var readers []*reader
	for _, c := range p.copies {
		readers = appendReaders(readers, c)
	}
	loadTogether(m, readers)
	var group errgroup.Group
	var claimed atomic.Int64
	counts := make([]uint64, len(p.copies))
	for i, c := range p.copies {
		worker := &machine{env: m.env, values: slices.Clone(m.values)}
		group.Go(func() (err error) {
			defer catch(&err)
			counts[i] = countShares(worker, c, &claimed)
			return nil
		})
	}
	must(group.Wait())
	var total uint64
	for _, count := range counts {
		total = plus(total, count)
	}
	return total == 0 || p.pass(m, times(ways, total))
}

func countShares(m *machine, s *subplan, claimed *atomic.Int64) (total uint64) {
	scan := &s.steps[0].(*extend).cursors[0]
	var share []storage.NodeID
	scan.list = func(*machine) []storage.NodeID { return share }
	for nodes := scan.arrays.Nodes; ; {
		end := int(claimed.Add(nodesPerShare))
		if end-nodesPerShare >= len(nodes) {
			return total
		}
		share = nodes[end-nodesPerShare : min(end, len(nodes))]
		total = plus(total, s.count(m))
	}
}

// appendReaders appends the readers of the kinds of step that a copy may have.
func appendReaders(readers []*reader, s step) []*reader {
	switch s := s.(type) {
	case *probe:
		readers = append(readers, &s.reader)
	case *extend:
		for i := range s.cursors {
			if s.cursors[i].list == nil {
				readers = append(readers, &s.cursors[i].reader)
			}
		}
	case *subplan:
		for _, inner := range s.steps {
			readers = appendReaders(readers, inner)
		}
	}
	return readers
}

// loadTogether changes all the readers to arrays, building several at once.
func loadTogether(m *machine, readers []*reader) {
	type key struct {
		storage.RelationID
		storage.Direction
	}
	alike := map[key][]*reader{}
	for _, r := range readers {
		k := key{m.relation(r.relation), r.direction}
		if m.tx.Relation(k.RelationID).Symmetric {
			k.Direction = storage.Forward
		}
		alike[k] = append(alike[k], r)
	}
	var group errgroup.Group
	group.SetLimit(m.env.Threads)
	snapshot := shareSnapshot(m)
	for k, users := range alike {
		group.Go(func() error {
			return snapshot.read(func(worker *machine) {
				arrays, err := worker.tx.Adjacency(m.env.Ctx, k.RelationID, k.Direction, m.env.Reserve)
				must(err)
				for _, r := range users {
					r.ready, r.id, r.arrays = true, k.RelationID, arrays
				}
			})
		})
	}
	must(group.Wait())
}

// sharedSnapshot lets goroutines read the graph that tx sees. A transaction
// serves one at a time, so each begins its own while that shows the same graph.
type sharedSnapshot struct {
	env     *stmt.Env
	version uint64
	dirty   bool
	turn    sync.Mutex
	tx      *storage.Tx
}

func shareSnapshot(m *machine) *sharedSnapshot {
	return &sharedSnapshot{env: m.env, tx: m.tx, version: m.tx.Version(), dirty: m.tx.Dirty()}
}

func (s *sharedSnapshot) read(fn func(*machine)) error {
	tx, err := s.env.Store.Begin(s.env.Ctx, false)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if s.dirty || tx.Version() != s.version {
		s.turn.Lock()
		defer s.turn.Unlock()
		tx = s.tx
	}
	return storage.Guard(func() (err error) {
		defer catch(&err)
		fn(&machine{env: s.env, tx: tx})
		return nil
	})
}
