package pra

import (
	"context"
	"math"

	"github.com/kgdb/kgdb/internal/parallel"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/hashsplit"
	"github.com/kgdb/kgdb/models/pra/internal/rerank"
)

// reserve chooses the edges that the second stage is fitted to, and the first is not. On
// its own training edges the first stage would seem to need no help.
type reserve struct {
	split hashsplit.Split
	// rate is the share that is reserved. It is 0 if there is to be no second stage.
	rate float64
	// bySource reserves all of a source's edges or none.
	bySource bool
	// queriesPerEdge bounds a step's queries, by the size of its relation.
	queriesPerEdge float64
}

func newReserve(g *models.Graph, task models.Task, c *config, timed bool) reserve {
	t := c.tuning
	edges := 0.0
	for _, r := range task.For {
		edges += float64(g.Relations[r].Edges)
	}
	if !c.rerank || t.mostReserved*edges < t.fewestReserved {
		return reserve{}
	}
	// Relations share most of what the stage learns, so each further one needs fewer edges.
	wanted := float64(c.budget.reserved) * min(math.Sqrt(float64(len(task.For))), t.reservedGrowth)
	r := reserve{
		split:    hashsplit.SecondStage(task.Settings.Seed()),
		rate:     min(t.mostReserved, wanted/edges),
		bySource: len(task.From) > 0,
		// A query of a source with many answers counts as several.
		queriesPerEdge: 2 * wanted / edges,
	}
	if timed { // only the newest sources are asked
		r.rate = t.mostReserved
	}
	return r
}

func (r reserve) has(e models.Edge) bool {
	switch {
	case r.rate == 0:
		return false
	case r.bySource:
		return r.split.Node(e.Source) < r.rate
	}
	return r.split.Edge(e) < r.rate
}

// firstStageSpares returns the test of the edges that the first stage must not be fitted to.
func (r reserve) firstStageSpares(task models.Task) func(models.Edge) bool {
	return func(e models.Edge) bool { return r.has(e) || task.HeldOut != nil && task.HeldOut(e) }
}

// secondStageSpares is the same for the second stage.
func (r reserve) secondStageSpares(task models.Task) func(models.Edge) bool {
	return func(e models.Edge) bool { return !r.has(e) || task.HeldOut != nil && task.HeldOut(e) }
}

// reservedExamples asks the fitted first stage for the reserved edges.
func (l *learner) reservedExamples(ctx context.Context, r reserve, task models.Task, stage *rerank.Stage) ([]rerank.Example, error) {
	data := *l.data
	data.HeldOut = r.secondStageSpares(task)
	limit := int(math.Ceil(r.queriesPerEdge * float64(l.graph.Relations[l.set.Step.Relation()].Edges)))
	queries := data.DrawAll(ctx, limit, l.random(reserveStream))
	workers := l.space.workers
	for _, w := range workers {
		x := &w.sampler.Extractor
		x.Bind(l.graph, l.set, &l.options)
		w.reranker.Bind(l.graph, &x.View, l.set.Step, stage, l.options.Relations)
	}
	examples := make([]rerank.Example, len(queries))
	err := parallel.For(ctx, len(workers), len(queries), func(ctx context.Context, worker, i int) error {
		w := workers[worker]
		x := &w.sampler.Extractor
		x.Rules = l.pastRules[data.Timeline.Period(queries[i].Source)]
		scores := x.Score(ctx, data.Question(queries[i]))
		w.reranker.Choose(scores)
		examples[i] = w.reranker.Example(queries[i].Answers, &l.tuning.rerank, l.random(i).Float32())
		return w.err
	})
	if err != nil {
		return nil, err
	}
	var bytes int64
	for _, e := range examples {
		bytes += e.Bytes()
	}
	return examples, task.Reserve(bytes)
}

// fitSecondStage gives the parts' stages their weights, or takes the stages away if they
// are no help. There is a list of examples for each part.
func fitSecondStage(ctx context.Context, parts []*part, examples [][]rerank.Example, tuning *rerank.Tuning) error {
	weights := rerank.Fit(ctx, examples, tuning)
	for i, p := range parts {
		if weights == nil {
			p.second = nil
		} else if p.second != nil {
			p.second.Weights = weights[i]
		}
	}
	return ctx.Err()
}
