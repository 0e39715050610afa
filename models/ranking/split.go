package ranking

import (
	"context"
	"math"
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/metrics"
)

// PrecisionDepths lists how far down the predictions Report.Precisions look.
func PrecisionDepths() []int { return []int{10, 100, 1000} }

// Report is how a method did on the held-out edges of one or more relations.
type Report struct {
	metrics.Ranking
	// Predictions holds the best of Predict's, as deep as PrecisionDepths go.
	Predictions []metrics.Outcome
}

// Merge adds the report on another relation.
func (r *Report) Merge(other Report) {
	r.Ranking.Merge(other.Ranking)
	r.Predictions = append(r.Predictions, other.Predictions...)
}

// Precisions returns the share of held-out edges among the best predictions,
// at each of PrecisionDepths.
func (r *Report) Precisions() (shares []float64) {
	for _, depth := range PrecisionDepths() {
		shares = append(shares, metrics.Top(r.Predictions, depth, r.Answers).Precision())
	}
	return shares
}

// HoldOut takes about a share of the edges of task.For out of g, trains a
// calibrated method on the rest and tests it on them. They are the edges of the
// newest sources if the task has a clock, of random sources if the method
// describes sources by a profile, and otherwise random edges.
func HoldOut(ctx context.Context, g *models.Graph, method models.Method, task models.Task, share float64) (map[models.Relation]Report, error) {
	s, clock := newSplit(g, method, task, share)
	test := s.edges(g)
	if len(test) == 0 {
		return nil, &models.DataError{Relation: models.NoRelation, Message: "no edge could be held out", Hint: "raise holdout, or add edges; with time, sources need two dates or more"}
	}
	if err := task.Reserve(g.Bytes()); err != nil {
		return nil, err
	}
	job := Job{g.Select(func(e models.Edge) bool { return !s.holds(e) }), clock, task.Runtime}
	trained, err := method.Train(ctx, job.Graph, task)
	if err != nil {
		return nil, err
	}
	m, ranks := trained.(*Model)
	if !ranks {
		return nil, &models.DataError{Relation: models.NoRelation, Message: "this model ranks no edges", Hint: "name a relation after FOR"}
	}
	rankings, err := m.Evaluate(ctx, job, test, nil)
	reports := map[models.Relation]Report{}
	for _, r := range task.For {
		if ranking, tested := rankings[r]; tested && err == nil {
			report := Report{Ranking: ranking}
			report.Predictions, err = m.outcomes(ctx, job, r, s.source, g)
			reports[r] = report
		}
	}
	return reports, err
}

// outcomes checks the best predictions for r against the full graph.
func (m *Model) outcomes(ctx context.Context, job Job, r models.Relation, from func(models.Node) bool, full *models.Graph) ([]metrics.Outcome, error) {
	if !m.answers(r.Forward()) {
		return nil, nil
	}
	depth := slices.Max(PrecisionDepths())
	pairs, err := m.Predict(ctx, job, r, Wanted{Limit: depth, PerSource: depth, From: from})
	outcomes := make([]metrics.Outcome, len(pairs))
	for i, p := range pairs {
		outcomes[i] = metrics.Outcome{Score: p.Score, Right: full.Row(p.Source).Weight(r.Forward(), p.Target) > 0}
	}
	return outcomes, err
}

// split chooses the edges of some relations that are held out for a test.
type split struct {
	relations []models.Relation
	draw      lottery
	share     float64
	// source, if set, chooses sources, and all their edges go with them.
	source func(models.Node) bool
}

func newSplit(g *models.Graph, method models.Method, task models.Task, share float64) (split, *models.Clock) {
	if wrapper, ok := method.(calibrated); ok {
		method = wrapper.Method
	}
	s := split{relations: task.For, draw: lottery(task.Settings.Seed()).with(drawTest), share: share}
	clock := task.Clock(g)
	if clock != nil {
		first := firstOfNewest(g, task.For, clock, share)
		s.source = func(n models.Node) bool { return clock.Time(n) >= first }
	} else if setupOf(method, task).isProfiled() {
		s.source = func(n models.Node) bool { return s.draw.node(n) < share }
	}
	return s, clock
}

func (s split) holds(e models.Edge) bool {
	if _, isTarget := slices.BinarySearch(s.relations, e.Relation); !isTarget {
		return false
	}
	if s.source != nil {
		return s.source(e.Source)
	}
	return s.draw.edge(e) < s.share
}

func (s split) edges(g *models.Graph) (held []models.Edge) {
	for _, r := range s.relations {
		for e := range g.Edges(r) {
			if s.holds(e) {
				held = append(held, e)
			}
		}
	}
	return held
}

// firstOfNewest returns the date from which sources hold about the given share
// of the dated edges. It leaves at least the oldest date to train on.
func firstOfNewest(g *models.Graph, relations []models.Relation, clock *models.Clock, share float64) float64 {
	var times []float64
	for _, r := range relations {
		for e := range g.Edges(r) {
			if t := clock.Time(e.Source); !math.IsNaN(t) {
				times = append(times, t)
			}
		}
	}
	if len(times) == 0 {
		return math.Inf(1)
	}
	slices.Sort(times)
	return max(times[int((1-share)*float64(len(times)-1))], math.Nextafter(times[0], math.Inf(1)))
}
