package pra

import (
	"math"
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/walk"
)

// standing is how much is known of a question's source, as the logarithms of its
// numbers of edges and of answers. What a feature is worth depends on it: one
// faint path says more where there is little else to go by.
type standing struct{ edges, answers float32 }

// standingIn returns the standing of a view's source, for questions along step.
func (r reading) standingIn(view *walk.View, step models.Step) standing {
	edges, answers := 0, view.Leaving(step)
	for i := range view.Start {
		if _, seen := slices.BinarySearch(r.relations, view.Start[i].Step.Relation()); seen {
			edges += view.Start[i].Len()
		}
	}
	return standing{float32(math.Log1p(float64(edges))), float32(math.Log1p(float64(answers.Len())))}
}

// usualStanding is the mean over the lessons.
func (t *trainer) usualStanding(lessons []lesson) (mean standing) {
	view := &t.workers[0].view
	for _, l := range lessons {
		view.Look(t.graph, t.question(l), t.hiding(t.step))
		mean = mean.plus(1/float32(len(lessons)), t.standingIn(view, t.step))
	}
	return mean
}

// less returns how far s departs from the usual standing. Past about ten times
// the usual, or a tenth, training has seen too little to go further.
func (s standing) less(usual standing) standing {
	const farthest, unit = 2.25, 2
	limited := func(x float32) float32 { return min(max(x, -farthest), farthest) / unit }
	return standing{limited(s.edges - usual.edges), limited(s.answers - usual.answers)}
}

func (s standing) plus(times float32, other standing) standing {
	return standing{s.edges + times*other.edges, s.answers + times*other.answers}
}

func (s standing) dot(other standing) float32 { return s.edges*other.edges + s.answers*other.answers }

// weights holds what a feature's curves weigh for the usual source. The weights
// of the first two also shift together with each part of a source's standing.
type weights struct {
	usual  vector
	slopes standing
}

// under sets v to the weights for a source that departs so far from the usual.
func (v *vector) under(w *weights, departure standing) {
	shift := w.slopes.dot(departure)
	v[0], v[1], v[2], v[3] = w.usual[0]+shift, w.usual[1]+shift, w.usual[2], w.usual[3]
}

// shifted adds up the parts of v that slopes move.
func (v *vector) shifted() float32 { return v[0] + v[1] }
