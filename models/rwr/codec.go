package rwr

import (
	"maps"
	"slices"

	"github.com/kgdb/kgdb/models"
)

func (m *model) Encode(e *models.Encoder) {
	e.Float64(m.restart)
	models.EncodeList(e, m.relations, e.Relation)
	models.EncodeList(e, m.profile, e.Relation)
	models.EncodeList(e, slices.Sorted(maps.Keys(m.targets)), func(step models.Step) {
		t := m.targets[step]
		e.Step(step)
		models.EncodeList(e, t.types, e.Type)
		models.EncodeList(e, slices.Sorted(maps.Keys(t.weights)), func(s models.Step) {
			e.Step(s)
			e.Float64(t.weights[s])
		})
	})
}

// Decode reads a model.
func (Method) Decode(d *models.Decoder) (models.Model, error) {
	m := &model{restart: d.Float64(), targets: map[models.Step]*target{}}
	d.Require(m.restart >= Restart.Min && m.restart <= Restart.Max)
	m.relations = models.DecodeList(d, d.Relation)
	m.profile = models.DecodeList(d, d.Relation)
	for range d.Len() {
		step := d.Step()
		t := &target{models.DecodeList(d, d.Type), map[models.Step]float64{}}
		for range d.Len() {
			s, weight := d.Step(), d.Float64()
			d.Require(weight > 0)
			t.weights[s] = weight
		}
		m.targets[step] = t
	}
	return m, d.Err()
}
