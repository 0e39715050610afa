package pra

import (
	"context"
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

// groupSize is how many of a source's answers one lesson hides. A source with
// many is little changed by losing a few, and one walk then serves them all.
func (t *trainer) groupSize(answers int) int {
	const share = 6
	if len(t.profile) > 0 {
		return min(answers, 4*maxGroup) // its question sees none of them anyway
	}
	return min(max(1, answers/share), maxGroup)
}

const maxGroup = 16

func (t *trainer) groups(answers int) int { return (answers-1)/t.groupSize(answers) + 1 }

// drawLessons returns as many lessons as the budget affords, in random order,
// or fewer if ctx ends.
func (t *trainer) drawLessons(ctx context.Context, sources []models.Node) []lesson {
	// Without its only edge a node would not exist, so no real question is like
	// that. Such edges are used only if there is little else.
	lessons := t.sampleLessons(ctx, sources, func(q models.Question, answer models.Node) bool {
		return t.graph.Row(q.Source).Degree() > 1 && t.wouldExist(q, answer)
	})
	if len(lessons) < minEdges && ctx.Err() == nil {
		lessons = t.sampleLessons(ctx, sources, func(models.Question, models.Node) bool { return true })
	}
	return t.afford(lessons, t.budget.lessons)
}

// suitability says whether an answer to q is worth learning from.
type suitability func(q models.Question, answer models.Node) bool

// sampleLessons gives every suitable edge the same chance to be in a lesson.
func (t *trainer) sampleLessons(ctx context.Context, sources []models.Node, suits suitability) (lessons []lesson) {
	const spare = 4 // many edges may not suit
	random, all := t.random(forLessons), 0
	for _, source := range sources {
		all += t.groups(len(t.graph.Row(source).Neighbours(t.step)))
	}
	share := min(1, spare*float64(t.budget.lessons)/float64(max(1, all)))
	for _, source := range sources {
		answers := len(t.graph.Row(source).Neighbours(t.step))
		wanted, size := int(share*float64(t.groups(answers))+random.Float64()), t.groupSize(answers)
		if wanted == 0 || ctx.Err() != nil {
			continue
		}
		for group := range slices.Chunk(t.drawAnswers(ctx, source, wanted*size, suits, random), size) {
			slices.Sort(group)
			lessons = append(lessons, lesson{source, group})
		}
	}
	shuffle(lessons, random)
	return lessons
}

// drawAnswers returns, in random order, up to so many of a source's answers
// that suit, exist yet and are not held out.
func (t *trainer) drawAnswers(ctx context.Context, source models.Node, wanted int, suits suitability, random *rand.Rand) (drawn []models.Node) {
	q, heldOut := t.question(lesson{source: source}), t.task.HeldOut
	left := slices.Clone(t.graph.Row(source).Neighbours(t.step))
	for len(left) > 0 && len(drawn) < wanted && ctx.Err() == nil {
		at := random.IntN(len(left))
		n := left[at]
		left[at], left = left[0], left[1:]
		if (q.Visible == nil || q.Visible(n)) && suits(q, n) && (heldOut == nil || !heldOut(t.graph.EdgeOf(source, t.step, n, 1))) {
			drawn = append(drawn, n)
		}
	}
	return drawn
}

// afford returns the first lessons that together cost no more than limit, and
// at least one.
func (t *trainer) afford(lessons []lesson, limit int) []lesson {
	for i, l := range lessons {
		if limit -= t.cost(l); limit < 0 {
			return lessons[:max(1, i)]
		}
	}
	return lessons
}

// cost is how many plain lessons l counts for.
func (t *trainer) cost(l lesson) int {
	return t.widening(len(t.graph.Row(l.source).Neighbours(t.step)) - len(l.answers))
}
