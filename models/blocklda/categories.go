package blocklda

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// Agreement says how well one way of predicting categories did.
type Agreement struct {
	Name                  string
	F1, Precision, Recall float64
}

// Categories trains task's model without the relation r, and scores its topics
// as predictions of r's targets by the protocol of the paper's section 4.1: the
// largest entries of β are the predictions, as densely as the true categories,
// and a labelled share of the nodes serves to match topics with categories.
//
// It returns that score on the other nodes, and those of two baselines: the
// commonest categories for every node, and categories at random.
func Categories(ctx context.Context, g *models.Graph, task models.Task, r models.Relation, labelled float64) ([]Agreement, error) {
	without := func(relations []models.Relation) []models.Relation {
		return slices.DeleteFunc(slices.Clone(relations), func(other models.Relation) bool { return other == r })
	}
	task.For, task.From, task.Previous, task.HeldOut = without(task.For), without(task.From), nil, nil
	m, err := fit(ctx, g, task)
	if err != nil {
		return nil, err
	}
	q, err := m.newQuiz(ctx, g, task.Runtime, r)
	if err != nil {
		return nil, err
	}
	q.labelled = max(1, min(int(labelled*float64(len(q.nodes))+0.5), len(q.nodes)-1))
	return q.run(ctx, rand.New(rand.NewPCG(task.Settings.Seed(), uint64(holdoutStream)))), ctx.Err()
}

// run averages over several draws of the labelled nodes, since one draw moves
// the score more than a change of model does.
func (q *quiz) run(ctx context.Context, random *rand.Rand) []Agreement {
	const draws = 20
	scores := []Agreement{{Name: "aligned"}, {Name: "frequency"}, {Name: "random"}}
	for draw := 0; draw < draws && ctx.Err() == nil; draw++ {
		random.Shuffle(len(q.nodes), func(i, j int) { q.nodes[i], q.nodes[j] = q.nodes[j], q.nodes[i] })
		commonest := q.commonest()
		for i, o := range []outcome{q.aligned(commonest), q.frequency(commonest), q.chance()} {
			scores[i].add(o)
		}
	}
	for i, sum := range scores {
		scores[i] = Agreement{sum.Name, sum.F1 / draws, sum.Precision / draws, sum.Recall / draws}
	}
	return scores
}

// commonest lists the labelled nodes' categories, most frequent first, and no more than a model can have topics.
func (q *quiz) commonest() []models.Node {
	counts := map[models.Node]int{}
	var categories []models.Node
	for _, s := range q.nodes[:q.labelled] {
		for _, category := range s.categories {
			if counts[category]++; counts[category] == 1 {
				categories = append(categories, category)
			}
		}
	}
	slices.SortStableFunc(categories, func(a, b models.Node) int { return cmp.Compare(counts[b], counts[a]) })
	return categories[:min(len(categories), maxTopics)]
}

// aligned matches topics with categories one to one. The accuracy of a full
// matching depends only on its true positives, so those are the gains.
func (q *quiz) aligned(categories []models.Node) outcome {
	columns := map[models.Node]int{}
	for column, category := range categories {
		columns[category] = column
	}
	hits := newMatrix(q.topics, len(categories))
	for _, s := range q.nodes[:q.labelled] {
		for _, category := range s.categories {
			column, listed := columns[category]
			for i := 0; i < len(s.topics) && listed; i++ {
				hits[s.topics[i]][column]++
			}
		}
	}
	categoryOf := map[int]models.Node{}
	for _, p := range match(hits) {
		categoryOf[p.row] = categories[p.column]
	}
	return q.score(func(s subject) (guesses []models.Node) {
		for _, z := range s.topics {
			if category, matched := categoryOf[z]; matched {
				guesses = append(guesses, category)
			}
		}
		return guesses
	})
}

// frequency guesses as many categories as a node has on average.
func (q *quiz) frequency(commonest []models.Node) outcome {
	guesses := commonest[:min(len(commonest), int(q.density()*float64(q.categories)+0.5))]
	return q.score(func(subject) []models.Node { return guesses })
}

// chance is the expected outcome of guessing each pair with the density as its probability.
func (q *quiz) chance() outcome {
	wanted := q.score(func(subject) []models.Node { return nil }).wanted
	return outcome{q.density() * wanted, q.density() * float64((len(q.nodes)-q.labelled)*q.categories), wanted}
}

// outcome counts pairs of a node and a category.
type outcome struct{ right, guessed, wanted float64 }

func (q *quiz) score(guess func(subject) []models.Node) (o outcome) {
	for _, s := range q.nodes[q.labelled:] {
		o.wanted += float64(len(s.categories))
		for _, category := range guess(s) {
			if o.guessed++; models.Among(s.categories, category) {
				o.right++
			}
		}
	}
	return o
}

// add adds an outcome's scores.
func (a *Agreement) add(o outcome) {
	if o.right > 0 {
		a.F1 += 2 * o.right / (o.guessed + o.wanted)
		a.Precision += o.right / o.guessed
		a.Recall += o.right / o.wanted
	}
}
