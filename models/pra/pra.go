// Package pra predicts edges with the Path Ranking Algorithm (Lao and Cohen,
// ECML 2010; Lao, Mitchell and Cohen, EMNLP 2011).
//
// PRA answers a query r(s, ?) by random walks from s along relation paths. In
// the papers a candidate t has the score
//
//	score(s, t) = Σ_P θ_P · Prob(s → t; P)
//
// with the weights θ fitted by L1- and L2-regularized logistic regression. This
// package also has the papers' two extensions, query-independent paths and popular
// entity biases. By default it adds node types, passes each feature through a few
// basis functions, and fits a softmax loss.
//
// A model has separate features and weights for each step, that is, each relation
// read in one direction. The parts are internal packages:
//
//	rules    rules with constants: counting them, and applying them leave-one-out
//	feature  the features of a step, and their values for a query's candidates
//	sample   training queries and negative sampling
//	fit      the losses and the optimiser
//	rerank   the second stage, which reorders a query's leading candidates
//	ridge    the regressions that it runs for each query
//
// This package holds the options, the tuning constants and the order of training,
// which learner.go describes. Walks are in package walk. Two packages under
// models/internal do the rest: basis turns a feature's value into a term of the score,
// and search finds and selects paths.
//
// The work of training is bounded, however large the relation. Every random
// choice is seeded by the step and the piece of work, so a model does not depend
// on the number of threads.
package pra

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/pra/internal/feature"
	"github.com/kgdb/kgdb/models/pra/internal/rerank"
	"github.com/kgdb/kgdb/models/pra/internal/sample"
	"github.com/kgdb/kgdb/models/walk"
)

// Method is PRA. Its models are Rankers and RuleListers, and their scorers are
// Explainers.
type Method struct{}

// Name returns "PRA".
func (Method) Name() string { return "PRA" }

// Reads returns nil, since a path may cross any relation.
func (Method) Reads(models.Task) []models.Relation { return nil }

// Profile returns the relations that describe a query's source.
func (Method) Profile(task models.Task) []models.Relation { return task.From }

// IsPortable says that paths and their weights hold in any graph with their relations.
func (Method) IsPortable() {}

// model holds one part for each step that was asked for.
type model struct {
	options    feature.Options
	depth      int
	readsNames bool
	parts      []*part
	byStep     map[models.Step]*part
}

// part is what a model learned about one step.
type part struct {
	step models.Step
	// These are counts. If there were no queries, the edges were too few.
	edges, queries, features int
	// load returns the features. A stored model decodes them on first use.
	load func() (*feature.Set, error)
	// second is nil if the step has no second stage.
	second *rerank.Stage
}

func (m *model) index() {
	m.byStep = make(map[models.Step]*part, len(m.parts))
	for _, p := range m.parts {
		m.byStep[p.step] = p
	}
}

// featuresFor returns the features for queries along step.
func (m *model) featuresFor(step models.Step) (*feature.Set, error) {
	p := m.byStep[step]
	switch {
	case p == nil:
		return nil, models.Untrained(step, m.byStep[step^1] != nil && len(m.options.Profile) > 0)
	case p.queries == 0:
		return nil, tooFewEdges(step.Relation(), p.edges)
	}
	return p.load()
}

// minEdges is the least that a relation can be learned from.
const minEdges = sample.MinQueries

func tooFewEdges(r models.Relation, edges int) error {
	return models.TooFewEdges(r, edges, fmt.Sprintf("PRA needs at least %d examples; add some, or follow a path yourself with WALK ... VIA", minEdges))
}

// ReadsNames reports whether any path passes between namesakes.
func (m *model) ReadsNames() bool { return m.readsNames }

// Rules lists the features for step, and its best rules with constants.
func (m *model) Rules(step models.Step) ([]models.Rule, error) {
	set, err := m.featuresFor(step)
	if err != nil {
		return nil, err
	}
	return set.List(&m.options), nil
}

