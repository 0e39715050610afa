package foil

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/testgraph"
)

const (
	target, first, second, third models.Relation = 0, 1, 2, 3

	people, groups, answers = 200, 20, 40
	firstGroup, firstAnswer = people, people + groups
)

type edges []models.Edge

func (e *edges) add(source int, r models.Relation, to int) {
	*e = append(*e, models.Edge{Source: models.Node(source), Relation: r, Target: models.Node(to)})
}

// plant returns a graph in which rule gives each person's edges.
func plant(rule func(e *edges, person int, random *rand.Rand)) *models.Graph {
	var e edges
	random := rand.New(rand.NewPCG(1, 2))
	for person := range people {
		rule(&e, person, random)
	}
	return models.FromEdges(e, nil)
}

// conjunction has two paths with ten ends each, which share the answer alone.
func conjunction() *models.Graph {
	return plant(func(e *edges, person int, random *rand.Rand) {
		order := random.Perm(answers)
		e.add(person, target, firstAnswer+order[0])
		for i := range 10 {
			e.add(person, first, firstAnswer+order[i])
			e.add(person, second, firstAnswer+order[(answers-i)%answers])
		}
	})
}

// disjunction has two sure paths, each for half of the people.
func disjunction() *models.Graph {
	return plant(func(e *edges, person int, random *rand.Rand) {
		answer := firstAnswer + random.IntN(answers)
		e.add(person, target, answer)
		e.add(person, first+models.Relation(person%2), answer)
		// Without these, the two would only restate the target.
		e.add(people+groups+answers+person, first+models.Relation(person%2), answer)
	})
}

// lexical has a path that is right only when it ends at one answer.
func lexical() *models.Graph {
	return plant(func(e *edges, person int, random *rand.Rand) {
		e.add(person, third, firstGroup+person%groups)
		if person%4 == 0 {
			e.add(person, first, firstAnswer)
			e.add(person, target, firstAnswer)
		} else {
			e.add(person, first, firstAnswer+1+random.IntN(answers-1))
			e.add(person, target, firstAnswer+answers+person)
		}
	})
}

func train(t testing.TB, g *models.Graph, settings models.Settings) *model {
	t.Helper()
	m, err := Method{}.Train(context.Background(), g, models.Task{For: []models.Relation{target}, Settings: settings})
	if err != nil {
		t.Fatal(err)
	}
	return m.(*model)
}

