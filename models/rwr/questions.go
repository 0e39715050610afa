package rwr

import (
	"math/rand/v2"

	"github.com/kgdb/kgdb/models"
)

// answerTypes lists the types of the nodes that step leads to.
func (t trainer) answerTypes(step models.Step) (types []models.Type) {
	isAnswerType := make([]bool, t.graph.Types)
	for _, source := range t.sources[step] {
		for _, answer := range t.graph.Row(source).Neighbours(step) {
			isAnswerType[t.graph.Type(answer)] = true
		}
	}
	for id, is := range isAnswerType {
		if is {
			types = append(types, models.Type(id))
		}
	}
	return types
}

// drawQuestions asks for an even sample of the edges along step, in random order.
func (t trainer) drawQuestions(step models.Step) (questions []models.Question) {
	random := rand.New(rand.NewPCG(t.task.Settings.Seed(), uint64(step)))
	room, seen := max(2*batchSize, min(mostQuestions, mostQuestionsInAll/len(t.targets))), 0
	for _, source := range t.sources[step] {
		answers := t.graph.Row(source).Neighbours(step)
		for i, answer := range answers {
			if t.task.HeldOut != nil && t.task.HeldOut(t.graph.EdgeOf(source, step, answer, 1)) {
				continue
			}
			if seen++; len(questions) < room {
				questions = append(questions, t.question(source, step, i))
			} else if at := random.IntN(seen); at < room {
				questions[at] = t.question(source, step, i)
			}
		}
	}
	random.Shuffle(len(questions), func(i, j int) { questions[i], questions[j] = questions[j], questions[i] })
	return questions
}

// question asks for the source's i-th answer, or for all if it has a profile.
func (t trainer) question(source models.Node, step models.Step, i int) models.Question {
	q := models.Question{Source: source, Hidden: t.graph.Row(source).Neighbours(step)}
	if len(t.profile) == 0 {
		q.Hidden = q.Hidden[i : i+1]
	}
	if !step.IsBackward() {
		q.Visible, q.Unanswered = t.clock.Visible(q), t.clock.Since(t.clock.Time(source))
	}
	return q
}
