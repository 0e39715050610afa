// Package calibrate turns any ranker's raw scores into probabilities.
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
	// dear questions gets fewer of them. Visits cost more past cachedNodes.
	visitsPerHeldEdge, cachedNodes float64
	// mostHiddenAlone bounds the questions that one source's stored answers cost.
	// More answers than that are hidden in this many groups.
	mostHiddenAlone int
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
	mostHiddenAlone:    16,
}
