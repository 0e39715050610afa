package pra

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/evaluate"
	"github.com/kgdb/kgdb/models/metrics"
	"github.com/kgdb/kgdb/models/ranking"
)

// target is the relation to predict in the generated graphs.
const target models.Relation = 0

// generator collects a graph's edges, and sets some of the target's aside to test on.
type generator struct {
	*rand.Rand
	stored, test []models.Edge
}

func newGenerator() *generator { return &generator{Rand: rand.New(rand.NewPCG(7, 8))} }

func edge(source int, r models.Relation, target int) models.Edge {
	return models.Edge{Source: models.Node(source), Relation: r, Target: models.Node(target)}
}

// add stores an edge with the probability p.
func (g *generator) add(p float64, source int, r models.Relation, target int) {
	if g.Float64() < p {
		g.stored = append(g.stored, edge(source, r, target))
	}
}

// addAnswer stores an edge of the target with the probability p, and else tests on it.
func (g *generator) addAnswer(p float64, source, answer int) {
	e := edge(source, target, answer)
	if g.Float64() < p {
		g.stored = append(g.stored, e)
	} else {
		g.test = append(g.test, e)
	}
}

// skewed draws a number below n, the small ones far more often.
func (g *generator) skewed(n int) int { return int(float64(n) * math.Pow(g.Float64(), 2.5)) }

// mrr trains on the stored edges, and returns the filtered mean reciprocal rank of
// the test edges, asked from both ends.
func (g *generator) mrr(t *testing.T, tuning *tuning, settings ...any) float64 {
	t.Helper()
	all := models.FromEdges(slices.Concat(g.stored, g.test), nil)
	graph := models.FromEdges(g.stored, make([]models.Type, all.Nodes))
	m, err := trainWith(t.Context(), graph, taskFor(target, settings...), tuning)
	if err != nil {
		t.Fatal(err)
	}
	var ranking metrics.Ranking
	for _, step := range []models.Step{target.Forward(), target.Backward()} {
		s := scorerOf(t, m.(*model), graph, step)
		for _, source := range all.Sources([]models.Step{step})[step] {
			right := all.Row(source).Neighbours(step)
			missing := slices.DeleteFunc(slices.Clone(right), func(n models.Node) bool { return graph.Row(source).Weight(step, n) > 0 })
			if len(missing) == 0 {
				continue
			}
			scores := s.Score(t.Context(), models.Question{Source: source})
			for _, answer := range missing {
				place(&ranking, scores, answer, right)
			}
		}
	}
	return ranking.MRR()
}

// knowledgeBase is sparse, noisy and incomplete, like one read from the web. An
// athlete's club is told by several unreliable kinds of edge, of which well-known
// athletes have many and the others few.
func knowledgeBase() *generator {
	const athletes, clubs, cities, sports = 900, 60, 30, 6
	const club, city, sport, coach, article = athletes, athletes + clubs, athletes + clubs + cities, 1000, 1100
	const teammate, coachedBy, coaches, livesIn, basedIn, plays, clubSport, mentions, knows, led = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10
	g := newGenerator()
	members := make([][]int, clubs)
	for c := range clubs {
		g.add(0.8, coach+c, coaches, club+c)
		g.add(0.8, club+c, basedIn, city+c%cities)
		g.add(0.8, club+c, clubSport, sport+c/10)
	}
	for a := range athletes {
		c := g.skewed(clubs)
		fame := 0.1 + 0.8*math.Pow(g.Float64(), 2)
		reported := func() int { // one report in five is wrong
			if g.IntN(5) == 0 {
				return g.IntN(clubs)
			}
			return c
		}
		members[c] = append(members[c], a)
		g.addAnswer(0.5, a, club+c)
		g.add(fame/2, a, coachedBy, coach+reported())
		g.add(fame/4, a, led, club+c)
		g.add(fame, a, livesIn, city+reported()%cities)
		g.add(0.9, a, plays, sport+c/10)
		for range 2 {
			if mates := members[reported()]; len(mates) > 0 {
				g.add(fame, a, teammate, mates[g.IntN(len(mates))])
			}
			g.add(fame, article+5*reported()+g.IntN(5), mentions, a)
			g.add(fame, a, knows, g.skewed(athletes))
		}
	}
	return g
}

