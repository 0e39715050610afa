package storage

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// fact is an edge by name. In a symmetric relation its source sorts first.
type fact struct{ source, relation, target string }

// model is the naive database that the real one must agree with.
type model struct {
	edges     map[fact]float64
	symmetric map[string]bool
	blobs     map[string]string
}

func newModel() model { return model{map[fact]float64{}, map[string]bool{}, map[string]string{}} }

func (m model) clone() model {
	return model{maps.Clone(m.edges), maps.Clone(m.symmetric), maps.Clone(m.blobs)}
}

func (m model) stored(f fact) fact {
	if m.symmetric[f.relation] && f.target < f.source {
		f.source, f.target = f.target, f.source
	}
	return f
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func got[T any](value T, err error) T {
	must(err)
	return value
}

func openAt(t testing.TB, path string, options Options) *DB {
	t.Helper()
	db, err := Open(path, options)
	ok(t, err)
	t.Cleanup(func() { ok(t, db.Close()) })
	return db
}

func transact(t testing.TB, db *DB, writable bool, fn func(tx *Tx)) error {
	tx, err := db.Begin(t.Context(), writable)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	return Guard(func() error { fn(tx); return tx.Commit() })
}

func (tx *Tx) edgeOf(f fact, weight float64) Edge {
	return Edge{got(tx.Intern(f.source)), got(tx.InternRelation(f.relation)), got(tx.Intern(f.target)), weight}
}

// differs reads tx in every way there is, and describes the first difference from m.
func (m model) differs(t testing.TB, tx *Tx) error {
	arcs, nodes := map[fact]float64{}, map[string]bool{}
	for f, weight := range m.edges {
		back := "^" + f.relation
		if m.symmetric[f.relation] {
			back = f.relation
		}
		arcs[f], arcs[fact{f.target, back, f.source}] = weight, weight
		nodes[f.source], nodes[f.target] = true, true
	}
	blobs := map[string]string{}
	for name, size := range tx.Blobs("") {
		data, _ := tx.Blob(name)
		blobs[name] = string(data[:size])
	}
	switch {
	case !maps.Equal(blobs, m.blobs):
		return fmt.Errorf("%d blobs differ from the %d expected", len(blobs), len(m.blobs))
	case !maps.Equal(m.readEdges(tx), m.edges):
		return fmt.Errorf("%d edges differ from the %d expected", len(m.readEdges(tx)), len(m.edges))
	case !maps.Equal(readRows(tx), arcs):
		return fmt.Errorf("%d arcs differ from the %d expected", len(readRows(tx)), len(arcs))
	}
	return cmp.Or(nodesDiffer(tx, nodes), adjacencyDiffers(t, tx))
}

func (m model) readEdges(tx *Tx) map[fact]float64 {
	edges := map[fact]float64{}
	for r := range tx.Relations() {
		for e := range tx.Edges(r.ID) {
			edges[m.stored(fact{tx.Text(e.Source), r.Name, tx.Text(e.Target)})] += tx.Weight(e.Source, r.ID, e.Target)
		}
	}
	return edges
}

func readRows(tx *Tx) map[fact]float64 {
	arcs := map[fact]float64{}
	for n := range NodeID(tx.NodeBound()) {
		for arc := range tx.Row(n) {
			name := strings.Repeat("^", int(arc.Direction)) + tx.Relation(arc.Relation).Name
			arcs[fact{tx.Text(n), name, tx.Text(arc.Neighbour)}] += arc.Weight
		}
	}
	return arcs
}

func nodesDiffer(tx *Tx, want map[string]bool) error {
	byID, byName, types := slices.Collect(tx.Nodes()), slices.Collect(tx.NodesByName("")), tx.NodeTypes()
	if len(byID) != len(want) || len(byName) != len(want) || tx.NodeCount() != len(want) {
		return fmt.Errorf("%d nodes by id, %d by name, %d counted, want %d", len(byID), len(byName), tx.NodeCount(), len(want))
	}
	for _, node := range slices.Concat(byID, byName) {
		text := tx.Text(node.ID)
		typ, name := Split(text)
		if n, live := tx.Node(text); !want[text] || !live || n != node.ID || name != string(node.Name) ||
			tx.Types()[node.Type].Name != typ || types[n] != node.Type || tx.TypeOf(n) != node.Type || !slices.Contains(tx.Named(name), n) {
			return fmt.Errorf("node %d, %.40q, does not read back", node.ID, text)
		}
	}
	return nil
}

func adjacencyDiffers(t testing.TB, tx *Tx) error {
	for r := range tx.Relations() {
		for d := range Backward + 1 {
			a := got(tx.Adjacency(t.Context(), r.ID, d, nil))
			for n := range NodeID(tx.NodeBound() + 1) {
				at, end := a.Span(n)
				for to, weight := range tx.Neighbours(n, r.ID, d) {
					if at >= end || a.Neighbours[at] != to || a.Weights == nil && weight != 1 || a.Weights != nil && a.Weights[at] != weight {
						return fmt.Errorf("the arrays of %.40q differ at node %d", r.Name, n)
					}
					at++
				}
				if at != end || len(a.Nodes) != r.Ends[d].Nodes {
					return fmt.Errorf("the arrays of %.40q have too much at node %d", r.Name, n)
				}
			}
		}
	}
	return nil
}

// workload makes the same random changes to a database and a model.
type workload struct {
	*rand.Rand
	t     testing.TB
	nodes int
}

func (w workload) node() string {
	n := w.IntN(1 + w.IntN(w.nodes))
	name := fmt.Sprint("n", n/3)
	switch n / 3 % 40 {
	case 7:
		name = strings.Repeat("long ", 26+n%7*90) + name
	case 9:
		name = "n1\x00" + name
	}
	return []string{"", "a:", "b:"}[n%3] + name
}

func (w workload) relation() string {
	return []string{"r", "r", "r", "s", "t", strings.Repeat("u", 2000)}[w.IntN(6)]
}

func (w workload) fact() (fact, float64) {
	return fact{w.node(), w.relation(), w.node()}, []float64{1, 1, 1, 1, 1, 1, 3, 256, w.Float64() + 1e-9}[w.IntN(9)]
}

func (w workload) change(tx *Tx, m model) {
	switch kind := w.IntN(40); {
	case kind < 24:
		w.put(tx, m)
	case kind < 30:
		w.delete(tx, m, 1+w.IntN(3))
	case kind < 31:
		w.delete(tx, m, len(m.edges)*w.IntN(5)/4)
	case kind < 35:
		w.load(tx, m)
	case kind < 38:
		w.blob(tx, m)
	default:
		w.alter(tx, m, kind == 38)
	}
}

func (w workload) put(tx *Tx, m model) {
	f, weight := w.fact()
	want := Reweighted
	switch m.edges[m.stored(f)] {
	case 0:
		want = Added
	case weight:
		want = Unchanged
	}
	if change := tx.Put(tx.edgeOf(f, weight)); change != want {
		w.t.Fatalf("Put gave change %d, want %d", change, want)
	}
	m.edges[m.stored(f)] = weight
}

func (w workload) delete(tx *Tx, m model, count int) {
	facts := slices.SortedFunc(maps.Keys(m.edges), func(a, b fact) int {
		return cmp.Or(cmp.Compare(a.source, b.source), cmp.Compare(a.relation, b.relation), cmp.Compare(a.target, b.target))
	})
	for _, i := range w.Perm(len(facts))[:min(count, len(facts))] {
		e := tx.edgeOf(facts[i], 0)
		if !tx.Delete(e.Source, e.Relation, e.Target) || tx.Delete(e.Source, e.Relation, e.Target) {
			w.t.Fatal("Delete misreported its effect")
		}
		delete(m.edges, facts[i])
	}
}

func (w workload) load(tx *Tx, m model) {
	highest, before := w.IntN(2) == 0, maps.Clone(m.edges)
	batch := NewBatch(BatchOptions{KeepHighest: highest, Threads: 2})
	parts := []*Part{batch.Part(0), batch.Part(1)}
	rows := w.IntN(3 * w.nodes)
	for i := range rows {
		f, weight := w.fact()
		must(parts[2*i/rows].Add([]byte(f.source), []byte(f.relation), []byte(f.target), weight))
		if f = m.stored(f); !highest || weight > m.edges[f] {
			m.edges[f] = weight
		}
	}
	must(cmp.Or(parts[1].Close(), parts[0].Close()))
	want := Loaded{Added: len(m.edges) - len(before), FirstNew: NodeID(tx.NodeBound())}
	for f, weight := range before {
		want.Reweighted += present(m.edges[f] - weight)
	}
	want.Duplicates = rows - want.Added - want.Reweighted
	if loaded := got(tx.Load(w.t.Context(), batch)); loaded != want {
		w.t.Fatalf("Load gave %+v, want %+v", loaded, want)
	}
}

func (w workload) blob(tx *Tx, m model) {
	name := strings.Repeat("blob", 1+w.IntN(3)*150) + strings.Repeat("+", w.IntN(2))
	if w.IntN(3) == 0 {
		tx.DeleteBlob(name)
		delete(m.blobs, name)
		return
	}
	sizes := []int{0, 10, pieceSize(blobDataKey(name)), w.IntN(80000)}
	data := make([]byte, sizes[w.IntN(len(sizes))])
	for i := range data {
		data[i] = byte(w.Uint32())
	}
	must(tx.PutBlob(name, data))
	m.blobs[name] = string(data)
}

// alter drops a relation or makes it symmetric.
func (w workload) alter(tx *Tx, m model, drop bool) {
	name := w.relation()
	r := got(tx.InternRelation(name))
	if m.symmetric[name] = !drop; drop {
		must(tx.DropRelation(w.t.Context(), r))
	} else {
		must(tx.Declare(w.t.Context(), r, Declaration{Symmetric: true}))
	}
	for f, weight := range maps.Clone(m.edges) {
		if f.relation != name {
			continue
		}
		if stored := m.stored(f); drop {
			delete(m.edges, f)
		} else if stored != f {
			delete(m.edges, f)
			m.edges[stored] = max(weight, m.edges[stored])
		}
	}
}

func (m model) verify(t testing.TB, tx *Tx) {
	t.Helper()
	ok(t, Guard(func() error { return cmp.Or(m.differs(t, tx), tx.Check(t.Context())) }))
}

// TestAgainstModel also keeps an old snapshot open throughout, under a cache
// too small to hide a mistake in pinning.
func TestAgainstModel(t *testing.T) {
	for seed, nodes := range []int{6, 60, 400, 2500} {
		if testing.Short() && nodes > 100 {
			continue
		}
		t.Run(fmt.Sprint(nodes), func(t *testing.T) {
			runWorkload(t, workload{rand.New(rand.NewPCG(uint64(seed), 1)), t, nodes}, max(20, 120-nodes/5))
		})
	}
}

func runWorkload(t *testing.T, w workload, rounds int) {
	path, options := filepath.Join(t.TempDir(), "db"), Options{CacheBytes: 64 << 10}
	db, m := openAt(t, path, options), newModel()
	old, oldModel := got(db.Begin(t.Context(), false)), m
	for range rounds {
		tx, next := got(db.Begin(t.Context(), true)), m.clone()
		for range 1 + w.IntN(4) {
			w.change(tx, next)
		}
		if w.IntN(4) == 0 {
			next.verify(t, tx)
		} else if w.nodes < 100 { // often enough for the arrays to be patched
			ok(t, adjacencyDiffers(t, tx))
		}
		if w.IntN(6) > 0 {
			ok(t, tx.Commit())
			m = next
		}
		tx.Rollback()
		if w.nodes < 100 {
			ok(t, transact(t, db, false, func(tx *Tx) { must(adjacencyDiffers(t, tx)) }))
		}
		switch event := w.IntN(16); event {
		case 0:
			_, _, err := db.Compact(t.Context())
			ok(t, err)
		case 1, 2, 3:
			oldModel.verify(t, old)
			old.Rollback()
			if event == 1 { // as a kill would, which leaves the journal to be replayed
				ok(t, db.current.store.file.close())
			}
			if event < 3 {
				ok(t, db.Close())
				db = openAt(t, path, options)
			}
			old, oldModel = got(db.Begin(t.Context(), false)), m
		}
	}
	old.Rollback()
	ok(t, transact(t, db, false, func(tx *Tx) { m.verify(t, tx) }))
}
