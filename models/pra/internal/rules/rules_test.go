package rules

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kgdb/kgdb/models"
)

const target, attribute models.Step = 0, 2

// randomGraph has sources from 0 to 99, with answers and attributes above that.
func randomGraph() *models.Graph {
	random := rand.New(rand.NewPCG(1, 2))
	var edges []models.Edge
	for source := range models.Node(100) {
		edges = append(edges, models.Edge{Source: source, Relation: target.Relation(), Target: 100 + models.Node(random.IntN(8))})
		for range 2 {
			edges = append(edges, models.Edge{Source: source, Relation: attribute.Relation(), Target: 110 + models.Node(random.IntN(10))})
		}
	}
	return models.FromEdges(edges, nil)
}

func count(t *testing.T, g *models.Graph, maxRules int) *Table {
	sources := g.Sources([]models.Step{target})[target]
	spec := Spec{Target: target, Steps: []models.Step{attribute}, Sources: sources, Biases: true, BiasSources: len(sources), MaxCost: 1e6, MaxRules: maxRules}
	return new(Counter).Count(t.Context(), g, spec)
}

func predictions(table *Table, q models.Question, body Body) map[models.Node]float32 {
	found := map[models.Node]float32{}
	rules := table.Without(q)
	rules.Apply(body, func(answer models.Node, confidence float32) { found[answer] = confidence })
	return found
}

func TestCountsEqualBruteForce(t *testing.T) {
	g := randomGraph()
	sources := map[Body]int{}
	support := map[Rule]int{}
	for e := range g.Edges(target.Relation()) {
		bodies := []Body{Always}
		for _, n := range g.Row(e.Source).Neighbours(attribute) {
			bodies = append(bodies, Body{attribute, n})
		}
		for _, body := range bodies {
			sources[body]++
			support[Rule{Body: body, Answer: e.Target}]++
		}
	}
	maps.DeleteFunc(support, func(_ Rule, count int) bool { return count < minSupport })
	got := slices.Collect(count(t, g, 1000).All())
	if len(got) != len(support) {
		t.Fatalf("%d rules, want %d", len(got), len(support))
	}
	for _, rule := range got {
		if rule.Sources != sources[rule.Body] || rule.Support != support[Rule{Body: rule.Body, Answer: rule.Answer}] {
			t.Errorf("%+v is miscounted", rule)
		}
	}
}

func TestTheMostConfidentRulesAreKept(t *testing.T) {
	const limit = 10
	g := randomGraph()
	kept := slices.Collect(count(t, g, limit).All())
	if len(kept) == 0 || len(kept) > limit {
		t.Fatalf("%d rules were kept", len(kept))
	}
	for rule := range count(t, g, 1000).All() {
		if !slices.Contains(kept, rule) && slices.ContainsFunc(kept, func(k Rule) bool { return k.Confidence() <= rule.Confidence() }) {
			t.Errorf("%+v was dropped", rule)
		}
	}
}

func TestLeavingOneOutEqualsCountingWithoutIt(t *testing.T) {
	g := randomGraph()
	table := count(t, g, 1000)
	for edge := range g.Edges(target.Relation()) {
		recounted := count(t, g.Select(func(e models.Edge) bool { return e != edge }), 1000)
		for _, body := range []Body{Always, {attribute, g.Row(edge.Source).Neighbours(attribute)[0]}} {
			got := predictions(table, models.Question{Source: edge.Source, Hidden: []models.Node{edge.Target}}, body)
			if want := predictions(recounted, models.Question{Source: edge.Source}, body); !maps.Equal(got, want) {
				t.Fatalf("without %v, body %v: got %v, want %v", edge, body, got, want)
			}
		}
	}
}
