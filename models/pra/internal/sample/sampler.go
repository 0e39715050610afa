package sample

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/basis"
	"github.com/kgdb/kgdb/models/pra/internal/feature"
	"github.com/kgdb/kgdb/models/pra/internal/fit"
	"github.com/kgdb/kgdb/models/walk"
)

// Sampler turns queries into examples, and measures the features as it goes. The
// zero value is ready for Bind, and serves one goroutine.
type Sampler struct {
	Extractor feature.Extractor
	// Measurements covers the examples since the last Bind.
	Measurements Measurements

	graph  *models.Graph
	step   models.Step
	tuning *Tuning

	stored []models.Node // the candidates that are stored answers
	// By candidate: how many nodes it represents, and its mass in the proposal distribution.
	represents, masses []float32
	particles          []walk.Particle
	rowOf              []uint16 // by node: 1 + its index in the example, knownAnswer or 0
	entries            []fit.Entry
	terms              []basis.Term
}

// knownAnswer marks an answer that is stored and not hidden. It is neither a
// positive nor a negative.
const knownAnswer = math.MaxUint16

// Measurements holds sums over examples. They are integers, so that the order
// in which goroutines add them does not matter.
type Measurements struct {
	// Masses is indexed by feature.
	Masses []Mass
	// Costs holds what the last step of each prefix of the set's trie cost.
	Costs []int64
}

// Mass is a feature's probability on positives, and on all but known answers,
// in fixed point.
type Mass struct{ Positive, Total int64 }

// Add adds the measurements of other examples.
func (m *Measurements) Add(other Measurements) {
	for id, mass := range other.Masses {
		m.Masses[id].Positive += mass.Positive
		m.Masses[id].Total += mass.Total
	}
	for p, cost := range other.Costs {
		m.Costs[p] += cost
	}
}

// Bind readies s for queries about g. The set must not change until the next call.
func (s *Sampler) Bind(g *models.Graph, set *feature.Set, options *feature.Options, tuning *Tuning) {
	s.Extractor.Bind(g, set, options)
	_, trie := set.Paths()
	s.Measurements = Measurements{make([]Mass, len(set.Features)), make([]int64, trie.Len())}
	s.graph = g
	s.step = set.Step
	s.tuning = tuning
	if len(s.rowOf) < g.Nodes {
		s.rowOf = make([]uint16, g.Nodes)
	}
}

// Example scores q under the set's present weights, and returns its hidden
// answers with about so many negatives for the first of them, and half as many
// for each further one.
func (s *Sampler) Example(ctx context.Context, q models.Question, negatives int, random *rand.Rand) fit.Example {
	x := &s.Extractor
	reached := len(x.Score(ctx, q).Nodes)
	ex := fit.Example{Positives: len(q.Hidden), Covariates: x.Covariates()}
	for _, n := range q.Hidden {
		x.Add(n)
		ex.Candidates = append(ex.Candidates, fit.Candidate{Node: n, Importance: 1})
	}
	stride := s.addBackground(random)
	s.findStored(q.Source)
	s.weighNegatives(reached, stride)
	s.drawNegatives(&ex, negatives*(min(len(q.Hidden), s.tuning.MaxHidden)+1)/2, random)
	s.fillTerms(&ex)
	return ex
}

// MeasureCosts adds the costs of the last example's walks, counting no step as
// more than limit.
func (s *Sampler) MeasureCosts(limit int) {
	for p := range s.Measurements.Costs {
		s.Measurements.Costs[p] += int64(min(s.Extractor.Walker.Cost(walk.Prefix(p)), limit))
	}
}

// addBackground makes a systematic sample of all nodes candidates, to represent
// those that nothing reached. It returns the stride.
func (s *Sampler) addBackground(random *rand.Rand) int {
	stride := max(1, s.graph.Nodes/s.tuning.Background)
	for n := random.IntN(stride); n < s.graph.Nodes; n += stride {
		if s.Extractor.View.Exists(models.Node(n)) {
			s.Extractor.Add(models.Node(n))
		}
	}
	return stride
}

// findStored fills stored, from the shorter side since the source may be a hub.
func (s *Sampler) findStored(source models.Node) {
	const answersPerSearch = 16
	answers := s.graph.Row(source).Neighbours(s.step)
	candidates := s.Extractor.Scores().Nodes
	if len(answers) < answersPerSearch*len(candidates) {
		s.stored = slices.DeleteFunc(append(s.stored[:0], answers...), func(n models.Node) bool { return s.Extractor.Position(n) < 0 })
	} else {
		s.stored = slices.DeleteFunc(append(s.stored[:0], candidates...), func(n models.Node) bool { return !models.Among(answers, n) })
	}
}

