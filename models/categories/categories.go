// Package categories scores a topic model's topics as predictions of known
// categories, by the protocol of Balasubramanyan and Cohen (2010, section 4.1).
//
// The strongest memberships of nodes in topics are the predictions, as densely as
// the true categories. A labelled share of the nodes serves to match topics with
// categories one to one, and the other nodes are scored by micro-averaged F1.
package categories

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/kgdb/kgdb/internal/topk"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/matching"
)

const (
	// splits is the number of draws of the labelled nodes that are averaged, since
	// one draw moves the score more than a change of model does.
	splits = 20
	// maxMatched bounds the categories that are matched with topics: no model has more topics.
	maxMatched = 2048
)

// Score says how well one way of predicting categories did.
type Score struct {
	Name                  string
	F1, Precision, Recall float64
}

// Evaluate trains task's model without the relation r, whose targets are the
// categories. It returns the score of the model's topics, and those of two
// baselines: the commonest categories for every node, and categories at random.
func Evaluate(ctx context.Context, method models.TopicMethod, g *models.Graph, task models.Task, r models.Relation, labelled float64) ([]Score, error) {
	without := func(relations []models.Relation) []models.Relation {
		return slices.DeleteFunc(slices.Clone(relations), func(other models.Relation) bool { return other == r })
	}
	task.For = without(task.For)
	task.From = without(task.From)
	task.Previous = nil
	task.HeldOut = nil
	m, err := method.Train(ctx, g, task)
	if err != nil {
		return nil, err
	}
	data, err := newDataset(ctx, m.(models.TopicModel), g, task.Runtime, r)
	if err != nil {
		return nil, err
	}
	const stream = 2
	random := rand.New(rand.NewPCG(task.Settings.Seed(), stream))
	size := max(1, min(int(labelled*float64(len(data.examples))+0.5), len(data.examples)-1))
	scores := []Score{{Name: "aligned"}, {Name: "frequency"}, {Name: "random"}}
	for range splits {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for i, o := range data.evaluate(random, size) {
			scores[i].addSplit(o)
		}
	}
	return scores, nil
}

// example is a node that has both categories and topics.
type example struct {
	categories  []models.Node
	memberships []float64
	topics      []int // those that it is predicted to have
}

type dataset struct {
	examples []example
	// categories counts the distinct ones, and pairs those of a node and its category.
	topics, categories, pairs int
}

func newDataset(ctx context.Context, m models.TopicModel, g *models.Graph, limits models.Runtime, r models.Relation) (*dataset, error) {
	const bytesPerExample = 200
	const bytesPerTopic = 16
	d := &dataset{topics: len(m.Shares())}
	if err := limits.Reserve(int64(min(g.Nodes, g.Relations[r].Edges)) * int64(bytesPerExample+bytesPerTopic*d.topics)); err != nil {
		return nil, err
	}
	distinct := map[models.Node]bool{}
	for n := range models.Node(g.Nodes) {
		own := g.Row(n).Neighbours(r.Forward())
		if own == nil {
			continue
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if memberships := m.Memberships(g, n); memberships != nil {
			d.examples = append(d.examples, example{categories: own, memberships: memberships})
			d.pairs += len(own)
			for _, category := range own {
				distinct[category] = true
			}
		}
	}
	if len(d.examples) < 2 {
		return nil, &models.DataError{
			Relation: r, Message: "gives categories to fewer than two of the model's nodes",
			Hint: "name a relation that leads from the model's nodes to their categories",
		}
	}
	d.categories = len(distinct)
	d.predictTopics()
	return d, nil
}

// density is the share of all pairs of a node and a category that are true.
func (d *dataset) density() float64 {
	return float64(d.pairs) / float64(len(d.examples)) / float64(d.categories)
}

// predictTopics gives the nodes their strongest topics, as densely overall as their categories.
func (d *dataset) predictTopics() {
	count := max(1, int(d.density()*float64(len(d.examples)*d.topics)+0.5))
	strongest := topk.New(count, func(a, b float64) int { return cmp.Compare(b, a) })
	for _, e := range d.examples {
		for _, strength := range e.memberships {
			strongest.Add(strength)
		}
	}
	threshold := slices.Min(strongest.Sorted())
	for i, e := range d.examples {
		for z, strength := range e.memberships {
			if strength >= threshold {
				d.examples[i].topics = append(d.examples[i].topics, z)
			}
		}
	}
}

// evaluate labels so many nodes at random, and returns the outcome of the topics and of each baseline on the others.
func (d *dataset) evaluate(random *rand.Rand, size int) []outcome {
	random.Shuffle(len(d.examples), func(i, j int) { d.examples[i], d.examples[j] = d.examples[j], d.examples[i] })
	labelled := d.examples[:size]
	test := d.examples[size:]
	commonest := byFrequency(labelled)

	categoryOf := d.matchTopics(labelled, commonest)
	aligned := score(test, func(e example) (guesses []models.Node) {
		for _, z := range e.topics {
			if category, matched := categoryOf[z]; matched {
				guesses = append(guesses, category)
			}
		}
		return guesses
	})

	perNode := int(d.density()*float64(d.categories) + 0.5)
	frequency := score(test, func(example) []models.Node { return commonest[:min(len(commonest), perNode)] })

	// The expected outcome of guessing each pair with the density as its probability.
	chance := outcome{
		right:   d.density() * aligned.wanted,
		guessed: d.density() * float64(len(test)*d.categories),
		wanted:  aligned.wanted,
	}
	return []outcome{aligned, frequency, chance}
}

// byFrequency lists the examples' categories, the commonest first.
func byFrequency(examples []example) []models.Node {
	counts := map[models.Node]int{}
	var categories []models.Node
	for _, e := range examples {
		for _, category := range e.categories {
			if counts[category] == 0 {
				categories = append(categories, category)
			}
			counts[category]++
		}
	}
	slices.SortStableFunc(categories, func(a, b models.Node) int { return cmp.Compare(counts[b], counts[a]) })
	return categories[:min(len(categories), maxMatched)]
}

// matchTopics returns the category of each topic that gets one. The accuracy of a
// full matching depends only on its true positives, so those are the gains.
func (d *dataset) matchTopics(labelled []example, categories []models.Node) map[int]models.Node {
	columns := map[models.Node]int{}
	for column, category := range categories {
		columns[category] = column
	}
	hits := matching.NewMatrix(d.topics, len(categories))
	for _, e := range labelled {
		for _, category := range e.categories {
			if column, listed := columns[category]; listed {
				for _, z := range e.topics {
					hits[z][column]++
				}
			}
		}
	}
	categoryOf := map[int]models.Node{}
	for _, p := range matching.Match(hits) {
		categoryOf[p.Row] = categories[p.Column]
	}
	return categoryOf
}

// outcome counts pairs of a node and a category.
type outcome struct{ right, guessed, wanted float64 }

func score(test []example, guess func(example) []models.Node) (o outcome) {
	for _, e := range test {
		o.wanted += float64(len(e.categories))
		for _, category := range guess(e) {
			o.guessed++
			if models.Among(e.categories, category) {
				o.right++
			}
		}
	}
	return o
}

// addSplit adds one split's part of the means.
func (s *Score) addSplit(o outcome) {
	if o.right > 0 {
		s.F1 += 2 * o.right / (o.guessed + o.wanted) / splits
		s.Precision += o.right / o.guessed / splits
		s.Recall += o.right / o.wanted / splits
	}
}
