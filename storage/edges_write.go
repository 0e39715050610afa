package storage

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/internal/ids"
	"github.com/kgdb/kgdb/storage/internal/bulk"
	"github.com/kgdb/kgdb/storage/internal/spill"
	"github.com/kgdb/kgdb/storage/internal/task"
	"github.com/kgdb/kgdb/storage/internal/triples"
)

type edgeEdits struct {
	byRelation, rows triples.Editor
	buffer           arcBuffer
}

// Change is the effect of storing an edge.
type Change uint8

// The effects of Put.
const (
	Unchanged Change = iota
	Added
	Reweighted
)

// changeCounts counts distinct edges by their Change. A deleted one counts as Reweighted.
type changeCounts = [Reweighted + 1]int

func effect(was, weight float64) Change {
	switch was {
	case weight:
		return Unchanged
	case 0:
		return Added
	}
	return Reweighted
}

// Put stores an edge, or sets its weight, which must be finite and above 0. Its properties stay.
func (g *edgeStore) Put(e Edge) Change {
	halt.On(checkWeight(e.Weight))
	return effect(g.set(e), e.Weight)
}

// Delete removes an edge with its properties, and reports whether it was stored.
func (g *edgeStore) Delete(source NodeID, r RelationID, target NodeID) bool {
	return g.catalog.Relation(r) != nil && g.set(Edge{source, r, target, 0}) != 0
}

// SetProperty gives a stored edge a property, and reports whether that has changed
// it. An edge that is not stored is ErrInvalid.
func (g *edgeStore) SetProperty(source NodeID, r RelationID, target NodeID, name, value string) (changed bool, err error) {
	defer halt.Catch(&err)
	g.s.mustWrite()
	if err := checkProperty(name, len(value)); err != nil {
		return false, err
	}
	if g.Weight(source, r, target) == 0 {
		return false, fmt.Errorf("%w: only a stored edge can have properties", ErrInvalid)
	}
	e := Edge{source, r, target, 0}
	if g.properties.assign(e, assignment{name, []byte(value)}) == 0 {
		return false, nil
	}
	g.s.journal.logProperty(e, name, value)
	return true, nil
}

// asStored checks an edge's ids, and orders a symmetric pair.
func (g *edgeStore) asStored(e Edge) Edge {
	if highest := max(e.Source, e.Target); highest >= g.s.now.nodes.bound {
		halt.With(fmt.Errorf("%w: no node has the id %d", ErrInvalid, highest))
	}
	return g.catalog.existing(e.Relation).ordered(e)
}

// set gives an edge a weight, where 0 deletes it, and returns the weight that it had.
func (g *edgeStore) set(e Edge) float64 {
	g.FlushBuffer()
	return g.setWith(e, g.setArc)
}

// setWith is set with another way to write the arcs of an edge that is new.
func (g *edgeStore) setWith(e Edge, setArc func(triples.Triple)) float64 {
	g.s.mustWrite()
	e = g.asStored(e)
	was := g.edits.byRelation.SetOne(e.triple()).Was
	if was == e.Weight {
		return was
	}
	r := g.edgeChanged(e, was)
	r.remember(e)
	if was != 0 {
		g.FlushBuffer()
		setArc = g.setArc
	}
	forward := triples.New(e.Source, r.step(Forward), e.Target, e.Weight)
	backward := triples.New(e.Target, r.step(Backward), e.Source, e.Weight)
	setArc(forward)
	if !backward.Is(forward) {
		setArc(backward)
	}
	g.s.journal.logEdge(e)
	return was
}

func (g *edgeStore) setArc(arc triples.Triple) {
	g.arcChanged(arc, g.edits.rows.SetOne(arc))
	g.degrees.finish()
}

// edgeChanged follows every change of an edge from the weight was. It returns the relation.
func (g *edgeStore) edgeChanged(e Edge, was float64) *Relation {
	r := g.catalog.own(e.Relation)
	r.Edges += triples.Growth(was, e.Weight)
	if e.Weight == 0 && len(r.properties) > 0 {
		g.properties.deleteAll(r, e)
	}
	return r
}

