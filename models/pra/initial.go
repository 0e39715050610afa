package pra

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/basis"
	"github.com/kgdb/kgdb/models/pra/internal/feature"
	"github.com/kgdb/kgdb/models/pra/internal/sample"
)

// initialFeatures lists the features that need no search.
func initialFeatures(c *config, g *models.Graph, step models.Step, queries []sample.Query) []feature.Feature {
	counts := countNeighbourhoods(g, step, c.options.Profile, queries)
	limit := c.tuning.maxPerKind
	sourceSteps := mostFrequent(counts.sourceSteps, 2, limit)
	features := initialPaths(g, step, c.paths, sourceSteps)
	if !c.options.Linear {
		features = append(features, feature.Feature{Kind: feature.Agreement})
	}
	if c.constants {
		features = append(features, feature.Feature{Kind: feature.Rule})
		for _, s := range sourceSteps {
			features = append(features, feature.Feature{Kind: feature.Rule, Path: models.Path{s}})
		}
	}
	if c.biases {
		features = append(features, feature.Feature{Kind: feature.Bias})
	}
	if c.independent {
		features = append(features, degreeFeatures(g, step, counts, limit)...)
		if g.Types > 1 {
			features = append(features, typeFeatures(counts, limit)...)
		}
	}
	return features
}

// neighbourhoods counts the edges and types of the queries' sources and answers.
type neighbourhoods struct {
	// sourceSteps leave a source, and answerSteps lead to an answer.
	sourceSteps, answerSteps map[models.Step]int
	answerTypes              map[models.Type]int
	// typePairs has the source's type in the high half of a key, and the answer's in the low.
	typePairs map[uint64]int
	// shared counts the answers that another source has too.
	answers, shared int
}

func countNeighbourhoods(g *models.Graph, step models.Step, profile []models.Relation, queries []sample.Query) neighbourhoods {
	c := neighbourhoods{
		sourceSteps: map[models.Step]int{},
		answerSteps: map[models.Step]int{},
		answerTypes: map[models.Type]int{},
		typePairs:   map[uint64]int{},
	}
	for _, query := range queries {
		for _, run := range g.Row(query.Source).Runs {
			if len(profile) == 0 || !run.Step.IsBackward() && slices.Contains(profile, run.Step.Relation()) {
				c.sourceSteps[run.Step]++
			}
		}
		sourceType := g.Type(query.Source)
		for _, n := range query.Answers {
			row := g.Row(n)
			for _, run := range row.Runs {
				c.answerSteps[g.Reverse(run.Step)]++
			}
			c.answers++
			if len(row.Neighbours(g.Reverse(step))) > 1 {
				c.shared++
			}
			c.answerTypes[g.Type(n)]++
			if sourceType != models.Untyped && len(profile) == 0 {
				c.typePairs[uint64(sourceType)<<32|uint64(g.Type(n))]++
			}
		}
	}
	return c
}

// initialPaths lists the user's paths, or else those of one step or none. A
// search would miss the many among them that only ever reach negatives.
func initialPaths(g *models.Graph, step models.Step, own []models.Path, sourceSteps []models.Step) (features []feature.Feature) {
	add := func(path models.Path) { features = append(features, feature.Feature{Kind: feature.Path, Path: path}) }
	for _, path := range own {
		add(oriented(g, step, path))
	}
	if len(own) > 0 {
		return features
	}
	add(nil)
	for _, s := range sourceSteps {
		if s != step {
			add(models.Path{s})
		}
	}
	return features
}

// restatementFeatures lists the restating paths, less those that the user asks
// to have fitted.
func restatementFeatures(c *config, g *models.Graph, step models.Step, paths []models.Path) (features []feature.Feature) {
	for _, path := range paths {
		if !slices.ContainsFunc(c.paths, func(own models.Path) bool { return slices.Equal(oriented(g, step, own), path) }) {
			features = append(features, feature.Feature{Kind: feature.Restatement, Path: path})
		}
	}
	return features
}