// ratings has users who each like some items of one or two genres, the popular
// ones most. Its one useful path is r/^r/r.
func ratings() *generator {
	const users, items, genres = 400, 600, 20
	g := newGenerator()
	for u := range users {
		tastes := [2]int{g.IntN(genres), g.IntN(genres)}
		liked := map[int]bool{}
		for range 6 + g.skewed(40) {
			if item := g.skewed(items/genres)*genres + tastes[g.IntN(2)]; !liked[item] {
				liked[item] = true
				g.addAnswer(0.8, u, users+item)
			}
		}
	}
	return g
}

// hierarchy is a sparse forest whose answers lie five steps away: three up from a
// leaf to its root, one across to another tree, and one down.
func hierarchy() *generator {
	const trees, size = 150, 16
	const parent, next, head = 1, 2, 3
	g := newGenerator()
	for tree := range trees {
		base := tree * size
		nextBase := (tree + 1) % trees * size
		for n := 2; n < size; n++ {
			g.add(1, base+n, parent, base+n/2)
		}
		g.add(1, base+1, next, nextBase+1)
		g.add(1, base+1, head, base)
		for leaf := size / 2; leaf < size; leaf++ {
			g.addAnswer(0.8, base+leaf, nextBase)
		}
	}
	return g
}

// twoRegimes has two hints at each source's answer. The first is right if the
// source has few edges, and the second if it has many.
func twoRegimes() *generator {
	const sources, answers, others = 400, 200, 100
	const firstHint, secondHint, unrelated = 1, 2, 3
	g := newGenerator()
	for s := range sources {
		hints := [2]int{sources + g.IntN(answers), sources + g.IntN(answers)}
		g.add(1, s, firstHint, hints[0])
		g.add(1, s, secondHint, hints[1])
		g.addAnswer(0.7, s, hints[s%2])
		for range 20 * (s % 2) {
			g.add(1, s, unrelated, sources+answers+g.IntN(others))
		}
	}
	return g
}

// redundantHints has ten relations that all say the same: that a node is one of
// a source's few candidates. A wrong candidate has more of them than the answer.
func redundantHints() *generator {
	const sources, answers, hints = 400, 400, 10
	g := newGenerator()
	for s := range sources {
		answer := sources + g.IntN(answers)
		g.addAnswer(0.7, s, answer)
		g.add(1, s, models.Relation(1+g.IntN(hints)), answer)
		rival := sources + g.IntN(answers)
		for r := range models.Relation(hints) {
			g.add(0.5, s, 1+r, rival)
		}
	}
	return g
}

// nearCopies has a hundred paths that all reach the answers of two sources in
// three, and one path that reaches the answers of the others.
func nearCopies() *generator {
	const sources, groups, copies = 240, 60, 10
	const group, answer = sources, sources + groups
	g := newGenerator()
	for n := range groups {
		first, count := 1, copies
		if n%3 == 0 {
			first, count = 1+2*copies, 1
		}
		for c := range count {
			g.add(1, group+n, models.Relation(first+count+c), answer+n)
			for s := n; s < sources; s += groups {
				g.add(1, s, models.Relation(first+c), group+n)
			}
		}
	}
	for s := range sources {
		g.addAnswer(0.4, s, answer+s%groups)
	}
	return g
}

// coldStart has sources from which no path leads anywhere. Their answers are
// nodes that no other source has, but that have an edge of a rare kind.
func coldStart() *generator {
	const sources, others = 100, 1000
	const named, prominent = 1, 2
	g := newGenerator()
	for s := range sources {
		g.add(1, s, named, 2*sources+s)
		g.add(1, sources+s, prominent, 3*sources+s)
		g.addAnswer(0.8, s, sources+s)
	}
	for n := range others {
		g.add(1, 4*sources+n, named, 4*sources+others+n)
	}
	return g
}

