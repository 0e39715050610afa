package blocklda

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/blocklda/internal/corpus"
)

// direction is the way in which a link is read, from its near end to its far one.
type direction int

const (
	forwards direction = iota
	backwards
	bothWays
	directions
)

func directionOf(g *models.Graph, step models.Step) direction {
	switch {
	case g.Relations[step.Relation()].Symmetric:
		return bothWays
	case step.IsBackward():
		return backwards
	default:
		return forwards
	}
}

func (d direction) reversed() direction { return [...]direction{backwards, forwards, bothWays}[d] }

// farDegree counts the links that reach a row in this direction.
func (d direction) farDegree(t *table, far *row) float64 {
	switch d {
	case forwards:
		return t.degree(far, corpus.Target)
	case backwards:
		return t.degree(far, corpus.Source)
	default:
		return t.degree(far, corpus.Source) + t.degree(far, corpus.Target)
	}
}

// lifts says how many times likelier a link is between two topics than between
// any two nodes of the same degrees: π(y, z) over y's share of the sources and z's of the targets.
type lifts struct {
	rows [][]float64 // [near][far]
	// ofPrior holds Σ_y prior(y) lift(y, z) for each linked table.
	ofPrior map[*table][]float64
}

func (m *model) liftsFor(d direction) *lifts {
	m.liftsOnce.Do(func() {
		blocks := m.Blocks()
		sources := m.endTotals[corpus.Source]
		targets := m.endTotals[corpus.Target]
		allSources := floats.Sum(sources)
		allTargets := floats.Sum(targets)
		lift := func(from, to int) float64 {
			return blocks[from][to] * (allSources / sources[from]) * (allTargets / targets[to])
		}
		m.lifts[forwards] = newLifts(m, lift)
		m.lifts[backwards] = newLifts(m, func(near, far int) float64 { return lift(far, near) })
		m.lifts[bothWays] = newLifts(m, func(near, far int) float64 { return (lift(near, far) + lift(far, near)) / 2 })
	})
	return &m.lifts[d]
}

func newLifts(m *model, lift func(near, far int) float64) lifts {
	l := lifts{ofPrior: map[*table][]float64{}}
	for near := range m.topics {
		row := m.byTopic()
		for far := range row {
			row[far] = lift(near, far)
		}
		l.rows = append(l.rows, row)
	}
	for _, t := range m.tables {
		if t.linked {
			l.ofPrior[t] = l.apply(m.byTopic(), t.prior.byTopic)
		}
	}
	return l
}

// apply sets dst to Σ_y near(y) lift(y, z).
func (l *lifts) apply(dst, near []float64) []float64 {
	clear(dst)
	for y, row := range l.rows {
		floats.AddScaled(dst, near[y], row)
	}
	return dst
}

// candidates is a table's rows as the far ends of links in one direction. They are
// bucketed by degree, which bounds their scores, so a search for the best can stop early.
type candidates struct {
	once sync.Once
	data []byte
	// buckets[i] holds the offsets of the rows whose degrees are below 2^i, and in no earlier bucket.
	buckets [33][]uint32
	// totals holds the sum over the rows of degree × θ.
	totals []float64
}

func (t *table) candidatesFor(d direction) *candidates {
	c := &t.candidates[d]
	c.once.Do(func() {
		c.data = t.data.All()
		for offset, r := range t.each(c.data) {
			_, exponent := math.Frexp(d.farDegree(t, r))
			bucket := max(0, min(exponent, len(c.buckets)-1))
			c.buckets[bucket] = append(c.buckets[bucket], uint32(offset))
		}
		c.totals = make([]float64, t.topics)
		t.addScaled(c.totals, c.data, func(r *row) float64 { return d.farDegree(t, r) / t.length(r) })
	})
	return c
}

