package rwr

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// The size and pace of training.
const (
	mostQuestions      = 512 // along one step
	mostQuestionsInAll = 8192
	// trainingEpsilon is coarser than epsilon: more questions teach more than finer walks.
	trainingEpsilon = 1e-4
	batchSize       = 8
	learningRate    = 0.7
	// shrinkage pulls the logarithms of the weights towards 0, the plain walk.
	shrinkage = 0.002
)

// Train learns a set of weights for each direction of each relation of FOR.
func (Method) Train(ctx context.Context, g *models.Graph, task models.Task) (models.Model, error) {
	const bytesPerNode = 64
	if len(task.For) == 0 {
		return nil, &models.DataError{Relation: models.NoRelation, Message: "RWR needs a relation to predict", Hint: "add FOR relation"}
	}
	if err := task.Reserve(int64(task.Workers()) * int64(g.Nodes) * bytesPerNode); err != nil {
		return nil, err
	}
	m := &model{restart: task.Settings.Number(Restart), relations: g.InUse(), profile: task.From, targets: map[models.Step]*target{}}
	if err := m.addTargets(g, task); err != nil {
		return nil, err
	}
	steps := slices.Sorted(maps.Keys(m.targets))
	t := trainer{m, g, task, task.Clock(g), g.Sources(steps)}
	return m, models.InParallel(ctx, task.Workers(), len(steps), func(ctx context.Context, _, i int) error {
		task.Report(models.Progress{Done: int64(i), Total: int64(len(steps))})
		return t.fit(ctx, steps[i], m.targets[steps[i]])
	})
}

func (m *model) addTargets(g *models.Graph, task models.Task) error {
	for _, r := range task.For {
		if g.Relations[r].Edges == 0 {
			if task.All {
				continue
			}
			return &models.DataError{Relation: r, Message: "has no edges to learn from", Hint: "store some of its edges first"}
		}
		m.targets[r.Forward()] = new(target)
		if len(m.profile) == 0 {
			m.targets[g.Reverse(r.Forward())] = new(target)
		}
	}
	return nil
}

type trainer struct {
	*model
	graph   *models.Graph
	task    models.Task
	clock   *models.Clock
	sources [][]models.Node // by step
}

// fit minimises the cross-entropy of hidden answers among the candidates, by Adagrad.
func (t trainer) fit(ctx context.Context, step models.Step, target *target) error {
	if target.types = t.answerTypes(step); !t.task.Settings.Bool(trained) {
		return nil
	}
	s := t.scorer(t.graph, step, target)
	defer s.Release()
	s.walker.Record = true
	weights := s.walker.StepWeights
	gradient, squares := make([]float64, len(weights)), make([]float64, len(weights))
	for batch := range slices.Chunk(t.drawQuestions(step), batchSize) {
		clear(gradient)
		for _, q := range batch {
			if err := ctx.Err(); err != nil {
				return err
			}
			s.addGradient(ctx, q, gradient)
		}
		ascend(weights, gradient, squares)
	}
	target.weights = map[models.Step]float64{}
	for step, weight := range weights {
		if squares[step] > 0 {
			target.weights[models.Step(step)] = weight
		}
	}
	return nil
}

func ascend(weights, gradient, squares []float64) {
	const damping = 0.003 // a relation that hardly matters hardly moves
	for step, slope := range gradient {
		if slope != 0 {
			slope = slope/batchSize - shrinkage*math.Log(weights[step])
			squares[step] += slope * slope
			weights[step] *= math.Exp(learningRate * slope / math.Sqrt(squares[step]+damping))
		}
	}
}

// addGradient adds the gradient of the mean over the reached hidden answers t
// of log(p(t) / Σ p), where the sum leaves out the other stored answers.
func (s *scorer) addGradient(ctx context.Context, q models.Question, gradient []float64) {
	s.walk(ctx, q, trainingEpsilon)
	stored := s.graph.Row(q.Source).Neighbours(s.hiding.Step)
	competes := func(n models.Node, p float64) bool {
		return s.isCandidate(n, p) && (!models.Among(stored, n) || models.Among(q.Hidden, n))
	}
	total, found := 0.0, 0.0
	for n, p := range s.walker.Reached() {
		if competes(n, p) {
			if total += p; models.Among(q.Hidden, n) {
				found++
			}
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
