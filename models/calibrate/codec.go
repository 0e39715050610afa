package calibrate

import (
	"context"
	"sync"

	"github.com/kgdb/kgdb/models"
)

// Encode writes the calibrations and then the method's model.
func (m *Model) Encode(e *models.Encoder) {
	e.Int(int(m.missingBy))
	models.EncodeList(e, m.profile, e.Relation)
	e.Relation(m.dating)
	models.EncodeList(e, m.Steps(), func(step models.Step) {
		e.Step(step)
		e.Bool(m.steps[step].fitted)
		if m.missingBy != assumed {
			e.Float64(m.steps[step].missing)
		}
		e.Section(func() {
			// A damaged section is written empty, and so stays damaged.
			if c, err := m.steps[step].load(); err == nil {
				c.encode(e, m.missingBy)
			}
		})
	})
	m.ranker.Encode(e)
}

// uncalibrated is a model that has no scores to calibrate.
type uncalibrated struct{ models.Model }

func (u uncalibrated) Unwrap() models.Model { return u.Model }

func (u uncalibrated) Check(ctx context.Context) error { return models.Check(ctx, u.Model) }

func (u uncalibrated) Encode(e *models.Encoder) {
	e.Int(0)
	u.Model.Encode(e)
}

// Decode reads a model that Train made with this method.
func Decode(d *models.Decoder, method models.Method) (models.Model, error) {
	missingBy := origin(d.Int())
	d.Require(missingBy <= given)
	if missingBy == 0 {
		inner, err := method.Decode(d)
		return uncalibrated{inner}, err
	}
	m := &Model{steps: map[models.Step]storedCalibration{}, missingBy: missingBy}
	m.profile = models.DecodeList(d, d.Relation)
	m.dating = d.Relation()
	for range d.Len() {
		step := d.Step()
		stored := storedCalibration{fitted: d.Bool(), missing: 1.0 / (1 + referenceOdds)}
		if missingBy != assumed {
			stored.missing = d.Float64()
		}
		section := d.Section()
		stored.load = sync.OnceValues(func() (*calibration, error) { return decodeCalibration(&section, missingBy) })
		m.steps[step] = stored
	}
	inner, err := method.Decode(d)
	if err != nil {
		return nil, err
	}
	var ranks bool
	m.ranker, ranks = inner.(models.Ranker)
	d.Require(ranks)
	return m, d.Err()
}

// numbers lists the fields that are encoded as they are.
func (c *calibration) numbers(missingBy origin) []*float64 {
	fields := []*float64{&c.usualMass}
	for i := range c.weights {
		fields = append(fields, &c.weights[i])
	}
	for i := range c.reliability {
		bin := &c.reliability[i]
		fields = append(fields, &bin.Count, &bin.Expected, &bin.Right)
	}
	if missingBy != assumed {
		fields = append(fields, &c.sharpness, &c.scale)
	}
	return fields
}

func (c *calibration) encode(e *models.Encoder, missingBy origin) {
	for _, field := range c.numbers(missingBy) {
		e.Float64(*field)
	}
	e.Type(c.answers.sharedType)
	e.Bool(c.answers.loops)
	c.sources.encode(e)
	if o := c.obligation; o != nil {
		o.lost.byTrait.encode(e)
		encodeShares(e, o.lost.exemptions, e.Step)
		for _, weight := range o.weights {
			e.Float64(weight)
		}
	}
}

func decodeCalibration(d *models.Decoder, missingBy origin) (*calibration, error) {
	c := &calibration{curve: curve{sharpness: 1, scale: 1}}
	for _, field := range c.numbers(missingBy) {
		*field = d.Float64()
	}
	d.Require(c.sharpness > 0 && c.scale > 0)
	c.answers = answerKind{d.Type(), d.Bool()}
	c.sources = decodePropensities(d)
	if d.More() {
		c.obligation = &obligation{lost: lossChances{decodePropensities(d), decodeShares(d, d.Step)}}
		for i := range c.obligation.weights {
			c.obligation.weights[i] = d.Float64()
		}
	}
	return c, d.Err()
}

func (p propensities) encode(e *models.Encoder) {
	encodeShares(e, p.byStep, e.Step)
	encodeShares(e, p.byType, e.Type)
}

func decodePropensities(d *models.Decoder) propensities {
	return propensities{decodeShares(d, d.Step), decodeShares(d, d.Type)}
}

func encodeShares[K ~uint32](e *models.Encoder, shares map[K]float32, writeKey func(K)) {
	models.EncodeList(e, sortedKeys(shares), func(key K) {
		writeKey(key)
		e.Float32(shares[key])
	})
}

func decodeShares[K ~uint32](d *models.Decoder, readKey func() K) map[K]float32 {
	size := d.Len()
	shares := make(map[K]float32, size)
	for range size {
		key := readKey()
		share := d.Float32()
		d.Require(share > 0 && share <= 1)
		shares[key] = share
	}
	return shares
}
