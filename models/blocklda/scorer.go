package blocklda

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kgdb/kgdb/models"
)

// scorer scores a pair by the number of links that the model expects it to have:
//
//	degree(s) degree(t) / links × Σ θ_s(y) lift(y, z) θ_t(z)
//
// That is the paper's Σ β_y(s) π_L(y, z) β_z(t), except that a node's popularity
// comes from its links alone, since being much written about makes no link likelier.
//
// The source, and each target whose link is hidden, are folded in afresh from
// their other live edges.
type scorer struct {
	*folder
	step    models.Step
	reading reading
	reached []*table // the tables of the nodes that step leads to

	question models.Question
	source   []float64 // its mixture
	pull     []float64 // its lift towards each topic
	activity float64   // its share of the links
	scores   models.Scores
}

// Scorer returns a scorer for one of the model's link relations.
func (m *Model) Scorer(g *models.Graph, step models.Step) (models.Scorer, error) {
	if m.blocks == nil || !slices.Contains(m.links, step.Relation()) {
		return nil, &models.DataError{Relation: step.Relation(), Message: "is not among this model's links", Hint: "name it after FOR"}
	}
	reached := slices.DeleteFunc(slices.Clone(m.tables), func(t *table) bool { return !slices.Contains(t.reachedBy, step) })
	return &scorer{folder: m.newFolder(g), step: step, reading: readingOf(g, step), reached: reached, pull: m.byTopic()}, nil
}

// Release does nothing: the scratch space is small.
func (*scorer) Release() {}

// Score scores every node that links can reach, or the leading ones.
func (s *scorer) Score(ctx context.Context, q models.Question) models.Scores {
	s.question = q
	s.scores = models.Scores{Nodes: s.scores.Nodes[:0], Raw: s.scores.Raw[:0]}
	if !s.foldSource() {
		return s.scores
	}
	s.scoreCandidates(ctx)
	for _, target := range q.Hidden {
		mixture, degree := s.foldTarget(target)
		s.addScore(target, degree*floats.Dot(s.pull, mixture))
	}
	return s.scores
}

// foldSource reports whether the model knows anything about the source.
func (s *scorer) foldSource() bool {
	q, prior, degree := s.question, s.alpha, s.leastDegree()
	s.reset()
	if q.Source != models.NoNode {
		s.addEdges(q.Source, func(step models.Step, to models.Node) bool {
			loop := to == q.Source && step.Relation() == s.step.Relation()
			return step != s.step && !loop || !models.Among(s.question.Hidden, to)
		})
		prior = s.priorOf(s.graph.Type(q.Source))
		degree += float64(max(0, s.liveDegree(q.Source, s.reading)-len(q.Hidden)))
	}
	for _, n := range q.Neighbours {
		s.addEdge(models.Untyped, n.Step, n.Node, float64(tokenCount(n.Weight)))
	}
	s.source = s.mixture(prior)
	clear(s.pull)
	for z, lift := range s.affinity(s.reading).lift {
		floats.AddScaled(s.pull, s.source[z], lift)
	}
	s.activity = degree / floats.Sum(s.reach[targetSide])
	return !s.isEmpty() || len(q.Hidden) > 0 || q.Source != models.NoNode && s.isLinkedType(s.graph.Type(q.Source))
}

func (m *Model) isLinkedType(typ models.Type) bool {
	return m.firstTable(func(t *table) bool { return t.typ == typ && t.linked }) != nil
}

// leastDegree is the smoothed degree of a node without links.
func (s *scorer) leastDegree() float64 {
	if s.reading == bothWays {
		return 2 * s.degreePrior
	}
	return s.degreePrior
}

// liveDegree counts the links that leave n when read this way.
func (s *scorer) liveDegree(n models.Node, r reading) int {
	degree := 0
	for _, run := range s.graph.Row(n).Runs {
		if slices.Contains(s.links, run.Step.Relation()) && (r == bothWays || readingOf(s.graph, run.Step) != r.reversed()) {
			degree += run.Len()
		}
	}
	return degree
}

// foldTarget returns a stored answer's mixture and degree without its link to the source.
func (s *scorer) foldTarget(target models.Node) (mixture []float64, degree float64) {
	back := s.graph.Reverse(s.step)
	s.reset()
	s.addEdges(target, func(step models.Step, to models.Node) bool {
		return to != s.question.Source || step != back && (step != s.step || to != target)
	})
	return s.mixture(s.priorOf(s.graph.Type(target))), s.leastDegree() + float64(max(0, s.liveDegree(target, s.reading.reversed())-1))
}

func (s *scorer) addScore(n models.Node, attraction float64) {
	s.scores.Nodes = append(s.scores.Nodes, n)
	s.scores.Raw = append(s.scores.Raw, float32(math.Log(s.activity*attraction)))
}

// Explain divides the logarithm of the lift among the pairs of topics that give
// most of it. The rest of the score is the two nodes' degrees.
func (s *scorer) Explain(target models.Node, _ bool) []models.Contribution {
	mixture, degree := s.describeTarget(target)
	if mixture == nil {
		return nil
	}
	reasons := s.strongestBlocks(mixture)
	listed := 0.0
	for _, reason := range reasons {
		listed += reason.Value
	}
	for i := range reasons {
		reasons[i].Value *= math.Log(floats.Dot(s.pull, mixture)) / listed
	}
	return append(reasons, models.Contribution{
		Feature: models.Feature{Kind: models.TargetFeature, Target: target},
		Value:   math.Log(s.activity * degree),
	})
}

func (s *scorer) describeTarget(target models.Node) (mixture []float64, degree float64) {
	if models.Among(s.question.Hidden, target) {
		return s.foldTarget(target)
	}
	for _, t := range s.reached {
		if r, found := t.find(target); found {
			return t.mixture(s.byTopic(), &r), s.reading.farDegree(t, &r)
		}
	}
	return nil, 0
}

// strongestBlocks returns up to three pairs of topics, each with its part of the lift.
func (s *scorer) strongestBlocks(target []float64) []models.Contribution {
	const most, leastShare = 3, 0.05
	var reasons []models.Contribution
	parts := s.byTopic()
	for near, lift := range s.affinity(s.reading).lift {
		far := floats.MaxIdx(floats.MulTo(parts, lift, target))
		reasons = append(reasons, models.Contribution{
			Feature: models.Feature{Kind: models.BlockFeature, Topics: [2]int{near, far}},
			Value:   s.source[near] * parts[far],
		})
	}
	slices.SortStableFunc(reasons, func(a, b models.Contribution) int { return cmp.Compare(b.Value, a.Value) })
	least := leastShare * reasons[0].Value
	return slices.DeleteFunc(reasons[:min(most, len(reasons))], func(c models.Contribution) bool { return c.Value < least })
}
