package export

import (
	"cmp"
	"iter"

	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// edge is an edge by name.
type edge struct {
	source, relation, target []byte
	weight                   float64
	properties               []storage.Property
}

func (e edge) String() string {
	return query.QuoteName(string(e.relation)) + "(" + names.Brief(string(e.source)) + ", " + names.Brief(string(e.target)) + ")"
}

// edges yields the edges by relation, and stops early if the statement is
// cancelled. Without its declaration, a symmetric pair is two edges.
func (g *graph) edges() iter.Seq[edge] {
	return func(yield func(edge) bool) {
		var named []edge
		for _, r := range g.relations {
			name := []byte(r.Name)
			bothWays := r.Symmetric && !g.holdsDeclarations()
			hasProperties := g.writesProperties(r)
			for batch := range g.batches(r.ID) {
				named = g.texts.name(named[:0], name, batch)
				for i, e := range named {
					if hasProperties {
						e.properties = g.tx.Properties(batch[i].Source, r.ID, batch[i].Target)
					}
					isPair := bothWays && batch[i].Source != batch[i].Target
					if !yield(e) || isPair && !yield(edge{e.target, name, e.source, e.weight, e.properties}) {
						return
					}
				}
			}
		}
	}
}

// batches yields a relation's edges a few hundred at a time, until the statement is cancelled.
func (g *graph) batches(r storage.RelationID) iter.Seq[[]storage.Edge] {
	return func(yield func([]storage.Edge) bool) {
		batch := make([]storage.Edge, 0, 256)
		for e := range g.tx.Edges(r) {
			if g.dropWeights {
				e.Weight = 1
			}
			if batch = append(batch, e); len(batch) == cap(batch) {
				if g.env.Ctx.Err() != nil || !yield(batch) {
					return
				}
				batch = batch[:0]
			}
		}
		yield(batch)
	}
}

// nodeTexts holds the texts of all nodes end to end, since targets come in no order.
type nodeTexts struct {
	bytes  []byte
	starts []int
	// touched keeps the compiler from dropping loads that only warm the cache.
	touched byte
}

func (t *nodeTexts) read(env *stmt.Env, tx *storage.Tx) (err error) {
	if t.starts, err = stmt.Grow(env, t.starts, tx.NodeBound()+1); err != nil {
		return err
	}
	for node := range tx.Nodes() {
		for len(t.starts) <= int(node.ID) {
			t.starts = append(t.starts, len(t.bytes))
		}
		if t.bytes, err = stmt.Grow(env, t.bytes, storage.MaxNameBytes+1+len(node.Name)); err != nil || env.Ctx.Err() != nil {
			return cmp.Or(err, env.Ctx.Err())
		}
		t.bytes = tx.AppendText(t.bytes, node)
	}
	t.starts = append(t.starts, len(t.bytes))
	return nil
}

func (t *nodeTexts) of(n storage.NodeID) []byte { return t.bytes[t.starts[n]:t.starts[n+1]] }

// name appends edges by name. Its loops are short, so their cache misses overlap.
func (t *nodeTexts) name(dst []edge, relation []byte, edges []storage.Edge) []edge {
	for _, e := range edges {
		dst = append(dst, edge{source: t.of(e.Source), relation: relation, target: t.of(e.Target), weight: e.Weight})
	}
	for i := range dst {
		t.touched += dst[i].target[0]
	}
	return dst
}
