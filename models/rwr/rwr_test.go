package rwr

import (
	"bytes"
	"math"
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
	plain := rightAnswers(t, g, train(t, g, models.Task{Settings: models.Settings{trainedOption.Name: {}}}))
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
	data := models.Encode(train(t, tastes(), models.Task{Settings: models.Settings{trainedOption.Name: {}}}), nil)
	for size := range data {
		if _, err := (Method{}).Decode(models.NewDecoder(data[:size])); err == nil {
			t.Errorf("%d of %d bytes were accepted", size, len(data))
		}
	}
}
func TestScoresDoNotDependOnTheOrderOfIDs(t *testing.T) {
	g := tastes()
	ids := &models.Numbering{Relations: []models.Relation{2, 1, 0}, Types: []models.Type{0, 1, 2}}
	for _, n := range rand.New(rand.NewPCG(2, 2)).Perm(g.Nodes) {
		ids.Nodes = append(ids.Nodes, models.Node(n))
	}
	m := train(t, g, models.Task{})
	moved, err := Method{}.Decode(models.NewDecoder(models.Encode(m, ids)))
	if err != nil {
		t.Fatal(err)
	}
	want := scoresOf(t, m, g, likes.Forward(), 7)
	got := scoresOf(t, moved.(models.Ranker), models.Read(models.Renumber(g.Schema, g, ids)), ids.Step(likes.Forward()), ids.Node(7))
	for i, n := range want.Nodes {
		if raw := got.Raw[slices.Index(got.Nodes, ids.Node(n))]; math.Abs(float64(raw-want.Raw[i])) > 1e-6 {
			t.Errorf("node %d scores %v, and %v when renumbered", n, want.Raw[i], raw)
		}
	}
}

func scoresOf(t *testing.T, m models.Ranker, g *models.Graph, step models.Step, source models.Node) models.Scores {
	t.Helper()
	scorer, err := m.Scorer(g, step)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(scorer.Release)
	return scorer.Score(t.Context(), models.Question{Source: source})
}

func TestAnInverseRelationDoesNotGiveHiddenAnswersAway(t *testing.T) {
	const likedBy = 3
	var edges []models.Edge
	for p := range models.Node(people) {
		edges = append(edges, models.Edge{Source: p, Relation: likes, Target: people + p%things}, models.Edge{Source: people + p%things, Relation: likedBy, Target: p})
	}
	g := models.FromEdges(edges, nil)
	scorer, err := train(t, g, models.Task{}).Scorer(g, likes.Forward())
	if err != nil {
		t.Fatal(err)
	}
	defer scorer.Release()
	if scores := scorer.Score(t.Context(), models.Question{Source: 0, Hidden: []models.Node{people}}); len(scores.Nodes) > 0 {
		t.Errorf("the walk reached %v", scores.Nodes)
	}
}

// format1 is a model with restart 0.5 that walks and predicts likes, as files of format 1 hold it.
type format1 struct{ models.Model }

func (format1) Encode(e *models.Encoder) {
	e.Float64(0.5)
	models.EncodeList(e, []models.Relation{likes}, e.Relation)
	models.EncodeList(e, nil, e.Relation)
	models.EncodeList(e, []models.Step{likes.Forward()}, func(step models.Step) {
		e.Step(step)
		models.EncodeList(e, []models.Type{2}, e.Type)
		e.Int(0)
	})
}

func TestAModelOfFormat1Answers(t *testing.T) {
	m, err := Method{}.Decode(models.NewDecoder(models.Encode(format1{}, nil)))
	if err != nil {
		t.Fatal(err)
	}
	// The walk stays on a star of 10 people, whose centre has (1 − c) / (2 − c) of it.
	scores := scoresOf(t, m.(models.Ranker), tastes(), likes.Forward(), 0)
	if !slices.Equal(scores.Nodes, []models.Node{people}) || math.Abs(math.Exp(float64(scores.Raw[0]))-1.0/3) > 1e-3 {
		t.Errorf("got %+v", scores)
	}
}
