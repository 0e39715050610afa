package blocklda

import (
	"context"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// quiz is the nodes that have both categories and topics. The first few are labelled.
type quiz struct {
	nodes    []subject
	labelled int
	// categories and memberships count the distinct categories and the true pairs.
	topics, categories, memberships int
}

type subject struct {
	node       models.Node
	categories []models.Node
	topics     []int // those that it is predicted to have
}

func (m *Model) newQuiz(ctx context.Context, g *models.Graph, limits models.Runtime, r models.Relation) (*quiz, error) {
	const bytesPerSubject = 200
	if err := limits.Reserve(int64(min(g.Nodes, g.Relations[r].Edges)) * int64(bytesPerSubject+8*m.topics)); err != nil {
		return nil, err
	}
	q := &quiz{topics: m.topics}
	covered := func(n models.Node) bool {
		t, _ := m.locate(g, n, anyTable)
		return t != nil
	}
	for n := range models.Node(g.Nodes) {
		if stopped(ctx, int(n)) {
			return nil, ctx.Err()
		}
		if slices.ContainsFunc(g.Row(n).Neighbours(g.Reverse(r.Forward())), covered) {
			q.categories++
		}
		if own := g.Row(n).Neighbours(r.Forward()); own != nil && covered(n) {
			q.nodes, q.memberships = append(q.nodes, subject{node: n, categories: own}), q.memberships+len(own)
		}
	}
	if len(q.nodes) < 2 {
		return nil, &models.DataError{
			Relation: r, Message: "gives categories to fewer than two of the model's nodes",
			Hint: "name a relation that leads from the model's nodes to their categories",
		}
	}
	q.predict(ctx, m, g)
	return q, ctx.Err()
}

func (q *quiz) density() float64 {
	return float64(q.memberships) / float64(len(q.nodes)) / float64(q.categories)
}

// predict gives the nodes their strongest topics, as densely overall as their
// categories. It stops early if ctx ends.
func (q *quiz) predict(ctx context.Context, m *Model, g *models.Graph) {
	scratch := m.byTopic()
	strengths := func(s subject) []float64 {
		t, r := m.locate(g, s.node, anyTable)
		if t.role == asTerm {
			return t.emissions(scratch, &r)
		}
		return t.mixture(scratch, &r)
	}
	strongest := best{Selection: firstOfAll(max(1, int(q.density()*float64(len(q.nodes)*q.topics)+0.5)))}
	for i := 0; i < len(q.nodes) && !stopped(ctx, i); i++ {
		for _, strength := range strengths(q.nodes[i]) {
			strongest.add(q.nodes[i].node, strength)
		}
	}
	top := strongest.sorted()
	for i := 0; i < len(q.nodes) && !stopped(ctx, i); i++ {
		for z, strength := range strengths(q.nodes[i]) {
			if strength >= top[len(top)-1].Value {
				q.nodes[i].topics = append(q.nodes[i].topics, z)
			}
		}
	}
}
