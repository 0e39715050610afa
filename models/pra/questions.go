package pra

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// lesson is a training question: a source, and the stored answers that are
// hidden from it and must be found again.
type lesson struct {
	source  models.Node
	answers []models.Node
}

// sourcesByStep lists the nodes that have an edge by each of the steps.
func sourcesByStep(g *models.Graph, steps []models.Step) [][]models.Node {
	wanted := make([]bool, g.Steps())
	for _, step := range steps {
		wanted[step] = true
	}
	sources := make([][]models.Node, g.Steps())
	for n := range models.Node(g.Nodes) {
		for _, run := range g.Row(n).Runs {
			if wanted[run.Step] {
				sources[run.Step] = append(sources[run.Step], n)
			}
		}
	}
	return sources
}

// groupSize is how many of a source's answers one lesson hides. A source with
// many is little changed by losing a few, and one walk then serves them all.
func (t *trainer) groupSize(answers int) int {
	if len(t.profile) > 0 {
		return answers
	}
	return min(max(1, answers/knob("groupper", 6)), knob("groupmax", 16))
}

// drawLessons returns up to the budget of lessons in random order, such that
// every edge is as likely to be in one.
func (t *trainer) drawLessons(sources []models.Node, random *rand.Rand) []lesson {
	edges := 0
	for _, source := range sources {
		answers := len(t.graph.Row(source).Neighbours(t.step))
		edges += (answers-1)/t.groupSize(answers) + 1
	}
	// Drawing twice what is needed leaves enough after the held-out edges are gone.
	share := 2 * float64(t.questions) / float64(max(1, edges))
	var lessons []lesson
	for _, source := range sources {
		answers := t.graph.Row(source).Neighbours(t.step)
		size := t.groupSize(len(answers))
		groups := (len(answers)-1)/size + 1
		if wanted := min(groups, int(share*float64(groups)+random.Float64())); wanted > 0 {
			answers = t.fittable(source, answers)
			random.Shuffle(len(answers), func(i, j int) { answers[i], answers[j] = answers[j], answers[i] })
			for group := range slices.Chunk(answers[:min(len(answers), wanted*size)], size) {
				slices.Sort(group)
				lessons = append(lessons, lesson{source, group})
			}
		}
	}
	random.Shuffle(len(lessons), func(i, j int) { lessons[i], lessons[j] = lessons[j], lessons[i] })
	return lessons[:min(len(lessons), t.questions)]
}

// fittable returns a copy of the answers, less those that are held out.
func (t *trainer) fittable(source models.Node, answers []models.Node) []models.Node {
	visible := t.clock.Visible(models.Question{Source: source})
	return slices.DeleteFunc(slices.Clone(answers), func(n models.Node) bool {
		return visible != nil && !visible(n) || t.task.HeldOut != nil && t.task.HeldOut(t.graph.EdgeOf(source, t.step, n, 1))
	})
}

// splitByTime returns the newest sources, to learn from, and the ones before
// them, which are all that the constants may count meanwhile. Without a clock
// all sources serve both ends.
func (t *trainer) splitByTime(sources []models.Node) (recent, earlier []models.Node) {
	if t.clock == nil {
		return sources, sources
	}
	sorted := slices.Clone(sources)
	slices.SortStableFunc(sorted, func(a, b models.Node) int { return cmp.Compare(t.clock.Time(a), t.clock.Time(b)) })
	cut := len(sorted) - min(t.questions/2, (len(sorted)+1)/2)
	// Undated sources sort first.
	boundary := t.clock.Time(sorted[cut])
	for cut > 0 && (t.clock.Time(sorted[cut-1]) == boundary || math.IsNaN(boundary)) {
		cut--
	}
	return sorted[cut:], sorted[:cut]
}

func (t *trainer) question(l lesson) models.Question {
	q := models.Question{Source: l.source, Hidden: l.answers}
	q.Visible = t.clock.Visible(q)
	return q
}