// scorer scores a pair by the logarithm of the number of links that the model expects it to have:
//
//	degree(s) / links × degree(t) Σ_yz θ_s(y) lift(y, z) θ_t(z)
//
// That is the paper's Σ β_y(s) π_L(y, z) β_z(t), except that a node's popularity
// comes from its links alone, since being much written about makes no link likelier.
// The first factor is the source's share, and the rest the target's weight.
//
// The source, and each target whose link is hidden, are folded in afresh from
// their other live edges, so that a link is no evidence for itself.
type scorer struct {
	model     *model
	graph     *models.Graph
	fold      *foldIn
	step      models.Step
	direction direction
	tables    []*table // of the nodes that step leads to

	question      models.Question
	sourceMixture []float64
	sourceLift    []float64 // Σ_y θ_s(y) lift(y, z)
	sourceShare   float64
	scores        models.Scores
}

func (m *model) Scorer(g *models.Graph, step models.Step) (models.Scorer, error) {
	if m.blocks == nil || !slices.Contains(m.links, step.Relation()) {
		return nil, &models.DataError{Relation: step.Relation(), Message: "is not among this model's links", Hint: "name it after FOR"}
	}
	return &scorer{
		model:      m,
		graph:      g,
		fold:       newFoldIn(m, g),
		step:       step,
		direction:  directionOf(g, step),
		tables:     slices.DeleteFunc(slices.Clone(m.tables), func(t *table) bool { return !slices.Contains(t.reachedBy, step) }),
		sourceLift: m.byTopic(),
	}, nil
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
		s.addScore(target, degree*floats.Dot(s.sourceLift, mixture))
	}
	return s.scores
}

// foldSource reports whether the model knows anything about the source.
func (s *scorer) foldSource() bool {
	q := s.question
	prior := s.model.alpha
	degree := s.priorDegree()
	hasLinkedType := false
	s.fold.reset()
	if q.Source != models.NoNode {
		s.fold.addEdges(q.Source, func(step models.Step, to models.Node) bool {
			isLoop := to == q.Source && step.Relation() == s.step.Relation()
			return step != s.step && !isLoop || !models.Among(q.Hidden, to)
		})
		prior = s.model.priorOf(s.graph.Type(q.Source))
		degree += float64(max(0, s.liveDegree(q.Source, s.direction)-len(q.Hidden)))
		hasLinkedType = s.model.firstTable(s.graph.Type(q.Source), ofLinked) != nil
	}
	for _, n := range q.Neighbours {
		s.fold.addEdge(models.Untyped, n.Step, n.Node, float64(corpus.TokenCount(n.Weight)))
	}
	s.sourceMixture = s.fold.mixture(prior)
	s.model.liftsFor(s.direction).apply(s.sourceLift, s.sourceMixture)
	s.sourceShare = degree / floats.Sum(s.model.endTotals[corpus.Target])
	return !s.fold.isEmpty() || len(q.Hidden) > 0 || hasLinkedType
}

// foldTarget returns a stored answer's mixture and degree without its link to the source.
func (s *scorer) foldTarget(target models.Node) (mixture []float64, degree float64) {
	back := s.graph.Reverse(s.step)
	s.fold.reset()
	s.fold.addEdges(target, func(step models.Step, to models.Node) bool {
		isLoop := step == s.step && to == target
		return to != s.question.Source || step != back && !isLoop
	})
	mixture = s.fold.mixture(s.model.priorOf(s.graph.Type(target)))
	return mixture, s.priorDegree() + float64(max(0, s.liveDegree(target, s.direction.reversed())-1))
}

// priorDegree is the smoothed degree of a node without links.
func (s *scorer) priorDegree() float64 {
	if s.direction == bothWays {
		return 2 * s.model.degreePrior
	}
	return s.model.degreePrior
}

// liveDegree counts the links that leave n in a direction.
func (s *scorer) liveDegree(n models.Node, d direction) int {
	degree := 0
	for _, run := range s.graph.Row(n).Runs {
		if slices.Contains(s.model.links, run.Step.Relation()) && (d == bothWays || directionOf(s.graph, run.Step) != d.reversed()) {
			degree += run.Len()
		}
	}
	return degree
}

