// Package foil predicts edges with Horn clauses, learned by information gain as in
// Quinlan's FOIL. It follows N-FOIL, the variant for the NELL knowledge base with
// which Lao, Mitchell and Cohen (EMNLP 2011) compare PRA.
//
// A clause for the queries r(x, ?) has a body of one or more relation paths from x
// to y, and may also name y or its type:
//
//	HasFather(x, a), IsA(a, y)           ⇒ IsA(x, y)
//	HasFather(x, a), IsA(a, writer)      ⇒ IsA(x, writer)
//	works(x, a), based(a, y), born(x, y) ⇒ lives(x, y)
//
// Clauses combine by disjunction alone: an answer is as good as the most confident
// clause that derives it. So unlike PRA the model cannot add up weak evidence, and
// it has no answer where no clause applies.
//
// Training has three stages, for each step (a relation read in one direction):
//
//  1. Relational pathfinding. The search of package search lists the paths that most
//     often join a source to a hidden answer.
//  2. The paths are walked from each training source. That gives a table of (source,
//     candidate) pairs, each with the set of paths that join it (examples.go).
//  3. Separate and conquer. A clause is grown by the literal of highest gain, the
//     positives that it covers are set aside, and so on (learn.go).
//
// A body is evaluated by the walks of package walk, which are exact until a step
// would follow more edges than the walk's size, and sample them after that.
package foil

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/search"
	"github.com/kgdb/kgdb/models/walk"
)

var (
	depthOption = models.Option{
		Name: "depth", Kind: models.IntegerOption, Min: 1, Max: search.MaxLength, Default: 3,
		Help: "the longest path in a clause",
	}
	effortOption = models.Option{
		Name: "effort", Kind: models.NumberOption, Min: 0.01, Max: 100, Default: 1,
		Help: "scales the number of training questions",
	}
	minSupportOption = models.Option{
		Name: "min_support", Kind: models.IntegerOption, Min: 1, Max: math.MaxInt32, Default: 3,
		Help: "the training questions that a clause must be the first to answer",
	}
	minPrecisionOption = models.Option{
		Name: "min_precision", Kind: models.NumberOption, Max: 1, Default: 0.05,
		Help: "the share of a clause's conclusions that must be right",
	}
	constantsOption = models.Option{
		Name: "constants", Kind: models.BoolOption, Default: 1,
		Help: "let a clause name its answer",
	}
)

// tuning holds the constants that bound the work of training one step, and the size of clauses.
var tuning = struct {
	queries, searchedQueries int
	searchWidth, walkSize    int
	maxClauses, maxLiterals  int
	extraSteps               int
	lengthDiscount           float64
}{
	queries:         1000, // at effort 1; each keeps all its candidates in memory
	searchedQueries: 500,  // a path that none of so many needs would have little support
	searchWidth:     384,
	walkSize:        512,
	maxClauses:      100,
	maxLiterals:     2,   // that are added to a clause's first path
	extraSteps:      2,   // by which a body may exceed depth; a longer one is hard to read
	lengthDiscount:  0.9, // on the gain for each step of a path, so that the shorter of two alike wins
}

// Method is FOIL. Its models are Rankers and RuleListers, and their scorers are Explainers.
type Method struct{}

// Name returns "FOIL".
func (Method) Name() string { return "FOIL" }

// Options lists what WITH may set.
func (Method) Options() []models.Option {
	return []models.Option{depthOption, effortOption, minSupportOption, minPrecisionOption, constantsOption}
}

// Reads returns nil, since a clause may use any relation.
func (Method) Reads(models.Task) []models.Relation { return nil }

// IsPortable says that a clause holds in any graph with what it names.
func (Method) IsPortable() {}

// clause is a Horn clause with the numbers of training pairs that it covers.
type clause struct {
	models.Clause
	positives, negatives int
}

// confidence is N-FOIL's m-estimate of the clause's precision:
//
//	(positives + m·prior) / (positives + negatives + m)
//
// m and prior give stored counts their meaning, so they are part of the file format.
func (c clause) confidence() float64 {
	const m = 5
	const prior = 0.2
	return (float64(c.positives) + m*prior) / (float64(c.positives) + float64(c.negatives) + m)
}

// weight is the raw score of the answers that the clause derives: the logarithm of
// its confidence in thousandths, which is positive for any clause of use.
func (c clause) weight() float32 { return float32(math.Log(1000 * c.confidence())) }

