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

	"github.com/kgdb/kgdb/storage/internal/kv"
	"github.com/kgdb/kgdb/storage/internal/memory"
)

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

// limits often leave so little memory that everything spills.
func (w workload) limits() Limits {
	return Limits{Threads: 2, Memory: []int64{0, 0, 4 << 10, 64 << 10}[w.IntN(4)]}
}

func (w workload) change(tx *Tx, m model) {
	defer m.dropOrphans()
	switch kind := w.IntN(57); {
	case kind >= 56:
		must(tx.IndexSources(w.t.Context(), got(tx.InternRelation(w.relation())), w.limits()))
	case kind >= 55:
		w.renameRelation(tx, m)
	case kind >= 51:
		w.renameNode(tx, m)
	case kind >= 50:
		w.makeGarbage(tx)
	case kind >= 40:
		w.editProperties(tx, m)
	case kind < 2:
		w.putAndDeleteAll(tx, m)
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
	put := tx.PutBuffered
	if w.IntN(8) == 0 {
		put = tx.Put
	}
	if change := put(tx.edgeOf(f, weight)); change != want {
		w.t.Fatalf("Put gave change %d, want %d", change, want)
	}
	m.edges[m.stored(f)] = weight
}

func (m model) sortedFacts() []fact {
	return slices.SortedFunc(maps.Keys(m.edges), func(a, b fact) int {
		return cmp.Or(cmp.Compare(a.source, b.source), cmp.Compare(a.relation, b.relation), cmp.Compare(a.target, b.target))
	})
}

func (w workload) property() (name, value string) {
	values := []string{"", "1", "2", "some text", "x", "y", "z", strings.Repeat("long", 200+w.IntN(400))}
	return fmt.Sprint("p", w.IntN(1+w.IntN(12))), values[w.IntN(len(values))]
}

func (w workload) editProperties(tx *Tx, m model) {
	facts := m.sortedFacts()
	for range min(len(facts), 1+w.IntN(8)) {
		f := facts[w.IntN(1+w.IntN(len(facts)))]
		e := tx.edgeOf(f, 0)
		name, value := w.property()
		key := factProperty{f, name}
		old, had := m.properties[key]
		if w.IntN(3) == 0 {
			if tx.DeleteProperty(e.Source, e.Relation, e.Target, name) != had {
				w.t.Fatal("DeleteProperty misreported its effect")
			}
			delete(m.properties, key)
			continue
		}
		if got(tx.SetProperty(e.Source, e.Relation, e.Target, name, value)) != (!had || old != value) {
			w.t.Fatal("SetProperty misreported its effect")
		}
		m.properties[key] = value
	}
}

// makeGarbage leaves enough dead names and types for the collector to start.
func (w workload) makeGarbage(tx *Tx) {
	for i := range 80 {
		got(tx.Intern(fmt.Sprintf("gone%d:%0900d", i, w.Uint32())))
	}
}

// rewrite changes every fact of m.
func (m model) rewrite(change func(fact) fact) {
	old := m.clone()
	clear(m.edges)
	clear(m.properties)
	for f, weight := range old.edges {
		m.edges[m.stored(change(f))] = weight
	}
	for p, value := range old.properties {
		m.properties[factProperty{m.stored(change(p.fact)), p.name}] = value
	}
}

func (w workload) renameNode(tx *Tx, m model) {
	from, to := w.node(), w.node()
	n, live := tx.Node(from)
	if !live {
		return
	}
	if _, taken := tx.Node(to); taken && from != to {
		wantError(w.t, tx.RenameNode(n, to), ErrInvalid)
		return
	}
	must(tx.RenameNode(n, to))
	if now, _ := tx.Node(to); now != n {
		w.t.Fatalf("node %d has become %d", n, now)
	}
	rename := func(text string) string {
		if text == from {
			return to
		}
		return text
	}
	m.rewrite(func(f fact) fact { return fact{rename(f.source), f.relation, rename(f.target)} })
}

func (w workload) renameRelation(tx *Tx, m model) {
	from, to := w.relation(), w.relation()+strings.Repeat("x", w.IntN(3))
	r := tx.RelationNamed(from)
	if r == nil || from == to {
		return
	}
	if tx.RelationNamed(to) != nil {
		wantError(w.t, tx.RenameRelation(r.ID, to), ErrInvalid)
		return
	}
	must(tx.RenameRelation(r.ID, to))
	m.symmetric[to], m.symmetric[from] = m.symmetric[from], false
	m.rewrite(func(f fact) fact {
		if f.relation == from {
			f.relation = to
		}
		return f
	})
}

func (w workload) delete(tx *Tx, m model, count int) {
	facts := m.sortedFacts()
	for _, i := range w.Perm(len(facts))[:min(count, len(facts))] {
		e := tx.edgeOf(facts[i], 0)
		if !tx.Delete(e.Source, e.Relation, e.Target) || tx.Delete(e.Source, e.Relation, e.Target) {
			w.t.Fatal("Delete misreported its effect")
		}
		delete(m.edges, facts[i])
	}
}

func (w workload) putAndDeleteAll(tx *Tx, m model) {
	var edges []Edge
	given := map[fact]float64{}
	for range w.IntN(3 * fewEdges) {
		f, weight := w.fact()
		edges, given[m.stored(f)] = append(edges, tx.edgeOf(f, weight)), max(weight, given[m.stored(f)])
	}
	var want [Reweighted + 1]int
	for f, weight := range given {
		want[effect(m.edges[f], weight)]++
		m.edges[f] = weight
	}
	if effects := got(tx.PutAll(w.t.Context(), slices.Clone(edges), Limits{})); effects != want {
		w.t.Fatalf("PutAll gave %v, want %v", effects, want)
	}
	edges, before := edges[:len(edges)*3/4], len(m.edges)
	for _, e := range edges {
		delete(m.edges, m.stored(fact{tx.Text(e.Source), tx.Relation(e.Relation).Name, tx.Text(e.Target)}))
	}
	if deleted := got(tx.DeleteAll(w.t.Context(), edges, Limits{})); deleted != before-len(m.edges) {
		w.t.Fatalf("DeleteAll gave %d, want %d", deleted, before-len(m.edges))
	}
}

func (w workload) load(tx *Tx, m model) {
	highest, before := w.IntN(2) == 0, m.clone()
	batch := tx.NewBatch(BatchOptions{KeepHighest: highest, Limits: w.limits()})
	parts := []*Part{batch.Part(0), batch.Part(1)}
	rows := w.IntN(3 * w.nodes)
	for i := range rows {
		f, weight := w.fact()
		must(parts[2*i/rows].Add([]byte(f.source), []byte(f.relation), []byte(f.target), weight))
		for w.IntN(5) == 0 {
			name, value := w.property()
			must(parts[2*i/rows].AddProperty(name, []byte(value)))
			m.properties[factProperty{m.stored(f), name}] = value
		}
		if f = m.stored(f); !highest || weight > m.edges[f] {
			m.edges[f] = weight
		}
	}
	must(cmp.Or(parts[1].Close(), parts[0].Close()))
	want := Loaded{Added: len(m.edges) - len(before.edges), FirstNew: NodeID(tx.NodeBound())}
	for f, weight := range before.edges {
		if m.edges[f] != weight {
			want.Reweighted++
		}
	}
	for p, value := range m.properties {
		if old, had := before.properties[p]; !had || old != value {
			want.PropertiesSet++
		}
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
	sizes := []int{0, 10, kv.PieceSize(blobDataKey(name)), w.IntN(80000)}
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
		must(tx.DropRelation(w.t.Context(), r, w.limits()))
	} else {
		must(tx.Declare(w.t.Context(), r, Declaration{Symmetric: true}, Limits{}))
	}
	for p, value := range maps.Clone(m.properties) {
		stored := factProperty{m.stored(p.fact), p.name}
		if _, both := m.properties[stored]; stored != p && (!both || m.edges[p.fact] > m.edges[stored.fact]) {
			m.properties[stored] = value
		}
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

// TestAgainstModel also keeps an old snapshot open throughout, under a cache
// too small to hide a mistake in the undo log.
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
	path, options := filepath.Join(t.TempDir(), "db"), Options{Memory: &memory.Fixed{Limit: 128 << 10}}
	db, m := openAt(t, path, options), newModel()
	old, oldModel := got(db.Begin(t.Context(), false)), m
	for range rounds {
		tx, next := got(db.Begin(t.Context(), true)), m.clone()
		for range 1 + w.IntN(4) {
			w.change(tx, next)
		}
		if w.IntN(4) == 0 {
			tx.FlushBuffer()
			next.verify(t, tx)
		} else if w.nodes < 100 { // often enough for the arrays to be patched
			ok(t, adjacencyDiffers(t, tx))
		}
		if w.IntN(6) > 0 {
			ok(t, tx.Commit(t.Context()))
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
				ok(t, db.current.store.File().Close())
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