// arcChanged counts the node that has joined or left an end of a relation, or the graph.
func (g *edgeStore) arcChanged(arc triples.Triple, at triples.Site) {
	g.degrees.note(arc, at)
	delta := triples.Growth(at.Was, arc.Weight)
	if delta == 0 || at.SharesRun(arc) {
		return
	}
	n := NodeID(arc.First())
	typ := g.dictionary.TypeOf(n)
	g.catalog.countEnd(ids.Step(arc.Second()), typ, delta)
	if !at.SharesFirst(arc) {
		g.dictionary.setLive(n, typ, delta)
	}
}

// retype moves a live node from the counts of one type to those of another.
func (g *edgeStore) retype(n NodeID, from, to TypeID) {
	g.catalog.countNode(from, -1)
	g.catalog.countNode(to, 1)
	last := ids.Step(math.MaxUint32)
	for arc := range g.Row(n) { // the counts are in memory, so the row stays valid
		r := g.catalog.own(arc.Relation)
		if step := r.step(arc.Direction); step != last {
			g.catalog.countEnd(step, from, -1)
			g.catalog.countEnd(step, to, 1)
			last = step
		}
		e := Edge{n, r.ID, arc.Neighbour, arc.Weight}
		if arc.Direction == Backward {
			e = e.reversed()
		}
		r.remember(e)
	}
}

// fewEdges are edited one by one, which the journal and cached arrays can follow.
const fewEdges = 128

// PutAll is Put for edges in any order, which it may change. Of an edge's
// repeats the highest weight counts. It returns how many distinct edges had each
// effect, indexed by Change.
func (g *edgeStore) PutAll(ctx context.Context, edges []Edge, limits Limits) (effects [Reweighted + 1]int, err error) {
	defer halt.Catch(&err)
	for _, e := range edges {
		halt.On(checkWeight(e.Weight))
	}
	return g.setAll(task.New(ctx, limits), edges), nil
}

// DeleteAll deletes edges given in any order, which it may change. It returns how many were stored.
func (g *edgeStore) DeleteAll(ctx context.Context, edges []Edge, limits Limits) (deleted int, err error) {
	defer halt.Catch(&err)
	for i := range edges {
		edges[i].Weight = 0
	}
	return g.setAll(task.New(ctx, limits), edges)[Reweighted], nil
}

func (g *edgeStore) setAll(work task.Task, edges []Edge) (effects changeCounts) {
	for i := range edges {
		work.Poll(i)
		edges[i] = g.asStored(edges[i])
	}
	if len(edges) > fewEdges {
		work.Need(bulk.RecordBytes * len(edges))
		list := bulk.NewEdgeList(len(edges), edges[0].Weight)
		for i, e := range edges {
			work.Poll(i)
			list.Add(e.triple())
		}
		return g.mergeList(work, list)
	}
	slices.SortFunc(edges, func(a, b Edge) int {
		return cmp.Or(cmp.Compare(a.triple().Run, b.triple().Run), cmp.Compare(a.Target, b.Target), cmp.Compare(b.Weight, a.Weight))
	})
	for _, e := range slices.CompactFunc(edges, func(a, b Edge) bool { return a.triple().Is(b.triple()) }) {
		effects[effect(g.set(e), e.Weight)]++
	}
	return effects
}

// shape describes the graph to package bulk.
func (g *edgeStore) shape() bulk.Graph {
	symmetric := make([]bool, g.catalog.RelationBound())
	for r := range g.catalog.Relations() {
		symmetric[r.ID] = r.Symmetric
	}
	return bulk.Graph{NodeBound: g.s.now.nodes.bound, Symmetric: symmetric}
}

// newMerge returns a merge without edges.
func (g *edgeStore) newMerge(work task.Task, space *spill.Space, keep bulk.Precedence) *bulk.Merge {
	between := func() { g.s.spillIfLarge(work) }
	return &bulk.Merge{Task: work, Space: space, Graph: g.shape(), Keep: keep, Between: between}
}

