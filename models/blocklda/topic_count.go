package blocklda

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/blocklda/internal/corpus"
	"github.com/kgdb/kgdb/models/blocklda/internal/kernel"
	"github.com/kgdb/kgdb/models/internal/hashsplit"
)

// chooseTopics returns a number of topics for c, and the reason in words.
//
// It trains short chains on part of the data, and takes the K with the least
//
//	log(held-out perplexity) + TopicCost × K
//
// Perplexity stops falling once a corpus has the topics that made it. On real
// text it goes on falling, ever more slowly, and the cost then ends the search.
func chooseTopics(ctx context.Context, c *corpus.Corpus, task models.Task) (topics int, reason string, err error) {
	t := c.Tuning
	guess := min(t.MaxGuessedTopics, max(2, int(t.TopicsScale*math.Pow(float64(c.Size()), t.TopicsExponent)+0.5)))
	switch {
	case c.Size() < t.SearchMinSize:
		return guess, "the size of the data, which are too few to hold any out", nil
	case 2*c.LinkCopies > t.SearchMaxSize:
		return guess, "the size of the data, whose links are too many to try several numbers", nil
	}
	if c.Tokens > t.SearchMaxSize {
		c = c.Subsample(ctx, float64(t.SearchMaxSize)/float64(c.Tokens))
	}
	const tooFew = "the size of the data, whose documents are too few to hold any out"
	if c.Size() < t.SearchMinSize || c.Size() > 4*t.SearchMaxSize { // as with a few huge documents
		return guess, tooFew, nil
	}
	s := newTopicSearch(ctx, c, task)
	if s.training.Size() < c.Size()/2 {
		return guess, tooFew, nil
	}
	if err := s.try(ctx, guess); err != nil || s.perplexities[guess] == 0 {
		return guess, tooFew, err
	}
	topics, err = s.run(ctx, guess)
	return topics, s.describe(), err
}

// topicSearch tries numbers of topics on one split of a corpus.
type topicSearch struct {
	task     models.Task
	split    split
	training *corpus.Corpus
	// perplexities holds that of all the held-out tokens and link ends for each number tried, or 0 if there are none.
	perplexities map[int]float64
}

func newTopicSearch(ctx context.Context, c *corpus.Corpus, task models.Task) *topicSearch {
	t := c.Tuning
	task.Previous = nil
	task.HeldOut = nil
	task.Settings = maps.Clone(task.Settings)
	if task.Settings == nil {
		task.Settings = models.Settings{}
	}
	task.Settings[sweepsOption.Name] = models.Setting{Number: float64(t.SearchSweeps.For(c.Size()))}
	share := min(t.SearchHoldout, float64(t.SearchHoldoutSize)/float64(c.Size()))
	// Another seed than the corpus's, which an evaluation around this search may have split it with.
	s := split{hashsplit.Topics(^c.Seed, models.TopicSplit{Holdout: share, Links: 1, Documents: 1}), c}
	return &topicSearch{task: task, split: s, training: s.training(ctx), perplexities: map[int]float64{}}
}

// run halves or doubles a guess, which has been tried, for as long as that lowers the cost.
// Then it bisects, unless the cost is so flat that a parabola gives its minimum as well.
func (s *topicSearch) run(ctx context.Context, guess int) (best int, err error) {
	best = guess
	// improve moves best by a factor if that lowers the cost.
	improve := func(factor float64) bool {
		next := max(2, min(int(float64(best)*factor+0.5), kernel.MaxTopics))
		if err == nil {
			err = s.try(ctx, next)
		}
		if err != nil || s.cost(next) >= s.cost(best) {
			return false
		}
		best = next
		return true
	}
	for improve(0.5) {
	}
	for best >= guess && improve(2) {
	}
	for _, factor := range []float64{math.Sqrt2, math.Sqrt(math.Sqrt2)} {
		if topics, ok := s.interpolate(best); ok {
			return topics, err
		}
		if !improve(1 / factor) {
			improve(factor)
		}
	}
	return best, err
}

// interpolate returns the minimum of the parabola in log K through the best number and
// its neighbours. It fails where the cost falls steeply to the best, as it does while true topics are missing.
func (s *topicSearch) interpolate(best int) (topics int, ok bool) {
	tried := slices.Sorted(maps.Keys(s.perplexities))
	at := slices.Index(tried, best)
	if at == 0 || at == len(tried)-1 {
		return 0, false
	}
	offsets := func(neighbour int) (x, y float64) {
		return math.Log(float64(neighbour) / float64(best)), s.cost(neighbour) - s.cost(best)
	}
	x1, y1 := offsets(tried[at-1])
	x2, y2 := offsets(tried[at+1])
	if y1 <= 0 || y1 > s.training.Tuning.FlatCost {
		return 0, false
	}
	vertex := (x2*x2*y1 - x1*x1*y2) / (2 * (x2*y1 - x1*y2))
	return int(float64(best)*math.Exp(vertex) + 0.5), true
}

func (s *topicSearch) cost(topics int) float64 {
	return math.Log(s.perplexities[topics]) + s.training.Tuning.TopicCost*float64(topics)
}

func (s *topicSearch) try(ctx context.Context, topics int) error {
	if _, tried := s.perplexities[topics]; tried {
		return nil
	}
	m, err := trainFrom(ctx, s.training, s.task, start{topics: topics, quick: true})
	if err != nil {
		return err
	}
	links, bags := newEvaluator(s.training, s.split, m).score(ctx)
	all := logSum{count: 2 * links.count, sum: links.sum}
	for _, bag := range bags {
		all.count += bag.count
		all.sum += bag.sum
	}
	s.perplexities[topics] = all.perplexity()
	return nil
}

func (s *topicSearch) describe() string {
	var tried []string
	for _, topics := range slices.Sorted(maps.Keys(s.perplexities)) {
		tried = append(tried, fmt.Sprintf("%d: %.4g", topics, s.perplexities[topics]))
	}
	return fmt.Sprintf("held-out perplexity, which each topic must lower by %.2g%% (%s)", 100*s.training.Tuning.TopicCost, strings.Join(tried, ", "))
}
