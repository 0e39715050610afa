package pra

import (
	"fmt"
	"math"
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/search"
	"github.com/kgdb/kgdb/models/pra/internal/feature"
	"github.com/kgdb/kgdb/models/pra/internal/fit"
	"github.com/kgdb/kgdb/models/walk"
)

const (
	maxOwnPaths = 10_000
	maxDepth    = search.MaxLength
	maxWalkSize = walk.MaxSize
)

var (
	depthOption = models.Option{
		Name: "depth", Kind: models.IntegerOption, Min: 1, Max: maxDepth,
		Help: "the longest path; by default 3 to 6, longer where the graph is sparse",
	}
	effortOption = models.Option{
		Name: "effort", Kind: models.NumberOption, Min: 0.01, Max: 100, Default: 1,
		Help: "scales every budget: questions, paths and the size of walks",
	}
	pathsOption = models.Option{
		Name: "paths", Kind: models.PathsOption,
		Help: "your own paths, used in place of those that training would find",
	}
	minSupportOption = models.Option{
		Name: "min_support", Kind: models.IntegerOption, Max: math.MaxInt32,
		Help: "keep only paths that reach a right answer in this many training questions",
	}
	minPrecisionOption = models.Option{
		Name: "min_precision", Kind: models.NumberOption, Max: 1,
		Help: "keep only paths that put this share of their probability on right answers",
	}
	l1Option = models.Option{
		Name: "l1", Kind: models.NumberOption, Max: 1e6,
		Help: "the penalty on the size of weights, which drops weak features",
	}
	l2Option = models.Option{
		Name: "l2", Kind: models.NumberOption, Max: 1e6, Default: 10,
		Help: "the penalty on the squares of weights; it eases for features that prove strong",
	}
	lossOption = models.Option{
		Name: "loss", Kind: models.ChoiceOption, Choices: []string{"softmax", "logistic"},
		Help: "softmax sets a question's candidates against each other; logistic judges each alone",
	}
	// The choices are in the order of walk.Kind.
	walkOption = models.Option{
		Name: "walk", Kind: models.ChoiceOption, Choices: []string{"particle", "exact", "fingerprint", "fixed", "beam"},
		Help: "how walks trade accuracy for speed",
	}
	particlesOption = models.Option{
		Name: "particles", Kind: models.IntegerOption, Min: 1, Max: maxWalkSize,
		Help: "the walkers of walk = fingerprint or particle; by default it follows effort",
	}
	epsilonOption = models.Option{
		Name: "epsilon", Kind: models.NumberOption, Min: 1.0 / maxWalkSize, Max: 0.5,
		Help: "the least probability that walk = fixed keeps or particle splits; by default it follows effort",
	}
	beamOption = models.Option{
		Name: "beam", Kind: models.IntegerOption, Min: 2, Max: maxWalkSize,
		Help: "the nodes that walk = beam keeps after each step; by default it follows effort",
	}
	independentOption = models.Option{
		Name: "independent", Kind: models.BoolOption, Default: 1,
		Help: "use features of the candidate alone: its edges and its type",
	}
	independentDepthOption = models.Option{
		Name: "independent_depth", Kind: models.IntegerOption, Min: 1, Max: feature.MaxIndependentLength, Default: 1,
		Help: "the longest query-independent path",
	}
	featuresOption = models.Option{
		Name: "features", Kind: models.ChoiceOption, Choices: []string{"basis", "linear"},
		Help: "linear is the papers' model: one weight times each path's probability, and no other feature unless asked for",
	}
	biasesOption = models.Option{
		Name: "biases", Kind: models.BoolOption, Default: 1,
		Help: "favour popular answers, and with FROM those popular for one of the question's nodes",
	}
	constantsOption = models.Option{
		Name: "constants", Kind: models.BoolOption, Default: 1,
		Help: "use rules that name nodes: sources with this neighbour have that answer",
	}
	rerankOption = models.Option{
		Name: "rerank", Kind: models.BoolOption, Default: 1,
		Help: "reorder the leading answers by similar sources and answers, if that helps; off by default with paths or features = linear",
	}
	hideOption = models.Option{
		Name: "hide", Kind: models.ChoiceOption, Choices: []string{"edge", "pair"},
		Help: "what is hidden with a stored answer: its edge, or every edge between the two nodes",
	}
)

// Options lists what WITH may set.
func (Method) Options() []models.Option {
	return []models.Option{
		depthOption, effortOption, pathsOption, minSupportOption, minPrecisionOption, l1Option, l2Option, lossOption,
		walkOption, particlesOption, epsilonOption, beamOption,
		featuresOption, independentOption, independentDepthOption, biasesOption, constantsOption, models.Names, rerankOption, hideOption, models.Time,
	}
}

// config is a task's options, with the defaults that the graph decides.
type config struct {
	options   feature.Options
	objective fit.Objective
	tuning    *tuning
	budget    budget

	// depth is the longest path. If autoDepth is set, a step with few queries
	// uses a shorter one.
	depth     int
	autoDepth bool
	// paths are the user's own, which replace the search.
	paths        []models.Path
	minSupport   int
	minPrecision float32
	// These say which kinds of feature to use besides paths.
	independent, biases, constants bool
	independentDepth               int
	// rerank asks for a second stage.
	rerank bool
}

