package ranking

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/metrics"
)

// Model is a ranker whose raw scores can be read as probabilities.
type Model struct {
	setup
	ranker models.Ranker
	steps  map[models.Step]storedCalibration
}

// setup is the part of a task that shapes questions.
type setup struct {
	// profile lists the relations that describe a source, if only they do.
	profile []models.Relation
	// dating is the relation of the time option, or NoRelation.
	dating models.Relation
}

func setupOf(method models.Method, task models.Task) setup {
	s := setup{dating: models.NoRelation}
	if profiler, ok := method.(models.Profiler); ok {
		s.profile = profiler.Profile(task)
	}
	if dating := task.Settings.Relations(models.Time); len(dating) > 0 {
		s.dating = dating[0]
	}
	return s
}

// Profile lists the relations that describe the source of a question, if the
// model was trained to see no others.
func (s setup) Profile() []models.Relation { return s.profile }

func (s setup) isProfiled() bool { return len(s.profile) > 0 }

// Clock returns the clock that the model's questions need, or nil.
func (s setup) Clock(g *models.Graph, number func(models.Node) (float64, bool)) *models.Clock {
	if int(s.dating) >= len(g.Relations) {
		return nil
	}
	return models.NewClock(g, s.dating, number)
}

// Unwrap returns the method's own model.
func (m *Model) Unwrap() models.Model { return m.ranker }

// Steps lists the steps along which the model answers, in ascending order.
func (m *Model) Steps() []models.Step { return slices.Sorted(maps.Keys(m.steps)) }

func (m *Model) calibrationOf(step models.Step) (*calibration, error) {
	if stored, ok := m.steps[step]; ok {
		return stored.load()
	}
	return nil, models.Untrained(step, m.isProfiled() && m.answers(step.Relation().Forward()))
}

func (m *Model) answers(step models.Step) bool {
	_, ok := m.steps[step]
	return ok
}

// Reliability compares the scores along step with the held-out edges that they
// were fitted to. It reports false if the relation was too small to spare any.
func (m *Model) Reliability(step models.Step) (metrics.Reliability, bool) {
	if stored := m.steps[step]; stored.fitted {
		if c, err := stored.load(); err == nil {
			return c.reliability, true
		}
	}
	return metrics.Reliability{}, false
}

// Check decodes every calibration, and then checks the method's model.
func (m *Model) Check(ctx context.Context) error {
	for _, stored := range m.steps {
		if _, err := stored.load(); err != nil {
			return err
		}
	}
	return models.Check(ctx, m.ranker)
}

// Describe lists the method's facts and then the calibration's.
func (m *Model) Describe() []models.Fact {
	fitted := 0
	for _, stored := range m.steps {
		if stored.fitted {
			fitted++
		}
	}
	note := fmt.Sprintf("on held-out edges, for %d of %d directions", fitted, len(m.steps))
	if fitted == 0 {
		note = "approximate: too few edges to hold any out"
	}
	return append(slices.Clip(m.ranker.Describe()), models.Fact{Name: "calibration", Value: note})
}
