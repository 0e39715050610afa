package calibrate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/metrics"
)

// Model is a ranker with a calibration for each step along which it answers.
type Model struct {
	setup
	ranker    models.Ranker
	steps     map[models.Step]storedCalibration
	missingBy origin
}

// origin says where a model's missing shares come from. It is the first number of
// the encoding, where 0 stands for a model that is not calibrated.
type origin int

const (
	// assumed marks a model of file format 1, which took a tenth to be missing.
	assumed origin = iota + 1
	estimated
	given
)

// calibration is what held-out edges along one step have shown.
type calibration struct {
	curve
	sources     propensities
	answers     answerKind
	reliability metrics.Reliability
	// obligation is nil unless the step is an obligatory attribute.
	obligation *obligation
}

// storedCalibration is decoded when its step is first asked, so that a model of
// many relations opens as quickly as a model of one.
type storedCalibration struct {
	// fitted says that the relation was large enough to spare edges.
	fitted bool
	// missing is the share of its true edges that are not stored.
	missing float64
	load    func() (*calibration, error)
}

// setup is the part of a task that shapes questions.
type setup struct {
	// profile lists the relations that describe a source, if only they do.
	profile []models.Relation
	// dating is the relation of the time option, or NoRelation.
	dating models.Relation
}

func setupOf(method models.Method, task models.Task) setup {
	s := setup{profile: models.ProfileOf(method, task), dating: models.NoRelation}
	if dating := task.Settings.Relations(models.Time); len(dating) > 0 {
		s.dating = dating[0]
	}
	return s
}

// Profile lists the relations that describe the source of a question, if the
// model was trained to see no others.
func (s setup) Profile() []models.Relation { return s.profile }

func (s setup) isProfiled() bool { return len(s.profile) > 0 }

func (s setup) hasProfile(row models.Row) bool {
	return slices.ContainsFunc(s.profile, func(r models.Relation) bool { return row.Neighbours(r.Forward()) != nil })
}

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

// Answers reports whether the model answers along step.
func (m *Model) Answers(step models.Step) bool {
	_, ok := m.steps[step]
	return ok
}

// NewScorer returns a scorer, which must be released. clock is the model's Clock.
func (m *Model) NewScorer(g *models.Graph, step models.Step, clock *models.Clock) (*Scorer, error) {
	stored, ok := m.steps[step]
	if !ok {
		return nil, models.Untrained(step, m.isProfiled() && m.Answers(step.Relation().Forward()))
	}
	c, err := stored.load()
	if err != nil {
		return nil, err
	}
	return m.newScorer(m.ranker, g, step, clock, c)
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
	facts := append(slices.Clip(m.ranker.Describe()), models.Fact{Name: "calibration", Value: note})
	for _, step := range m.Steps() {
		if !step.IsBackward() {
			facts = append(facts, models.Fact{Name: "missing", Of: []models.Relation{step.Relation()}, Value: m.describeMissing(m.steps[step])})
		}
	}
	return facts
}

func (m *Model) describeMissing(c storedCalibration) string {
	share := strconv.FormatFloat(c.missing, 'f', 2, 64)
	switch {
	case m.missingBy == given:
		return fmt.Sprint(c.missing, ", as given")
	case m.isProfiled():
		return "0, assumed for a model with FROM"
	case m.missingBy == assumed:
		return share + ", assumed; REFRESH MODEL estimates it"
	case !c.fitted:
		return share + ", a rough guess: too few edges"
	}
	return share
}
