package ranking

import (
	"context"
	"slices"
	"strconv"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/calibrate"
)

// Join makes one model of one or more parts that were trained for different
// relations, by one method and with the same options. Each answers as it did alone.
func Join(parts []*Model) *Model {
	if len(parts) == 1 {
		return parts[0]
	}
	var all union
	for _, part := range parts {
		if inner, isJoined := part.Unwrap().(union); isJoined {
			all = append(all, inner...)
		} else {
			all = append(all, part.Model)
		}
	}
	return &Model{calibrate.Join(all, all)}
}

// union is the ranker of a joined model. It has two or more parts, none of them joined.
type union []*calibrate.Model

// rankerFor returns the ranker of the part with step. If there is none, the first
// words the error.
func (u union) rankerFor(step models.Step) models.Ranker {
	for _, part := range slices.Backward(u) {
		if part.Answers(step) {
			return part.Unwrap().(models.Ranker)
		}
	}
	return u[0].Unwrap().(models.Ranker)
}

func (u union) Scorer(g *models.Graph, step models.Step) (models.Scorer, error) {
	return u.rankerFor(step).Scorer(g, step)
}

func (u union) Rules(step models.Step) ([]models.Rule, error) {
	if lister, ok := u.rankerFor(step).(models.RuleLister); ok {
		return lister.Rules(step)
	}
	return nil, nil
}

func (u union) ReadsNames() bool {
	return slices.ContainsFunc(u, func(part *calibrate.Model) bool { return models.ReadsNames(part.Unwrap()) })
}

func (u union) Describe() []models.Fact {
	return []models.Fact{{Name: "parts", Value: strconv.Itoa(len(u))}}
}

func (u union) Check(ctx context.Context) error {
	for _, part := range u {
		if err := part.Check(ctx); err != nil {
			return err
		}
	}
	return nil
}

// joinedMark starts an encoded union. Package calibrate starts a model with a smaller number.
const joinedMark = 100

// Encode writes the parts, each with its calibrations.
func (u union) Encode(e *models.Encoder) {
	e.Int(joinedMark)
	e.Int(len(u))
	for _, part := range u {
		part.Encode(e)
	}
}

// Encode writes the model, or its parts if it is joined.
func (m *Model) Encode(e *models.Encoder) {
	if parts, isJoined := m.Unwrap().(union); isJoined {
		parts.Encode(e)
	} else {
		m.Model.Encode(e)
	}
}

// decode reads a model of method, joined or not.
func decode(d *models.Decoder, method models.Method) (models.Model, error) {
	if ahead := *d; ahead.Int() != joinedMark {
		return calibrate.Decode(d, method)
	}
	d.Int()
	var parts union
	for range d.Len() {
		model, err := calibrate.Decode(d, method)
		part, ranks := model.(*calibrate.Model)
		if err != nil || !ranks {
			return nil, models.ErrMalformed
		}
		parts = append(parts, part)
	}
	if !d.Require(len(parts) > 1) {
		return nil, d.Err()
	}
	return calibrate.Join(parts, parts), nil
}
