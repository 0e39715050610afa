package foil

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/reservoir"
	"github.com/kgdb/kgdb/models/internal/restate"
	"github.com/kgdb/kgdb/models/internal/search"
	"github.com/kgdb/kgdb/models/walk"
)

// minEdges is the least that a relation can be learned from.
const minEdges = 3

// Train learns each relation of task.For, in both directions unless it is symmetric.
func (Method) Train(ctx context.Context, g *models.Graph, task models.Task) (models.Model, error) {
	steps, err := stepsToLearn(g, task)
	if err != nil {
		return nil, err
	}
	m := &model{strategy: walk.Strategy{Size: tuning.walkSize, Seed: task.Settings.Seed()}, theories: map[models.Step]*theory{}}
	sources := g.Sources(steps)
	restatements := restate.Find(g, task.For)
	theories := make([]*theory, len(steps))
	var idle sync.Pool // of *trainer
	err = task.Parallel(ctx, "learning clauses", len(steps), func(ctx context.Context, i int) (err error) {
		t, ok := idle.Get().(*trainer)
		if !ok {
			t = &trainer{graph: g, task: task, strategy: m.strategy, walker: walk.Walker{Return: walk.NoSameEdge}}
		}
		defer idle.Put(t)
		theories[i], err = t.train(ctx, walk.Mask{Step: steps[i], Restatements: restatements[steps[i]]}, sources[steps[i]])
		return err
	})
	for i, step := range steps {
		m.theories[step] = theories[i]
	}
	return m, err
}

func stepsToLearn(g *models.Graph, task models.Task) (steps []models.Step, err error) {
	if len(task.From) > 0 {
		return nil, &models.DataError{Relation: models.NoRelation, Message: "FOIL takes no FROM", Hint: "leave it out, or use PRA"}
	}
	for _, r := range task.For {
		switch info := g.Relations[r]; {
		case info.Edges >= minEdges && info.Symmetric:
			steps = append(steps, r.Forward())
		case info.Edges >= minEdges:
			steps = append(steps, r.Forward(), r.Backward())
		case !task.All:
			return nil, models.TooFewEdges(r, info.Edges, fmt.Sprintf("FOIL needs at least %d examples", minEdges))
		}
	}
	return steps, nil
}

// trainer learns one step after another, for one goroutine.
type trainer struct {
	graph    *models.Graph
	task     models.Task
	strategy walk.Strategy

	view     walk.View
	walker   walk.Walker
	searcher search.Searcher
	// reserved is the most memory that a step has needed so far.
	reserved int64
}

func (t *trainer) train(ctx context.Context, mask walk.Mask, sources []models.Node) (*theory, error) {
	settings := t.task.Settings
	random := rand.New(rand.NewPCG(settings.Seed(), uint64(mask.Step)))
	count := max(minEdges, int(float64(tuning.queries)*settings.Number(effortOption)))
	queries := reservoir.Questions(t.graph, t.task, mask.Step, sources, count, random)
	paths, err := t.findPaths(ctx, mask, queries[:min(len(queries), tuning.searchedQueries)], random)
	if err != nil {
		return nil, err
	}
	table, err := t.tabulate(ctx, mask, queries, paths)
	if err != nil {
		return nil, err
	}
	l := learner{
		examples:     table,
		graph:        t.graph,
		head:         mask.Step,
		maxSteps:     settings.Int(depthOption) + tuning.extraSteps,
		minSupport:   settings.Int(minSupportOption),
		minPrecision: settings.Number(minPrecisionOption),
		constants:    settings.Bool(constantsOption),
	}
	return newTheory(l.learn(ctx), mask.Restatements), ctx.Err()
}

// findPaths returns the paths that lead to the most of the queries' hidden answers.
func (t *trainer) findPaths(ctx context.Context, mask walk.Mask, queries []models.Question, random *rand.Rand) ([]models.Path, error) {
	t.searcher.Reset(t.graph)
	limits := search.Limits{Length: t.task.Settings.Int(depthOption), Width: tuning.searchWidth}
	for i, q := range queries {
		t.view.Reset(t.graph, q, mask)
		t.searcher.Search(&t.view, search.Pair{ID: i, Positive: q.Hidden[0], Negative: models.NoNode}, limits, random)
		if err := t.need(ctx, t.searcher.Bytes()); err != nil {
			return nil, err
		}
	}
	paths := t.searcher.Commonest(maxPaths)
	return slices.DeleteFunc(paths, func(path models.Path) bool { return len(path) == 0 }), nil
}

// need makes sure that so many bytes are reserved, besides the arrays by node. It
// fails if ctx has ended.
func (t *trainer) need(ctx context.Context, bytes int64) error {
	const bytesPerNode = 16
	if bytes += bytesPerNode * int64(t.graph.Nodes); bytes > t.reserved {
		more := bytes + bytes/8 - t.reserved
		if err := t.task.Reserve(more); err != nil {
			return err
		}
		t.reserved += more
	}
	return ctx.Err()
}