// The floors lie 0.01 to 0.02 under what was measured, which is more than a change
// of seed moves them.
func TestAccuracyOnGeneratedGraphs(t *testing.T) {
	skipIfShort(t)
	if mrr := knowledgeBase().mrr(t, defaultTuning()); mrr < 0.70 {
		t.Errorf("knowledge base: MRR %.3f", mrr)
	}
	if mrr := ratings().mrr(t, defaultTuning(), "depth", 3); mrr < 0.22 {
		t.Errorf("ratings: MRR %.3f", mrr)
	}
}

// Each graph needs one heuristic to reach its floor. The heuristic is also
// switched off, to show that the floor would notice its loss.
func TestEachHeuristicReachesAFloorThatIsMissedWithoutIt(t *testing.T) {
	skipIfShort(t)
	for _, c := range []struct {
		heuristic string
		graph     func() *generator
		floor     float64
		switchOff func(*tuning)
	}{
		{"source-degree covariates", twoRegimes, 0.95, func(t *tuning) { t.fit.SlopeRate = 0 }},
		{"agreement", redundantHints, 0.75, func(t *tuning) { t.agreementScale = 1e-3 }},
		{"selection by boosting", nearCopies, 0.95, func(t *tuning) { t.search.Shrinkage = 0 }},
		{"restoring near copies", nearCopies, 0.95, func(t *tuning) { t.maxRestored = 0 }},
		{"long paths", hierarchy, 0.95, func(t *tuning) { t.longDepth = t.shortDepth }},
		{"popular candidates", coldStart, 0.035, func(t *tuning) { t.popular = 0 }},
		{"background negatives", coldStart, 0.035, func(t *tuning) { t.sample.Background = 1 }},
	} {
		tuning := defaultTuning()
		with := c.graph().mrr(t, tuning, "rerank", 0)
		c.switchOff(tuning)
		without := c.graph().mrr(t, tuning, "rerank", 0)
		t.Logf("%s: MRR %.3f, and %.3f without", c.heuristic, with, without)
		if with < c.floor || without >= c.floor {
			t.Errorf("%s: the floor of %v does not lie between them", c.heuristic, c.floor)
		}
	}
}

func TestNoWalkOrEffortLeavesTheModelWithoutItsPath(t *testing.T) {
	skipIfShort(t)
	g := ratings()
	graph := models.FromEdges(g.stored, nil)
	tuning := defaultTuning()
	tuning.walkSize.base = 64 // as if the graph were far larger
	tuning.walkCost.base = 200
	for _, settings := range [][]any{
		{"walk", "exact"}, {"particles", 100_000}, {"walk", "fingerprint", "particles", 3000},
		{"walk", "fixed", "epsilon", 1e-6}, {"beam", 5000}, {"effort", 0.01},
	} {
		m, err := trainWith(t.Context(), graph, taskFor(target, append([]any{"depth", 3, "effort", 0.05, "rerank", 0}, settings...)...), tuning)
		if err != nil {
			t.Fatal(err)
		}
		for _, step := range []models.Step{target.Forward(), target.Backward()} {
			if want := (models.Path{step, step ^ 1, step}); !hasPath(rulesOf(t, m.(*model), step), want) {
				t.Errorf("%v: no path %v", settings, want)
			}
		}
	}
}

