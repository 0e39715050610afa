package pra

import (
	"math"

	"github.com/kgdb/kgdb/models/internal/search"
	"github.com/kgdb/kgdb/models/pra/internal/fit"
	"github.com/kgdb/kgdb/models/pra/internal/rerank"
	"github.com/kgdb/kgdb/models/pra/internal/sample"
)

// tuning holds the constants of training that were chosen by experiment. None is
// needed to read a stored model. The types say what each one is, and defaultTuning
// what it buys.
type tuning struct {
	// These grow with effort. Type budget says what they bound.
	queries, screeningQueries, pairs, searchWidth, newPaths powerLaw
	walkSize, walkCost, negatives, rules, countingCost      powerLaw
	reserved                                                powerLaw
	// edgePrice is the budget's up to effort 1, and falls with the square of more.
	// Below that, walkCost alone saves the time.
	edgePrice float64
	// sparseEffort multiplies the effort on a graph that affords paths past shortDepth.
	sparseEffort float64
	// profileFactor is how many times fewer and larger the walks are with FROM.
	profileFactor int

	// The default depth lies between shortDepth and longDepth, where a typical
	// node has affordableWalks walks.
	shortDepth, longDepth int
	affordableWalks       float64
	// A step needs shortDepthQueries for shortDepth, and queriesPerStep times as
	// many for each further step.
	shortDepthQueries, queriesPerStep float64

	// maxPerKind bounds each kind of feature that needs no search.
	maxPerKind int
	// longIndependent is the number of query-independent paths tried for each length from 2.
	longIndependent int
	// minConfidence is that of a rule with constants.
	minConfidence float32
	// popular is the number of nodes that are candidates in every query.
	popular int
	// pathOverhead is added to a path's cost when paths are ordered for pruning.
	pathOverhead float32
	// Up to maxRestored paths are kept in spite of pruning, if each lowers the loss
	// by minRestoredGain for the mean positive.
	maxRestored     int
	minRestoredGain float32

	// These are prior scales: of a path, for each step that it is shorter than
	// shortDepth; of agreement; and of the candidate's degree in the target relation.
	shortPathScale                    float64
	agreementScale, targetDegreeScale float32
	// restatementTerm is what a restating path adds to the score of a node that it reaches.
	restatementTerm float32
	// These are the passes over the examples when screening and in the end.
	screeningEpochs, finalEpochs int

	// The second stage is fitted to up to mostReserved of the edges, if that comes to
	// fewestReserved. Several relations reserve up to reservedGrowth times as many as one.
	mostReserved, fewestReserved, reservedGrowth float64

	rerank rerank.Tuning
	sample sample.Tuning
	search search.Tuning
	fit    fit.Tuning
}