// Describe lists the model's size and how it walks.
func (m *model) Describe() []models.Fact {
	var trained, queries, features int
	second := "none"
	for _, p := range m.parts {
		if p.second != nil {
			second = "reorders the leading answers"
		}
		trained += min(p.queries, 1)
		queries += p.queries
		features += p.features
	}
	strategy := m.options.Strategy
	return []models.Fact{
		{Name: "directions", Value: fmt.Sprintf("%d of %d", trained, len(m.parts))},
		{Name: "training questions", Value: strconv.Itoa(queries)},
		{Name: "features", Value: strconv.Itoa(features)},
		{Name: "longest path", Value: strconv.Itoa(m.depth)},
		{Name: "strategy", Value: fmt.Sprintf("%s, size %d", walkOption.Choices[strategy.Kind], strategy.Size)},
		{Name: "second stage", Value: second},
	}
}

// layout starts an encoded model. One from a file of format 1 starts with its kind
// of strategy instead, which is smaller, and lacks what comes before that. Its parts have
// no second stage.
const layout = 18

// Encode writes the model, with each step's features in a section of its own.
func (m *model) Encode(e *models.Encoder) {
	o := &m.options
	e.Int(layout)
	e.Bool(m.readsNames)
	e.Int(int(o.Return))
	e.Bool(o.Linear)
	e.Int(int(o.Strategy.Kind))
	e.Int(o.Strategy.Size)
	e.Int(int(o.Strategy.Seed))
	e.Bool(o.HidePair)
	models.EncodeList(e, o.Profile, e.Relation)
	models.EncodeList(e, o.Relations, e.Relation)
	e.Int(m.depth)
	models.EncodeList(e, m.parts, func(p *part) {
		e.Step(p.step)
		e.Int(p.edges)
		e.Int(p.queries)
		e.Int(p.features)
		if e.Bool(p.second != nil); p.second != nil {
			p.second.Encode(e)
		}
		e.Section(func() {
			// A damaged section is written empty, and so stays damaged.
			if set, err := p.load(); err == nil {
				set.Encode(e)
			}
		})
	})
}

// Decode reads what Encode wrote, leaving each step's features until they are needed.
func (Method) Decode(d *models.Decoder) (models.Model, error) {
	m := new(model)
	isCurrent := m.decodeOptions(d)
	m.depth = d.Int()
	m.parts = models.DecodeList(d, func() *part { return decodePart(d, isCurrent) })
	if err := d.Err(); err != nil {
		return nil, err
	}
	slices.Sort(m.options.Relations) // encoding may have renumbered them
	m.index()
	return m, nil
}

func (m *model) decodeOptions(d *models.Decoder) (isCurrent bool) {
	o := &m.options
	kind := d.Int()
	if isCurrent = kind == layout; isCurrent {
		m.readsNames = d.Bool()
		rule := d.Int()
		d.Require(rule <= int(walk.NoSameEdge))
		o.Return = walk.ReturnRule(rule)
		o.Linear = d.Bool()
		kind = d.Int()
	}
	o.Strategy = walk.Strategy{Kind: walk.Kind(kind), Size: d.Int(), Seed: uint64(d.Int())}
	d.Require(kind <= int(walk.Beam) && o.Strategy.Size >= 1 && o.Strategy.Size <= maxWalkSize)
	o.HidePair = d.Bool()
	o.Profile = models.DecodeList(d, d.Relation)
	o.Relations = models.DecodeList(d, d.Relation)
	return isCurrent
}

func decodePart(d *models.Decoder, isCurrent bool) *part {
	p := &part{step: d.Step(), edges: d.Int(), queries: d.Int(), features: d.Int()}
	if isCurrent && d.Bool() {
		p.second = rerank.Decode(d)
	}
	section := d.Section()
	p.load = sync.OnceValues(func() (*feature.Set, error) { return feature.Decode(&section, p.step) })
	return p
}

// Check decodes every step's features.
func (m *model) Check(ctx context.Context) error {
	for _, p := range m.parts {
		if _, err := p.load(); err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
	}
	return nil
}
