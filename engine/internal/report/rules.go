package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/ranking"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// These bound the page. Paths are what a reader comes for, so other features cannot crowd them out.
const maxRelations, maxPaths, maxOthers = 50, 12, 4

type rulesPart struct {
	Relations []relation
	LeftOut   int
}

type relation struct {
	Name      string
	Questions []question
}

// question is a relation asked in one direction.
type question struct {
	Title, Pattern string
	Rules          []rule
	LeftOut        int
	Calibration    *plot
}

type rule struct {
	models.Rule
	Text    string
	Bar     float64
	Example []value.Hop
}

// describeRules covers the model's largest relations.
func describeRules(env *stmt.Env, tx *storage.Tx, model *ranking.Model) (*rulesPart, error) {
	var targets []*storage.Relation
	for _, step := range model.Steps() {
		if r := tx.Relation(step.Relation()); r != nil && !slices.Contains(targets, r) {
			targets = append(targets, r)
		}
	}
	slices.SortFunc(targets, func(a, b *storage.Relation) int {
		return cmp.Or(cmp.Compare(b.Edges, a.Edges), cmp.Compare(a.Name, b.Name))
	})
	part := &rulesPart{LeftOut: max(0, len(targets)-maxRelations)}
	g := env.LiveGraph(tx)
	labels := names.LabelsOf(tx)
	for _, r := range targets[:len(targets)-part.LeftOut] {
		section := relation{Name: label(labels.Beside(r.Name))}
		for _, step := range model.Steps() {
			if step.Relation() != r.ID {
				continue
			}
			q := newQuestion(labels.InPlace(r.Name), model, step)
			if err := q.listRules(explainer{env.Ctx, tx, labels, g, model, step}); err != nil {
				return nil, err
			}
			section.Questions = append(section.Questions, q)
		}
		part.Relations = append(part.Relations, section)
	}
	return part, nil
}

func newQuestion(relation string, model *ranking.Model, step models.Step) question {
	name := label(query.QuoteName(relation))
	q := question{Title: "Given the source", Pattern: name + "(source, ?)"}
	if step.IsBackward() {
		q = question{Title: "Given the target", Pattern: name + "(?, target)"}
	}
	if bins, ok := model.Reliability(step); ok {
		q.Calibration = calibrationPlot(bins)
	}
	return q
}

// listRules adds the strongest rules, if the model has any, with an example of each path.
func (q *question) listRules(a explainer) error {
	lister, ok := a.model.Unwrap().(models.RuleLister)
	if !ok {
		return nil
	}
	all, err := lister.Rules(a.step)
	if err != nil {
		return err
	}
	shown := strongest(all)
	examples, err := a.examples(shown)
	q.LeftOut = len(all) - len(shown)
	for i, r := range shown {
		text := shorten(a.labels.Feature(r.Feature), 300)
		q.Rules = append(q.Rules, rule{r, text, percent(math.Abs(r.Weight), math.Abs(shown[0].Weight)), examples[i]})
	}
	return err
}

func strongest(all []models.Rule) (shown []models.Rule) {
	paths := 0
	for _, r := range all {
		if isPath := r.Feature.Kind == models.PathFeature; isPath && paths < maxPaths {
			shown = append(shown, r)
			paths++
		} else if !isPath && len(shown)-paths < maxOthers {
			shown = append(shown, r)
		}
	}
	return shown
}
