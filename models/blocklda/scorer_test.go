package blocklda

import (
	"maps"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/ranking"
)

func mustScorer(t *testing.T, m *model, g *models.Graph, step models.Step) models.Explainer {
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
	w, entities, _, _ := plantJoint(4, 30, 1)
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
	w, entities, _, _ := plantJoint(4, 30, 1)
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
	w := newPlanted(1)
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
	w, entities, _, _ := plantJoint(3, 10, 1)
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
	w, _, _, documents := plantJoint(3, 10, 0)
	g := w.graph()
	m := mustFit(t, g, newTask([]models.Relation{linkRelation, wordRelation}, nil, options{"sweeps": 10}))
	answers := mustScorer(t, m, g, wordRelation.Forward()).Score(t.Context(), models.Question{Source: documents[0]}).Nodes
	if len(answers) == 0 || slices.ContainsFunc(answers, func(n models.Node) bool { return g.Type(n) != wordType }) {
		t.Errorf("the answers %v are not all words", answers)
	}
}

// skewedLinks has a few popular nodes, and many that are faint answers.
func skewedLinks() (*models.Graph, []models.Node) {
	w := newPlanted(2)
	nodes := w.add(entityType, 10_000)
	for i, n := range nodes {
		w.counts[models.Edge{Source: n, Relation: linkRelation, Target: nodes[w.IntN(1+i/200)]}] = 1
	}
	return w.graph(), nodes
}

func TestLeadingScoresAccountForTheOmitted(t *testing.T) {
	g, nodes := skewedLinks()
	s := mustScorer(t, mustFit(t, g, newTask(theLinks, nil, options{"topics": 2, "sweeps": 5})), g, linkRelation.Forward())
	source, weights, total := nodes[len(nodes)-1], map[models.Node]float64{}, 0.0
	all := s.Score(t.Context(), models.Question{Source: source})
	for i, n := range all.Nodes {
		weights[n] = math.Exp(float64(all.Raw[i]))
		total += weights[n]
	}
	leading := s.Score(t.Context(), models.Question{Source: source, Leading: true})
	for _, n := range leading.Nodes {
		delete(weights, n)
	}
	omitted := slices.Collect(maps.Values(weights))
	if len(omitted) < len(nodes)/2 {
		t.Fatalf("only %d of %d nodes were omitted", len(omitted), len(nodes))
	}
	got := leading.Omitted
	if floats.Max(omitted) > got.Most || got.Most > models.FaintShare*total || math.Abs(got.Mass/floats.Sum(omitted)-1) > 1e-3 {
		t.Errorf("omitted %+v of %v, but the mass is %v and the most %v", got, total, floats.Sum(omitted), floats.Max(omitted))
	}
}

func TestFaintAnswersAreRankedAndExplained(t *testing.T) {
	skipIfShort(t)
	g, nodes := skewedLinks()
	m, err := ranking.Calibrated(Method{}).Train(t.Context(), g, newTask(theLinks, nil, options{"topics": 2, "sweeps": 5}))
	if err != nil {
		t.Fatal(err)
	}
	asker, err := m.(*ranking.Model).Ask(g, linkRelation.Forward(), nil)
	if err != nil {
		t.Fatal(err)
	}
	q, faint := models.Question{Source: nodes[500]}, nodes[len(nodes)-1]
	top, err := asker.Top(t.Context(), q, ranking.Selection{Limit: 1, Accept: func(n models.Node) bool { return n == faint }})
	if why := asker.Explain(t.Context(), q, faint); err != nil || len(top) != 1 || why.Contributions == nil || why.Score != top[0].Score {
		t.Errorf("ranked %v and explained %v, error %v", top, why, err)
	}
}
