// Package evaluate measures a ranker on edges that it has not seen.
//
// It follows the filtered protocol of Bordes et al. (2013). A test edge r(s, t)
// gives the queries r(s, ?) and r(?, t). Its answer is ranked among all nodes,
// leaving out the other answers that are stored, known or under test. Ties take
// their mean rank, so a model gains nothing by scoring many nodes alike. An answer
// that the graph lacks is a miss, and such a source is asked about by its name.
//
// Given false edges as well, it scores both kinds as probabilities, for the
// measures of triple classification: AUROC and average precision.
package evaluate

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/calibrate"
	"github.com/kgdb/kgdb/models/metrics"
	"github.com/kgdb/kgdb/models/ranking"
)

// Direction says which end of a test edge is asked for.
type Direction uint8

// Forward asks for the target, and Backward for the source. Both asks a model
// with a profile or a clock forwards only.
const (
	Both Direction = iota
	Forward
	Backward
)

// Test is what a model is asked. Ids from the graph's Nodes up stand for
// unknown nodes.
type Test struct {
	// Edges are true and not stored. Known are further true ones, which are not
	// counted as wrong, and Negatives are false.
	Edges, Known, Negatives []models.Edge
	Direction               Direction
	// Unknown holds the question that stands for each unknown node, if it has one.
	Unknown map[models.Node]models.Question
}

// Result is how a model did on a test.
type Result struct {
	Reports map[models.Relation]Report
	// Unlearned counts the test edges of each relation that the model does not
	// answer. They are in no report.
	Unlearned map[models.Relation]int
}

// Report is how a model did on one or more relations.
type Report struct {
	metrics.Ranking
	// BothKnown is the part of the ranking whose edges join two nodes of the graph.
	BothKnown metrics.Ranking
	// Predictions holds the best missing edges, as deep as PrecisionDepths go.
	// Only HoldOut fills it.
	Predictions []metrics.Outcome
	// Labelled holds the test edges and the negatives, if the test has any.
	Labelled []metrics.Outcome
}

// Merge adds the report on another relation.
func (r *Report) Merge(other Report) {
	r.Ranking.Merge(other.Ranking)
	r.BothKnown.Merge(other.BothKnown)
	r.Predictions = append(r.Predictions, other.Predictions...)
	r.Labelled = append(r.Labelled, other.Labelled...)
}

// Edges tests m on edges that job's graph lacks.
func Edges(ctx context.Context, m *ranking.Model, job ranking.Job, test Test) (Result, error) {
	const bytesPerEdge = 256
	if err := job.Reserve(int64(len(test.Edges)+len(test.Known)+len(test.Negatives)) * bytesPerEdge); err != nil {
		return Result{}, err
	}
	e := evaluator{model: m, Job: job, direction: test.Direction, unknown: test.Unknown}
	if len(m.Profile()) > 0 || job.Clock != nil {
		if test.Direction == Backward {
			return Result{}, &models.DataError{
				Relation: models.NoRelation, Message: "a model with FROM or time is tested forwards only", Hint: "leave out direction",
			}
		}
		e.direction = Forward
	}
	for n := range models.Node(job.Graph.Nodes) {
		if e.exists(n) {
			e.nodes++
		}
	}
	result := Result{map[models.Relation]Report{}, map[models.Relation]int{}}
	unlearned := func(edge models.Edge) bool { return !m.Answers(edge.Relation.Forward()) }
	for _, edge := range test.Edges {
		if unlearned(edge) {
			result.Unlearned[edge.Relation]++
		}
	}
	edges := slices.DeleteFunc(slices.Clone(test.Edges), unlearned)
	if err := e.rank(ctx, edges, test.Known, result.Reports); err != nil || len(test.Negatives) == 0 {
		return result, err
	}
	negatives := slices.DeleteFunc(slices.Clone(test.Negatives), func(edge models.Edge) bool { return result.Reports[edge.Relation].Answers == 0 })
	return result, e.label(ctx, edges, negatives, result.Reports)
}

type evaluator struct {
	ranking.Job
	model     *ranking.Model
	direction Direction
	unknown   map[models.Node]models.Question
	// nodes counts those that exist.
	nodes int
}

func (e *evaluator) exists(n models.Node) bool {
	return int(n) < e.Graph.Nodes && len(e.Graph.Row(n).Runs) > 0
}

// query asks for the nodes that step reaches from source.
type query struct {
	step   models.Step
	source models.Node
}

func (q query) compare(other query) int {
	return cmp.Or(cmp.Compare(q.step, other.step), cmp.Compare(q.source, other.source))
}

// hops returns the ways in which an edge is asked.
func (e *evaluator) hops(edge models.Edge, direction Direction) []models.Hop {
	step := edge.Relation.Forward()
	both := []models.Hop{{From: edge.Source, Step: step, To: edge.Target}, {From: edge.Target, Step: e.Graph.Reverse(step), To: edge.Source}}
	switch direction {
	case Forward:
		return both[:1]
	case Backward:
		return both[1:]
	}
	return both
}

// queries groups edges by query, each with its sorted answers.
func (e *evaluator) queries(edges []models.Edge, direction Direction) map[query][]models.Node {
	answers := map[query][]models.Node{}
	for _, edge := range edges {
		for _, hop := range e.hops(edge, direction) {
			q := query{hop.Step, hop.From}
			answers[q] = append(answers[q], hop.To)
		}
	}
	for q, nodes := range answers {
		slices.Sort(nodes)
		answers[q] = slices.Compact(nodes)
	}
	return answers
}