func TestLargerWalksKeepMostOfThePaths(t *testing.T) {
	skipIfShort(t)
	graph := models.FromEdges(knowledgeBase().stored, nil)
	tuning := defaultTuning()
	tuning.walkSize.base = 8
	tuning.walkCost.base = 400
	paths := func(walk string) int {
		m, err := trainWith(t.Context(), graph, taskFor(target, "depth", 3, "walk", walk), tuning)
		if err != nil {
			t.Fatal(err)
		}
		return len(slices.DeleteFunc(rulesOf(t, m.(*model), target.Backward()), func(r models.Rule) bool { return !isPath(r) }))
	}
	if sampled, exact := paths("particle"), paths("exact"); exact < sampled/2 {
		t.Errorf("%d paths with particles, and %d with exact walks", sampled, exact)
	}
}

func hasPath(rules []models.Rule, path models.Path) bool {
	return slices.ContainsFunc(rules, func(r models.Rule) bool { return isPath(r) && slices.Equal(r.Feature.Path, path) })
}

// restatements lists ways to say again what an edge of the target says. statement
// is a node of its own.
var restatements = map[string]func(e models.Edge, statement models.Node) []models.Edge{
	"inverse": func(e models.Edge, _ models.Node) []models.Edge {
		return []models.Edge{{Source: e.Target, Relation: 20, Target: e.Source}}
	},
	"reified": func(e models.Edge, statement models.Node) []models.Edge {
		return []models.Edge{{Source: statement, Relation: 20, Target: e.Source}, {Source: statement, Relation: 21, Target: e.Target}}
	},
}

const firstStatement = 2000

func restatedKnowledgeBase(way string) *generator {
	g := knowledgeBase()
	for i, e := range g.stored {
		if e.Relation == target {
			g.stored = append(g.stored, restatements[way](e, firstStatement+models.Node(i))...)
		}
	}
	return g
}

func TestARestatementChangesNeitherEvaluationNorScores(t *testing.T) {
	skipIfShort(t)
	task := taskFor(target, "depth", 3, "effort", 0.3)
	method := ranking.Calibrated(Method{})
	measure := func(g *generator) (mrr, score float64) {
		graph := models.FromEdges(g.stored, nil)
		result, err := evaluate.HoldOut(t.Context(), graph, method, task, 0.3, evaluate.Test{})
		if err != nil {
			t.Fatal(err)
		}
		report := result.Reports[target]
		return report.MRR(), report.Predictions[20].Score
	}
	wantMRR, wantScore := measure(knowledgeBase())
	if mrr, score := measure(restatedKnowledgeBase("reified")); math.Abs(mrr-wantMRR) > 0.05 || score < wantScore/2 || score > wantScore*2 {
		t.Errorf("MRR %.3f and a good score of %.3f, but %.3f and %.3f without the restatement", mrr, score, wantMRR, wantScore)
	}
}

func TestAPathThatRestatesTheTargetIsNotLearnedFrom(t *testing.T) {
	skipIfShort(t)
	want := knowledgeBase().mrr(t, defaultTuning(), "depth", 3)
	for name, restate := range restatements {
		g := restatedKnowledgeBase(name)
		if got := g.mrr(t, defaultTuning(), "depth", 3); got < want-0.02 {
			t.Errorf("%s: MRR %.3f, and %.3f without the restatement", name, got, want)
		}

		m := train(t, models.FromEdges(g.stored, nil), taskFor(target, "depth", 3))
		for _, rule := range rulesOf(t, m, target.Forward()) {
			if at := slices.Index(rule.Feature.Path, models.Relation(20).Backward()); at >= 0 && slices.Index(rule.Feature.Path, models.Relation(21).Forward()) == at+1 {
				t.Errorf("%s: the path %v spells the target out", name, rule.Feature.Path)
			}
		}

		// An answer that only the restatement has, given after training, still comes first.
		stated := models.Edge{Source: g.test[0].Source, Target: g.test[0].Target ^ 1}
		later := models.FromEdges(append(g.stored, restate(stated, firstStatement-1)...), nil)
		if mrr := forwardMRR(t, m, later, []models.Edge{stated}); mrr != 1 {
			t.Errorf("%s: the restated answer has the rank %v", name, 1/mrr)
		}
	}
}
