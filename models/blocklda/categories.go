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
	q, err := m.newQuiz(g, task.Runtime, r)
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
	scores, threshold := []Agreement{{Name: "aligned"}, {Name: "frequency"}, {Name: "random"}}, q.threshold()
	for draw := 0; draw < draws && ctx.Err() == nil; draw++ {
		random.Shuffle(len(q.nodes), func(i, j int) { q.nodes[i], q.nodes[j] = q.nodes[j], q.nodes[i] })
		for i, o := range []outcome{q.aligned(threshold), q.frequency(), q.chance()} {
			scores[i].add(o)
		}
	}
	for i, sum := range scores {
		scores[i] = Agreement{sum.Name, sum.F1 / draws, sum.Precision / draws, sum.Recall / draws}
	}
	return scores
}

// quiz is the nodes that have both categories and topics. The first few are labelled.
type quiz struct {
	nodes    []subject
	labelled int
	// categories and memberships count the distinct categories and the true pairs.
	categories, memberships int
}

type subject struct {
	categories []models.Node
	strengths  []float64 // by topic
}

func (m *Model) newQuiz(g *models.Graph, limits models.Runtime, r models.Relation) (*quiz, error) {
	q, categories := &quiz{}, map[models.Node]bool{}
	if err := limits.Reserve(16 * int64(min(g.Nodes, g.Relations[r].Edges)) * int64(m.topics)); err != nil {
		return nil, err
	}
	for n := range models.Node(g.Nodes) {
		own := g.Row(n).Neighbours(r.Forward())
		t, known := m.locate(g, n, anyTable)
		if own == nil || t == nil {
			continue
		}
		strengths := t.mixture
		if t.role == asTerm {
			strengths = t.emissions
		}
		q.nodes, q.memberships = append(q.nodes, subject{own, strengths(m.byTopic(), &known)}), q.memberships+len(own)
		for _, category := range own {
			categories[category] = true
		}
	}
	if q.categories = len(categories); len(q.nodes) < 2 {
		return nil, &models.DataError{
			Relation: r, Message: "gives categories to fewer than two of the model's nodes",
			Hint: "name a relation that leads from the model's nodes to their categories",
		}
	}
	return q, nil
}

func (q *quiz) density() float64 {
	return float64(q.memberships) / float64(len(q.nodes)) / float64(q.categories)
}

// threshold returns the least strength that counts as a prediction.
func (q *quiz) threshold() float64 {
	var all []float64
	for _, s := range q.nodes {
		all = append(all, s.strengths...)
	}
	slices.Sort(all)
	return all[len(all)-max(1, int(q.density()*float64(len(all))+0.5))]
}

// commonest lists the labelled nodes' categories, most frequent first.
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
	return categories
}

// aligned matches topics with categories one to one. The accuracy of a full
// matching depends only on its true positives, so those are the gains.
func (q *quiz) aligned(threshold float64) outcome {
	categories := q.commonest()
	hits := newMatrix(len(q.nodes[0].strengths), len(categories))
	for _, s := range q.nodes[:q.labelled] {
		for _, category := range s.categories {
			column := slices.Index(categories, category)
			for z, strength := range s.strengths {
				if strength >= threshold {
					hits[z][column]++
				}
			}
		}
	}
	matched := match(hits)
	return q.score(func(s subject) (guesses []models.Node) {
		for _, p := range matched {
			if s.strengths[p.row] >= threshold {
				guesses = append(guesses, categories[p.column])
			}
		}
		return guesses
	})
}

// frequency guesses as many categories as a node has on average.
func (q *quiz) frequency() outcome {
	guesses := q.commonest()
	guesses = guesses[:min(len(guesses), int(q.density()*float64(q.categories)+0.5))]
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
			if o.guessed++; slices.Contains(s.categories, category) {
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
