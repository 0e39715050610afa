package blocklda

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/kgdb/kgdb/internal/topk"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/blocklda/internal/corpus"
)

// topTermsKept is how many of each topic's terms are stored ready to list.
const topTermsKept = 30

// storedOrders lists the values of λ for which they are.
var storedOrders = [...]float64{models.ByProbability, models.ByRelevance}

// prior is the parameter of a Dirichlet distribution over topics, or a term's γ for each topic.
type prior struct {
	byTopic []float64
	sum     float64
}

func newPrior(byTopic []float64) prior { return prior{byTopic, floats.Sum(byTopic)} }

func symmetricPrior(each float64, topics int) prior {
	return newPrior(slices.Repeat([]float64{each}, topics))
}

// table is what a model keeps of the nodes of one type in one role: their counts
// n_z by topic. From those and the prior come a node's mixture and its
// probability as a term:
//
//	θ(z) = (n_z + prior) / Σ_z (n_z + prior)
//	β_z  = (n_z + prior) / Σ_nodes (n_z + prior)
//
// Linked documents have a β too, in which each weighs as much as its links.
type table struct {
	typ  models.Type
	role corpus.Role
	records
	// prior is γ for terms and α for documents.
	prior prior
	// degreePrior is the model's.
	degreePrior float64
	// reachedBy lists the steps of links that lead to its nodes. A symmetric link
	// counts as leading both forwards and backwards.
	reachedBy []models.Step
	// totals holds the denominators of β.
	totals []float64
	// topTerms returns each topic's first terms in each of storedOrders, or nil if they are malformed.
	topTerms   [len(storedOrders)]func() [][]models.TopicTerm
	candidates [directions]candidates
}

// isOn reports whether t's nodes are found on this side of links.
func (t *table) isOn(side int) bool {
	return slices.ContainsFunc(t.reachedBy, func(s models.Step) bool { return s.IsBackward() == (side == corpus.Source) })
}

// hasTerms reports whether topics have a distribution over t's nodes.
func (t *table) hasTerms() bool { return t.role == corpus.Term || t.linked }

// trained returns n's row, if it has any counts.
func (t *table) trained(n models.Node) (row, bool) {
	r, _ := t.find(n)
	return r, len(r.counts) > 0
}

// smoothed sets dst to r's counts plus the prior.
func (t *table) smoothed(dst []float64, r *row) []float64 {
	copy(dst, t.prior.byTopic)
	for z, count := range t.entries(r.counts) {
		dst[z] += count
	}
	return dst
}

// length is the sum of r's smoothed counts.
func (t *table) length(r *row) float64 {
	length := t.prior.sum
	for _, count := range t.entries(r.counts) {
		length += count
	}
	return length
}

// mixture sets dst to θ: the probability of each topic for r.
func (t *table) mixture(dst []float64, r *row) []float64 { return normalize(t.smoothed(dst, r)) }

func normalize(weights []float64) []float64 {
	floats.Scale(1/floats.Sum(weights), weights)
	return weights
}

// mainTopic returns r's most frequent topic.
func (t *table) mainTopic(r *row) models.Member {
	var main int
	var most float64
	for z, count := range t.entries(r.counts) {
		if count > most {
			main, most = z, count
		}
	}
	return models.Member{Node: r.node, Topic: main, Probability: (t.prior.byTopic[main] + most) / t.length(r)}
}

// degree returns r's links on a side, smoothed.
func (t *table) degree(r *row, side int) float64 {
	return float64(r.halfLinks[side])/2 + t.degreePrior
}

// termWeight is the factor that turns r's smoothed counts into the numerators of β.
func (t *table) termWeight(r *row) float64 {
	if t.role == corpus.Term {
		return 1
	}
	return (t.degree(r, corpus.Source) + t.degree(r, corpus.Target)) / t.length(r)
}

// emissions sets dst to β: the probability that each topic gives r.
func (t *table) emissions(dst []float64, r *row) []float64 {
	floats.Scale(t.termWeight(r), t.smoothed(dst, r))
	floats.Div(dst, t.totals)
	return dst
}

// addScaled adds the smoothed counts of the rows in data to sums, each row by its own factor.
func (t *table) addScaled(sums []float64, data []byte, factorOf func(*row) float64) {
	factors := 0.0
	for _, r := range t.each(data) {
		factor := factorOf(r)
		factors += factor
		for z, count := range t.entries(r.counts) {
			sums[z] += factor * count
		}
	}
	floats.AddScaled(sums, factors, t.prior.byTopic)
}

