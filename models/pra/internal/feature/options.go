package feature

import (
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/basis"
	"github.com/kgdb/kgdb/models/walk"
)

// Options says how a model reads a graph. It is the same for all its steps, in
// training and after.
type Options struct {
	Strategy walk.Strategy
	Return   walk.ReturnRule
	// Linear gives each feature one weight, which multiplies its value.
	Linear bool
	// HidePair and Profile are as in walk.Mask.
	HidePair bool
	Profile  []models.Relation
	// Relations lists those that training saw, in ascending order.
	Relations []models.Relation
}

// Mask returns what the queries to s must not see.
func (o *Options) Mask(s *Set) walk.Mask {
	return walk.Mask{Step: s.Step, Pair: o.HidePair, Profile: o.Profile, Restatements: s.index.restatements}
}

// Covariates returns those of a view's source, for queries along step. Relations
// that are newer than the model do not count.
func (o *Options) Covariates(view *walk.View, step models.Step) basis.Covariates {
	degree := 0
	for i := range view.SourceEdges {
		edges := &view.SourceEdges[i]
		if _, seen := slices.BinarySearch(o.Relations, edges.Step.Relation()); seen {
			degree += edges.Len()
		}
	}
	answers := view.FromSource(step)
	return basis.CovariatesOf(degree, answers.Len())
}

// ParticleFactor is how many times more particles a source with so many known
// answers gets. Its missing answers are spread as widely, and one walk serves
// many of them.
func (o *Options) ParticleFactor(answers int) int {
	const answersPerFactor = 8
	const maxFactor = 8
	if o.Strategy.Kind != walk.Particles || len(o.Profile) > 0 {
		return 1
	}
	return min(max(1, answers/answersPerFactor), maxFactor)
}