// weighNegatives fills represents and masses. The proposal distribution is the
// model's softmax, tempered because the weights will change. The candidates past
// the first so many are from the background sample.
func (s *Sampler) weighNegatives(reached, stride int) {
	scores := s.Extractor.Scores().Raw
	s.represents = s.represents[:0]
	for i := range scores {
		if i < reached {
			s.represents = append(s.represents, 1)
		} else {
			s.represents = append(s.represents, float32(stride))
		}
	}
	for _, n := range s.stored {
		s.represents[s.Extractor.Position(n)] = 0
	}
	highest := float32(-1e30)
	for i, score := range scores {
		if score > highest && s.represents[i] > 0 {
			highest = score
		}
	}
	s.masses = s.masses[:0]
	hardness := s.tuning.Hardness
	for i, score := range scores {
		s.masses = append(s.masses, s.represents[i]*basis.Exp(hardness*min(0, score-highest)))
	}
}

// drawNegatives adds about so many negatives to ex, with their importance weights.
func (s *Sampler) drawNegatives(ex *fit.Example, count int, random *rand.Rand) {
	candidates := s.Extractor.Scores().Nodes
	reverse := s.graph.Reverse(s.step)
	s.particles = walk.Resample(s.particles[:0], s.masses, count, random.Float32())
	ex.Candidates = slices.Grow(ex.Candidates, len(s.particles))
	for _, p := range s.particles {
		if mass := s.masses[p.Index]; mass > 0 {
			n := candidates[p.Index]
			ex.Candidates = append(ex.Candidates, fit.Candidate{
				Node:       n,
				Importance: s.represents[p.Index] * p.Mass / mass,
				// Where the source has many answers and n is nobody's, the closed
				// world is least to be trusted (AMIE's partial completeness assumption).
				Uncertain: ex.Positives > 1 && s.graph.Row(n).Neighbours(reverse) == nil,
			})
		}
	}
}

// fillTerms copies the feature values of the example's candidates from the
// extractor's columns into its rows.
func (s *Sampler) fillTerms(ex *fit.Example) {
	for _, n := range s.stored {
		s.rowOf[n] = knownAnswer
	}
	s.entries = s.entries[:0]
	for i, c := range ex.Candidates {
		s.rowOf[c.Node] = uint16(i + 1)
		s.terms = s.Extractor.AppendCountTerms(s.terms[:0], c.Node)
		for _, t := range s.terms {
			s.entries = append(s.entries, fit.Entry{Term: t, Candidate: int32(i)})
		}
	}
	columns := s.Extractor.Columns()
	for i := range columns {
		s.readColumn(&columns[i], ex.Positives)
	}
	for _, n := range s.stored {
		s.rowOf[n] = 0
	}
	for _, c := range ex.Candidates {
		s.rowOf[c.Node] = 0
	}
	ex.SetTerms(s.entries)
}

// readColumn adds a column's entries for the example's candidates, and measures its mass.
func (s *Sampler) readColumn(c *feature.Column, positives int) {
	const fixedPointOne = 1 << 24
	var onPositives, onKnown float32
	for i := s.nextMarked(c.Nodes, 0); i < len(c.Nodes); i = s.nextMarked(c.Nodes, i+1) {
		row := s.rowOf[c.Nodes[i]]
		if row == knownAnswer {
			onKnown += c.Values[i]
			continue
		}
		s.entries = append(s.entries, fit.Entry{Term: c.Term(i), Candidate: int32(row - 1)})
		if int(row) <= positives {
			onPositives += c.Values[i]
		}
	}
	mass := &s.Measurements.Masses[c.ID]
	mass.Positive += int64(fixedPointOne * onPositives)
	mass.Total += int64(fixedPointOne * max(onPositives, c.Total-onKnown))
}

// nextMarked skips the nodes that rowOf does not mark, which are most.
func (s *Sampler) nextMarked(nodes []models.Node, from int) int {
	rowOf := s.rowOf
	for i, n := range nodes[from:] {
		if rowOf[n] != 0 {
			return from + i
		}
	}
	return len(nodes)
}
