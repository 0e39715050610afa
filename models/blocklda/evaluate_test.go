package blocklda

import (
	"math"
	"testing"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/categories"
)

func TestPerplexityNearsThatOfThePlantedModel(t *testing.T) {
	skipIfShort(t)
	w := newPlanted(4)
	entities, words, documents := w.add(entityType, 20), w.add(wordType, 30), w.add(documentType, 100)
	w.fill(documents, wordRelation, words, 30, 0)
	w.link(entities, 10, 1, 0)
	g := w.graph()
	// A planted topic has 30 words, and a planted block 20 × 20 pairs.
	for topics, want := range map[float64][]float64{4: {4 * 20 * 20, 30}, 1: {80 * 80, 120}} {
		parts, err := Method{}.Evaluate(t.Context(), g, newTask(theLinks, theWords, options{"topics": topics}), models.TopicSplit{Holdout: 0.2, Links: 1, Documents: 1})
		if err != nil {
			t.Fatal(err)
		}
		for i, part := range parts {
			if ratio := part.Perplexity / want[i]; ratio < 0.99 || ratio > 1.25 {
				t.Errorf("%v topics: part %d has perplexity %.0f, want a little over %.0f", topics, i, part.Perplexity, want[i])
			}
		}
	}
}

func TestCategoriesAreScoredWithoutBeingTrainedOn(t *testing.T) {
	skipIfShort(t)
	for name, c := range map[string]struct {
		categoryOf func(*planted, models.Node) int
		want       float64
	}{
		"planted":   {(*planted).topicOf, 1},
		"unrelated": {func(w *planted, _ models.Node) int { return w.IntN(w.topics) }, 0.25},
	} {
		w, entities, _, _ := plantJoint(4, 40, 0)
		nodes := w.add(categoryType, 1)
		for _, n := range entities {
			w.counts[models.Edge{Source: n, Relation: categoryRelation, Target: nodes[c.categoryOf(w, n)]}] = 50
		}
		task := newTask(theLinks, []models.Relation{wordRelation, mentionRelation, categoryRelation}, options{"topics": 4})
		scores, err := categories.Evaluate(t.Context(), Method{}, w.graph(), task, categoryRelation, 0.3)
		if err != nil {
			t.Fatal(err)
		}
		for i, want := range []float64{c.want, 0.25, 0.25} {
			if math.Abs(scores[i].F1-want) > 0.08 {
				t.Errorf("%s categories: %s has F1 %.3f, want about %v", name, scores[i].Name, scores[i].F1, want)
			}
		}
	}
}
