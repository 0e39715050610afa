package ranking

import (
	"maps"
	"slices"
	"sync"

	"github.com/kgdb/kgdb/models"
)

// storedCalibration is decoded when its step is first asked, so that a model of
// many relations opens as quickly as a model of one.
type storedCalibration struct {
	// fitted says that the relation was large enough to spare edges.
	fitted bool
	load   func() (*calibration, error)
}

// Encode writes the calibrations and then the method's model.
func (m *Model) Encode(e *models.Encoder) {
	e.Bool(true)
	models.EncodeList(e, m.profile, e.Relation)
	e.Relation(m.dating)
	models.EncodeList(e, m.Steps(), func(step models.Step) {
		e.Step(step)
		e.Bool(m.steps[step].fitted)
		e.Section(func() {
			// A damaged section is written empty, and so stays damaged.
			if c, err := m.steps[step].load(); err == nil {
				c.encode(e)
			}
		})
	})
	m.ranker.Encode(e)
}

// decodeModel reads all but the first flag and the method's model.
func decodeModel(d *models.Decoder) *Model {
	m := &Model{steps: map[models.Step]storedCalibration{}}
	m.profile = models.DecodeList(d, d.Relation)
	m.dating = d.Relation()
	for range d.Len() {
		step, fitted, section := d.Step(), d.Bool(), d.Section()
		m.steps[step] = storedCalibration{fitted, sync.OnceValues(func() (*calibration, error) { return decodeCalibration(&section) })}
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

func decodeCalibration(d *models.Decoder) (*calibration, error) {
	c := new(calibration)
	for _, field := range c.numbers() {
		*field = d.Float64()
	}
	c.answers = answerKind{d.Type(), d.Bool()}
	c.sources.bySteps = decodeShares(d, d.Step)
	c.sources.byType = decodeShares(d, d.Type)
	return c, d.Err()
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
