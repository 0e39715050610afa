// Package pra predicts edges with the Path Ranking Algorithm (Lao and Cohen,
// ECML 2010; Lao, Mitchell and Cohen, EMNLP 2011).
//
// A candidate's score is a sum of terms, one for each feature that holds: the
// probability of walking to it along a path, its own edges and type, and rules
// with constants. Each step (a relation in one direction) has its own features,
// found and weighted by asking for stored edges with those edges hidden.
package pra

import (
	"fmt"
	"strconv"
	"sync"

	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/walk"
)

// Method is PRA. Its models are Rankers and RuleListers, and their scorers are
// Explainers.
type Method struct{}

// Name returns "PRA".
func (Method) Name() string { return "PRA" }

// Reads returns nil, since a path may cross any relation.
func (Method) Reads(models.Task) []models.Relation { return nil }

// Profile returns the relations that describe a question's source.
func (Method) Profile(task models.Task) []models.Relation { return task.From }

// model holds one part for each step that was asked for.
type model struct {
	reading
	depth     int
	parts     []*part
	byStep    map[models.Step]*part
	workspace sync.Pool // of *evidence
}

// reading is how a model looks at a graph, in training and after.
type reading struct {
	strategy walk.Strategy
	pair     bool
	profile  []models.Relation
	// relations lists those that training saw, in ascending order.
	relations []models.Relation
}

func (r reading) hiding(step models.Step) walk.Hiding {
	return walk.Hiding{Step: step, Pair: r.pair, Profile: r.profile}
}

// part is what a model learned about one step. A decoded part is read when it
// is first needed.
type part struct {
	step models.Step
	// questions and features are counts. No question means too few edges.
	edges, questions, features int
	rules                      func() (*rules, error)
}

func (m *model) index() {
	m.byStep = make(map[models.Step]*part, len(m.parts))
	for _, p := range m.parts {
		m.byStep[p.step] = p
	}
}

// rulesFor returns the rules for questions along step.
func (m *model) rulesFor(step models.Step) (*rules, error) {
	p := m.byStep[step]
	switch {
	case p != nil && p.questions > 0:
		return p.rules()
	case p != nil:
		return nil, tooFewEdges(step.Relation(), p.edges)
	}
	return nil, models.Untrained(step, m.byStep[step^1] != nil && len(m.profile) > 0)
}

func tooFewEdges(r models.Relation, edges int) error {
	return &models.DataError{
		Relation: r, Message: "has only " + phrase.Count(edges, "edge") + ", too few to learn from",
		Hint: fmt.Sprintf("PRA needs at least %d examples; add some, or follow a path yourself with WALK ... VIA", minEdges),
	}
}

// Describe lists the model's size and how it walks.
func (m *model) Describe() []models.Fact {
	var trained, questions, features int
	for _, p := range m.parts {
		trained, questions, features = trained+min(p.questions, 1), questions+p.questions, features+p.features
	}
	return []models.Fact{
		{Name: "directions", Value: fmt.Sprintf("%d of %d", trained, len(m.parts))},
		{Name: "training questions", Value: strconv.Itoa(questions)},
		{Name: "features", Value: strconv.Itoa(features)},
		{Name: "longest path", Value: strconv.Itoa(m.depth)},
		{Name: "strategy", Value: fmt.Sprintf("%s, size %d", walkOption.Choices[m.strategy.Kind], m.strategy.Size)},
	}
}
