package feature

import (
	"cmp"
	"math"
	"slices"

	"github.com/kgdb/kgdb/internal/topk"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/basis"
	"github.com/kgdb/kgdb/models/pra/internal/rules"
)

// describe returns f as the engine words it, less the constants of a rule.
func (f Feature) describe() models.Feature {
	switch f.Kind {
	case Rule:
		return models.Feature{Kind: models.PairFeature, Path: f.Path}
	case Bias:
		return models.Feature{Kind: models.TargetFeature}
	case Degree:
		return models.Feature{Kind: models.IndependentFeature, Path: f.Path}
	case Type, TypePair:
		return models.Feature{Kind: models.TypeFeature, Type: f.Target, SourceType: f.Source}
	}
	return models.Feature{Kind: models.PathFeature, Path: f.Path}
}

// Explain returns the terms of target's score in the last query. They add up to it.
func (x *Extractor) Explain(target models.Node, examples bool) []models.Contribution {
	if int(target) >= x.graph.Nodes || x.Position(target) < 0 {
		return nil
	}
	parts := x.explainColumns(target, examples)
	for _, t := range x.appendNodeTerms(nil, target) {
		part := x.contribution(t, target)
		if f := part.Feature; examples && f.Kind == models.IndependentFeature && len(f.Path) == 1 {
			edges := x.View.Neighbours(target, x.graph.Reverse(f.Path[0]))
			from, _ := edges.Edge(0)
			part.Example = []models.Hop{{From: from, Step: f.Path[0], To: target}}
		}
		parts = append(parts, part)
	}
	return mergeDuplicates(parts)
}

// explainColumns returns the terms of the paths and rules that reach target.
// Agreement is no reason by itself, so its term is apportioned among them.
func (x *Extractor) explainColumns(target models.Node, examples bool) (parts []models.Contribution) {
	var values []float32
	for _, column := range x.columns {
		i := slices.Index(column.Nodes, target)
		if i < 0 {
			continue
		}
		part := x.contribution(column.Term(i), target)
		if examples && part.Feature.Kind == models.PathFeature {
			part.Example = x.Walker.Route(column.prefix, target)
		}
		parts = append(parts, part)
		values = append(values, float32(part.Value))
	}
	if t, ok := x.agreementTerm(target); ok {
		basis.Apportion(x.value(t), values)
	}
	for i, value := range values {
		parts[i].Value = float64(value)
	}
	return parts
}

func (x *Extractor) contribution(t basis.Term, target models.Node) models.Contribution {
	f := x.set.Features[t.Feature]
	part := models.Contribution{Feature: f.describe(), Value: float64(x.value(t))}
	switch f.Kind {
	case Bias:
		part.Feature = describeRule(rules.Always, target)
	case Rule:
		body := x.bestBody(f.Path, target)
		part.Feature = describeRule(body, target)
		part.Example = []models.Hop{{From: x.View.Source, Step: body.Step, To: body.Node}}
	}
	return part
}

func describeRule(body rules.Body, answer models.Node) models.Feature {
	if body == rules.Always {
		return models.Feature{Kind: models.TargetFeature, Target: answer}
	}
	return models.Feature{Kind: models.PairFeature, Path: models.Path{body.Step}, Anchor: body.Node, Target: answer}
}

// bestBody returns the body of the most confident rule that predicts target,
// among those with the one step of path or, if it is empty, with any.
func (x *Extractor) bestBody(path models.Path, target models.Node) (best rules.Body) {
	var highest float32
	for _, edges := range x.View.SourceEdges {
		if x.ruleID(edges) == None || len(path) > 0 && path[0] != edges.Step {
			continue
		}
		for n := range edges.Edges() {
			body := rules.Body{Step: edges.Step, Node: n}
			x.ruleValues.rules.Apply(body, func(answer models.Node, confidence float32) {
				if answer == target && confidence > highest {
					best, highest = body, confidence
				}
			})
		}
	}
	return best
}

// mergeDuplicates adds up the terms that read the same: a rule that is the best
// both for its step and over all, and the two features of a type.
func mergeDuplicates(parts []models.Contribution) []models.Contribution {
	merged := parts[:0]
	for _, part := range parts {
		f := part.Feature
		at := -1
		if f.Kind == models.PairFeature || f.Kind == models.TypeFeature {
			at = slices.IndexFunc(merged, func(c models.Contribution) bool {
				return c.Feature.Kind == f.Kind && c.Feature.Anchor == f.Anchor && slices.Equal(c.Feature.Path, f.Path)
			})
		}
		if at < 0 {
			merged = append(merged, part)
		} else {
			merged[at].Value += part.Value
		}
	}
	return merged
}

// List returns the features and the best few rules with constants, strongest
// first. A feature's weight is the mean term that it gave the positive examples
// that had it, or in a linear model its one weight.
func (s *Set) List(o *Options) []models.Rule {
	list := s.listRules(o)
	for _, f := range s.Features {
		weight := f.MeanTerm
		if o.Linear {
			weight = f.Weights.Base[basis.LinearWeight]
		}
		if f.isListed() {
			list = append(list, models.Rule{Feature: f.describe(), Weight: float64(weight), Support: f.Support, Precision: float64(f.Precision)})
		}
	}
	slices.SortStableFunc(list, func(a, b models.Rule) int { return cmp.Compare(b.Weight, a.Weight) })
	return list
}

func (f Feature) isListed() bool {
	switch f.Kind {
	case Path:
		return len(f.Path) > 0 || f.Support > 0 // "a source is not its own answer" goes without saying
	case Degree, Type, TypePair:
		return true
	}
	return false
}

// listRules returns the rules with positive weights that rank highest by
// precision · ln(support).
func (s *Set) listRules(o *Options) (list []models.Rule) {
	const listed = 10
	type ranked struct {
		rules.Rule
		key float64
	}
	best := topk.New(listed, func(a, b ranked) int { return cmp.Compare(b.key, a.key) })
	for rule := range s.Rules.All() {
		key := float64(rule.Support) / float64(rule.Sources) * math.Log(float64(rule.Support))
		if last, full := best.Threshold(); (!full || key > last.key) && s.ruleWeight(rule, o) > 0 {
			best.Add(ranked{rule, key})
		}
	}
	for _, r := range best.Sorted() {
		list = append(list, models.Rule{
			Feature:   describeRule(r.Body, r.Answer),
			Weight:    s.ruleWeight(r.Rule, o),
			Support:   r.Support,
			Precision: float64(r.Support) / float64(r.Sources),
		})
	}
	return list
}

// ruleWeight is what a rule would add to a score if it were a query's best.
func (s *Set) ruleWeight(rule rules.Rule, o *Options) (weight float64) {
	ids := [2]ID{s.index.bias, None}
	if rule.Body != rules.Always {
		ids = [2]ID{find(s.index.rules, rule.Body.Step), s.index.anyRule}
	}
	table := basis.Load()
	term := basis.Term{Level: basis.Probability(rule.Confidence()), Scale: table.Scale(rule.Confidence())}
	if o.Linear {
		term = table.Linear(term, rule.Confidence())
	}
	for _, id := range ids {
		if id != None {
			weight += float64(table.Value(term, &s.Features[id].Weights.Base))
		}
	}
	return weight
}
