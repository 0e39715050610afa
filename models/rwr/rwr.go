// Package rwr ranks by random walk with restart. In its trained form (Lao and
// Cohen, ECML 2010) each relation has a weight in each direction, by which the
// walker favours its edges, so a path counts as the product of its relations'
// weights.
package rwr

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/kgdb/kgdb/models"
)

// Restart is the option for the chance of going back to the start.
var Restart = models.Option{
	Name: "restart", Kind: models.NumberOption, Min: 0.01, Max: 0.99, Default: 0.15,
	Help: "the chance of going back to the start at each move",
}

var trained = models.Option{
	Name: "trained", Kind: models.BoolOption, Default: 1,
	Help: "learn a weight for each relation",
}

// Method is random walk with restart.
type Method struct{}

// Name returns RWR.
func (Method) Name() string { return "RWR" }

// Options lists what WITH may set.
func (Method) Options() []models.Option { return []models.Option{Restart, trained, models.Time} }

// Reads returns nil: the walker follows every relation.
func (Method) Reads(models.Task) []models.Relation { return nil }

// Profile returns the relations of the FROM clause.
func (Method) Profile(task models.Task) []models.Relation { return task.From }

// model walks only the relations that it was trained with.
type model struct {
	restart            float64
	relations, profile []models.Relation
	targets            map[models.Step]*target
	scorers            sync.Pool
}

// target is what is known of the questions along one step.
type target struct {
	// types lists the types that answers have.
	types []models.Type
	// weights holds the weights other than 1.
	weights map[models.Step]float64
}

func (m *model) Describe() []models.Fact {
	learned := 0
	for _, t := range m.targets {
		learned += len(t.weights)
	}
	return []models.Fact{
		{Name: "relations walked", Value: fmt.Sprint(len(m.relations))},
		{Name: "weights learned", Value: fmt.Sprint(learned)},
	}
}

// Rules lists each learned weight as a path of one step.
func (m *model) Rules(step models.Step) ([]models.Rule, error) {
	t, err := m.target(step)
	if err != nil {
		return nil, err
	}
	var rules []models.Rule
	for _, s := range slices.Sorted(maps.Keys(t.weights)) {
		rules = append(rules, models.Rule{Feature: models.Feature{Path: models.Path{s}}, Weight: t.weights[s]})
	}
	slices.SortStableFunc(rules, func(a, b models.Rule) int { return cmp.Compare(b.Weight, a.Weight) })
	return rules, nil
}

func (m *model) target(step models.Step) (*target, error) {
	if t, ok := m.targets[step]; ok {
		return t, nil
	}
	return nil, models.Untrained(step, m.targets[step^1] != nil && len(m.profile) > 0)
}
