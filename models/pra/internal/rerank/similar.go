package rerank

import (
	"cmp"
	"math"
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/sparse"
	"github.com/kgdb/kgdb/models/pra/internal/ridge"
	"github.com/kgdb/kgdb/models/walk"
)

// A graph is a binary matrix with a row for each node, and a column for each trait. A
// question asks for cells of that matrix, and ridge regression can fill them in from
// either side: from the rows that are like the source's, or from the columns that are
// like the one which marks its answers.

// trait is a step with the neighbour that it leads to.
type trait struct {
	step models.Step
	node models.Node
}

// holders returns the edges that lead back to the nodes with a trait.
func (r *reader) holders(t trait) walk.Adjacency {
	return r.Neighbours(t.node, r.Graph.Reverse(t.step))
}

// traitList collects traits, and numbers the distinct ones in order of first use.
type traitList struct {
	steps []models.Step
	nodes []models.Node

	distinct []trait
	index    sparse.Index
	// A node's traits form a chain. latest holds, by its number in index, 1 + the number
	// of its newest trait. earlier holds the same for each trait's predecessor.
	latest, earlier []int32
}

func (t *traitList) reset() {
	t.steps = t.steps[:0]
	t.nodes = t.nodes[:0]
}

func (t *traitList) add(step models.Step, ends []models.Node, _ float32) {
	t.nodes = append(t.nodes, ends...)
	for range ends {
		t.steps = append(t.steps, step)
	}
}

// number fills distinct, and returns the number of each trait in the space of buffer.
func (t *traitList) number(buffer []int32, g *models.Graph) []int32 {
	t.index.Reset(g.Nodes, len(t.nodes))
	numbers := t.index.EnterAll(buffer, t.nodes)
	t.latest = sparse.Extend(t.latest[:0], &t.index)
	t.distinct = t.distinct[:0]
	t.earlier = t.earlier[:0]
	for i, node := range numbers {
		at := t.latest[node]
		for at != 0 && t.distinct[at-1].step != t.steps[i] {
			at = t.earlier[at-1]
		}
		if at == 0 {
			t.distinct = append(t.distinct, trait{t.steps[i], t.nodes[i]})
			t.earlier = append(t.earlier, t.latest[node])
			at = int32(len(t.distinct))
			t.latest[node] = at
		}
		numbers[i] = at - 1
	}
	return numbers
}

// rarity is the weight of sharing what so many have.
func rarity(holders int) float32 { return float32(1 / math.Log(float64(2+holders))) }

// nearest returns the sets with the most overlap for their sizes, best first. sizes has a
// place for each, which measure fills if it is 0 and the set could be wanted.
func nearest(overlaps []float32, breadth int, sizes []int32, measure func(i int) int) []scored {
	const shortlisted = 3 // for each that is wanted, since a size costs a row
	near := highest(overlaps, shortlisted*breadth*maxSets, func(i int) bool {
		if sizes[i] == 0 {
			sizes[i] = int32(min(max(useless, measure(i)), maxSetSize+1))
		}
		return sizes[i] > useless && sizes[i] <= maxSetSize
	})
	for i, set := range near {
		near[i] = scoredAt(set.index(), set.score()/float32(math.Sqrt(float64(sizes[set.index()]))))
	}
	slices.Sort(near)
	return near[:min(len(near), breadth*maxSets)]
}

// useless is the size of a set that cannot vote for anything new.
const useless = 1

// votes is a regression in which each set stands for some answers.
type votes struct {
	problem ridge.Problem
	solver  ridge.Solver
	answers [][]models.Node
	weights []ridge.Weights
}

func (v *votes) reset() {
	v.problem.Ends = v.problem.Ends[:0]
	v.answers = v.answers[:0]
	v.weights = nil
}

// endSet closes a set, after so many members in all.
func (v *votes) endSet(members int, answers []models.Node) {
	v.problem.Ends = append(v.problem.Ends, members)
	v.answers = append(v.answers, answers)
}

// solve is given the members of the target and then of the sets, by number.
func (v *votes) solve(numbers []int32, target, elements int) {
	v.problem.Members = numbers[target:]
	v.problem.Target = target
	v.problem.Elements = elements
	v.weights = v.solver.Solve(&v.problem, solverSteps)
}

