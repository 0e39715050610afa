package blocklda

import (
	"math"
	"slices"
	"testing"

	"github.com/kgdb/kgdb/models"
)

func mustScorer(t *testing.T, m *Model, g *models.Graph, step models.Step) models.Explainer {
	t.Helper()
	s, err := m.Scorer(g, step)
	if err != nil {
		t.Fatal(err)
	}
	return s.(models.Explainer)
}

// place returns the share of the candidates that score below target.
func place(scores models.Scores, target models.Node) float64 {
	own, below := scores.Raw[slices.Index(scores.Nodes, target)], 0.0
	for _, raw := range scores.Raw {
		if raw < own {
			below++
		}
	}
	return below / float64(len(scores.Raw))
}

func TestScoresFollowTheBlocksInBothDirections(t *testing.T) {
	w, entities, _, _ := jointWorld(4, 30, 1)
	g := w.graph()
	m := mustFit(t, g, newTask(theLinks, bothBags, options{"topics": 4}))
	for step, shift := range map[models.Step]int{linkRelation.Forward(): 1, linkRelation.Backward(): 3} {
		s := mustScorer(t, m, g, step)
		for _, source := range entities {
			scores := s.Score(t.Context(), models.Question{Source: source})
			best := scores.Nodes[slices.Index(scores.Raw, slices.Max(scores.Raw))]
			if w.topicOf(best) != (w.topicOf(source)+shift)%4 {
				t.Errorf("step %d from node %d: the best answer is %d", step, source, best)
			}
		}
	}
}

func TestSymmetricLinksScoreAlikeFromBothEnds(t *testing.T) {
	w, entities, _, _ := jointWorld(4, 30, 1)
	g := w.graph(linkRelation)
	s := mustScorer(t, mustFit(t, g, newTask(theLinks, bothBags, options{"topics": 4})), g, linkRelation.Forward())
	hidden := func(source, target models.Node) float64 {
		scores := s.Score(t.Context(), models.Question{Source: source, Hidden: []models.Node{target}})
		return float64(scores.Raw[slices.Index(scores.Nodes, target)])
	}
	for _, a := range entities[:10] {
		for _, b := range g.Row(a).Neighbours(linkRelation.Forward()) {
			if math.Abs(hidden(a, b)-hidden(b, a)) > 1e-4 {
				t.Errorf("%d to %d scores %v, but the reverse %v", a, b, hidden(a, b), hidden(b, a))
			}
		}
	}
}

// In a random graph nothing but a link itself is evidence for it.
func TestHiddenLinksDoNotVouchForThemselves(t *testing.T) {
	w := newWorld(1)
	w.link(w.add(entityType, 400), 3, 0, 1)
	g, task := w.graph(), newTask(theLinks, nil, options{"topics": 20})
	task.HeldOut = func(e models.Edge) bool { return (e.Source+e.Target)%5 == 0 }
	s := mustScorer(t, mustFit(t, g, task), g, linkRelation.Forward())
	var places, counts [2]float64
	for e := range g.Edges(linkRelation) {
		kind := map[bool]int{true: 1}[task.HeldOut(e)]
		places[kind] += place(s.Score(t.Context(), models.Question{Source: e.Source, Hidden: []models.Node{e.Target}}), e.Target)
		counts[kind]++
	}
	if fitted, heldOut := places[0]/counts[0], places[1]/counts[1]; heldOut > 0.56 || fitted > 0.6 {
		t.Errorf("hidden links beat %.2f of the candidates, and held-out ones %.2f; chance is 0.5", fitted, heldOut)
	}
}

func TestExplanationsAddUpToTheScore(t *testing.T) {
	w, entities, _, _ := jointWorld(3, 10, 1)
	g := w.graph()
	s := mustScorer(t, mustFit(t, g, newTask(theLinks, bothBags, options{"sweeps": 30})), g, linkRelation.Forward())
	scores := s.Score(t.Context(), models.Question{Source: entities[0], Hidden: g.Row(entities[0]).Neighbours(linkRelation.Forward())[:2]})
	for i, target := range scores.Nodes {
		sum := 0.0
		for _, c := range s.Explain(target, true) {
			sum += c.Value
		}
		if math.Abs(sum-float64(scores.Raw[i])) > 1e-4 {
			t.Errorf("node %d scores %v, but its reasons add up to %v", target, scores.Raw[i], sum)
		}
	}
}

func TestAnswersHaveTheTypesThatTheRelationReaches(t *testing.T) {
	w, _, _, documents := jointWorld(3, 10, 0)
	g := w.graph()
	m := mustFit(t, g, newTask([]models.Relation{linkRelation, wordRelation}, nil, options{"sweeps": 10}))
	answers := mustScorer(t, m, g, wordRelation.Forward()).Score(t.Context(), models.Question{Source: documents[0]}).Nodes
	if len(answers) == 0 || slices.ContainsFunc(answers, func(n models.Node) bool { return g.Type(n) != wordType }) {
		t.Errorf("the answers %v are not all words", answers)
	}
}
