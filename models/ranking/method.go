// Package ranking holds what is written once for every method that ranks:
// calibrated scores, the best answers to a question, the likeliest missing and
// least likely stored edges, classification and evaluation.
//
// A score is the probability that a pair is an edge which the graph has lost,
// supposing that it has lost one edge in ten. Some such supposition is needed,
// as a graph does not tell how incomplete it is, and this one can be checked
// by holding out a tenth of the edges. A source that is described only by its
// neighbours (see models.Profiler) is supposed to have lost them all.
package ranking

import (
	"context"
	"errors"

	"github.com/kgdb/kgdb/models"
)

// lostShare is the share of edges that scores suppose to be missing.
const lostShare = 0.1

// Calibrated returns a method whose rankers are a *Model. Its other models,
// and those without a FOR clause, are left as they are.
func Calibrated(method models.Method) models.Method { return calibrated{method} }

type calibrated struct{ models.Method }

func (c calibrated) Train(ctx context.Context, g *models.Graph, task models.Task) (models.Model, error) {
	task.Previous = Unwrap(task.Previous)
	if len(task.For) == 0 {
		inner, err := c.Method.Train(ctx, g, task)
		return plain{inner}, err
	}
	fit := calibrator{setup: setupOf(c.Method, task), graph: g, task: task, clock: task.Clock(g)}
	fit.held = newHoldout(g, task, fit.isProfiled())
	rehearses := fit.held.needsRehearsal(g)
	if !rehearses {
		task.HeldOut = fit.held.has
	}
	inner, err := c.Method.Train(ctx, g, task)
	ranker, ranks := inner.(models.Ranker)
	if err != nil || !ranks {
		return plain{inner}, err
	}
	if fit.ranker, fit.witness = ranker, ranker; rehearses {
		if fit.witness, err = rehearse(ctx, c.Method, g, task, fit.held); err != nil && !isDataError(err) {
			return nil, err
		}
	}
	return fit.calibrate(ctx)
}

// isDataError tells too little data from a failure.
func isDataError(err error) bool {
	_, is := errors.AsType[*models.DataError](err)
	return is
}

func (c calibrated) Decode(d *models.Decoder) (models.Model, error) {
	if !d.Bool() {
		inner, err := c.Method.Decode(d)
		return plain{inner}, err
	}
	m := decodeModel(d)
	inner, err := c.Method.Decode(d)
	if err != nil {
		return nil, err
	}
	ranker, ranks := inner.(models.Ranker)
	d.Require(ranks)
	m.ranker = ranker
	return m, d.Err()
}

// plain is a model that has no scores to calibrate.
type plain struct{ models.Model }

func (p plain) Unwrap() models.Model { return p.Model }

func (p plain) Check(ctx context.Context) error { return models.Check(ctx, p.Model) }

func (p plain) Encode(e *models.Encoder) {
	e.Bool(false)
	p.Model.Encode(e)
}

// Unwrap returns the method's own model, which tells what else it can do.
func Unwrap(m models.Model) models.Model {
	if wrapper, ok := m.(interface{ Unwrap() models.Model }); ok {
		return wrapper.Unwrap()
	}
	return m
}
