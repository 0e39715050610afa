// Package tuning holds the constants of Block-LDA that were chosen by
// experiment. None is part of the model's definition: each trades time against
// quality, and its comment says what it buys. The planted corpora of
// blocklda's tests hold floors on that quality, and bench/topics measures it on
// real data.
package tuning

// Parameters are the tuning constants. A corpus's size is its tokens plus its link ends.
type Parameters struct {
	// Each of these gives small corpora, whose sweeps are cheap and whose
	// likelihoods and samples are noisy, more of something than large ones.

	// Chains burn in independently, and the likeliest is sampled. One chain on a
	// tiny corpus can end with two topics merged.
	Chains Budget
	// AnnealingSweeps lower the priors from large values to the real ones, which
	// reaches a higher likelihood than as many sweeps at the real ones.
	AnnealingSweeps Budget
	// LinkAnnealingSweeps replaces it without text: links alone gain more from the sweeps that follow.
	LinkAnnealingSweeps Budget
	// ConvergenceWindow is the number of checks over which the likelihood's gain is averaged.
	ConvergenceWindow Budget
	// ConvergenceSweeps bounds the wait for convergence after annealing.
	ConvergenceSweeps Budget
	// Samples are averaged into the model. Their mean predicts better than one state.
	Samples Budget
	// Thinning is the number of sweeps between samples, which makes them less alike.
	Thinning Budget

	// CheckInterval is the number of sweeps between evaluations of the likelihood
	// and updates of the priors. Each costs a pass over all the counts.
	CheckInterval int
	// ConvergedGain is the gain in log-likelihood, per token and check, below which burn-in ends.
	ConvergedGain float64
	// AnnealingPercent is the part of a given number of sweeps that anneals.
	AnnealingPercent int
	// SamplingPercent is the most of a given number of sweeps that goes to taking samples.
	SamplingPercent int
	// WarmStartSaving divides the sweeps and samples of a chain that starts from a model.
	WarmStartSaving int
	// WarmStartGrowth is how many times larger a corpus may grow before its old model is a bad start.
	WarmStartGrowth int

	// At the start of annealing each prior is a share of the mean count that it is added to.
	// Words get less than other terms: with more, small topics merge or die, and their
	// places refill with rare words that never meet.
	HotDocuments, HotBlocks, HotWords, HotTerms float64
	// HotAlpha is the least α at that start. It lets even a short document change its topic.
	HotAlpha float64
	// BackgroundAlpha is the first α of one topic, which then takes the words that all
	// documents share. On abstracts that gains 0.09 in log-likelihood per token. Titles lose
	// coherence by it, so it needs documents that average BackgroundWords.
	BackgroundAlpha float32
	BackgroundWords int
	// A chain on text starts with SurplusPercent more topics than it should end with. It
	// prunes the worst in PruningSteps that are PruningInterval sweeps apart, so that
	// the rest can take in their tokens. That raises both coherence and likelihood.
	SurplusPercent, PruningSteps, PruningInterval int
	// Pruning takes a topic as spare if it has under SpareShare of an equal share,
	// or if its likeliest words overlap those of a better one by DuplicateOverlap.
	SpareShare, DuplicateOverlap float64
	// MentionWeight is the weight of a document's linked terms, against that of
	// its words, during annealing. It makes a topic's words be about its nodes.
	MentionWeight float64
	// HyperpriorShape is the shape, less one, of the Gamma prior on each learned
	// Dirichlet parameter. It keeps a small corpus from explaining everything by its priors.
	HyperpriorShape float64

	// A large corpus forms its topics on a subsample of the documents, which
	// gives up a few percent of perplexity. The subsample has at least
	// SubsampleTokens, SubsampleTokensPerTopic, and one in SubsampleMostSaving of
	// the tokens. It is used if that is SubsampleLeastSaving times smaller than the whole.
	SubsampleTokens, SubsampleTokensPerTopic  int
	SubsampleMostSaving, SubsampleLeastSaving int

	// CellTokens is the fewest tokens that are worth handing to a thread.
	CellTokens int
	// MaxPartitions bounds the threads that one sweep can use. More partitions mean more barriers.
	MaxPartitions int
	// StripTokensPerDraw keeps the tokens that are drawn together, and so do not
	// see each other's topics, a small part of their strip. A tiny corpus is sampled exactly.
	StripTokensPerDraw int

	// MinCount is the default of min_count: rarer words cost rows and tell little about topics.
	MinCount int
	// RareTextDivisor lowers that default while it would drop more than one part
	// in so many of the text, as it would of a small corpus.
	RareTextDivisor int
	// The first guess at the number of topics is TopicsScale × size^TopicsExponent, up
	// to MaxGuessedTopics: 7 for 1,000 tokens and 45 for 100,000. Too few is the
	// worse fault, as small communities then share a topic with strangers.
	TopicsScale, TopicsExponent float64
	MaxGuessedTopics            int
	// TopicCost is the fall in log-perplexity that a further topic must bring. It
	// keeps the number that real text gets to one that people can read.
	TopicCost float64
	// Below SearchMinSize a held-out score is noise, and the guess stands. The search
	// sees at most SearchMaxSize tokens, and as many link ends, which bounds its time.
	SearchMinSize, SearchMaxSize int
	// FlatCost is a difference in log-perplexity so small that to try numbers in between would measure only noise.
	FlatCost float64
	// SearchSweeps is the length of each of its chains.
	SearchSweeps Budget
	// It holds out the share SearchHoldout, but no more than SearchHoldoutSize: scoring is slower than sampling.
	SearchHoldout     float64
	SearchHoldoutSize int
	// UnusedShare is the part of an equal share below which a topic is dropped, unless the user chose their number.
	UnusedShare float64

	// FoldInEdges bounds the edges of one relation from which a node is folded in, so that a hub answers quickly.
	FoldInEdges int
	// Folding in ends after FoldInRounds, or once a round moves under FoldInTolerance of the mixture.
	FoldInRounds    int
	FoldInTolerance float64
}

