// Package rwr ranks the answers to a query by a random walk with restart from its
// source, which is also called personalized PageRank:
//
//	r = c·u + (1 − c)·W·r
//
// Here c is the restart probability, u is 1 at the source, and W is the transition
// matrix over the edges of all relations, read both ways. A candidate's score is
// ln r, and the candidates are the reached nodes of the types that answers have.
//
// The trained form is the baseline of Lao and Cohen (ECML 2010). For each target
// step (a relation read in one direction) it learns a weight β for every step in
// the graph, and W(x, y) is proportional to β times the edge's own weight. A path
// then counts as the product of its steps' weights, so unlike PRA the model cannot
// favour a sequence of relations. Package walk computes r and its gradient.
package rwr

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/walk"
)

// Restart is the option for the probability of going back to the start.
var Restart = models.Option{
	Name: "restart", Kind: models.NumberOption, Min: 0.01, Max: 0.99, Default: 0.15,
	Help: "the chance of going back to the start at each move",
}

var trainedOption = models.Option{
	Name: "trained", Kind: models.BoolOption, Default: 1,
	Help: "learn a weight for each relation",
}

// tuning holds the constants that were chosen by experiment.
var tuning = struct {
	epsilon, trainingEpsilon    float64
	maxQueries, maxQueriesInAll int
	batchSize                   int
	rate, damping, l2           float64
}{
	epsilon:         1e-5,  // bounds a query to some milliseconds; a coarser push stops short of hubs, and ranks worse
	trainingEpsilon: 1e-4,  // more queries improve the weights more than finer walks do
	maxQueries:      512,   // for one target step, which has few weights to learn
	maxQueriesInAll: 8192,  // bounds the time of FOR *
	batchSize:       8,     // steadies the gradient
	rate:            0.7,   // Adagrad's, on ln β
	damping:         0.003, // a step that hardly matters hardly moves
	l2:              0.002, // pulls ln β towards 0, the untrained walk
}

// Method is random walk with restart. Its models are Rankers and RuleListers, and
// their scorers are Explainers.
type Method struct{}

// Name returns "RWR".
func (Method) Name() string { return "RWR" }

// Options lists what WITH may set.
func (Method) Options() []models.Option { return []models.Option{Restart, trainedOption, models.Time} }

// Reads returns nil: the walker follows every relation.
func (Method) Reads(models.Task) []models.Relation { return nil }

// Profile returns the relations of the FROM clause.
func (Method) Profile(task models.Task) []models.Relation { return task.From }

// IsPortable says that the weights hold in any graph with their relations.
func (Method) IsPortable() {}

// model holds one part for each step that was asked for.
type model struct {
	restart float64
	// relations lists those that training saw. No other is walked.
	relations []models.Relation
	profile   []models.Relation
	parts     map[models.Step]*part
}

// part is what a model learned about the queries along one step.
type part struct {
	answerTypes []models.Type
	// weights holds β for the steps that training met. It is 1 for the others.
	weights map[models.Step]float64
	// restatements are hidden with an answer, as in walk.Mask.
	restatements []models.Path
}

func (m *model) partFor(step models.Step) (*part, error) {
	if p, ok := m.parts[step]; ok {
		return p, nil
	}
	return nil, models.Untrained(step, m.parts[step^1] != nil && len(m.profile) > 0)
}

// Describe lists the model's size.
func (m *model) Describe() []models.Fact {
	learned := 0
	for _, p := range m.parts {
		learned += len(p.weights)
	}
	return []models.Fact{
		{Name: "relations walked", Value: strconv.Itoa(len(m.relations))},
		{Name: "weights learned", Value: strconv.Itoa(learned)},
	}
}

// Rules lists each learned weight as a path of one step.
func (m *model) Rules(step models.Step) ([]models.Rule, error) {
	p, err := m.partFor(step)
	if err != nil {
		return nil, err
	}
	var rules []models.Rule
	for _, s := range slices.Sorted(maps.Keys(p.weights)) {
		rules = append(rules, models.Rule{Feature: models.Feature{Path: models.Path{s}}, Weight: p.weights[s]})
	}
	slices.SortStableFunc(rules, func(a, b models.Rule) int { return cmp.Compare(b.Weight, a.Weight) })
	return rules, nil
}

// layout starts an encoded model. One from a file of format 1 starts with its
// restart probability instead, which is smaller, and has no restatements.
const layout = 2

// Encode writes the model.
func (m *model) Encode(e *models.Encoder) {
	e.Float64(layout)
	e.Float64(m.restart)
	models.EncodeList(e, m.relations, e.Relation)
	models.EncodeList(e, m.profile, e.Relation)
	models.EncodeList(e, slices.Sorted(maps.Keys(m.parts)), func(step models.Step) {
		p := m.parts[step]
		e.Step(step)
		models.EncodeList(e, p.answerTypes, e.Type)
		models.EncodeList(e, slices.Sorted(maps.Keys(p.weights)), func(s models.Step) {
			e.Step(s)
			e.Float64(p.weights[s])
		})
		models.EncodeList(e, p.restatements, e.Path)
	})
}

// Decode reads what Encode wrote.
func (Method) Decode(d *models.Decoder) (models.Model, error) {
	m := &model{restart: d.Float64(), parts: map[models.Step]*part{}}
	hasRestatements := m.restart == layout
	if hasRestatements {
		m.restart = d.Float64()
	}
	d.Require(m.restart >= Restart.Min && m.restart <= Restart.Max)
	m.relations = models.DecodeList(d, d.Relation)
	m.profile = models.DecodeList(d, d.Relation)
	for range d.Len() {
		step := d.Step()
		p := &part{answerTypes: models.DecodeList(d, d.Type), weights: map[models.Step]float64{}}
		for range d.Len() {
			s := d.Step()
			p.weights[s] = d.Float64()
			d.Require(p.weights[s] > 0)
		}
		if hasRestatements {
			p.restatements = walk.DecodeRestatements(d)
		}
		m.parts[step] = p
	}
	return m, d.Err()
}