// scoreCandidates scores the nodes that the step reaches, but for the source and the hidden ones.
func (s *scorer) scoreCandidates(ctx context.Context) {
	total := 0.0
	for _, t := range s.tables {
		total += floats.Dot(s.sourceLift, t.candidatesFor(s.direction).totals)
	}
	minWeight := 0.0
	if s.question.Leading {
		minWeight = models.FaintShare * total
	}
	unseen := total
	for _, t := range s.tables {
		unseen -= s.scoreTable(ctx, t, minWeight)
	}
	if omitted := &s.scores.Omitted; omitted.Most > 0 {
		omitted.Mass = max(0, s.sourceShare*unseen)
	}
}

// scoreTable goes down the buckets until no row can weigh minWeight, and returns the weight of the rows that it saw.
func (s *scorer) scoreTable(ctx context.Context, t *table, minWeight float64) (total float64) {
	const fewestRows = 256 // so that even a table of light rows shows its best
	c := t.candidatesFor(s.direction)
	maxLift := floats.Max(s.sourceLift)
	priorLift := floats.Dot(t.prior.byTopic, s.sourceLift)
	seen := 0
	var r row
	for bucket, offsets := range slices.Backward(c.buckets[:]) {
		maxWeight := math.Ldexp(maxLift, bucket)
		for _, offset := range offsets {
			seen++
			if seen > fewestRows && maxWeight < minWeight || seen%fewestRows == 0 && ctx.Err() != nil {
				s.scores.Omitted.Most = max(s.scores.Omitted.Most, s.sourceShare*maxWeight)
				return total
			}
			t.readRow(&r, c.data[offset:])
			lift := priorLift
			length := t.prior.sum
			for z, count := range t.entries(r.counts) {
				lift += count * s.sourceLift[z]
				length += count
			}
			weight := s.direction.farDegree(t, &r) * lift / length
			total += weight
			if r.node < models.Node(s.graph.Nodes) && r.node != s.question.Source && !models.Among(s.question.Hidden, r.node) {
				s.addScore(r.node, weight)
			}
		}
	}
	return total
}

func (s *scorer) addScore(n models.Node, weight float64) {
	s.scores.Nodes = append(s.scores.Nodes, n)
	s.scores.Raw = append(s.scores.Raw, float32(math.Log(s.sourceShare*weight)))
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
		reasons[i].Value *= math.Log(floats.Dot(s.sourceLift, mixture)) / listed
	}
	return append(reasons, models.Contribution{
		Feature: models.Feature{Kind: models.TargetFeature, Target: target},
		Value:   math.Log(s.sourceShare * degree),
	})
}

func (s *scorer) describeTarget(target models.Node) (mixture []float64, degree float64) {
	if models.Among(s.question.Hidden, target) {
		return s.foldTarget(target)
	}
	for _, t := range s.tables {
		if r, found := t.find(target); found {
			return t.mixture(s.model.byTopic(), &r), s.direction.farDegree(t, &r)
		}
	}
	return nil, 0
}

// strongestBlocks returns up to three pairs of topics, each with its part of the lift.
func (s *scorer) strongestBlocks(target []float64) []models.Contribution {
	const most = 3
	const minShare = 0.05
	var reasons []models.Contribution
	parts := s.model.byTopic()
	for near, lifts := range s.model.liftsFor(s.direction).rows {
		far := floats.MaxIdx(floats.MulTo(parts, lifts, target))
		reasons = append(reasons, models.Contribution{
			Feature: models.Feature{Kind: models.BlockFeature, Topics: [2]int{near, far}},
			Value:   s.sourceMixture[near] * parts[far],
		})
	}
	slices.SortStableFunc(reasons, func(a, b models.Contribution) int { return cmp.Compare(b.Value, a.Value) })
	least := minShare * reasons[0].Value
	return slices.DeleteFunc(reasons[:min(most, len(reasons))], func(c models.Contribution) bool { return c.Value < least })
}