// Budget is a number that falls as the corpus grows: Draws divided by its size, within bounds.
type Budget struct{ Draws, Min, Max int }

// For returns the number for a corpus of this size.
func (b Budget) For(size int) int { return max(b.Min, min(b.Draws/size, b.Max)) }

// Default returns the values that kgdb uses.
func Default() Parameters {
	return Parameters{
		Chains:              Budget{Draws: 40e3, Min: 1, Max: 4},
		AnnealingSweeps:     Budget{Draws: 40e6, Min: 50, Max: 300},
		LinkAnnealingSweeps: Budget{Draws: 40e6, Min: 20, Max: 300},
		ConvergenceWindow:   Budget{Draws: 1e6, Min: 1, Max: 3},
		ConvergenceSweeps:   Budget{Draws: 2e8, Min: 40, Max: 1000},
		Samples:             Budget{Draws: 8e6, Min: 6, Max: 60},
		Thinning:            Budget{Draws: 5e6, Min: 2, Max: 5},

		CheckInterval:    10,
		ConvergedGain:    0.005 / 3,
		AnnealingPercent: 60,
		SamplingPercent:  20,
		WarmStartSaving:  4,
		WarmStartGrowth:  2,

		HotDocuments:    1.0 / 6,
		HotBlocks:       1.0 / 3,
		HotWords:        0.125,
		HotTerms:        1,
		HotAlpha:        0.15,
		BackgroundAlpha: 2,
		BackgroundWords: 20,
		MentionWeight:   0.6,
		HyperpriorShape: 3,

		SurplusPercent:   50,
		PruningSteps:     2,
		PruningInterval:  20,
		SpareShare:       0.1,
		DuplicateOverlap: 0.7,

		SubsampleTokens:         1_000_000,
		SubsampleTokensPerTopic: 20_000,
		SubsampleMostSaving:     8,
		SubsampleLeastSaving:    5,

		CellTokens:         12_000,
		MaxPartitions:      32,
		StripTokensPerDraw: 128,

		MinCount:          5,
		RareTextDivisor:   3,
		TopicsScale:       0.45,
		TopicsExponent:    0.4,
		MaxGuessedTopics:  56,
		TopicCost:         0.002,
		SearchMinSize:     10_000,
		SearchMaxSize:     500_000,
		FlatCost:          0.05,
		SearchSweeps:      Budget{Draws: 10e6, Min: 50, Max: 150},
		SearchHoldout:     0.15,
		SearchHoldoutSize: 30_000,
		UnusedShare:       0.05,

		FoldInEdges:     500,
		FoldInRounds:    30,
		FoldInTolerance: 1e-3,
	}
}
