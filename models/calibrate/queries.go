package calibrate

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/hashsplit"
)

// query is one source whose question calibrates a model.
type query struct {
	source models.Node
	// held lists the held-out answers, if they are observed.
	held []models.Node
	// weight is that of each unstored pair, where a held-out edge has 1. At 0
	// none is observed.
	weight float64
}

// sampler draws the queries along one step.
type sampler struct {
	*Scorer
	holdout holdout
	heldRelation
	// answered lists the sources that have stored answers.
	answered []models.Node
}

// queries returns a sample of the held-out edges, and one of all unstored pairs.
func (s sampler) queries(ctx context.Context) []query {
	share := s.affordableShare(ctx)
	if s.isProfiled() {
		return s.heldSources(share * s.rate)
	}
	queries, held, all := s.heldEdges(share * s.rate)
	if held == 0 {
		return nil
	}
	// The share that was drawn, not the share that was meant, scales them.
	unit := float64(held) / float64(all) * referenceOdds
	count := max(tuning.sourcesPerHeldEdge*held, int(share*s.allowance))
	return slices.Concat(queries, s.withAnswers(count, unit), s.withoutAnswers(count, unit))
}

// affordableShare is the part of the held-out edges that there is time to
// observe. It is under 1 for a method whose questions are costly.
func (s sampler) affordableShare(ctx context.Context) float64 {
	const probes = 4
	fewestHeld := math.Sqrt(s.allowance)
	if s.count <= fewestHeld || len(s.answered) == 0 {
		return 1
	}
	work := 1
	for i := range probes {
		scores := s.method.Score(ctx, models.Question{Source: s.answered[i*len(s.answered)/probes], Leading: true})
		work += max(len(scores.Nodes), scores.Work)
	}
	questions := s.count + 2*max(float64(tuning.sourcesPerHeldEdge)*s.count, s.allowance)
	cost := questions * float64(work) / probes * math.Sqrt(max(1, float64(s.graph.Nodes)/tuning.cachedNodes))
	return min(1, max(fewestHeld/s.count, tuning.visitsPerHeldEdge*s.allowance/cost))
}

// heldSources returns a query for each held-out node that has a profile,
// whether or not it has answers.
func (s sampler) heldSources(rate float64) (queries []query) {
	for n := range models.Node(s.graph.Nodes) {
		if s.holdout.split.Node(n) < rate && s.hasProfile(s.graph.Row(n)) && s.sources.of(s.graph, n) > 0 {
			queries = append(queries, query{n, s.Stored(n), 1})
		}
	}
	return queries
}

// heldEdges returns a query for each source of a held-out edge, and counts those
// edges and all the step's.
func (s sampler) heldEdges(rate float64) (queries []query, held, all int) {
	for _, source := range s.answered {
		q := query{source: source}
		answers := s.Stored(source)
		for _, answer := range answers {
			if s.holdout.number(s.graph.EdgeOf(source, s.step, answer, 1)) < rate {
				q.held = append(q.held, answer)
			}
		}
		held += len(q.held)
		all += len(answers)
		if len(q.held) > 0 && s.graph.Row(source).Degree() > 1 { // without its one edge the node would not exist
			queries = append(queries, q)
		}
	}
	return queries, held, all
}

// withAnswers returns queries for the unstored pairs of sources. It prefers
// those with many answers, as they have lost the most.
func (s sampler) withAnswers(count int, unit float64) (queries []query) {
	sizes := make([]float64, len(s.answered))
	for i, source := range s.answered {
		sizes[i] = float64(len(s.Stored(source)))
	}
	sampleBySize(sizes, count, 0.5, func(i int, importance float64) {
		queries = append(queries, query{source: s.answered[i], weight: unit * importance})
	})
	return queries
}

// withoutAnswers returns queries for the other nodes. It prefers those that
// resemble sources, as they get the high scores.
func (s sampler) withoutAnswers(count int, unit float64) (queries []query) {
	const nodesPerQuery = 100
	stride := max(1, s.graph.Nodes/(nodesPerQuery*count))
	sizes := make([]float64, s.graph.Nodes/stride)
	for i := range sizes {
		n := models.Node(i * stride)
		if row := s.graph.Row(n); len(row.Runs) > 0 && row.Neighbours(s.step) == nil {
			sizes[i] = s.sources.of(s.graph, n)
		}
	}
	sampleBySize(sizes, count, 0.5, func(i int, importance float64) {
		queries = append(queries, query{source: models.Node(i * stride), weight: unit * float64(stride) * importance})
	})
	return queries
}

