package models

import (
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

const symmetricRelation Relation = 2

func randomEdges(rng *rand.Rand) []Edge {
	edges := []Edge{{Source: 19, Relation: symmetricRelation, Target: 19, Weight: 1}}
	for range 150 {
		e := Edge{Source: Node(rng.IntN(20)), Relation: Relation(rng.IntN(3)), Target: Node(rng.IntN(20))}
		e.Weight = float32(1 + (e.Source+e.Target)%3)
		edges = append(edges, e)
	}
	return edges
}

func allEdges(g *Graph) (edges []Edge) {
	for r := range Relation(len(g.Relations)) {
		edges = slices.AppendSeq(edges, g.Edges(r))
	}
	return edges
}

func TestEveryEdgeShowsAtBothEndsAndCountsOnce(t *testing.T) {
	edges := randomEdges(rand.New(rand.NewPCG(1, 1)))
	g := FromEdges(edges, nil, symmetricRelation)
	distinct := map[Edge]bool{}
	for _, e := range edges {
		step := e.Relation.Forward()
		if g.Row(e.Source).Weight(step, e.Target) != e.Weight || g.Row(e.Target).Weight(g.Reverse(step), e.Source) != e.Weight {
			t.Errorf("%v is missing at one end", e)
		}
		distinct[g.EdgeOf(e.Source, step, e.Target, e.Weight)] = true
	}
	counted, _ := g.size()
	if got := len(allEdges(g)); got != len(distinct) || counted != got {
		t.Errorf("listed %d edges and counted %d, want %d", got, counted, len(distinct))
	}
}

func TestSelectEqualsBuildingFromTheKeptEdges(t *testing.T) {
	g := FromEdges(randomEdges(rand.New(rand.NewPCG(2, 2))), nil, symmetricRelation)
	drop := func(e Edge) bool { return e.Source%3 == 0 }
	got := g.Select(func(e Edge) bool { return !drop(e) })
	want := FromEdges(slices.DeleteFunc(allEdges(g), drop), nil, symmetricRelation)
	if !slices.Equal(allEdges(got), allEdges(want)) || !reflect.DeepEqual(got.Schema, want.Schema) {
		t.Error("the graphs differ")
	}
}

func TestRenumberingAndBackChangesNothing(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	g := FromEdges(randomEdges(rng), nil, symmetricRelation)
	ids := &Numbering{Relations: []Relation{2, 0, 1}}
	for _, n := range rng.Perm(g.Nodes) {
		ids.Nodes = append(ids.Nodes, Node(n))
	}
	renumbered := Read(Renumber(g.Schema, g, ids))
	if slices.Equal(allEdges(renumbered), allEdges(g)) || !slices.Equal(allEdges(Read(Renumber(renumbered.Schema, renumbered, ids.Inverse()))), allEdges(g)) {
		t.Error("renumbering should change the ids, and its inverse restore them")
	}
}

type pathModel Path

func (m pathModel) Encode(e *Encoder) { e.Section(func() { e.Path(Path(m)); e.Node(7) }) }
func (pathModel) Describe() []Fact    { return nil }

func TestCodecTranslatesIDsAndRefusesShortData(t *testing.T) {
	data := Encode(pathModel{Relation(0).Backward(), Relation(1).Forward()}, &Numbering{Relations: []Relation{5, 3}})
	section := NewDecoder(data).Section()
	if path, node := section.Path(), section.Node(); !slices.Equal(path, Path{11, 6}) || node != NoNode || section.Err() != nil {
		t.Errorf("decoded %v and %v, error %v", path, node, section.Err())
	}
	for size := range data {
		if section := NewDecoder(data[:size]).Section(); !errors.Is(section.Err(), ErrMalformed) {
			t.Errorf("%d of %d bytes were accepted", size, len(data))
		}
	}
}
