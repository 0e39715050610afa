package ranking

import (
	"cmp"
	"context"
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/metrics"
)

// exam is one question with the answers that a test expects.
type exam struct {
	asked
	answers []models.Node
}

type asked struct {
	step   models.Step
	source models.Node
}

// Evaluate ranks each test edge among all nodes, from both ends, leaving out
// the answers that are stored, known or under test. A model with a profile or
// a clock is asked forwards only. Ids from job.Graph.Nodes up stand for
// unknown nodes; their edges are misses, as are those of a relation that the
// model cannot answer.
func (m *Model) Evaluate(ctx context.Context, job Job, test, known []models.Edge) (map[models.Relation]metrics.Ranking, error) {
	const bytesPerEdge, batchSize = 256, 32
	if err := job.Reserve(int64(len(test)+len(known)) * bytesPerEdge); err != nil {
		return nil, err
	}
	g := job.Graph
	batches := batchesOf(m.answersOf(g, test), batchSize)
	grader := grader{model: m, graph: g, clock: job.Clock, known: m.answersOf(g, known), nodes: countExisting(g)}
	results := make([]metrics.Ranking, len(batches))
	err := inParallel(ctx, job.Runtime, "ranking", len(batches), func(ctx context.Context, i int) (err error) {
		results[i], err = grader.grade(ctx, batches[i])
		return err
	})
	byRelation := map[models.Relation]metrics.Ranking{}
	for i, result := range results {
		r := batches[i][0].step.Relation()
		total := byRelation[r]
		total.Merge(result)
		byRelation[r] = total
	}
	return byRelation, err
}

// answersOf groups edges into questions, each with its sorted answers.
func (m *Model) answersOf(g *models.Graph, edges []models.Edge) map[asked][]models.Node {
	answers := map[asked][]models.Node{}
	for _, e := range edges {
		forth := asked{e.Relation.Forward(), e.Source}
		answers[forth] = append(answers[forth], e.Target)
		if !m.isProfiled() && m.dating == models.NoRelation {
			back := asked{g.Reverse(forth.step), e.Target}
			answers[back] = append(answers[back], e.Source)
		}
	}
	for question, nodes := range answers {
		slices.Sort(nodes)
		answers[question] = slices.Compact(nodes)
	}
	return answers
}

// batchesOf cuts the questions into batches that each keep to one step.
func batchesOf(answers map[asked][]models.Node, size int) [][]exam {
	exams := make([]exam, 0, len(answers))
	for question, nodes := range answers {
		exams = append(exams, exam{question, nodes})
	}
	slices.SortFunc(exams, func(a, b exam) int { return cmp.Or(cmp.Compare(a.step, b.step), cmp.Compare(a.source, b.source)) })
	var batches [][]exam
	for start, end := 0, 1; end <= len(exams); end++ {
		if end == len(exams) || end-start == size || exams[end].step != exams[start].step {
			batches, start = append(batches, exams[start:end]), end
		}
	}
	return batches
}

func countExisting(g *models.Graph) int {
	count := 0
	for n := range models.Node(g.Nodes) {
		if len(g.Row(n).Runs) > 0 {
			count++
		}
	}
	return count
}

type grader struct {
	model *Model
	graph *models.Graph
	clock *models.Clock
	known map[asked][]models.Node
	nodes int
}

func (g *grader) exists(n models.Node) bool {
	return int(n) < g.graph.Nodes && len(g.graph.Row(n).Runs) > 0
}

func (g *grader) grade(ctx context.Context, batch []exam) (result metrics.Ranking, err error) {
	asker, err := g.model.Ask(g.graph, batch[0].step, g.clock)
	if err == nil {
		defer asker.Release()
	} else if !isDataError(err) {
		return result, err
	}
	for _, e := range batch {
		if err := ctx.Err(); err != nil {
			return result, err
		}
		var places []metrics.Place
		if asker != nil && g.exists(e.source) {
			places = g.places(ctx, asker, e)
		}
		result.Add(places, len(e.answers)-len(places))
	}
	return result, nil
}

// places ranks those of an exam's answers that exist, by the raw scores that
// order Top's answers too.
func (g *grader) places(ctx context.Context, a *Asker, e exam) []metrics.Place {
	absent := func(n models.Node) bool { return !g.exists(n) }
	answers := slices.DeleteFunc(slices.Clone(e.answers), absent)
	if len(answers) == 0 {
		return nil
	}
	right := slices.DeleteFunc(slices.Concat(answers, g.known[e.asked], a.stored(e.source)), absent)
	slices.Sort(right)
	right = slices.Compact(right)

	a.collect(ctx, models.Question{Source: e.source})
	scored := a.open.pick(answers)
	for i, c := range scored {
		if !a.eligible(c.node) {
			scored[i].raw = noEvidence
		}
	}
	lowest := slices.MinFunc(scored, func(a, b candidate) int { return cmp.Compare(a.raw, b.raw) }).raw
	var rivals []float32
	for _, c := range a.open {
		if c.raw >= lowest && !models.Among(right, c.node) && a.eligible(c.node) {
			rivals = append(rivals, c.raw)
		}
	}
	places := make([]metrics.Place, len(scored))
	for i, c := range scored {
		if places[i] = metrics.PlaceOf(c.raw, rivals); c.raw == noEvidence {
			places[i].Tied = g.nodes - len(right) - len(rivals)
		}
	}
	return places
}