// sampleBySize takes about count items by systematic sampling with probability
// proportional to size (Madow, 1949), each with its importance weight. start is
// from 0 to 1.
func sampleBySize(sizes []float64, count int, start float64, take func(i int, importance float64)) {
	interval := floats.Sum(sizes) / float64(count)
	passed := start * interval
	for i, size := range sizes {
		if size == 0 {
			continue
		}
		if size >= interval {
			take(i, 1)
			continue
		}
		passed += size
		if passed >= interval {
			passed -= interval
			take(i, interval/size)
		}
	}
}

// observation is one candidate of one query. The faintest are left out, so that
// a curve is fitted where scores matter.
type observation struct {
	queryFeatures
	source, candidate models.Node
	raw               float32
	heldOut           bool
	weight            float64
}

func (s *Scorer) observation(c Candidate, heldOut bool, weight float64) observation {
	return observation{s.features, s.question.Source, c.Node, c.Raw, heldOut, weight}
}

// observe is the observer of unstored pairs and held-out edges.
func (s *Scorer) observe(ctx context.Context, queries []query) (observed []observation) {
	for _, q := range queries {
		if q.weight > 0 {
			s.Score(ctx, s.forecast(q.source, nil))
			observed = s.appendUnstored(observed, q)
		}
		observed = s.observeHeld(ctx, observed, q)
		if ctx.Err() != nil {
			break
		}
	}
	return observed
}

// observeMasses is an observer that is good only for usualMass, which drafts will do for.
func (s *Scorer) observeMasses(ctx context.Context, queries []query) (observed []observation) {
	for _, q := range queries {
		if q.weight > 0 && ctx.Err() == nil {
			question := s.forecast(q.source, nil)
			question.Draft = true
			s.Score(ctx, question)
			observed = s.appendUnstored(observed, q)
		}
	}
	return observed
}

// observeOnlyAnswers is the observer of the held-out edges that are their source's
// only answer, and of their rivals.
func (s *Scorer) observeOnlyAnswers(ctx context.Context, queries []query) (observed []observation) {
	for _, q := range queries {
		if len(q.held) == 1 && len(s.Stored(q.source)) == 1 && ctx.Err() == nil {
			observed = s.observeHeld(ctx, observed, q)
			q.weight = 1
			observed = s.appendUnstored(observed, q)
		}
	}
	for i := range observed {
		observed[i].propensity = 1
	}
	return observed
}

// forecast is the question as it would really be asked: under a clock, before the
// source's contemporaries have their answers.
func (s *Scorer) forecast(source models.Node, hidden []models.Node) models.Question {
	return models.Question{Source: source, Hidden: hidden, Unanswered: s.clock.Since(s.clock.Time(source))}
}

// appendUnstored appends a sample of the unstored pairs of q, which was asked last.
func (s *Scorer) appendUnstored(observed []observation, q query) []observation {
	sizes := make([]float64, len(s.Candidates))
	for i, c := range s.Candidates {
		if share := s.features.share(c.Raw); share >= models.FaintShare && !models.Among(q.held, c.Node) && s.Eligible(c.Node) {
			sizes[i] = math.Sqrt(share) // a faint share may still be a true answer
		}
	}
	count := min(tuning.fewestPairs+len(s.Stored(q.source)), tuning.mostPairs)
	// The start must vary, or a tail of under half an interval would never be drawn.
	start := hashsplit.Split(s.step).Node(q.source)
	sampleBySize(sizes, count, start, func(i int, importance float64) {
		observed = append(observed, s.observation(s.Candidates[i], false, q.weight*importance))
	})
	return observed
}

// observeHeld appends a source's held-out edges, scored with themselves hidden.
func (s *Scorer) observeHeld(ctx context.Context, observed []observation, q query) []observation {
	for _, hidden := range s.Groups(q.held) {
		s.Score(ctx, s.forecast(q.source, hidden))
		for _, c := range s.Candidates.Pick(hidden) {
			if c.Raw != NoEvidence && s.features.share(c.Raw) >= models.FaintShare {
				observed = append(observed, s.observation(c, true, 1))
			}
		}
	}
	return observed
}
