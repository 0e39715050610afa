package pra

import (
	"cmp"
	"math"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// describe returns f as the engine words it. Constants are left to the caller.
func describe(f feature) models.Feature {
	switch f.kind {
	case anchorKind:
		return models.Feature{Kind: models.PairFeature, Path: f.path}
	case biasKind:
		return models.Feature{Kind: models.TargetFeature}
	case degreeKind:
		return models.Feature{Kind: models.IndependentFeature, Path: f.path}
	case typeKind, typePairKind:
		return models.Feature{Kind: models.TypeFeature, Type: f.target, SourceType: f.source}
	}
	return models.Feature{Kind: models.PathFeature, Path: f.path}
}

// Rules lists the features for step, and the best supported rules with
// constants. A weight is the mean term that a feature adds to the score of a
// right answer that has it.
func (m *model) Rules(step models.Step) ([]models.Rule, error) {
	r, err := m.rulesFor(step)
	if err != nil {
		return nil, err
	}
	list := r.listConstants()
	for _, f := range r.features {
		neverLoops := f.kind == pathKind && len(f.path) == 0 && f.support == 0
		if f.kind != anchorKind && f.kind != biasKind && f.kind != agreementKind && !neverLoops {
			list = append(list, models.Rule{Feature: describe(f), Weight: float64(f.typical), Support: f.support, Precision: float64(f.precision)})
		}
	}
	slices.SortStableFunc(list, func(a, b models.Rule) int { return cmp.Compare(b.Weight, a.Weight) })
	return list, nil
}

// listConstants returns the few rules in favour that are most precise and best supported.
func (r *rules) listConstants() (list []models.Rule) {
	const listed = 10
	var merits []float64 // of list, negated so that they ascend
	for _, a := range r.constants.anchors {
		for _, answer := range a.answers {
			merit := -float64(answer.count) / float64(a.sources) * math.Log(float64(answer.count))
			if len(list) == listed && merit >= merits[listed-1] {
				continue
			}
			if rule := r.constantRule(a, answer); rule.Weight > 0 {
				at, _ := slices.BinarySearch(merits, math.Nextafter(merit, 0))
				kept := min(len(list)+1, listed)
				list, merits = slices.Insert(list, at, rule)[:kept], slices.Insert(merits, at, merit)[:kept]
			}
		}
	}
	return list
}

// constantRule weighs a rule as if it were the best that a question has.
func (r *rules) constantRule(a anchorRules, answer answerCount) models.Rule {
	rule := models.Rule{
		Feature: models.Feature{Kind: models.TargetFeature, Target: answer.node},
		Support: int(answer.count), Precision: float64(answer.count) / float64(a.sources),
	}
	slots := []slot{r.bias}
	if a.anchor != everyone {
		rule.Feature.Kind, rule.Feature.Path, rule.Feature.Anchor = models.PairFeature, models.Path{a.step}, a.node
		slots = []slot{slotOf(r.byAnchor, a.step), r.anyAnchor}
	}
	curves, m := loadCurves(), probability(confidence(answer.count, a.sources))
	for _, at := range slots {
		if at != absent {
			rule.Weight += float64(curves.value(term{measure: m, scale: 1 / curves[m][3]}, &r.features[at].weights.usual))
		}
	}
	return rule
}