// batches cuts queries into sorted batches that each keep to one step.
func batches(answers map[query][]models.Node) (batches [][]query) {
	const size = 32
	queries := slices.SortedFunc(maps.Keys(answers), query.compare)
	start := 0
	for end := 1; end <= len(queries); end++ {
		if end == len(queries) || end-start == size || queries[end].step != queries[start].step {
			batches = append(batches, queries[start:end])
			start = end
		}
	}
	return batches
}

// rank adds the filtered ranks of the test edges to reports.
func (e *evaluator) rank(ctx context.Context, test, known []models.Edge, reports map[models.Relation]Report) error {
	answers := e.queries(test, e.direction)
	// A symmetric edge is a right answer from both ends, whichever is asked.
	right := e.queries(slices.Concat(test, known), Both)
	work := batches(answers)
	ranks := make([]Report, len(work))
	err := e.Parallel(ctx, "ranking", len(work), func(ctx context.Context, i int) error {
		var scorer *calibrate.Scorer
		if step := work[i][0].step; e.model.Answers(step) {
			var err error
			if scorer, err = e.model.NewScorer(e.Graph, step, e.Clock); err != nil {
				return err
			}
			defer scorer.Release()
		}
		for _, q := range work[i] {
			if err := ctx.Err(); err != nil {
				return err
			}
			var places []metrics.Place
			if question, ok := e.question(q.source); ok && scorer != nil {
				places = e.places(ctx, scorer, question, answers[q], right[q])
			}
			ranks[i].Add(places, len(answers[q])-len(places))
			if len(places) > 0 && e.exists(q.source) {
				ranks[i].BothKnown.Add(places, 0)
			}
		}
		return nil
	})
	for i, batch := range work {
		r := batch[0].step.Relation()
		report := reports[r]
		report.Merge(ranks[i])
		reports[r] = report
	}
	return err
}

// question reports false for a source that cannot be asked about.
func (e *evaluator) question(source models.Node) (models.Question, bool) {
	if e.exists(source) {
		return models.Question{Source: source}, true
	}
	q, ok := e.unknown[source]
	return q, ok && len(e.model.Profile()) == 0
}

// places ranks those answers that exist by raw score, which is the order of RANK.
func (e *evaluator) places(ctx context.Context, s *calibrate.Scorer, q models.Question, answers, right []models.Node) []metrics.Place {
	absent := func(n models.Node) bool { return !e.exists(n) }
	answers = slices.DeleteFunc(slices.Clone(answers), absent)
	if len(answers) == 0 {
		return nil
	}
	right = slices.DeleteFunc(slices.Concat(right, s.Stored(q.Source)), absent)
	slices.Sort(right)
	right = slices.Compact(right)

	s.Rank(ctx, q)
	if q.Source == models.NoNode && len(s.Candidates) == 0 {
		return nil // the method makes nothing of a name
	}
	scored := s.Candidates.Pick(answers)
	for i, c := range scored {
		if !s.Eligible(c.Node) {
			scored[i].Raw = calibrate.NoEvidence
		}
	}
	lowest := slices.MinFunc(scored, func(a, b calibrate.Candidate) int { return cmp.Compare(a.Raw, b.Raw) }).Raw
	var wrong []float32
	for _, c := range s.Candidates {
		if c.Raw >= lowest && !models.Among(right, c.Node) && s.Eligible(c.Node) {
			wrong = append(wrong, c.Raw)
		}
	}
	places := make([]metrics.Place, len(scored))
	for i, c := range scored {
		places[i] = metrics.PlaceOf(c.Raw, wrong)
		if c.Raw == calibrate.NoEvidence {
			places[i].Tied = e.nodes - len(right) - len(wrong)
		}
	}
	return places
}

// label adds the scores of true and false edges to reports. An edge that is
// asked from both ends gets the mean of its two scores.
func (e *evaluator) label(ctx context.Context, positives, negatives []models.Edge, reports map[models.Relation]Report) error {
	edges := slices.Concat(positives, negatives)
	scores, err := e.scores(ctx, edges)
	if err != nil {
		return err
	}
	seen := make(map[models.Edge]bool, len(edges))
	for i, edge := range edges {
		stored := e.Graph.EdgeOf(edge.Source, edge.Relation.Forward(), edge.Target, 1)
		if seen[stored] {
			continue
		}
		seen[stored] = true
		outcome := metrics.Outcome{Right: i < len(positives)}
		hops := e.hops(edge, e.direction)
		for _, hop := range hops {
			outcome.Score += scores[hop] / float64(len(hops))
		}
		report := reports[edge.Relation]
		report.Labelled = append(report.Labelled, outcome)
		reports[edge.Relation] = report
	}
	return nil
}

// scores returns the probability of each way to ask the edges between known nodes.
func (e *evaluator) scores(ctx context.Context, edges []models.Edge) (map[models.Hop]float64, error) {
	edges = slices.DeleteFunc(slices.Clone(edges), func(edge models.Edge) bool { return !e.exists(edge.Source) || !e.exists(edge.Target) })
	targets := e.queries(edges, e.direction)
	maps.DeleteFunc(targets, func(q query, _ []models.Node) bool { return !e.model.Answers(q.step) })
	work := batches(targets)
	scores := make(map[models.Hop]float64, 2*len(edges))
	var mu sync.Mutex
	return scores, e.Parallel(ctx, "scoring", len(work), func(ctx context.Context, i int) error {
		asker, err := e.model.Ask(e.Graph, work[i][0].step, e.Clock)
		if err != nil {
			return err
		}
		defer asker.Release()
		for _, q := range work[i] {
			answers, err := asker.Answers(ctx, models.Question{Source: q.source}, targets[q])
			if err != nil {
				return err
			}
			mu.Lock()
			for _, answer := range answers {
				scores[models.Hop{From: q.source, Step: q.step, To: answer.Node}] = answer.Score
			}
			mu.Unlock()
		}
		return nil
	})
}