func configure(g *models.Graph, task models.Task, tuning *tuning) (*config, error) {
	s := task.Settings
	hasProfile := len(task.From) > 0
	linear := s.Choice(featuresOption) == "linear"
	uses := func(kind models.Option) bool { return s.Bool(kind) && (!linear || s.Has(kind)) }
	c := &config{
		options: feature.Options{
			Return:    returnRule(hasProfile),
			Linear:    linear,
			HidePair:  s.Choice(hideOption) == "pair",
			Profile:   task.From,
			Relations: g.InUse(),
		},
		objective: fit.Objective{
			Linear:    linear,
			Logistic:  s.Choice(lossOption) == "logistic",
			Intercept: -float32(math.Log(float64(g.Nodes))),
			L1:        float32(s.Number(l1Option)),
			L2:        float32(s.Number(l2Option)),
		},
		tuning:           tuning,
		depth:            s.Int(depthOption),
		autoDepth:        !s.Has(depthOption),
		paths:            s.Paths(pathsOption),
		minSupport:       s.Int(minSupportOption),
		minPrecision:     float32(s.Number(minPrecisionOption)),
		independent:      uses(independentOption) || s.Has(independentDepthOption),
		independentDepth: s.Int(independentDepthOption),
		biases:           uses(biasesOption),
		rerank:           uses(rerankOption) && (!s.Has(pathsOption) || s.Has(rerankOption)),
		// The paper's bias for a query node and an answer is a rule with constants.
		constants: uses(constantsOption) || hasProfile && uses(biasesOption),
	}
	if s.Has(independentDepthOption) && !s.Bool(independentOption) {
		return nil, optionError("independent_depth has no meaning with independent = false", "give one of them")
	}
	if len(c.paths) > maxOwnPaths {
		return nil, optionError(fmt.Sprintf("paths lists more than %d paths", maxOwnPaths), "give fewer")
	}
	effort := s.Number(effortOption)
	branching := branchingFactor(g)
	c.budget = tuning.budget(effort, branching, hasProfile)
	switch {
	case len(c.paths) > 0:
		c.depth = len(slices.MaxFunc(c.paths, func(a, b models.Path) int { return len(a) - len(b) }))
	case c.autoDepth:
		c.depth = tuning.affordableDepth(branching, effort) + c.profileSteps()
	}
	var err error
	c.options.Strategy, err = chooseStrategy(s, c.budget.walkSize)
	return c, err
}

// returnRule is the one that ranks better on validation data. A profile's words reach
// many papers, and their co-citations must not be lost for being among those. Without
// a profile the stricter rule is as accurate, and cheaper.
func returnRule(hasProfile bool) walk.ReturnRule {
	if hasProfile {
		return walk.NoSameEdge
	}
	return walk.NoEarlierNode
}

// profileSteps is 1 if the first step of every path goes to the source's profile, and else 0.
func (c *config) profileSteps() int { return min(1, len(c.options.Profile)) }

// depthFor is the longest path that so many queries can tell from chance.
func (c *config) depthFor(queries int) int {
	if !c.autoDepth {
		return c.depth
	}
	t := c.tuning
	further := math.Log(max(1, float64(queries)/t.shortDepthQueries)) / math.Log(t.queriesPerStep)
	return min(c.depth, t.shortDepth+int(further))
}

// branchingFactor is the typical number of ways onward for a walk: the geometric
// mean of the degree at the end of an edge, less that edge. Hubs would swamp an
// arithmetic mean.
func branchingFactor(g *models.Graph) float64 {
	var ends, logs float64
	for n := range models.Node(g.Nodes) {
		if degree := float64(g.Row(n).Degree()); degree > 0 {
			ends += degree
			logs += degree * math.Log(degree)
		}
	}
	return max(2, math.Exp(logs/max(1, ends))-1)
}

// chooseStrategy reads walk and the option that sizes it. beam alone means
// walk = beam.
func chooseStrategy(s models.Settings, size int) (walk.Strategy, error) {
	kind := walk.Kind(slices.Index(walkOption.Choices, s.Choice(walkOption)))
	if !s.Has(walkOption) && s.Has(beamOption) {
		kind = walk.Beam
	}
	if kind == walk.Beam {
		size = max(2, size/4)
	}
	given := ""
	for _, sizing := range []struct {
		models.Option
		suits bool
		hint  string
	}{
		{particlesOption, kind == walk.Particles || kind == walk.Fingerprint, "particle or fingerprint"},
		{epsilonOption, kind == walk.Particles || kind == walk.Fixed, "particle or fixed"},
		{beamOption, kind == walk.Beam, "beam"},
	} {
		switch {
		case !s.Has(sizing.Option):
			continue
		case !sizing.suits:
			return walk.Strategy{}, optionError(sizing.Name+" has no meaning for walk = "+walkOption.Choices[kind], "use it with walk = "+sizing.hint)
		case given != "":
			return walk.Strategy{}, optionError(given+" and "+sizing.Name+" both set the size of a walk", "give one of them")
		}
		number := s.Number(sizing.Option)
		given = sizing.Name
		size = int(math.Round(max(number, 1/number))) // epsilon is the inverse of a size
	}
	return walk.Strategy{Kind: kind, Size: size, Seed: s.Seed()}, nil
}

func optionError(message, hint string) error {
	return &models.DataError{Relation: models.NoRelation, Message: message, Hint: hint}
}
