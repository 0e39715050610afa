// Package sample makes PRA's training data from the stored edges of a relation.
//
// A training [Query] is a source with some of its stored answers hidden, which
// are the positives. Every node that is not a stored answer is a negative: the
// closed-world assumption of Lao, Mitchell and Cohen (EMNLP 2011). [Queries]
// draws them so that each edge has the same chance to be asked for, and a
// [Sampler] turns one into an example with an importance sample of its negatives.
//
// Under the time option the queries imitate a forecast, as in rolling-origin
// validation. They come from the newest sources, which are cut into a few
// periods, and a query sees no answer of any source from its own period on.
package sample

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/pra/internal/feature"
	"github.com/kgdb/kgdb/models/pra/internal/fit"
)

// Tuning holds the constants of sampling.
type Tuning struct {
	// A query hides one in HiddenOneIn of its source's answers, and at most
	// MaxHidden. With a profile it hides all, up to MaxHiddenWithProfile.
	HiddenOneIn, MaxHidden, MaxHiddenWithProfile int
	// Oversampling is how many queries are drawn for each that is wanted.
	Oversampling float64
	// Under the time option, the newest RecentSources for each wanted query are
	// cut into so many Periods.
	RecentSources, Periods int
	// Background is the number of negatives that are drawn from all nodes.
	Background int
	// Hardness is the power of the model's probability by which negatives are drawn.
	Hardness float32
}

// MinQueries is the fewest queries that anything can be learned from.
const MinQueries = 3

// Query is a source, and the stored answers that are hidden from it, in ascending order.
type Query struct {
	Source  models.Node
	Answers []models.Node
}

// Queries draws the training queries along one step.
type Queries struct {
	Graph    *models.Graph
	Step     models.Step
	Options  *feature.Options
	Tuning   *Tuning
	Timeline Timeline
	// HeldOut, if set, marks the edges that must not be asked for.
	HeldOut func(models.Edge) bool
}

// Question is how a query is put to a model.
func (s *Queries) Question(query Query) models.Question {
	clock := s.Timeline.clock
	start := s.Timeline.Starts[s.Timeline.Period(query.Source)]
	q := models.Question{Source: query.Source, Hidden: query.Answers, Unanswered: clock.Since(start)}
	q.Visible = clock.Visible(q)
	return q
}

// Draw returns queries that cost about limit in all, in random order, or fewer
// if ctx ends.
func (s *Queries) Draw(ctx context.Context, limit int, newRandom func() *rand.Rand) []Query {
	var queries []Query
	for _, accept := range s.filters() {
		if len(queries) < MinQueries && ctx.Err() == nil {
			queries = s.draw(ctx, s.Tuning.Oversampling*float64(limit), newRandom(), accept)
		}
	}
	return s.Affordable(queries, limit)
}

// DrawAll is Draw for when most edges are held out. It looks at every source, and takes
// only the best kind of edge.
func (s *Queries) DrawAll(ctx context.Context, limit int, random *rand.Rand) []Query {
	return s.Affordable(s.draw(ctx, math.Inf(1), random, s.filters()[0]), limit)
}

// edgeFilter says whether an answer to q is worth learning from.
type edgeFilter func(q models.Question, answer models.Node) bool

// filters lists the tests of an edge, each of which is used only if those before
// it leave too few.
func (s *Queries) filters() []edgeFilter {
	// Without its only edge a node would not exist, so no real query is like that.
	leavesBothNodes := func(q models.Question, answer models.Node) bool {
		return s.Graph.Row(q.Source).Degree() > 1 && s.hasOtherEdge(q, answer)
	}
	filters := []edgeFilter{leavesBothNodes, func(models.Question, models.Node) bool { return true }}
	if !s.Options.HidePair {
		return filters
	}
	// The edges that are sought join nodes with no other edge between them.
	isAlone := func(q models.Question, answer models.Node) bool {
		return leavesBothNodes(q, answer) && s.edgesBetween(q.Source, answer) == 1
	}
	return slices.Insert(filters, 0, isAlone)
}

func (s *Queries) edgesBetween(a, b models.Node) (count int) {
	row := s.Graph.Row(a)
	for _, run := range row.Runs {
		if models.Among(row.Nodes(run), b) {
			count++
		}
	}
	return count
}

// draw tries for about count queries.
func (s *Queries) draw(ctx context.Context, count float64, random *rand.Rand, accept edgeFilter) (queries []Query) {
	possible := 0
	for _, source := range s.Timeline.Recent {
		_, groups := s.groups(source)
		possible += groups
	}
	share := min(1, count/float64(max(1, possible)))
	for _, source := range s.Timeline.Recent {
		size, groups := s.groups(source)
		wanted := int(share*float64(groups) + random.Float64()) // rounded at random
		if wanted == 0 || ctx.Err() != nil {
			continue
		}
		for group := range slices.Chunk(s.drawAnswers(ctx, source, wanted*size, accept, random), size) {
			slices.Sort(group)
			queries = append(queries, Query{source, group})
		}
	}
	shuffle(queries, random)
	return queries
}

