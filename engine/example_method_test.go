package engine_test

import (
	"context"
	"fmt"
	"math"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/models"
)

// common is a method that ranks a node by the neighbours that it has in common
// with the source. It learns nothing, so it is also its own, empty model.
type common struct{}

func (common) Name() string                        { return "COMMON" }
func (common) Options() []models.Option            { return nil }
func (common) Reads(models.Task) []models.Relation { return nil }

func (c common) Train(context.Context, *models.Graph, models.Task) (models.Model, error) {
	return c, nil
}

func (common) Encode(*models.Encoder)                           {}
func (c common) Decode(d *models.Decoder) (models.Model, error) { return c, d.Err() }
func (common) Describe() []models.Fact                          { return nil }

// Scorer makes the model a models.Ranker.
func (common) Scorer(g *models.Graph, step models.Step) (models.Scorer, error) {
	return commonScorer{g, step}, nil
}

type commonScorer struct {
	graph *models.Graph
	step  models.Step
}

func (commonScorer) Release() {}

func (s commonScorer) Score(_ context.Context, q models.Question) (scores models.Scores) {
	if q.Source == models.NoNode {
		return scores
	}
	counts := map[models.Node]float64{}
	for _, via := range s.graph.Row(q.Source).Neighbours(s.step) {
		if models.Among(q.Hidden, via) {
			continue // a hidden edge is no evidence
		}
		for _, n := range s.graph.Row(via).Neighbours(s.step) {
			if counts[n]++; counts[n] == 1 {
				scores.Nodes = append(scores.Nodes, n)
			}
		}
	}
	for _, n := range scores.Nodes {
		scores.Raw = append(scores.Raw, float32(math.Log(counts[n])))
	}
	return scores
}

// A method of your own gets every statement that ranks, with stored models,
// calibrated scores and EVALUATE.
func ExampleOptions_methods() {
	ctx := context.Background()
	db, err := engine.Open("", &engine.Options{Methods: []models.Method{common{}}})
	check(err)
	defer db.Close()

	_, err = db.Exec(ctx, `CREATE RELATION knows SYMMETRIC;
		INSERT knows(Ann, Bo), knows(Ann, Cy), knows(Bo, Di), knows(Cy, Di), knows(Cy, Ed)`)
	check(err)
	rows, err := db.Query(ctx, "RANK p WHERE knows(Ann, p), NOT knows(Ann, p) USING COMMON")
	check(err)
	defer rows.Close()
	for rows.Next() {
		fmt.Println(rows.Values()[0])
	}
	// Output:
	// Di
	// Ed
}
