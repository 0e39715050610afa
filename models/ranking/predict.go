package ranking

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/kgdb/kgdb/internal/topk"
	"github.com/kgdb/kgdb/models"
)

// Pair is a scored edge, stored or not.
type Pair struct {
	Source, Target models.Node
	Score          float64
}

// Compare orders pairs by descending score, and ties by id.
func (p Pair) Compare(other Pair) int {
	return cmp.Or(cmp.Compare(other.Score, p.Score), cmp.Compare(p.Source, other.Source), cmp.Compare(p.Target, other.Target))
}

// Wanted bounds a list of predictions.
type Wanted struct {
	// Limit bounds the list, and PerSource each source's part of it.
	Limit, PerSource int
	MinScore         float64
	// From, if set, chooses the sources.
	From func(models.Node) bool
}

// Predict returns the likeliest missing edges of r, best first. Their sources
// are of a type that r's sources have.
func (m *Model) Predict(ctx context.Context, job Job, r models.Relation, want Wanted) ([]Pair, error) {
	sources, err := m.boundedSources(ctx, job, r.Forward(), want.From)
	if err != nil {
		return nil, err
	}
	symmetric := job.Graph.Relations[r].Symmetric
	best := topk.NewShared(roomFor(want.Limit, symmetric), Pair.Compare, job.Reserve)
	err = m.forEach(ctx, job, r.Forward(), "predicting", len(sources), func(ctx context.Context, a *Asker, i int) error {
		prefetchAhead(job.Graph, sources, i)
		threshold, _ := best.Threshold()
		least := max(want.MinScore, threshold.Score)
		if sources[i].bound < least || want.Limit == 0 {
			return nil
		}
		if !a.scorer.ScoreIfAny(ctx, models.Question{Source: sources[i].node}, least) {
			return nil
		}
		return best.Add(a.missing(sources[i].node, min(want.PerSource, want.Limit), least))
	})
	if err != nil {
		return nil, err
	}
	return firstPairs(best.Sorted(), func(p Pair) Pair { return p }, want.Limit, symmetric), nil
}

// roomFor is how many pairs must be kept to list so many. A symmetric pair may
// come from both its ends.
func roomFor(limit int, symmetric bool) int {
	if symmetric {
		return 2 * min(limit, math.MaxInt/2)
	}
	return limit
}

// firstPairs cuts a sorted list, in which a symmetric pair keeps its first place.
func firstPairs[T any](sorted []T, pairOf func(T) Pair, limit int, symmetric bool) []T {
	if symmetric {
		seen := make(map[[2]models.Node]bool, len(sorted))
		sorted = slices.DeleteFunc(sorted, func(item T) bool {
			p := pairOf(item)
			seen[[2]models.Node{p.Source, p.Target}] = true
			return p.Source != p.Target && seen[[2]models.Node{p.Target, p.Source}]
		})
	}
	return sorted[:min(len(sorted), limit)]
}

// missing returns the last question's best answers that are not stored.
func (a *Asker) missing(source models.Node, limit int, least float64) (pairs []Pair) {
	s := a.scorer
	if s.Probability(s.Candidates.Best().Raw) < least {
		return nil
	}
	stored := s.Stored(source)
	for c := range descending(s.Candidates, nil) {
		score := s.Probability(c.Raw)
		if score >= least && !models.Among(stored, c.Node) && s.Eligible(c.Node) {
			pairs = append(pairs, Pair{source, c.Node, score})
		}
		if score < least || len(pairs) >= limit {
			break
		}
	}
	return pairs
}

// Complete is Predict for some sources that are known to lack an answer.
func (m *Model) Complete(ctx context.Context, job Job, r models.Relation, sources []models.Node, want Wanted) ([]Pair, error) {
	best := topk.NewShared(want.Limit, Pair.Compare, job.Reserve)
	err := m.forEach(ctx, job, r.Forward(), "classifying", len(sources), func(ctx context.Context, a *Asker, i int) error {
		a.scorer.Score(ctx, models.Question{Source: sources[i]})
		a.scorer.AssumeAnswer()
		return best.Add(a.missing(sources[i], want.PerSource, want.MinScore))
	})
	if err != nil {
		return nil, err
	}
	return best.Sorted(), nil
}

// Reasons returns Answer.Reason for each of some edges. It asks each of their
// sources again, which costs less than a reason for every pair that a search
// keeps for a while.
func (m *Model) Reasons(ctx context.Context, job Job, edges []models.Edge) ([]*models.Feature, error) {
	const bytesPerEdge = 192
	if err := job.Reserve(int64(len(edges)) * bytesPerEdge); err != nil {
		return nil, err
	}
	places := map[models.Relation]map[models.Node][]int{}
	for i, e := range edges {
		if places[e.Relation] == nil {
			places[e.Relation] = map[models.Node][]int{}
		}
		places[e.Relation][e.Source] = append(places[e.Relation][e.Source], i)
	}
	reasons := make([]*models.Feature, len(edges))
	for r, bySource := range places {
		sources := slices.Sorted(maps.Keys(bySource))
		err := m.forEach(ctx, job, r.Forward(), "explaining", len(sources), func(ctx context.Context, a *Asker, i int) error {
			own := bySource[sources[i]]
			targets := make([]models.Node, len(own))
			for j, place := range own {
				targets[j] = edges[place].Target
			}
			answers, err := a.Answers(ctx, models.Question{Source: sources[i]}, targets)
			for j, answer := range answers {
				reasons[own[j]] = answer.Reason
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return reasons, nil
}
