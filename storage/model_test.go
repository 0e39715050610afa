package storage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/kgdb/kgdb/internal/halt"
)

// fact is an edge by name. In a symmetric relation its source sorts first.
type fact struct{ source, relation, target string }

type factProperty struct {
	fact
	name string
}

// model is the naive database that the real one must agree with.
type model struct {
	edges      map[fact]float64
	symmetric  map[string]bool
	blobs      map[string]string
	properties map[factProperty]string
}

func newModel() model {
	return model{map[fact]float64{}, map[string]bool{}, map[string]string{}, map[factProperty]string{}}
}

func (m model) clone() model {
	return model{maps.Clone(m.edges), maps.Clone(m.symmetric), maps.Clone(m.blobs), maps.Clone(m.properties)}
}

func (m model) stored(f fact) fact {
	if m.symmetric[f.relation] && f.target < f.source {
		f.source, f.target = f.target, f.source
	}
	return f
}

// dropOrphans deletes the properties of edges that are gone.
func (m model) dropOrphans() {
	maps.DeleteFunc(m.properties, func(p factProperty, _ string) bool { return m.edges[p.fact] == 0 })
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

func must(err error) { halt.On(err) }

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
	return Guard(func() error { fn(tx); return tx.Commit(t.Context()) })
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
	return cmp.Or(m.propertiesDiffer(tx), nodesDiffer(tx, nodes), adjacencyDiffers(t, tx))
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

func (m model) propertiesDiffer(tx *Tx) error {
	found := map[factProperty]string{}
	for r := range tx.Relations() {
		counts := map[string]int{}
		for e := range tx.Edges(r.ID) {
			if r.Symmetric {
				e = e.reversed()
			}
			for _, p := range tx.Properties(e.Source, r.ID, e.Target) {
				value, _ := tx.Property(e.Source, r.ID, e.Target, p.Name)
				if value != p.Value {
					return fmt.Errorf("the property %q reads in two ways", p.Name)
				}
				found[factProperty{m.stored(fact{tx.Text(e.Source), r.Name, tx.Text(e.Target)}), p.Name}] = value
				counts[p.Name]++
			}
		}
		names := r.PropertyNames()
		if !slices.Equal(names, slices.Sorted(maps.Keys(counts))) || slices.ContainsFunc(names, func(name string) bool { return r.EdgesWith(name) != counts[name] }) {
			return fmt.Errorf("the properties of %.40q are %v, and it lists %v", r.Name, counts, names)
		}
	}
	if !maps.Equal(found, m.properties) {
		return fmt.Errorf("%d properties differ from the %d expected", len(found), len(m.properties))
	}
	return nil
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
	for n := range NodeID(min(tx.NodeBound(), 50)) {
		if err := segmentsDiffer(tx, n, false); err != nil {
			return err
		}
	}
	for r := range tx.Relations() {
		for d := range Backward + 1 {
			a := got(tx.Adjacency(t.Context(), r.ID, d, Limits{Threads: 2}))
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

func (m model) verify(t testing.TB, tx *Tx) {
	t.Helper()
	ok(t, Guard(func() error { return cmp.Or(m.differs(t, tx), tx.Check(t.Context(), Limits{Threads: 2})) }))
}
