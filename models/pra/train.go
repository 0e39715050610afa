package pra

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kgdb/kgdb/internal/parallel"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/restate"
	"github.com/kgdb/kgdb/models/internal/search"
	"github.com/kgdb/kgdb/models/pra/internal/feature"
	"github.com/kgdb/kgdb/models/pra/internal/rerank"
	"github.com/kgdb/kgdb/models/pra/internal/rules"
	"github.com/kgdb/kgdb/models/pra/internal/sample"
)

// Train learns each relation of task.For, in both directions unless it is
// symmetric or the task has From.
func (Method) Train(ctx context.Context, g *models.Graph, task models.Task) (models.Model, error) {
	return trainWith(ctx, g, task, defaultTuning())
}

func trainWith(ctx context.Context, g *models.Graph, task models.Task, tuning *tuning) (models.Model, error) {
	if !models.LearnsFromNames(Method{}, task) {
		g = g.WithNames(nil)
	}
	c, err := configure(g, task, tuning)
	if err != nil {
		return nil, err
	}
	m := &model{options: c.options, depth: c.depth}
	for _, r := range task.For {
		edges := g.Relations[r].Edges
		if edges < minEdges && !task.All {
			return nil, tooFewEdges(r, edges)
		}
		m.parts = append(m.parts, &part{step: r.Forward(), edges: edges})
		if !g.Relations[r].Symmetric && len(task.From) == 0 {
			m.parts = append(m.parts, &part{step: r.Backward(), edges: edges})
		}
	}
	m.index()
	if err := trainParts(ctx, g, task, c, m.parts); err != nil {
		return nil, err
	}
	for _, p := range m.parts {
		set, _ := p.load() // only decoding can fail
		m.readsNames = m.readsNames || set.ReadsNames()
	}
	return m, nil
}

// trainParts fills the parts, the largest first. Threads go to different parts
// where there are enough of those, and otherwise share the work of each.
func trainParts(ctx context.Context, g *models.Graph, task models.Task, c *config, parts []*part) error {
	parts = slices.Clone(parts)
	slices.SortStableFunc(parts, func(a, b *part) int { return cmp.Compare(b.edges, a.edges) })
	work := func(p *part) int64 { return int64(min(p.edges, c.budget.queries)) }
	var steps []models.Step
	var total int64
	for _, p := range parts {
		steps = append(steps, p.step)
		total += work(p)
	}
	if err := task.Reserve(int64(task.Workers()) * scratchBytes(g, c.budget)); err != nil {
		return err
	}
	task.Report(models.Progress{Total: total})

	sources := g.Sources(steps)
	clock := task.Clock(g)
	restatements := restate.Find(g, task.For)
	spaces := make([]*workspace, min(task.Workers(), len(parts)))
	for i := range spaces {
		spaces[i] = newWorkspace(task.Runtime, task.Workers()/len(spaces))
	}
	reserved := newReserve(g, task, c, clock != nil)
	examples := make([][]rerank.Example, len(parts))
	var done atomic.Int64
	err := parallel.For(ctx, len(spaces), len(parts), func(ctx context.Context, worker, i int) (err error) {
		p := parts[i]
		set := &feature.Set{Step: p.step, Rules: new(rules.Table)}
		p.load = func() (*feature.Set, error) { return set, nil }
		if p.edges >= minEdges {
			data := newQueries(g, c, p.step, sources[p.step], clock)
			data.HeldOut = reserved.firstStageSpares(task)
			l := newLearner(c, spaces[worker], set, data)
			err = l.learn(ctx, restatements[p.step])
			p.queries = len(l.queries)
			p.features = len(set.Features)
			if err == nil && p.queries > 0 && reserved.rate > 0 {
				p.second = &rerank.Stage{Breadth: rerank.BreadthOf(g.Relations[p.step.Relation()])}
				examples[i], err = l.reservedExamples(ctx, reserved, task, p.second)
			}
		}
		task.Report(models.Progress{Done: done.Add(work(p)), Total: total})
		return err
	})
	if err != nil {
		return err
	}
	return fitSecondStage(ctx, parts, examples, &c.tuning.rerank)
}

func newQueries(g *models.Graph, c *config, step models.Step, sources []models.Node, clock *models.Clock) *sample.Queries {
	if step.IsBackward() {
		clock = nil // time restrains what a source points to, not what points to it
	}
	return &sample.Queries{
		Graph:    g,
		Step:     step,
		Options:  &c.options,
		Tuning:   &c.tuning.sample,
		Timeline: sample.NewTimeline(sources, clock, c.budget.queries, &c.tuning.sample),
	}
}

// scratchBytes is what one thread needs besides its searches, walks and examples.
func scratchBytes(g *models.Graph, b budget) int64 {
	const perNode = 40
	const perCountedEdge = 16
	return perNode*int64(g.Nodes) + min(perCountedEdge*int64(b.countingCost), g.Bytes())
}

// workspace is the scratch space for training one step after another.
type workspace struct {
	workers       []*worker
	counter       rules.Counter
	exampleMemory reservation
}

// worker is the scratch space of one goroutine.
type worker struct {
	sampler                  sample.Sampler
	searcher                 search.Searcher
	reranker                 rerank.Reranker
	walkMemory, searchMemory reservation
	// err is why a walk was cut short.
	err error
}

func newWorkspace(rt models.Runtime, threads int) *workspace {
	space := &workspace{exampleMemory: reservation{runtime: rt}}
	for range threads {
		w := &worker{walkMemory: reservation{runtime: rt}, searchMemory: reservation{runtime: rt}}
		w.sampler.Extractor.Walker.OnGrow = func(bytes int64) bool {
			w.err = w.walkMemory.ensure(bytes)
			return w.err == nil
		}
		space.workers = append(space.workers, w)
	}
	return space
}

// reservation accounts for memory that is reused, so that only its peak counts.
// It is safe for concurrent use.
type reservation struct {
	runtime models.Runtime
	mu      sync.Mutex
	bytes   int64
}

// ensure grows the reservation to at least so many bytes.
func (r *reservation) ensure(bytes int64) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if bytes <= r.bytes {
		return nil
	}
	more := bytes + bytes/8 - r.bytes
	if err := r.runtime.Reserve(more); err != nil {
		return err
	}
	r.bytes += more
	return nil
}
