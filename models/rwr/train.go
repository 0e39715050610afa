package rwr

import (
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kgdb/kgdb/internal/adagrad"
	"github.com/kgdb/kgdb/internal/parallel"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/reservoir"
	"github.com/kgdb/kgdb/models/internal/restate"
)

// Train learns a set of weights for each direction of each relation of task.For,
// or only forwards if the task has From.
func (Method) Train(ctx context.Context, g *models.Graph, task models.Task) (models.Model, error) {
	const bytesPerNode = 64
	if len(task.For) == 0 {
		return nil, &models.DataError{Relation: models.NoRelation, Message: "RWR needs a relation to predict", Hint: "add FOR relation"}
	}
	if err := task.Reserve(int64(task.Workers()) * int64(g.Nodes) * bytesPerNode); err != nil {
		return nil, err
	}
	parts, err := emptyParts(g, task)
	if err != nil {
		return nil, err
	}
	m := &model{restart: task.Settings.Number(Restart), relations: g.InUse(), profile: task.From, parts: parts}
	steps := slices.Sorted(maps.Keys(parts))
	sources := g.Sources(steps)
	restatements := restate.Find(g, task.For)
	sampler := querySampler{graph: g, task: task, clock: task.Clock(g)}
	return m, parallel.For(ctx, task.Workers(), len(steps), func(ctx context.Context, _, i int) (err error) {
		task.Report(models.Progress{Done: int64(i), Total: int64(len(steps))})
		step := steps[i]
		p := parts[step]
		p.answerTypes = answerTypes(g, step, sources[step])
		p.restatements = restatements[step]
		if !task.Settings.Bool(trainedOption) {
			return nil
		}
		s := m.scorer(g, step, p)
		defer s.Release()
		count := max(2*tuning.batchSize, min(tuning.maxQueries, tuning.maxQueriesInAll/len(steps)))
		p.weights, err = fitWeights(ctx, s, sampler.draw(step, sources[step], count))
		return err
	})
}

// emptyParts returns a part for each step that the task asks for.
func emptyParts(g *models.Graph, task models.Task) (map[models.Step]*part, error) {
	parts := map[models.Step]*part{}
	for _, r := range task.For {
		if g.Relations[r].Edges == 0 {
			if task.All {
				continue
			}
			return nil, &models.DataError{Relation: r, Message: "has no edges to learn from", Hint: "store some of its edges first"}
		}
		parts[r.Forward()] = new(part)
		if len(task.From) == 0 {
			parts[g.Reverse(r.Forward())] = new(part)
		}
	}
	return parts, nil
}

// answerTypes lists the types of the nodes that step leads to from the sources.
func answerTypes(g *models.Graph, step models.Step, sources []models.Node) (types []models.Type) {
	seen := make([]bool, g.Types)
	for _, source := range sources {
		for _, answer := range g.Row(source).Neighbours(step) {
			seen[g.Type(answer)] = true
		}
	}
	for t, isAnswerType := range seen {
		if isAnswerType {
			types = append(types, models.Type(t))
		}
	}
	return types
}

// querySampler draws training queries: stored edges that are hidden and asked for.
type querySampler struct {
	graph *models.Graph
	task  models.Task
	clock *models.Clock
}

// draw asks for so many edges along step. A source with a profile is asked for all its answers.
func (s querySampler) draw(step models.Step, sources []models.Node, count int) []models.Question {
	random := rand.New(rand.NewPCG(s.task.Settings.Seed(), uint64(step)))
	queries := reservoir.Questions(s.graph, s.task, step, sources, count, random)
	for i := range queries {
		q := &queries[i]
		if len(s.task.From) > 0 {
			q.Hidden = s.graph.Row(q.Source).Neighbours(step)
		}
		if !step.IsBackward() { // time restrains what a source points to, not what points to it
			q.Visible = s.clock.Visible(*q)
			q.Unanswered = s.clock.Since(s.clock.Time(q.Source))
		}
	}
	return queries
}

// fitWeights maximises the likelihood of the queries' hidden answers, by one pass
// of Adagrad on ln β. It returns the weights that moved.
func fitWeights(ctx context.Context, s *scorer, queries []models.Question) (map[models.Step]float64, error) {
	s.walker.Record = true
	weights := s.walker.StepWeights
	gradient := make([]float64, len(weights))
	squares := make([]float64, len(weights))
	for batch := range slices.Chunk(queries, tuning.batchSize) {
		clear(gradient)
		for _, q := range batch {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			addGradient(ctx, s, q, gradient)
		}
		for step, sum := range gradient {
			if sum != 0 {
				g := sum/float64(tuning.batchSize) - tuning.l2*math.Log(weights[step])
				weights[step] *= math.Exp(g * adagrad.Step(&squares[step], g, tuning.rate, tuning.damping))
			}
		}
	}
	learned := map[models.Step]float64{}
	for step, weight := range weights {
		if squares[step] > 0 {
			learned[models.Step(step)] = weight
		}
	}
	return learned, nil
}

// addGradient adds the gradient of one query's log-likelihood,
//
//	mean over the reached hidden answers t of ln(r(t) / Σ_n r(n))
//
// where n ranges over the candidates other than the source's known answers.
func addGradient(ctx context.Context, s *scorer, q models.Question, gradient []float64) {
	s.walk(ctx, q, tuning.trainingEpsilon)
	stored := s.graph.Row(q.Source).Neighbours(s.mask.Step)
	competes := func(n models.Node, p float64) bool {
		return s.isCandidate(n, p) && (!models.Among(stored, n) || models.Among(q.Hidden, n))
	}
	var total, found float64
	for n, p := range s.walker.Reached() {
		if !competes(n, p) {
			continue
		}
		total += p
		if models.Among(q.Hidden, n) {
			found++
		}
	}
	if found == 0 || ctx.Err() != nil {
		return
	}
	s.walker.Gradient(func(n models.Node, p float64) float64 {
		switch {
		case !competes(n, p):
			return 0
		case models.Among(q.Hidden, n):
			return 1/p/found - 1/total
		}
		return -1 / total
	}, gradient)
}