func TestPlantedClausesAreLearned(t *testing.T) {
	body := func(relations ...models.Relation) (paths []models.Path) {
		for _, r := range relations {
			paths = append(paths, models.Path{r.Forward()})
		}
		return paths
	}
	for name, c := range map[string]struct {
		graph *models.Graph
		want  []clause
	}{
		"conjunction": {conjunction(), []clause{{models.Clause{Body: body(first, second), Target: models.NoNode}, people, 0}}},
		"disjunction": {disjunction(), []clause{
			{models.Clause{Body: body(first), Target: models.NoNode}, people / 2, 0},
			{models.Clause{Body: body(second), Target: models.NoNode}, people / 2, 0},
		}},
		"lexical": {lexical(), []clause{{models.Clause{Body: body(first), Target: firstAnswer}, people / 4, 0}}},
	} {
		got := train(t, c.graph, models.Settings{"depth": {Number: 1}}).theories[target.Forward()].clauses
		for _, learned := range got {
			slices.SortFunc(learned.Body, slices.Compare)
		}
		slices.SortFunc(got, func(a, b clause) int { return slices.Compare(a.Body[0], b.Body[0]) })
		if !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestOptionsLimitTheClauses(t *testing.T) {
	for name, c := range map[string]struct {
		settings models.Settings
		clauses  int
	}{
		"without constants": {models.Settings{"constants": {}}, 1},
		"and more precise":  {models.Settings{"constants": {}, "min_precision": {Number: 0.3}}, 0},
		"with more support": {models.Settings{"min_support": {Number: people/4 + 1}}, 0},
		"with fewer edges":  {models.Settings{"min_support": {Number: 11}, "effort": {Number: 0.01}}, 0},
	} {
		c.settings["depth"] = models.Setting{Number: 1}
		got := train(t, lexical(), c.settings).theories[target.Forward()].clauses
		if len(got) != c.clauses || len(got) > 0 && got[0].Target != models.NoNode {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestGainIsQuinlans(t *testing.T) {
	// The precision goes from 1/16 to 1/2, which is 3 bits for each of 4 positives.
	if got := new(learner).gain(coverage{positives: 8, negatives: 120}, coverage{positives: 4, negatives: 4}, 0); math.Abs(got-12) > 1e-9 {
		t.Errorf("got %v, want 12", got)
	}
}

func TestRandomEdgesGiveNoClause(t *testing.T) {
	g := plant(func(e *edges, person int, random *rand.Rand) {
		for r := target; r <= third; r++ {
			e.add(person, r, random.IntN(people))
		}
	})
	if got := train(t, g, nil).theories[target.Forward()].clauses; len(got) > 0 {
		t.Errorf("got %+v", got)
	}
}

// leads searches for a walk along path that neither returns to the source nor goes
// back along its last edge.
func leads(g *models.Graph, source models.Node, path models.Path, answer models.Node) bool {
	var from func(previous, n models.Node, depth int) bool
	from = func(previous, n models.Node, depth int) bool {
		if depth == len(path) {
			return n == answer
		}
		return slices.ContainsFunc(g.Row(n).Neighbours(path[depth]), func(next models.Node) bool {
			goesBack := depth > 0 && (next == source || next == previous && path[depth] == g.Reverse(path[depth-1]))
			return !goesBack && from(n, next, depth+1)
		})
	}
	return from(models.NoNode, source, 0)
}

// groupGraph has people whose answers are mostly those of their group.
func groupGraph() *models.Graph {
	return plant(func(e *edges, person int, random *rand.Rand) {
		e.add(person, first, firstGroup+person%groups)
		e.add(person, second, (person+groups*(1+random.IntN(5))+random.IntN(2))%people)
		e.add(person, target, firstAnswer+(person+random.IntN(5)/4)%groups)
	})
}

func TestScoresAreThoseOfTheBestClauseThatHolds(t *testing.T) {
	g := groupGraph()
	m := train(t, g, nil)
	clauses := m.theories[target.Forward()].clauses
	if len(clauses) < 2 {
		t.Fatalf("only %+v", clauses)
	}
	s, err := m.Scorer(g, target.Forward())
	testgraph.Must(t, err)
	for source := range models.Node(20) {
		hidden := g.Row(source).Neighbours(target.Forward())
		without := g.Select(func(e models.Edge) bool { return e.Source != source || e.Relation != target })
		want := map[models.Node]float32{}
		for n := range models.Node(g.Nodes) {
			for _, c := range clauses {
				fails := func(path models.Path) bool { return !leads(without, source, path, n) }
				if (c.Target == models.NoNode || c.Target == n) && !slices.ContainsFunc(c.Body, fails) {
					want[n] = max(want[n], c.weight())
				}
			}
		}
		got := map[models.Node]float32{}
		scores := s.Score(t.Context(), models.Question{Source: source, Hidden: hidden})
		for i, n := range scores.Nodes {
			got[n] = scores.Raw[i]
			var sum float64
			for _, part := range s.(models.Explainer).Explain(n, true) {
				sum += part.Value
			}
			if float32(sum) != got[n] {
				t.Errorf("the terms of %d add up to %v, not %v", n, sum, got[n])
			}
		}
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("source %d: got %v, want %v", source, got, want)
		}
	}
}

func TestThreadsDoNotChangeTheModel(t *testing.T) {
	var encoded [2][]byte
	for i := range encoded {
		task := models.Task{For: []models.Relation{target, first}, Runtime: models.Runtime{Threads: 1 + 3*i}}
		m, err := Method{}.Train(t.Context(), groupGraph(), task)
		testgraph.Must(t, err)
		encoded[i] = models.Encode(m, nil)
	}
	if !bytes.Equal(encoded[0], encoded[1]) {
		t.Error("the models differ")
	}
}

func TestTrainingStopsForMemory(t *testing.T) {
	refused := errors.New("no memory")
	task := models.Task{For: []models.Relation{target}, Runtime: models.Runtime{OnReserve: func(int64) error { return refused }}}
	if _, err := (Method{}).Train(t.Context(), groupGraph(), task); !errors.Is(err, refused) {
		t.Errorf("got %v", err)
	}
}

func TestPruningNeverWeakensAClause(t *testing.T) {
	for _, g := range []*models.Graph{conjunction(), lexical()} {
		// These ids lack every node, and the relation second.
		ids := &models.Numbering{Relations: []models.Relation{target, first}}
		m, err := Method{}.Decode(models.NewDecoder(models.EncodePruned(train(t, g, models.Settings{"depth": {Number: 1}}), ids)))
		testgraph.Must(t, err)
		if got := m.(*model).theories[target.Forward()].clauses; len(got) > 0 {
			t.Errorf("got %+v", got)
		}
	}
}