// defaultTuning returns the values in use. The tests of accuracy switch off the
// main heuristics, one at a time, on graphs that need them.
func defaultTuning() *tuning {
	return &tuning{
		// Budgets buy accuracy with time. Their exponents are under 1 because they
		// multiply: more queries each take more and larger walks.
		queries:          powerLaw{4000, 0.7},
		screeningQueries: powerLaw{300, 0.7},
		pairs:            powerLaw{1500, 0.7},
		searchWidth:      powerLaw{384, 0.3},
		newPaths:         powerLaw{70, 0.4},
		walkSize:         powerLaw{512, 0.3},
		walkCost:         powerLaw{8000, 0.7},
		negatives:        powerLaw{48, 0.2},
		rules:            powerLaw{60_000, 0.5},
		countingCost:     powerLaw{1_200_000, 0.5},
		reserved:         powerLaw{1500, 0.5},
		edgePrice:        3e-6, // speeds up queries by dropping long walks that add almost nothing
		sparseEffort:     2,    // walks are cheap there, and long paths need more data
		profileFactor:    4,    // a profile has many nodes, hubs among them, and its query has all the answers

		shortDepth:        3,      // is affordable on any graph
		longDepth:         6,      // reaches across a sparse hierarchy
		affordableWalks:   25_000, // keeps a sampled search from missing most paths
		shortDepthQueries: 64,     // these two keep a small relation from
		queriesPerStep:    3,      // learning long paths that hold by chance

		maxPerKind:      512,   // bounds the time on a graph with thousands of relations or types
		longIndependent: 8,     // each costs some rows for every candidate
		minConfidence:   0.005, // keeps the model small
		popular:         128,   // gives answers to a source from which no path leads anywhere
		pathOverhead:    100,   // keeps a path from being preferred just because it costs nothing
		maxRestored:     4,     // bounds how far the budget for walks is overrun
		minRestoredGain: 0.1,   // saves a path that a model needs, and seldom fires otherwise

		shortPathScale:    5.0 / 3, // a short path is likelier to matter than a long one
		agreementScale:    8,       // its one term must offset the sum of many correlated ones
		targetDegreeScale: 5,       // being another source's answer can rule a node out
		restatementTerm:   10,      // about what a fit gives a rule without exceptions
		screeningEpochs:   3,
		finalEpochs:       4,

		mostReserved:   0.1, // the first stage hardly misses so many
		fewestReserved: 64,  // fewer could not show a gain
		reservedGrowth: 15,

		rerank: rerank.Tuning{
			Negatives: 32,  // bounds the memory and the time of the fit
			Hardness:  0.5, // is low because the stage reorders a good deal
			SharedL2:  30,
			StepL2:    400,  // a step of a large model has a few dozen examples
			MinGain:   0.01, // spares a graph without such structure the time of each question
		},
		sample: sample.Tuning{
			HiddenOneIn:          6, // one walk serves several positives, yet the source looks much the same
			MaxHidden:            16,
			MaxHiddenWithProfile: 64,
			Oversampling:         4,   // many edges prove unsuitable
			RecentSources:        3,   // many have no answer that existed before them
			Periods:              4,   // more would be closer to a forecast, but each counts the rules again
			Background:           32,  // shows degrees and types the nodes that no path reaches
			Hardness:             0.7, // spends the sample on the negatives that the model confuses
		},
		search: search.Tuning{
			LengthDiscount:   0.8, // long paths are many, so more of them look good by chance
			NegativeDiscount: 0.1, // as do paths that tell against an answer
			Ridge:            0.5, // these two keep one path from explaining a pair
			Shrinkage:        0.5, // by itself, so that a second reason is still found
		},
		fit: fit.Tuning{
			Rate:                0.3,
			SlopeRate:           0.15, // lets a feature count for more where little is known of the source
			InterceptRate:       0.02,
			Damping:             0.1,   // keeps a first, tiny gradient from taking a full step
			Easing:              4,     // lets a sure rule outweigh any number of weak features
			UncertainWeight:     0.1,   // keeps missing edges from counting against the paths that find them
			MaxNegativeGradient: 4,     // keeps one bad step from swamping Adagrad's sums
			MinGradient:         0.001, // saves most of the backward pass
			MinSteps:            1500,  // lets a small relation's weights move as far as a large one's
		},
	}
}

// powerLaw is the quantity base · effortᵉˣᵖᵒⁿᵉⁿᵗ.
type powerLaw struct{ base, exponent float64 }

func (p powerLaw) at(effort float64) int { return max(4, int(p.base*math.Pow(effort, p.exponent))) }

// budget bounds the work of training one step. Costs are in edges followed.
type budget struct {
	queries          int // fitted in the end
	screeningQueries int // on which new paths are tried
	rounds           int // of searching and screening
	pairs            int // searched in a round
	searchWidth      int // walks of each length that a search keeps
	newPaths         int // selected in a round
	walkSize         int // the default size of a walk
	walkCost         int // of all the kept paths, for the mean query
	negatives        int // for a query with one positive
	rules            int // with constants
	countingCost     int // of those rules
	reserved         int // edges of one relation, for the second stage
	// edgePrice is the fall in a query's loss that must pay for each edge of a walk.
	edgePrice float32
}

func (t *tuning) budget(effort, branching float64, hasProfile bool) budget {
	if t.affordableDepth(branching, 1) > t.shortDepth {
		effort *= t.sparseEffort
	}
	b := budget{
		queries:          t.queries.at(effort),
		screeningQueries: t.screeningQueries.at(effort),
		rounds:           1 + int(math.Round(max(0, math.Log10(effort)))),
		pairs:            t.pairs.at(effort),
		searchWidth:      t.searchWidth.at(effort),
		newPaths:         t.newPaths.at(effort),
		walkSize:         t.walkSize.at(effort),
		walkCost:         t.walkCost.at(effort),
		negatives:        t.negatives.at(effort),
		rules:            t.rules.at(effort),
		countingCost:     t.countingCost.at(effort),
		reserved:         t.reserved.at(effort),
		edgePrice:        float32(t.edgePrice / (max(1, effort) * max(1, effort))),
	}
	if hasProfile {
		b.queries = b.queries/t.profileFactor + 1
		b.pairs = b.pairs/t.profileFactor + 1
		b.screeningQueries /= 2
		b.walkSize *= t.profileFactor
		b.walkCost *= t.profileFactor
	}
	return b
}

// affordableDepth solves branching^depth = affordableWalks · effort, within limits.
func (t *tuning) affordableDepth(branching, effort float64) int {
	depth := int(math.Round(math.Log(t.affordableWalks*effort) / math.Log(branching)))
	return min(t.longDepth, max(t.shortDepth, depth))
}
