package calibrate

import (
	"maps"

	"github.com/kgdb/kgdb/models"
)

// Join returns a model with the calibrations of all the parts, which must have the
// same options. Along each step, ranker must answer as the last part that has it.
func Join(parts []*Model, ranker models.Ranker) *Model {
	m := *parts[0]
	m.ranker = ranker
	m.steps = map[models.Step]storedCalibration{}
	for _, part := range parts {
		maps.Copy(m.steps, part.steps)
	}
	return &m
}
