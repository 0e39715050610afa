package ranking

import (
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
	steps  map[models.Step]*calibration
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

// Clock returns the clock that the model's questions need, or nil.
func (s setup) Clock(g *models.Graph, number func(models.Node) (float64, bool)) *models.Clock {
	if int(s.dating) >= len(g.Relations) {
		return nil
	}
	return models.NewClock(g, s.dating, number)
}

// calibration is what held-out questions along one step have shown.
type calibration struct {
	curve       curve
	sources     likeness
	reliability metrics.Reliability
	answers     answerKind
}

// Unwrap returns the method's own model.
func (m *Model) Unwrap() models.Model { return m.ranker }

// Steps lists the steps along which the model answers, in ascending order.
func (m *Model) Steps() []models.Step { return slices.Sorted(maps.Keys(m.steps)) }

// Reliability compares the scores along step with the held-out edges that they
// were fitted to. It reports false if the relation was too small to spare any.
func (m *Model) Reliability(step models.Step) (metrics.Reliability, bool) {
	c, ok := m.steps[step]
	if !ok {
		return metrics.Reliability{}, false
	}
	return c.reliability, c.reliability != metrics.Reliability{}
}

// Describe lists the method's facts and then the calibration's.
func (m *Model) Describe() []models.Fact {
	fitted := 0
	for step := range m.steps {
		if _, ok := m.Reliability(step); ok {
			fitted++
		}
	}
	note := fmt.Sprintf("on held-out edges, for %d of %d directions", fitted, len(m.steps))
	if fitted == 0 {
		note = "approximate: too few edges to hold any out"
	}
	return append(slices.Clip(m.ranker.Describe()), models.Fact{Name: "calibration", Value: note})
}

// Encode writes the calibration and then the method's model.
func (m *Model) Encode(e *models.Encoder) {
	e.Bool(true)
	models.EncodeList(e, m.profile, e.Relation)
	e.Relation(m.dating)
	models.EncodeList(e, m.Steps(), func(step models.Step) {
		e.Step(step)
		m.steps[step].encode(e)
	})
	m.ranker.Encode(e)
}

func decodeCalibration(d *models.Decoder) *Model {
	m := &Model{steps: map[models.Step]*calibration{}}
	m.profile = models.DecodeList(d, d.Relation)
	m.dating = d.Relation()
	for range d.Len() {
		step, c := d.Step(), new(calibration)
		c.decode(d)
		if d.Err() != nil {
			break
		}
		m.steps[step] = c
	}
	return m
}

// numbers lists the fields that are encoded as they are.
func (c *calibration) numbers() []*float64 {
	fields := []*float64{&c.curve.usualMass}
	for i := range c.curve.weights {
		fields = append(fields, &c.curve.weights[i])
	}
	for i := range c.reliability {
		bin := &c.reliability[i]
		fields = append(fields, &bin.Count, &bin.Expected, &bin.Right)
	}
	return fields
}

func (c *calibration) encode(e *models.Encoder) {
	for _, field := range c.numbers() {
		e.Float64(*field)
	}
	e.Type(c.answers.sharedType)
	e.Bool(c.answers.loops)
	encodeShares(e, c.sources.bySteps, e.Step)
	encodeShares(e, c.sources.byType, e.Type)
}

func (c *calibration) decode(d *models.Decoder) {
	for _, field := range c.numbers() {
		*field = d.Float64()
	}
	c.answers = answerKind{d.Type(), d.Bool()}
	c.sources.bySteps = decodeShares(d, d.Step)
	c.sources.byType = decodeShares(d, d.Type)
}

func encodeShares[K ~uint32](e *models.Encoder, shares map[K]float32, writeKey func(K)) {
	models.EncodeList(e, slices.Sorted(maps.Keys(shares)), func(key K) {
		writeKey(key)
		e.Float32(shares[key])
	})
}

func decodeShares[K ~uint32](d *models.Decoder, readKey func() K) map[K]float32 {
	size := d.Len()
	shares := make(map[K]float32, size)
	for range size {
		key, share := readKey(), d.Float32()
		d.Require(share > 0 && share <= 1)
		shares[key] = share
	}
	return shares
}