// mergeList stores many edges with their highest weights, and deletes those for
// which that is 0. It uses up the list.
func (g *edgeStore) mergeList(work task.Task, list bulk.EdgeList) changeCounts {
	space := g.s.newSpace(work.Limits)
	defer space.Close()
	m := g.newMerge(work, space, bulk.HighestGiven)
	m.List = list
	return g.merge(m)
}

// merge runs a merge that has its edges, and keeps the counts right.
func (g *edgeStore) merge(m *bulk.Merge) (effects changeCounts) {
	g.s.mustWrite()
	if m.List.Len() == 0 {
		return effects
	}
	g.FlushBuffer()
	g.s.journal.overflow()
	distinct := m.Edges(&g.edits.byRelation, func(edge triples.Triple, was float64) {
		r := g.edgeChanged(edgeOf(edge), was)
		r.Changes++
		r.recent = nil
		effects[effect(was, edge.Weight)]++
	})
	changed := effects[Added] + effects[Reweighted]
	effects[Unchanged] = distinct - changed
	if changed > g.dictionary.NodeBound()/16 {
		const typeBytes = 4
		m.Space.Need(typeBytes * max(int(g.s.base.nodes.bound)-len(g.dictionary.types), 0))
		g.dictionary.readCommittedTypes()
	}
	m.Rows(&g.edits.rows, func(arc triples.Triple, at triples.Site) {
		if g.arcChanged(arc, at); g.degrees.isDue() {
			g.edits.rows.Close()
			g.degrees.settle()
		}
	})
	g.degrees.finish()
	return effects
}

// Declare replaces r's declaration. It cannot cease to be symmetric. If it becomes
// symmetric, edges stored both ways become one, with the higher weight and the
// properties of both; where those differ, the heavier edge's count.
func (g *edgeStore) Declare(ctx context.Context, r RelationID, d Declaration, limits Limits) (err error) {
	defer halt.Catch(&err)
	g.FlushBuffer()
	old := *g.catalog.existing(r)
	if old.Declaration == d {
		return nil
	}
	if old.Symmetric && !d.Symmetric {
		return fmt.Errorf("%w: the relation %q is symmetric", ErrInvalid, old.Name)
	}
	g.s.changeUnlogged()
	if old.Symmetric == d.Symmetric {
		g.catalog.own(r).Declaration = d
		return nil
	}
	work := task.New(ctx, limits)
	edges := g.collect(work, &old)
	properties := g.properties.copyOf(work, &old, &edges)
	// The last assignment counts. A tie goes by text, so that it does not depend on ids.
	slices.SortFunc(properties, func(a, b edgeProperties) int {
		if order := cmp.Or(cmp.Compare(a.pair(), b.pair()), cmp.Compare(a.Weight, b.Weight)); order != 0 {
			return order
		}
		return cmp.Compare(g.dictionary.Text(b.Source), g.dictionary.Text(a.Source))
	})
	g.clear(work, &old)
	g.catalog.own(r).Declaration = d
	g.catalog.own(r).SourcesIndexed = false
	g.mergeList(work, edges)
	for i, p := range properties {
		work.Poll(i)
		g.properties.assign(p.Edge, p.assignments...)
	}
	g.catalog.own(r).Changes = old.Changes + uint64(old.Edges)
	return nil
}

// DropRelation deletes r, its edges and their properties.
func (g *edgeStore) DropRelation(ctx context.Context, r RelationID, limits Limits) (err error) {
	defer halt.Catch(&err)
	g.clear(task.New(ctx, limits), g.catalog.existing(r))
	g.catalog.drop(r)
	return nil
}

func (g *edgeStore) clear(work task.Task, r *Relation) {
	g.s.mustWrite()
	space := g.s.newSpace(work.Limits)
	defer space.Close()
	defer g.s.kv.Limit(space.Share(bulk.BlockParts))()
	m := g.newMerge(work, space, bulk.LastGiven)
	m.Collect(func(yield func(triples.Triple) bool) {
		for e := range g.Edges(r.ID) {
			if e.Weight = 0; !yield(e.triple()) {
				return
			}
		}
	}, r.Edges, 0)
	g.merge(m)
}
