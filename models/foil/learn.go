package foil

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// learner learns the clauses of one step from its examples.
type learner struct {
	*examples
	graph *models.Graph
	head  models.Step

	// maxSteps bounds the summed length of a body's paths.
	maxSteps     int
	minSupport   int
	minPrecision float64
	constants    bool
}

// coverage counts the pairs that a body holds for. Positives that an earlier clause
// has covered are counted apart.
type coverage struct{ positives, covered, negatives int }

func (c *coverage) add(p *pair) {
	switch {
	case p.isCovered:
		c.covered++
	case p.isPositive:
		c.positives++
	default:
		c.negatives++
	}
}

// information is the number of bits that it takes to say that a pair is positive.
func (c coverage) information() float64 {
	return -math.Log2(float64(c.positives) / (float64(c.positives) + float64(c.negatives)))
}

// gain is FOIL's information gain of a literal that narrows a clause from p₀
// positives and n₀ negatives to p₁ and n₁:
//
//	gain = p₁ · (log₂(p₁ / (p₁ + n₁)) − log₂(p₀ / (p₀ + n₀)))
//
// It is discounted for each of the steps that the literal adds, and is 0 if too few
// positives are left.
func (l *learner) gain(before, after coverage, steps int) float64 {
	if after.positives < l.minSupport {
		return 0
	}
	return float64(after.positives) * (before.information() - after.information()) * math.Pow(tuning.lengthDiscount, float64(steps))
}

// learn adds clauses until no path starts one that is good enough.
func (l *learner) learn(ctx context.Context) (clauses []clause) {
	// starts holds the coverage of each path alone, or nothing once it has failed.
	starts := make([]coverage, len(l.paths))
	for path, pairs := range l.byPath {
		starts[path] = l.coverageOf(pairs)
	}
	all := coverage{positives: l.queries, negatives: l.queries * (l.graph.Nodes - 1)}
	for len(clauses) < tuning.maxClauses && ctx.Err() == nil {
		first := l.bestStart(all, starts)
		if first < 0 {
			break
		}
		c, pairs := l.grow(first)
		if float64(c.positives) < l.minPrecision*float64(c.positives+c.negatives) {
			starts[first] = coverage{}
			continue
		}
		clauses = append(clauses, c)
		all.positives -= l.cover(pairs, starts)
	}
	return clauses
}

func (l *learner) coverageOf(pairs []int32) (c coverage) {
	for _, i := range pairs {
		c.add(&l.pairs[i])
	}
	return c
}

// bestStart returns the path that gains most over the empty body, or -1 if none gains.
func (l *learner) bestStart(all coverage, starts []coverage) int {
	best := -1
	highest := 0.0
	for path, c := range starts {
		if gain := l.gain(all, c, len(l.paths[path])); gain > highest {
			best, highest = path, gain
		}
	}
	return best
}

// cover sets aside the positives among the pairs, and returns how many were new.
func (l *learner) cover(pairs []int32, starts []coverage) (count int) {
	for _, i := range pairs {
		if p := &l.pairs[i]; p.isPositive && !p.isCovered {
			p.isCovered = true
			count++
			for path := range p.paths.all() {
				starts[path].positives--
			}
		}
	}
	return count
}

// grow specialises the clause that starts with a path, and returns it with its pairs.
func (l *learner) grow(first int) (clause, []int32) {
	c := clause{Clause: models.Clause{Head: l.head, Body: []models.Path{l.paths[first]}, Target: models.NoNode}}
	pairs := slices.Clone(l.byPath[first])
	for range tuning.maxLiterals {
		best, found := l.bestLiteral(pairs, l.maxSteps-len(slices.Concat(c.Body...)))
		if !found {
			break
		}
		pairs = slices.DeleteFunc(pairs, func(i int32) bool { return !best.holds(&l.pairs[i]) })
		best.addTo(&c.Clause)
	}
	counts := l.coverageOf(pairs)
	c.positives = counts.positives + counts.covered
	c.negatives = counts.negatives
	return c, pairs
}

// literal is a condition that can be added to a clause.
type literal struct {
	coverage
	steps int
	holds func(*pair) bool
	addTo func(*models.Clause)
}

// bestLiteral returns the literal of highest gain. It must gain more bits than it
// takes to name it among the others, which is FOIL's guard against fitting noise.
func (l *learner) bestLiteral(pairs []int32, maxSteps int) (best literal, found bool) {
	before := l.coverageOf(pairs)
	literals := l.literals(pairs)
	highest := math.Log2(float64(len(literals) + 1))
	for _, candidate := range literals {
		if gain := l.gain(before, candidate.coverage, candidate.steps); gain > highest && candidate.steps <= maxSteps {
			best = candidate
			highest = gain
			found = true
		}
	}
	return best, found
}

// literals lists those that hold for some positive among the pairs: another path, the
// answer's type, and the answer itself. Of equals the first is the most general.
func (l *learner) literals(pairs []int32) (list []literal) {
	byPath := make([]coverage, len(l.paths))
	byType := make([]coverage, l.graph.Types)
	byAnswer := map[models.Node]*coverage{}
	for _, i := range pairs {
		if p := &l.pairs[i]; l.constants && p.isPositive && !p.isCovered {
			byAnswer[p.answer] = new(coverage)
		}
	}
	for _, i := range pairs {
		p := &l.pairs[i]
		for path := range p.paths.all() {
			byPath[path].add(p)
		}
		byType[l.graph.Type(p.answer)].add(p)
		if c := byAnswer[p.answer]; c != nil {
			c.add(p)
		}
	}
	for t := models.Untyped + 1; int(t) < len(byType); t++ {
		list = append(list, literal{byType[t], 0, func(p *pair) bool { return l.graph.Type(p.answer) == t }, func(c *models.Clause) { c.Type = t }})
	}
	for i, path := range l.paths {
		list = append(list, literal{byPath[i], len(path), func(p *pair) bool { return p.paths.has(i) }, func(c *models.Clause) { c.Body = append(c.Body, path) }})
	}
	for _, n := range slices.Sorted(maps.Keys(byAnswer)) {
		list = append(list, literal{*byAnswer[n], 0, func(p *pair) bool { return p.answer == n }, func(c *models.Clause) {
			c.Target = n
			c.Type = models.Untyped
		}})
	}
	return slices.DeleteFunc(list, func(candidate literal) bool { return candidate.positives == 0 })
}
