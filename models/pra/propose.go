package pra

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// census counts what the lessons' sources and answers have.
type census struct {
	leaving, arriving map[models.Step]int
	types             map[models.Type]int
	typePairs         map[uint64]int
	// shared counts the answers that another source has too.
	answers, shared int
}

func (t *trainer) takeCensus(lessons []lesson) census {
	c := census{leaving: map[models.Step]int{}, arriving: map[models.Step]int{}, types: map[models.Type]int{}, typePairs: map[uint64]int{}}
	g := t.graph
	for _, l := range lessons {
		for _, run := range g.Row(l.source).Runs {
			if len(t.profile) == 0 || !run.Step.IsBackward() && slices.Contains(t.profile, run.Step.Relation()) {
				c.leaving[run.Step]++
			}
		}
		for _, n := range l.answers {
			row := g.Row(n)
			for _, run := range row.Runs {
				c.arriving[g.Reverse(run.Step)]++
			}
			if c.answers++; len(row.Neighbours(g.Reverse(t.step))) > 1 {
				c.shared++
			}
			if c.types[g.Type(n)]++; g.Type(l.source) != models.Untyped && len(t.profile) == 0 {
				c.typePairs[typePair(g.Type(l.source), g.Type(n))]++
			}
		}
	}
	return c
}

// mostOfAKind bounds the features of each kind that need no search.
const mostOfAKind = 512

// propose lists the features that need no search.
func (t *trainer) propose(lessons []lesson) {
	c := t.takeCensus(lessons)
	leaving := commonest(c.leaving, 2)
	t.proposePaths(leaving)
	t.rules.add(feature{kind: agreementKind})
	if t.anchors {
		t.rules.add(feature{kind: anchorKind})
		for _, step := range leaving {
			t.rules.add(feature{kind: anchorKind, path: models.Path{step}})
		}
	}
	if t.biases {
		t.rules.add(feature{kind: biasKind})
	}
	if t.independent {
		t.proposeDegrees(c)
		t.proposeTypes(c)
	}
	t.rules.compile()
}

func (r *rules) add(f feature) { r.features = append(r.features, f) }

// proposePaths lists the user's paths, or else those of one step or none. A
// search would miss the many among them that only ever reach wrong answers.
func (t *trainer) proposePaths(leaving []models.Step) {
	for _, path := range t.paths {
		if t.step.IsBackward() {
			path = t.reversed(path)
		}
		t.addPath(feature{path: path})
	}
	if len(t.paths) > 0 {
		return
	}
	t.addPath(feature{})
	for _, step := range leaving {
		if step != t.step {
			t.addPath(feature{path: models.Path{step}})
		}
	}
}

func (t *trainer) reversed(path models.Path) (back models.Path) {
	for _, step := range slices.Backward(path) {
		back = append(back, t.graph.Reverse(step))
	}
	return back
}

func (t *trainer) addPath(f feature) {
	if hash := hashOf(f.path); !t.tried[hash] {
		t.tried[hash] = true
		t.rules.add(f)
	}
}

func (t *trainer) proposeDegrees(c census) {
	// Edges that no answer has tell against a candidate.
	for _, r := range t.relations {
		if step := r.Forward(); len(c.arriving) < mostOfAKind {
			c.arriving[step]++
			c.arriving[t.graph.Reverse(step)]++
		}
	}
	t.rules.add(feature{kind: degreeKind})
	for _, step := range commonest(c.arriving, 1) {
		f := feature{kind: degreeKind, path: models.Path{step}}
		if step == t.step {
			// If no answer is ever shared, one that is taken is out. The lessons
			// hold too few such candidates to teach that.
			f.weights.usual[0] = float32(math.Log((float64(c.shared)+0.5)/(float64(c.answers)+0.5))) / presentValue
		}
		t.rules.add(f)
	}
}

func (t *trainer) proposeTypes(c census) {
	if t.graph.Types <= 1 {
		return
	}
	for _, target := range commonest(c.types, 1) {
		t.rules.add(feature{kind: typeKind, target: target})
	}
	// With one type of source the pairs would only repeat the types.
	if len(c.typePairs) > len(c.types) {
		for _, pair := range commonest(c.typePairs, 2) {
			t.rules.add(feature{kind: typePairKind, source: models.Type(pair >> 32), target: models.Type(pair)})
		}
	}
}

// commonest returns the keys that were counted most, and least times or more.
func commonest[K cmp.Ordered](counts map[K]int, least int) []K {
	keys := slices.SortedFunc(maps.Keys(counts), func(a, b K) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })
	keys = slices.DeleteFunc(keys, func(k K) bool { return counts[k] < least })
	return keys[:min(len(keys), mostOfAKind)]
}