// rankRows returns, for each of the topics from first to before end, the rows of
// the highest (n_z + prior) × factor. A row with no count of a topic is not listed for it.
func (t *table) rankRows(first, end int, wanted models.Selection, factorOf func(*row) float64) [][]models.Term {
	lists := slices.Repeat([]termList{newTermList(wanted)}, end-first)
	for _, r := range t.all() {
		factor := factorOf(r)
		for z, count := range t.entries(r.counts) {
			if z >= first && z < end {
				lists[z-first].offer(r.node, factor*(t.prior.byTopic[z]+count))
			}
		}
	}
	return sortedLists(lists)
}

// rankTerms returns the most relevant terms of each of the topics from first to before end.
func (t *table) rankTerms(first, end int, lambda float64, wanted models.Selection) [][]models.TopicTerm {
	all := floats.Sum(t.totals)
	marginal := func(r *row) float64 { return t.termWeight(r) * t.length(r) / all }
	// Within a topic, exp(relevance) is in proportion to β × marginal^(λ − 1).
	ranked := t.rankRows(first, end, wanted, func(r *row) float64 { return t.termWeight(r) * math.Pow(marginal(r), lambda-1) })
	lists := make([][]models.TopicTerm, len(ranked))
	for i, terms := range ranked {
		for _, term := range terms {
			if r, found := t.find(term.Node); found {
				lists[i] = append(lists[i], models.TopicTerm{Node: term.Node, Probability: t.emission(&r, first+i), Marginal: marginal(&r)})
			}
		}
	}
	return lists
}

// emission is one topic's entry of emissions.
func (t *table) emission(r *row, topic int) float64 {
	smoothed := t.prior.byTopic[topic]
	for z, count := range t.entries(r.counts) {
		if z == topic {
			smoothed += count
		}
	}
	return t.termWeight(r) * smoothed / t.totals[topic]
}

// deriveTopTerms has the top terms ranked when they are first needed.
func (t *table) deriveTopTerms() {
	for i, lambda := range storedOrders {
		t.topTerms[i] = sync.OnceValue(func() [][]models.TopicTerm { return t.rankTerms(0, t.topics, lambda, selectAll(topTermsKept)) })
	}
}

// terms is rankTerms, but reads the whole table only if the stored top terms are too few.
func (t *table) terms(first, end int, lambda float64, wanted models.Selection) [][]models.TopicTerm {
	order := slices.Index(storedOrders[:], lambda)
	if order < 0 || t.topTerms[order]() == nil {
		return t.rankTerms(first, end, lambda, wanted)
	}
	lists := make([][]models.TopicTerm, end-first)
	for i, stored := range t.topTerms[order]()[first:end] {
		for _, term := range stored {
			if len(lists[i]) < wanted.Limit && wanted.Accept(term.Node) {
				lists[i] = append(lists[i], term)
			}
		}
		if len(lists[i]) < wanted.Limit && len(stored) == topTermsKept {
			return t.rankTerms(first, end, lambda, wanted)
		}
	}
	return lists
}

// bhattacharyya returns a function that gives the coefficient Σ √(p θ) of a row.
// That visits only the row's own topics.
func (t *table) bhattacharyya(p []float64) func(*row) float64 {
	roots := make([]float64, len(p))
	rootsOfPrior := make([]float64, len(p))
	for z := range p {
		roots[z] = math.Sqrt(p[z])
		rootsOfPrior[z] = math.Sqrt(t.prior.byTopic[z])
	}
	ofEmptyRow := floats.Dot(roots, rootsOfPrior)
	return func(r *row) float64 {
		sum := ofEmptyRow
		length := t.prior.sum
		for z, count := range t.entries(r.counts) {
			sum += roots[z] * (math.Sqrt(t.prior.byTopic[z]+count) - rootsOfPrior[z])
			length += count
		}
		return min(sum/math.Sqrt(length), 1)
	}
}

// termList keeps the top k of the nodes that a selection accepts.
type termList struct {
	topk.List[models.Term]
	accept func(models.Node) bool
}

func newTermList(wanted models.Selection) termList {
	descending := func(a, b models.Term) int { return cmp.Compare(b.Value, a.Value) }
	return termList{topk.New(wanted.Limit, descending), wanted.Accept}
}

// offer asks the selection only about a node that would be kept, since that may read the database.
func (l *termList) offer(n models.Node, value float64) {
	if last, full := l.Threshold(); (!full || value > last.Value) && l.accept(n) {
		l.Add(models.Term{Node: n, Value: value})
	}
}

func sortedLists(lists []termList) [][]models.Term {
	sorted := make([][]models.Term, len(lists))
	for i := range lists {
		sorted[i] = lists[i].Sorted()
	}
	return sorted
}

func selectAll(limit int) models.Selection {
	return models.Selection{Limit: limit, Accept: func(models.Node) bool { return true }}
}