// count returns, for each leader, the sums of the weights of the sets that have it.
func (v *votes) count(totals []ridge.Weights, leaders *sparse.Index) []ridge.Weights {
	totals = sparse.Extend(totals[:0], leaders)
	for i, weights := range v.weights {
		for _, n := range v.answers[i] {
			if at := leaders.Find(n); at >= 0 {
				totals[at].Joint += weights.Joint
				totals[at].Alone += weights.Alone
				totals[at].Leverage += weights.Leverage
			}
		}
	}
	return totals
}

// strongest returns the index of the set that gives n the most, or -1.
func (v *votes) strongest(n models.Node) int {
	best := -1
	for i, weights := range v.weights {
		if (best < 0 || weights.Joint > v.weights[best].Joint) && models.Among(v.answers[i], n) {
			best = i
		}
	}
	return best
}

// similarSources regresses the source's row on those of the other sources that are
// most like it, and lets them vote for their answers.
type similarSources struct {
	votes
	sources []models.Node
	// traits starts with the source's own.
	traits   traitList
	columns  []walk.Adjacency
	order    []scored
	overlaps sparse.Sum
	sizes    sizeCache
	numbers  []int32
}

// sizeCache keeps the sizes of sources' rows from one question to the next. Most questions
// along a step meet the same nodes, and reading their rows took most of the time.
type sizeCache struct {
	index sparse.Index
	sizes []int32
	// These run beside the nodes of the last recall.
	numbers, recalled []int32
}

func (c *sizeCache) reset(g *models.Graph) {
	c.index.Reset(g.Nodes, 0)
	c.sizes = c.sizes[:0]
}

// recall returns the nodes' sizes, with 0 for those that are not known.
func (c *sizeCache) recall(r *reader, nodes []models.Node) []int32 {
	const mostKept = 1 << 16
	if len(c.sizes) > mostKept {
		c.reset(r.Graph)
	}
	c.numbers = c.index.EnterAll(c.numbers, nodes)
	c.sizes = sparse.Extend(c.sizes, &c.index)
	c.recalled = append(c.recalled[:0], make([]int32, len(nodes))...)
	for i, n := range nodes {
		if r.Intact(n) {
			c.recalled[i] = c.sizes[c.numbers[i]]
		}
	}
	return c.recalled
}

// remember keeps what has been added to the result of recall.
func (c *sizeCache) remember(r *reader, nodes []models.Node) {
	for i, n := range nodes {
		if r.Intact(n) {
			c.sizes[c.numbers[i]] = c.recalled[i]
		}
	}
}

func (s *similarSources) regress(r *reader, breadth int) {
	s.reset()
	s.sources = s.sources[:0]
	s.traits.reset()
	r.sample(r.Source, maxSetSize, s.traits.add)
	own := len(s.traits.nodes)
	others, overlaps := s.search(r, breadth)
	size := func(i int) int {
		if others[i] == r.Source || r.count(others[i], r.step) == 0 {
			return useless
		}
		return r.degree(others[i])
	}
	chosen := nearest(overlaps, breadth, s.sizes.recall(r, others), size)
	s.sizes.remember(r, others)
	for _, near := range chosen {
		if len(s.traits.nodes)-own > breadth*maxMembers {
			break
		}
		other := others[near.index()]
		r.sample(other, maxSetSize, s.traits.add)
		answers := r.Neighbours(other, r.step)
		s.endSet(len(s.traits.nodes)-own, answers.Ends(maxSetSize))
		s.sources = append(s.sources, other)
	}
	s.numbers = s.traits.number(s.numbers, r.Graph)
	s.solve(s.numbers, own, len(s.traits.distinct))
}

// search returns the nodes that share the source's traits, with their overlaps. Rare traits
// say the most and cost the least, so they come first.
func (s *similarSources) search(r *reader, breadth int) ([]models.Node, []float32) {
	s.columns = s.columns[:0]
	s.order = s.order[:0]
	for i, n := range s.traits.nodes {
		s.columns = append(s.columns, r.holders(trait{s.traits.steps[i], n}))
		s.order = append(s.order, scoredAt(i, -float32(s.columns[i].Len())))
	}
	slices.Sort(s.order)
	s.overlaps.Reset(r.Graph.Nodes, 0)
	left := breadth * maxSearched
	for i := 0; i < len(s.columns) && left > 0; i++ {
		column := &s.columns[s.order[i].index()]
		s.overlaps.AddEach(column.Ends(min(left, maxSetSize)), rarity(column.Len()))
		left -= min(column.Len(), maxSetSize)
	}
	return s.overlaps.Totals()
}