// oriented returns one of the user's paths as the queries along step follow it.
func oriented(g *models.Graph, step models.Step, path models.Path) (back models.Path) {
	if !step.IsBackward() {
		return path
	}
	for _, s := range slices.Backward(path) {
		back = append(back, g.Reverse(s))
	}
	return back
}

func degreeFeatures(g *models.Graph, step models.Step, c neighbourhoods, limit int) []feature.Feature {
	// Edges that no answer has tell against a candidate, so they get features too.
	for _, r := range g.InUse() {
		if len(c.answerSteps) < limit {
			c.answerSteps[r.Forward()]++
			c.answerSteps[g.Reverse(r.Forward())]++
		}
	}
	features := []feature.Feature{{Kind: feature.Degree}}
	for _, s := range mostFrequent(c.answerSteps, 1, limit) {
		f := feature.Feature{Kind: feature.Degree, Path: models.Path{s}}
		if s == step {
			// If no two sources share an answer, a node that is one's answer is no
			// other's. The examples hold too few such negatives to learn that, so the
			// weight starts at the logarithm of the share of answers that are shared.
			f.Weights.Base[0] = float32(math.Log((float64(c.shared)+0.5)/(float64(c.answers)+0.5))) / basis.Flat
		}
		features = append(features, f)
	}
	return features
}

// longIndependentFeatures lists, for each length from 2, the query-independent paths
// that most often end at an answer. It finds them by walking back from the answers.
func longIndependentFeatures(c *config, g *models.Graph, queries []sample.Query, random *rand.Rand) (features []feature.Feature) {
	for length := 2; c.independent && length <= c.independentDepth; length++ {
		counts := map[string]int{}
		paths := map[string]models.Path{}
		for _, query := range queries {
			path := walkBack(g, query.Answers[0], length, random)
			key := fmt.Sprint(path)
			paths[key] = path
			counts[key]++
		}
		for _, key := range mostFrequent(counts, 2, c.tuning.longIndependent) {
			features = append(features, feature.Feature{Kind: feature.Degree, Path: paths[key]})
		}
	}
	return features
}

// walkBack returns the path of a random walk that ends at n, which has an edge.
func walkBack(g *models.Graph, n models.Node, length int, random *rand.Rand) models.Path {
	path := make(models.Path, length)
	for i := range slices.Backward(path) {
		row := g.Row(n)
		run := row.Runs[random.IntN(len(row.Runs))]
		path[i] = g.Reverse(run.Step)
		n = row.Nodes(run)[random.IntN(run.Len())]
	}
	return path
}

func typeFeatures(c neighbourhoods, limit int) (features []feature.Feature) {
	for _, target := range mostFrequent(c.answerTypes, 1, limit) {
		features = append(features, feature.Feature{Kind: feature.Type, Target: target})
	}
	// With one type of source the pairs would only repeat the types.
	if len(c.typePairs) > len(c.answerTypes) {
		for _, pair := range mostFrequent(c.typePairs, 2, limit) {
			features = append(features, feature.Feature{Kind: feature.TypePair, Source: models.Type(pair >> 32), Target: models.Type(pair)})
		}
	}
	return features
}

// mostFrequent returns up to limit keys that were counted minCount times or more.
func mostFrequent[K cmp.Ordered](counts map[K]int, minCount, limit int) []K {
	keys := slices.SortedFunc(maps.Keys(counts), func(a, b K) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })
	keys = slices.DeleteFunc(keys, func(k K) bool { return counts[k] < minCount })
	return keys[:min(len(keys), limit)]
}

// priorScale is how large f's weights are expected to be, for queries along step.
func priorScale(f feature.Feature, step models.Step, t *tuning) float32 {
	switch {
	case f.Kind == feature.Path && len(f.Path) < t.shortDepth:
		return float32(math.Pow(t.shortPathScale, float64(t.shortDepth-len(f.Path))))
	case f.Kind == feature.Agreement:
		return t.agreementScale
	case f.Kind == feature.Degree && slices.Equal(f.Path, models.Path{step}):
		return t.targetDegreeScale
	}
	return 1
}
