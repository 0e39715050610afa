package classify

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/testgraph"
	"github.com/kgdb/kgdb/models/ranking"
)

const members, classes, tags = 600, 4, 80

var oneClassEach = Task{Type: 1, Wanted: ranking.Wanted{Limit: members, PerSource: 1}}

// tagged labels one member in five. Members of a class mostly share tags, if
// fidelity says so, and their more numerous links mean nothing.
func tagged(fidelity float64) *models.Graph {
	const class, tag, link = 0, 1, 2
	random := rand.New(rand.NewPCG(3, 4))
	var edges []models.Edge
	for n := range models.Node(members) {
		if n%5 == 0 {
			edges = append(edges, models.Edge{Source: n, Relation: class, Target: members + n%classes})
		}
		for range 3 {
			chosen := models.Node(random.IntN(tags))
			if random.Float64() < fidelity {
				chosen += n%classes - chosen%classes
			}
			edges = append(edges, models.Edge{Source: n, Relation: tag, Target: members + classes + chosen},
				models.Edge{Source: n, Relation: link, Target: models.Node(random.IntN(members))})
		}
	}
	return models.FromEdges(edges, slices.Repeat([]models.Type{1}, members), link)
}

func accuracyAndScore(t *testing.T, pairs []ranking.Pair) (accuracy, score float64) {
	t.Helper()
	if len(pairs) != members*4/5 {
		t.Fatalf("%d nodes were classified", len(pairs))
	}
	for _, p := range pairs {
		if score += p.Score / float64(len(pairs)); p.Target == members+p.Source%classes {
			accuracy += 1 / float64(len(pairs))
		}
	}
	return accuracy, score
}

func TestClassifyFindsTheTellingPath(t *testing.T) {
	job, c := ranking.Job{Graph: tagged(0.85)}, oneClassEach
	byPaths, err := (Votes{}).Classify(t.Context(), job, nil, c)
	testgraph.Must(t, err)
	byRestart, err := ByRestart(t.Context(), job, c, 0.15)
	testgraph.Must(t, err)
	paths, _ := accuracyAndScore(t, byPaths)
	if restart, _ := accuracyAndScore(t, byRestart); paths < 0.85 || restart < 0.4 || restart > paths {
		t.Errorf("accuracy is %.2f by paths and %.2f by restart", paths, restart)
	}
	job.Threads = 3
	if again, _ := (Votes{}).Classify(t.Context(), job, nil, c); !slices.Equal(again, byPaths) {
		t.Error("the classes depend on the number of threads")
	}
}

// A labelled node that voted for itself would make the scores confident.
func TestClassifyDoubtsNoise(t *testing.T) {
	pairs, err := Votes{}.Classify(t.Context(), ranking.Job{Graph: tagged(0)}, nil, oneClassEach)
	testgraph.Must(t, err)
	if _, score := accuracyAndScore(t, pairs); score > 0.4 {
		t.Errorf("the mean score is %.2f where chance is 0.25", score)
	}
}