func (c clause) feature() models.Feature {
	return models.Feature{Kind: models.ClauseFeature, Clause: &c.Clause}
}

// model holds one theory for each step that was asked for and had enough edges.
type model struct {
	strategy walk.Strategy
	theories map[models.Step]*theory
	scorers  sync.Pool
}

// theory is the clauses of one step, the most confident first.
type theory struct {
	clauses []clause
	// restatements are hidden with an answer, as in walk.Mask.
	restatements []models.Path

	trie *walk.Trie
	// bodies holds, for each clause, the places of its paths in the trie.
	bodies [][]walk.Prefix
}

func newTheory(clauses []clause, restatements []models.Path) *theory {
	slices.SortStableFunc(clauses, func(a, b clause) int { return cmp.Compare(b.confidence(), a.confidence()) })
	t := &theory{clauses: clauses, restatements: restatements, trie: walk.NewTrie(), bodies: make([][]walk.Prefix, len(clauses))}
	for i, c := range clauses {
		for _, path := range c.Body {
			t.bodies[i] = append(t.bodies[i], t.trie.Add(path))
		}
	}
	return t
}

func (m *model) theoryFor(step models.Step) (*theory, error) {
	if t, ok := m.theories[step]; ok {
		return t, nil
	}
	return nil, models.Untrained(step, false)
}

// Rules lists the clauses for step.
func (m *model) Rules(step models.Step) (rules []models.Rule, err error) {
	t, err := m.theoryFor(step)
	if err != nil {
		return nil, err
	}
	for _, c := range t.clauses {
		precision := float64(c.positives) / (float64(c.positives) + float64(c.negatives))
		rules = append(rules, models.Rule{Feature: c.feature(), Weight: float64(c.weight()), Support: c.positives, Precision: precision})
	}
	return rules, nil
}

// Describe lists the model's size.
func (m *model) Describe() []models.Fact {
	var clauses, withConstants int
	for _, t := range m.theories {
		clauses += len(t.clauses)
		for _, c := range t.clauses {
			if c.Target != models.NoNode {
				withConstants++
			}
		}
	}
	return []models.Fact{
		{Name: "clauses", Value: strconv.Itoa(clauses)},
		{Name: "clauses with a constant", Value: strconv.Itoa(withConstants)},
	}
}

// Encode writes the model.
func (m *model) Encode(e *models.Encoder) {
	e.Int(m.strategy.Size)
	e.Int(int(m.strategy.Seed))
	models.EncodeList(e, slices.Sorted(maps.Keys(m.theories)), func(step models.Step) {
		e.Step(step)
		models.EncodeList(e, m.theories[step].clauses, func(c clause) { c.encode(e) })
		models.EncodeList(e, m.theories[step].restatements, e.Path)
	})
}

func (c clause) encode(e *models.Encoder) {
	e.Int(len(c.Body)) // not a list, for a clause must never be pruned to a weaker one
	for _, path := range c.Body {
		e.Path(path)
	}
	e.Bool(c.Target != models.NoNode)
	if c.Target != models.NoNode {
		e.Node(c.Target)
	}
	e.ExactType(c.Type)
	e.Int(c.positives)
	e.Int(c.negatives)
}

// Decode reads what Encode wrote.
func (Method) Decode(d *models.Decoder) (models.Model, error) {
	m := &model{strategy: walk.Strategy{Size: d.Int(), Seed: uint64(d.Int())}, theories: map[models.Step]*theory{}}
	d.Require(m.strategy.Size >= 1 && m.strategy.Size <= walk.MaxSize)
	for range d.Len() {
		step := d.Step()
		clauses := models.DecodeList(d, func() clause { return decodeClause(d, step) })
		m.theories[step] = newTheory(clauses, walk.DecodeRestatements(d))
	}
	return m, d.Err()
}

func decodeClause(d *models.Decoder, head models.Step) clause {
	c := clause{Clause: models.Clause{Head: head, Body: models.DecodeList(d, d.Path), Target: models.NoNode}}
	if d.Bool() {
		c.Target = d.Node()
	}
	c.Type = d.Type()
	c.positives = d.Int()
	c.negatives = d.Int()
	isEmpty := func(path models.Path) bool { return len(path) == 0 }
	d.Require(c.positives > 0 && len(c.Body) > 0 && !slices.ContainsFunc(c.Body, isEmpty))
	return c
}
