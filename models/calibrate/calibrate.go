// Package calibrate turns any ranker's raw scores into the probability that an
// edge is true.
//
// A graph stores some true edges and no false ones, so this is learning from
// positive and unlabelled data (Elkan and Noto, 2008; Bekker and Davis, 2020).
// Suppose that each true edge of a relation is missing with the same chance m.
// A missing edge then looks like a stored one that is hidden, and for a pair
// with the evidence x,
//
//	P(true | x, not stored) = odds(stored | x) · m / (1 − m)
//
// Training holds out some edges, and sets them against a weighted sample of all
// unstored pairs. A logistic curve for each step gives odds(stored | x), where x
// is the answer's softmax share and some features of its question (Platt, 1999).
// The curve grows with the raw score, so it keeps the method's order within a
// question, and it levels off at a plateau.
//
// m is estimated for each relation. Pairs that are surely true are stored at odds
// of (1 − m) / m, so where some evidence is sure, the plateau shows m. Where none
// is, the plateau is too low, and the best guess would score 1. Two things guard
// against that: a bound from the degrees of nodes, which needs no model, and a
// prior that a relation shares with the model's other ones. A rule that holds for
// half its pairs in a complete relation may still look just like a sure one in a
// relation that lacks half its edges. The option missing settles that.
//
// Real graphs also know some nodes far better than others, so that no one m fits
// them all. Where every node of a kind should have one answer, as every team has a
// league, a second estimate does without m: see obligation.
//
// A source that is described only by its neighbours (see models.Profiler) has
// none of its edges yet, so its curve is plain logistic regression.
package calibrate

// tuning holds the constants that trade the cost of calibration for its error.
var tuning = struct {
	// heldShare of a relation's edges are held out, unless it has under
	// fewestEdges: a tiny relation needs them all to learn from.
	heldShare   float64
	fewestEdges int
	// A second model can spare up to mostHeldShare, to reach wantedHeld edges in
	// all. With a few dozen, the missing share would be little but its prior.
	mostHeldShare, wantedHeld float64
	// mostHeld bounds the held-out edges of a relation, and mostHeldInAll those
	// of a model. Each costs about five questions in each direction.
	mostHeld, mostHeldInAll float64
	// mostEdgesToRetrain bounds the graphs that are trained on twice. On a small
	// graph a model learns single pairs by heart, lost edges among them, so an
	// edge that it was merely spared would score far above a lost one.
	mostEdgesToRetrain int
	// sourcesPerHeldEdge is how many sources with answers, and how many without,
	// show their unstored pairs for each held-out edge. The surest unstored pairs
	// are fewer than the stored ones like them, so they need the larger sample.
	sourcesPerHeldEdge int
	// fewestPairs and mostPairs bound the sample of one source's unstored pairs.
	fewestPairs, mostPairs int
	// visitsPerHeldEdge is the work, in visits to nodes, past which a method with
	// costly questions gets fewer of them. Visits cost more past cachedNodes.
	visitsPerHeldEdge, cachedNodes float64
	// sharpness is how abruptly the odds level off. At 1, a plain sigmoid, they
	// approach the plateau too slowly, and it is estimated too high.
	sharpness float64
	// surest is the log odds past which scores grow only logarithmically.
	surest float64
	// A relation's surest held-out edges are those at surestQuantile. Its plateau is
	// trusted as their odds of being stored cross sureOdds, and as those over the
	// odds of a random pair cross sureLift. So a plateau alone can show that 60%
	// is missing, but not 80%.
	surestQuantile     float64
	sureOdds, sureLift ramp
	// mostByChance bounds the score of a random pair where no evidence is sure.
	mostByChance float64
	// A plateau past highOdds rests on few unstored pairs, and is estimated too
	// high by up to the factor highOddsError.
	highOdds, highOddsError float64
	// standardErrors is the margin of the bound from degrees, which is the best of many.
	standardErrors float64
	// mostHiddenAlone bounds the questions that one source's stored answers cost.
	// More answers than that are hidden in this many groups.
	mostHiddenAlone int
	// A step is an attribute if singleShare of its sources have just one answer.
	singleShare float64
	// Its coverage is taken among the nodes of up to mostTraits traits, from a sample
	// of about nodesPerTrait each.
	mostTraits    int
	nodesPerTrait float64
	// leastLossChance is the least that makes an attribute obligatory for a trait.
	leastLossChance float64
	// fewestOnlyAnswers is how many held-out answers an obligation needs.
	fewestOnlyAnswers int
	// Its reverse step is fitted to at least fewestSoftLabels pairs, a question each.
	// A soft label has less noise than a hard one, and is worth softLabelWeight of them.
	fewestSoftLabels, softLabelWeight float64
}{
	heldShare:          0.1,
	mostHeldShare:      0.3,
	wantedHeld:         200,
	fewestEdges:        40,
	mostHeld:           400,
	mostHeldInAll:      4000,
	mostEdgesToRetrain: 20_000,
	sourcesPerHeldEdge: 2,
	fewestPairs:        10,
	mostPairs:          256,
	visitsPerHeldEdge:  20_000,
	cachedNodes:        50_000,
	sharpness:          1.5,
	surestQuantile:     0.9,
	sureOdds:           ramp{0.3, 0.55},
	sureLift:           ramp{1.5, 3},
	mostByChance:       0.1,
	surest:             3,
	highOdds:           9,
	highOddsError:      2,
	standardErrors:     2,
	mostHiddenAlone:    16,
	singleShare:        0.8,
	mostTraits:         16,
	nodesPerTrait:      1000,
	leastLossChance:    0.05,
	fewestOnlyAnswers:  8,
	fewestSoftLabels:   48,
	softLabelWeight:    10,
}
