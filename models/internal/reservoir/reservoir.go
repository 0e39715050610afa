// Package reservoir draws a uniform sample of a relation's edges in one pass, by
// reservoir sampling (Vitter, 1985, Algorithm R).
package reservoir

import (
	"math/rand/v2"

	"github.com/kgdb/kgdb/models"
)

// Questions hides each of up to count edges that lead along step from the sources,
// and returns the questions in random order. It passes over the edges that task holds out.
func Questions(g *models.Graph, task models.Task, step models.Step, sources []models.Node, count int, random *rand.Rand) (sample []models.Question) {
	seen := 0
	for _, source := range sources {
		answers := g.Row(source).Neighbours(step)
		for i, answer := range answers {
			if task.HeldOut != nil && task.HeldOut(g.EdgeOf(source, step, answer, 1)) {
				continue
			}
			seen++
			q := models.Question{Source: source, Hidden: answers[i : i+1]}
			if len(sample) < count {
				sample = append(sample, q)
			} else if at := random.IntN(seen); at < count {
				sample[at] = q
			}
		}
	}
	random.Shuffle(len(sample), func(i, j int) { sample[i], sample[j] = sample[j], sample[i] })
	return sample
}