// groups returns how many of a source's answers one query hides, and the number
// of queries that would ask for all. A source with many answers is little changed
// by losing a few, and one walk then serves them all.
func (s *Queries) groups(source models.Node) (size, count int) {
	answers := len(s.answers(source))
	if len(s.Options.Profile) > 0 {
		size = min(answers, s.Tuning.MaxHiddenWithProfile) // its query sees none of them anyway
	} else {
		size = min(max(1, answers/s.Tuning.HiddenOneIn), s.Tuning.MaxHidden)
	}
	return size, (answers-1)/size + 1
}

func (s *Queries) answers(source models.Node) []models.Node {
	return s.Graph.Row(source).Neighbours(s.Step)
}

// drawAnswers returns, in random order, up to so many of a source's answers
// that are accepted, exist yet and are not held out.
func (s *Queries) drawAnswers(ctx context.Context, source models.Node, wanted int, accept edgeFilter, random *rand.Rand) (drawn []models.Node) {
	q := s.Question(Query{Source: source})
	left := slices.Clone(s.answers(source))
	for len(left) > 0 && len(drawn) < wanted && ctx.Err() == nil {
		at := random.IntN(len(left))
		n := left[at]
		left[at] = left[0]
		left = left[1:]
		if (s.HeldOut == nil || !s.HeldOut(s.Graph.EdgeOf(source, s.Step, n, 1))) && isVisible(q, n) && accept(q, n) {
			drawn = append(drawn, n)
		}
	}
	return drawn
}

func isVisible(q models.Question, n models.Node) bool { return q.Visible == nil || q.Visible(n) }

// hasOtherEdge reports whether q can see an edge of an answer, besides the one
// that it asks for.
func (s *Queries) hasOtherEdge(q models.Question, answer models.Node) bool {
	row := s.Graph.Row(answer)
	if q.Unanswered == nil {
		return row.Degree() > 1
	}
	reverse := s.Graph.Reverse(s.Step)
	return slices.ContainsFunc(row.Runs, func(run models.Run) bool {
		return slices.ContainsFunc(row.Nodes(run), func(n models.Node) bool {
			return q.Visible(n) && (run.Step != reverse || !q.Unanswered(n))
		})
	})
}

// Cost is 1 for most queries, and more for those that get more particles.
func (s *Queries) Cost(query Query) int {
	return s.Options.ParticleFactor(len(s.answers(query.Source)) - len(query.Answers))
}

// Affordable returns the first queries that together cost no more than limit,
// and at least one.
func (s *Queries) Affordable(queries []Query, limit int) []Query {
	for i, query := range queries {
		limit -= s.Cost(query)
		if limit < 0 {
			return queries[:max(1, i)]
		}
	}
	return queries
}

// Pair is a query with one of its positives and a negative, or NoNode. The path
// search looks for paths that tell the two apart.
type Pair struct {
	Query
	Positive, Negative models.Node
}

// RandomPairs sets up to perQuery positives of each query against the answers
// of other queries, drawn from all.
func (s *Queries) RandomPairs(queries, all []Query, perQuery int, random *rand.Rand) (pairs []Pair) {
	for _, query := range queries {
		q := s.Question(query)
		for _, i := range random.Perm(len(query.Answers))[:min(len(query.Answers), perQuery)] {
			others := all[random.IntN(len(all))].Answers
			negative := others[random.IntN(len(others))]
			if models.Among(s.answers(query.Source), negative) || !isVisible(q, negative) {
				negative = models.NoNode
			}
			pairs = append(pairs, Pair{query, query.Answers[i], negative})
		}
	}
	return pairs
}

// ConfusedPairs draws up to limit pairs as often as the model would order them
// wrongly. There is an example for each query.
func ConfusedPairs(model *fit.Model, examples []fit.Example, queries []Query, limit int, random *rand.Rand) (pairs []Pair) {
	for i := 0; i < len(examples) && len(pairs) < limit; i++ {
		ex := &examples[i]
		p := model.Probabilities(ex)
		positive := random.IntN(ex.Positives)
		if len(p) > ex.Positives && random.Float32() > p[positive]*float32(ex.Positives) {
			negative := ex.Positives + drawIndex(p[ex.Positives:], random.Float32())
			pairs = append(pairs, Pair{queries[i], ex.Candidates[positive].Node, ex.Candidates[negative].Node})
		}
	}
	return pairs
}

// drawIndex turns a random number from 0 to 1 into an index, in proportion to the masses.
func drawIndex(masses []float32, random float32) int {
	var left float32
	for _, mass := range masses {
		left += random * mass
	}
	for i, mass := range masses {
		left -= mass
		if left < 0 {
			return i
		}
	}
	return len(masses) - 1
}

func shuffle[T any](items []T, random *rand.Rand) {
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
}
