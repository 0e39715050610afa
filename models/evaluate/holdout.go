package evaluate

import (
	"context"
	"math"
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/hashsplit"
	"github.com/kgdb/kgdb/models/internal/restate"
	"github.com/kgdb/kgdb/models/metrics"
	"github.com/kgdb/kgdb/models/ranking"
)

// PrecisionDepths lists how far down the predictions Report.Precisions look.
func PrecisionDepths() []int { return []int{10, 100, 1000} }

// Precisions returns the share of held-out edges among the best predictions,
// at each of PrecisionDepths.
func (r *Report) Precisions() (shares []float64) {
	for _, depth := range PrecisionDepths() {
		shares = append(shares, metrics.Top(r.Predictions, depth, r.Answers).Precision())
	}
	return shares
}

// HoldOut takes about a share of the edges of task.For out of g, trains a
// calibrated method on the rest and tests it on them, in place of test.Edges.
//
// If the task dates edges, they are the newest ones, and the edges of other
// relations from then on go too. If it dates nodes, they are the edges of the
// newest sources. Otherwise they are those of random sources if the method
// describes sources by a profile, or else random edges. A pair that is listed
// both ways is held out both ways, and an edge goes with those that only restate it.
func HoldOut(ctx context.Context, g *models.Graph, method models.Method, task models.Task, share float64, test Test) (Result, error) {
	clock := task.Clock(g)
	s := newSplit(g, method, task, clock, share)
	test.Edges = s.edges()
	if len(test.Edges) == 0 {
		return Result{}, &models.DataError{
			Relation: models.NoRelation, Message: "no edge could be held out",
			Hint: "raise holdout, or add edges; with time, they need two dates or more",
		}
	}
	if err := task.Reserve(g.Bytes()); err != nil {
		return Result{}, err
	}
	rest, restatements := s.trainingGraph()
	test.Known = slices.Concat(test.Known, restatements)
	job := ranking.Job{Graph: rest, Clock: clock, Runtime: task.Runtime}
	trained, err := method.Train(ctx, job.Graph, task)
	if err != nil {
		return Result{}, err
	}
	m, ranks := trained.(*ranking.Model)
	if !ranks {
		return Result{}, &models.DataError{Relation: models.NoRelation, Message: "this model ranks no edges", Hint: "name a relation after FOR"}
	}
	result, err := Edges(ctx, m, job, test)
	if err != nil {
		return result, err
	}
	for r, report := range result.Reports {
		if report.Predictions, err = s.checkPredictions(ctx, m, job, r); err != nil {
			return result, err
		}
		result.Reports[r] = report
	}
	return result, nil
}

// split chooses the edges of some relations that are held out for a test.
type split struct {
	graph     *models.Graph
	relations []models.Relation
	random    hashsplit.Split
	share     float64
	// source, if set, chooses sources, and all their edges go with them.
	source func(models.Node) bool
	// future, if set, chooses the edges of all relations from some date on.
	future func(models.Edge) bool
}

func newSplit(g *models.Graph, method models.Method, task models.Task, clock *models.Clock, share float64) split {
	s := split{graph: g, relations: task.For, random: hashsplit.Test(task.Settings.Seed()), share: share}
	switch {
	case task.EdgeTime != nil:
		cutoff := s.cutoff(task.EdgeTime)
		s.future = func(e models.Edge) bool { return task.EdgeTime(e) >= cutoff }
	case clock != nil:
		cutoff := s.cutoff(func(e models.Edge) float64 { return clock.Time(e.Source) })
		s.source = func(n models.Node) bool { return clock.Time(n) >= cutoff }
	case len(models.ProfileOf(method, task)) > 0:
		s.source = func(n models.Node) bool { return s.random.Node(n) < share }
	}
	return s
}

// holds treats an edge and its reverse alike, since one would give the other
// away. Only where edges have dates is an earlier reverse fair evidence.
func (s split) holds(e models.Edge) bool {
	if s.future != nil {
		return s.future(e)
	}
	if _, isTarget := slices.BinarySearch(s.relations, e.Relation); !isTarget {
		return false
	}
	if s.source != nil {
		return s.source(e.Source) || s.source(e.Target) && s.graph.HasReverse(e)
	}
	return s.random.Pair(s.graph, e) < s.share
}

// trainingGraph returns the graph without the held-out edges. It also lists the
// edges of the target relations that were dropped as their restatements, which are
// true but not under test.
func (s split) trainingGraph() (rest *models.Graph, restatements []models.Edge) {
	keep := func(e models.Edge) bool { return !s.holds(e) }
	if s.future != nil { // an earlier restatement is fair evidence
		return s.graph.Select(keep), nil
	}
	rest = restate.Select(s.graph, s.relations, keep)
	for _, r := range s.relations {
		for e := range s.graph.Edges(r) {
			if keep(e) && rest.Row(e.Source).Weight(r.Forward(), e.Target) == 0 {
				restatements = append(restatements, e)
			}
		}
	}
	return rest, restatements
}

// checkPredictions compares the best predictions for r with the full graph.
func (s split) checkPredictions(ctx context.Context, m *ranking.Model, job ranking.Job, r models.Relation) ([]metrics.Outcome, error) {
	depth := slices.Max(PrecisionDepths())
	pairs, err := m.Predict(ctx, job, r, ranking.Wanted{Limit: depth, PerSource: depth, From: s.source})
	outcomes := make([]metrics.Outcome, len(pairs))
	for i, p := range pairs {
		outcomes[i] = metrics.Outcome{Score: p.Score, Right: s.graph.Row(p.Source).Weight(r.Forward(), p.Target) > 0}
	}
	return outcomes, err
}

// edges lists the held-out edges, each from an end that the split chose.
func (s split) edges() (held []models.Edge) {
	for _, r := range s.relations {
		for e := range s.graph.Edges(r) {
			if !s.holds(e) {
				continue
			}
			if s.source != nil && !s.source(e.Source) {
				if !s.graph.Relations[r].Symmetric {
					continue // its reverse is listed
				}
				e.Source, e.Target = e.Target, e.Source
			}
			held = append(held, e)
		}
	}
	return held
}

// cutoff returns the date from which on there are about s.share of the dated
// edges. It leaves at least the oldest date to train on.
func (s split) cutoff(date func(models.Edge) float64) float64 {
	var times []float64
	for _, r := range s.relations {
		for e := range s.graph.Edges(r) {
			if t := date(e); !math.IsNaN(t) {
				times = append(times, t)
			}
		}
	}
	if len(times) == 0 {
		return math.Inf(1)
	}
	slices.Sort(times)
	return max(times[int((1-s.share)*float64(len(times)-1))], math.Nextafter(times[0], math.Inf(1)))
}