// example leads from the source, by a trait that they share, to the other source that
// gives n the most, and on to n.
func (s *similarSources) example(r *reader, n models.Node) []models.Hop {
	best := s.strongest(n)
	if best < 0 {
		return nil
	}
	other := s.sources[best]
	var shared trait
	fewest := math.MaxInt
	for _, t := range s.traits.distinct[:s.problem.Target] {
		if holders := r.holders(t); holders.Len() < fewest && holders.Probability(other) > 0 {
			shared = t
			fewest = holders.Len()
		}
	}
	return []models.Hop{
		{From: r.Source, Step: shared.step, To: shared.node},
		{From: shared.node, Step: r.Graph.Reverse(shared.step), To: other},
		{From: other, Step: r.step, To: n},
	}
}

// similarAnswers regresses the source's stored answers on the traits that they share
// the most, and lets each trait vote for the nodes that have it.
type similarAnswers struct {
	votes
	stored []models.Node
	chosen []trait

	traits   traitList
	rarities []float32
	overlaps []float32 // by distinct trait
	sizes    []int32   // likewise
	members  []models.Node
	index    sparse.Index
	numbers  []int32
}

func (s *similarAnswers) regress(r *reader, breadth int) {
	s.reset()
	s.chosen = s.chosen[:0]
	stored := r.FromSource(r.step)
	s.stored = stored.Ends(maxSetSize)
	s.search(r, breadth)
	own := trait{r.Graph.Reverse(r.step), r.Source}
	size := func(i int) int {
		if t := s.traits.distinct[i]; t != own {
			return r.count(t.node, r.Graph.Reverse(t.step))
		}
		return useless
	}
	s.sizes = append(s.sizes[:0], make([]int32, len(s.overlaps))...)
	s.members = append(s.members[:0], s.stored...)
	for _, near := range nearest(s.overlaps, breadth, s.sizes, size) {
		if len(s.members)-len(s.stored) > breadth*maxMembers {
			break
		}
		t := s.traits.distinct[near.index()]
		holders := r.holders(t)
		ends := holders.Ends(maxSetSize)
		s.members = append(s.members, ends...)
		s.endSet(len(s.members)-len(s.stored), ends)
		s.chosen = append(s.chosen, t)
	}
	s.index.Reset(r.Graph.Nodes, len(s.members))
	s.numbers = s.index.EnterAll(s.numbers, s.members)
	s.solve(s.numbers, len(s.stored), len(s.index.Nodes()))
}

// search fills traits and overlaps from the stored answers, those with few edges first.
func (s *similarAnswers) search(r *reader, breadth int) {
	degrees := make([]scored, len(s.stored))
	for i, n := range s.stored {
		degrees[i] = scoredAt(i, -float32(r.degree(n)))
	}
	slices.Sort(degrees)
	s.traits.reset()
	s.rarities = s.rarities[:0]
	for i := 0; i < len(degrees) && len(s.traits.nodes) < breadth*maxSearched; i++ {
		r.sample(s.stored[degrees[i].index()], maxSetSize, s.traits.add)
		for weight := rarity(int(-degrees[i].score())); len(s.rarities) < len(s.traits.nodes); {
			s.rarities = append(s.rarities, weight)
		}
	}
	s.numbers = s.traits.number(s.numbers, r.Graph)
	s.overlaps = append(s.overlaps[:0], make([]float32, len(s.traits.distinct))...)
	for i, at := range s.numbers {
		s.overlaps[at] += s.rarities[i]
	}
}

// example leads from the source to a stored answer, and by the trait that gives n the
// most to n.
func (s *similarAnswers) example(r *reader, n models.Node) []models.Hop {
	best := s.strongest(n)
	if best < 0 {
		return nil
	}
	t := s.chosen[best]
	holders := r.holders(t)
	answer := slices.MaxFunc(s.stored, func(a, b models.Node) int { return cmp.Compare(holders.Probability(a), holders.Probability(b)) })
	return []models.Hop{
		{From: r.Source, Step: r.step, To: answer},
		{From: answer, Step: t.step, To: t.node},
		{From: t.node, Step: r.Graph.Reverse(t.step), To: n},
	}
}
