package rwr

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kgdb/kgdb/models"
)

const (
	likes, friend, noise models.Relation = 0, 1, 2
	people, things                       = 120, 12
)

// tastes has friends who like the same thing, and more edges that mean nothing.
func tastes() *models.Graph {
	random := rand.New(rand.NewPCG(1, 1))
	var edges []models.Edge
	for p := range models.Node(people) {
		edges = append(edges, models.Edge{Source: p, Relation: likes, Target: people + p%things},
			models.Edge{Source: p, Relation: friend, Target: (p + things) % people})
		for range 4 {
			edges = append(edges, models.Edge{Source: p, Relation: noise, Target: models.Node(random.IntN(people + things))})
		}
	}
	return models.FromEdges(edges, append(slices.Repeat([]models.Type{1}, people), slices.Repeat([]models.Type{2}, things)...), friend)
}

func train(t *testing.T, g *models.Graph, task models.Task) models.Ranker {
	t.Helper()
	task.For = []models.Relation{likes}
	m, err := Method{}.Train(t.Context(), g, task)
	if err == nil {
		m, err = Method{}.Decode(models.NewDecoder(models.Encode(m, nil)))
	}
	if err != nil {
		t.Fatal(err)
	}
	return m.(models.Ranker)
}

func rightAnswers(t *testing.T, g *models.Graph, m models.Ranker) (right int) {
	t.Helper()
	scorer, err := m.Scorer(g, likes.Forward())
	if err != nil {
		t.Fatal(err)
	}
	defer scorer.Release()
	for p := range models.Node(people) {
		answer := people + p%things
		scores := scorer.Score(t.Context(), models.Question{Source: p, Hidden: []models.Node{answer}})
		if slices.Min(scores.Nodes) < people {
			t.Fatal("a person was offered as a thing")
		}
		if scores.Nodes[slices.Index(scores.Raw, slices.Max(scores.Raw))] == answer {
			right++
		}
	}
	return right
}

func TestTrainingLearnsWhichRelationsMatter(t *testing.T) {
	g := tastes()
	plain := rightAnswers(t, g, train(t, g, models.Task{Settings: models.Settings{trained.Name: {}}}))
	m := train(t, g, models.Task{})
	if learned := rightAnswers(t, g, m); learned < people*9/10 || plain > people*3/4 {
		t.Errorf("of %d, the trained walk answers %d and the plain one %d", people, learned, plain)
	}
	parallel := train(t, g, models.Task{Runtime: models.Runtime{Threads: 3}})
	if !bytes.Equal(models.Encode(m, nil), models.Encode(parallel, nil)) {
		t.Error("the model depends on the number of threads")
	}
}

func TestDecodeRefusesTruncatedBytes(t *testing.T) {
	data := models.Encode(train(t, tastes(), models.Task{Settings: models.Settings{trained.Name: {}}}), nil)
	for size := range data {
		if _, err := (Method{}).Decode(models.NewDecoder(data[:size])); err == nil {
			t.Errorf("%d of %d bytes were accepted", size, len(data))
		}
	}
}

func TestHubsGetFewerQuestions(t *testing.T) {
	const spokes = 1 << 16
	edges := make([]models.Edge, spokes)
	for i := range edges {
		edges[i].Target = models.Node(i + 1)
	}
	star := trainer{graph: models.FromEdges(edges, nil)}
	for source, want := range map[models.Node]int{0: mostSourceEdges / spokes, 1: mostQuestions} {
		questions := slices.Repeat([]models.Question{{Source: source}}, mostQuestions)
		if got := len(star.afford(questions)); got != want {
			t.Errorf("node %d gets %d questions, want %d", source, got, want)
		}
	}
}
