// Package ranking answers top-k queries with any method that ranks: the best
// answers to one question, the likeliest missing edges of a relation, and its
// most doubtful stored ones. Package calibrate gives the scores.
//
// Within a question the scores keep the method's order, so its answers come off
// a heap of raw scores, and only those that are returned get a probability and
// a reason. A stored answer is scored leave-one-out, with its edge hidden, so it
// never vouches for itself.
//
// A search of a whole relation asks one question for each source, on all cores,
// and keeps the k best pairs. It takes the sources in descending order of a
// bound on their scores, and skips those whose bound is below the k-th best so
// far, as the threshold algorithm does (Fagin, Lotem and Naor, 2003). Sources
// that share a hub are asked in turn, which suits the processor's caches. The result
// is exact, and does not depend on the number of threads.
package ranking

import (
	"context"
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/calibrate"
)

// Model is a ranker whose scores are probabilities.
type Model struct{ *calibrate.Model }

// Calibrated returns a method whose rankers are a *Model. Its other models,
// and those without a FOR clause, are only wrapped: see Unwrap.
func Calibrated(method models.Method) models.Method { return calibrated{method} }

type calibrated struct{ models.Method }

func (c calibrated) Unwrap() models.Method { return c.Method }

func (c calibrated) Options() []models.Option {
	return append(slices.Clip(c.Method.Options()), calibrate.Missing)
}

func (c calibrated) Train(ctx context.Context, g *models.Graph, task models.Task) (models.Model, error) {
	task.Previous = Unwrap(task.Previous)
	return withQueries(calibrate.Train(ctx, c.Method, g, task))
}

func (c calibrated) Decode(d *models.Decoder) (models.Model, error) {
	return withQueries(decode(d, c.Method))
}

func withQueries(m models.Model, err error) (models.Model, error) {
	if err != nil {
		return nil, err
	}
	if ranker, ok := m.(*calibrate.Model); ok {
		return &Model{ranker}, nil
	}
	return m, nil
}

// Unwrap returns the method's own model, which tells what else it can do.
func Unwrap(m models.Model) models.Model {
	if wrapper, ok := m.(interface{ Unwrap() models.Model }); ok {
		return wrapper.Unwrap()
	}
	return m
}

// Job is what a computation over a whole graph works with.
type Job struct {
	// Graph is complete.
	Graph *models.Graph
	// Clock is the model's, filled.
	Clock *models.Clock
	models.Runtime
}

// smallestBatch divides the number of consecutive questions that go to one thread.
const smallestBatch = 16

// forEach calls visit, on all cores, for each of count questions along step.
// detail goes into the reports of progress.
func (m *Model) forEach(ctx context.Context, job Job, step models.Step, detail string, count int, visit func(ctx context.Context, a *Asker, i int) error) error {
	const fewestBatches, largestBatch = 256, 512
	batch := min(largestBatch, smallestBatch*max(1, count/smallestBatch/fewestBatches))
	// One batch runs even for no questions, so that a wrong step is still refused.
	return job.Parallel(ctx, detail, count/batch+1, func(ctx context.Context, b int) error {
		asker, err := m.Ask(job.Graph, step, job.Clock)
		if err != nil {
			return err
		}
		defer asker.Release()
		for i := b * batch; i < min((b+1)*batch, count); i++ {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := visit(ctx, asker, i); err != nil {
				return err
			}
		}
		return nil
	})
}
