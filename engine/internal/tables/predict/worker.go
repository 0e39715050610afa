package predict

import (
	"context"

	"github.com/kgdb/kgdb/engine/internal/budget"
	"github.com/kgdb/kgdb/engine/internal/graphs"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/parallel"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/ranking"
	"github.com/kgdb/kgdb/storage"
)

// worker puts point queries to a model on one goroutine.
type worker struct {
	model  model
	tx     *storage.Tx
	graph  *models.Graph
	clock  *models.Clock
	labels names.Labels
	// asker holds the scratch space for questions along step.
	asker *ranking.Asker
	step  models.Step
}

// newWorker returns a worker, which must be released. If g is nil it reads the live graph.
func newWorker(env *stmt.Env, tx *storage.Tx, m model, g *models.Graph) *worker {
	if g == nil {
		g = env.LiveGraph(tx)
	}
	g = g.WithNames(m.names)
	return &worker{model: m, tx: tx, graph: g, clock: m.Clock(g, graphs.Dates(tx)), labels: names.WantedLabels(env, tx)}
}

// along returns an asker that lasts until the next call.
func (w *worker) along(r *storage.Relation, direction storage.Direction) (_ *ranking.Asker, err error) {
	if step := names.Step(r, direction); w.asker == nil || w.step != step {
		w.release()
		w.step = step
		w.asker, err = w.model.Ask(w.graph, step, w.clock)
	}
	return w.asker, err
}

func (w *worker) release() {
	if w.asker != nil {
		w.asker.Release()
		w.asker = nil
	}
}

// appendAnswer appends the cells score, known and why.
func (w *worker) appendAnswer(row []value.Value, answer ranking.Answer) []value.Value {
	var why value.Value
	if answer.Reason != nil {
		why = w.labels.FeatureCell(*answer.Reason)
	}
	return append(row, value.Float(answer.Score), value.Bool(answer.Known), why)
}

// answerColumns are those that appendAnswer fills.
var answerColumns = []value.Column{value.FloatColumn("score"), value.BoolColumn("known"), value.TextColumn("why")}

// pool is a worker for each thread. The first reads the statement's transaction,
// and the others forks of it.
type pool []*worker

// newPool returns a pool for so many questions, which must be released.
func newPool(env *stmt.Env, tx *storage.Tx, m model, size, questions int) pool {
	whole := wholeGraphFor(env, tx, questions)
	workers := pool{newWorker(env, tx, m, whole)}
	for len(workers) < size {
		workers = append(workers, newWorker(env, tx.Fork(), m, whole))
	}
	return workers
}

// wholeGraphFor returns the whole graph, whose rows lie closer together than the live
// one's, if so many questions repay reading it and there is room. Otherwise it returns nil.
func wholeGraphFor(env *stmt.Env, tx *storage.Tx, questions int) *models.Graph {
	const fewestQuestions, edgesPerQuestion, partOfBudget = 64, 1024, 8
	if questions < fewestQuestions {
		return nil
	}
	if g := env.LiveGraph(tx); questions < g.EdgeCount()/edgesPerQuestion || g.LikelyBytes() > env.Budget.Limit()/partOfBudget {
		return nil
	}
	memory := budget.Claim{Budget: env.Budget}
	defer memory.ReleaseAll() // the cache counts the graph once it is read
	whole, err := env.Graphs.Whole(env.Ctx, tx, memory.Reserve)
	if err != nil {
		return nil // the live graph needs less memory, and the questions notice a cancellation
	}
	return whole
}

func (p pool) release() {
	for i, w := range p {
		w.release()
		if i > 0 {
			w.tx.Rollback()
		}
	}
}

// each does the jobs from 0 to count-1. It tells each job the index of its worker.
func (p pool) each(env *stmt.Env, count int, job func(worker, i int) error) error {
	if count == 1 {
		return job(0, 0)
	}
	return parallel.For(env.Ctx, len(p), count, func(_ context.Context, worker, i int) error { return job(worker, i) })
}
