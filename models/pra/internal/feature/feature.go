// Package feature defines PRA's features, and computes their values and the
// resulting scores for the candidate answers to a query.
//
// A [Set] holds the features and weights of one step, that is, one relation read
// in one direction. An [Extractor] applies it to a query a feature at a time: one
// walk along a trie of all the paths gives a sparse column of probabilities for
// each, and the rules with constants give more columns. The candidates are the
// nodes that occur in any column. Features of the candidate alone add up to its
// prior, which comes last and is cached from query to query.
//
// Training and answering use the same Extractor, so they cannot disagree on a
// feature's value. Package basis says how a value becomes a term of the score.
package feature

import (
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/basis"
	"github.com/kgdb/kgdb/models/pra/internal/rules"
	"github.com/kgdb/kgdb/models/walk"
)

// Kind says what a feature measures.
type Kind uint8

// The kinds of feature. Their numbers are stored in models.
const (
	// Path is Prob(source → candidate; Path). The empty path ends at the source.
	Path Kind = iota
	// Rule is the confidence of the best rule with constants whose body has the
	// step Path[0], or any step if Path is empty.
	Rule
	// Bias is the share of the sources that have the candidate as an answer.
	Bias
	// Degree counts the edges that reach the candidate by Path[0], or by any step
	// if Path is empty. It is a query-independent path of one step. For a longer
	// Path, see Extractor.arrivals.
	Degree
	// Type holds if the candidate has the type Target.
	Type
	// TypePair holds if the source has the type Source too.
	TypePair
	// Agreement counts the Path, Rule and Bias features that the candidate has.
	// It lets the tenth reason count for less than the first, which a plain sum
	// of correlated features cannot.
	Agreement
	// Restatement is a Path that only restates the target relation. Its edges are
	// hidden with an answer's, so it has nothing to be fitted on. It has a fixed
	// weight, for the answers that it alone states.
	Restatement
	kinds
)

func (k Kind) allowsLength(steps int) bool {
	switch k {
	case Path:
		return true
	case Degree:
		return steps <= MaxIndependentLength
	case Restatement:
		return steps == 1 || steps == 2
	}
	return steps <= 1
}

// Feature is one measurement of a candidate, with what training learned of it.
type Feature struct {
	Kind           Kind
	Path           models.Path
	Source, Target models.Type
	Weights        basis.Weights

	// The rest describes it to users, as in models.Rule.
	Support   int
	Precision float32
	MeanTerm  float32
}

// Set is the model of one step. Call Reindex after changing which features it has.
type Set struct {
	Step     models.Step
	Features []Feature
	Rules    *rules.Table
	// MeanCovariates is the mean over the training queries.
	MeanCovariates basis.Covariates
	// Popular nodes are candidates even if no path or rule reaches them.
	Popular []models.Node

	index index
}

// ID is a feature's index in its Set, or None.
type ID = int32

// None stands for a feature that the Set lacks.
const None ID = -1

// Walked is a path feature, with the place of its path in the Set's trie.
type Walked struct {
	ID     ID
	Prefix walk.Prefix
}

// Types is the types of a source and of a candidate.
type Types struct{ Source, Target models.Type }

// index finds features by what they measure.
type index struct {
	trie         *walk.Trie
	walked       []Walked
	restatements []models.Path
	// longIndependent lists the Degree features of several steps.
	longIndependent []ID

	degrees   map[models.Step]ID
	rules     map[models.Step]ID
	types     map[models.Type]ID
	typePairs map[Types]ID
	// pairsOfSource lists the TypePair features by their Source.
	pairsOfSource map[models.Type][]typePair
	// pairedTypes numbers their Targets from 1.
	pairedTypes map[models.Type]uint16

	emptyPath, totalDegree, anyRule, bias, agreement ID
}

// typePair is a TypePair feature with the number of its Target.
type typePair struct {
	id     ID
	target uint16
}

// Reindex rebuilds the index of the features.
func (s *Set) Reindex() {
	s.index = index{
		trie:          walk.NewTrie(),
		degrees:       map[models.Step]ID{},
		rules:         map[models.Step]ID{},
		types:         map[models.Type]ID{},
		typePairs:     map[Types]ID{},
		pairsOfSource: map[models.Type][]typePair{},
		pairedTypes:   map[models.Type]uint16{},
		emptyPath:     None,
		totalDegree:   None,
		anyRule:       None,
		bias:          None,
		agreement:     None,
	}
	for i, f := range s.Features {
		s.index.add(f, ID(i))
	}
}

func (x *index) add(f Feature, id ID) {
	switch empty := len(f.Path) == 0; {
	case f.Kind == Path && empty:
		x.emptyPath = id
	case f.Kind == Path:
		x.walked = append(x.walked, Walked{id, x.trie.Add(f.Path)})
	case f.Kind == Restatement:
		x.restatements = append(x.restatements, f.Path)
		if f.Weights != (basis.Weights{}) {
			x.walked = append(x.walked, Walked{id, x.trie.Add(f.Path)})
		}
	case f.Kind == Rule && empty:
		x.anyRule = id
	case f.Kind == Rule:
		x.rules[f.Path[0]] = id
	case f.Kind == Bias:
		x.bias = id
	case f.Kind == Degree && empty:
		x.totalDegree = id
	case f.Kind == Degree && len(f.Path) > 1:
		x.longIndependent = append(x.longIndependent, id)
	case f.Kind == Degree:
		x.degrees[f.Path[0]] = id
	case f.Kind == Type:
		x.types[f.Target] = id
	case f.Kind == TypePair:
		x.typePairs[Types{f.Source, f.Target}] = id
		if x.pairedTypes[f.Target] == 0 {
			x.pairedTypes[f.Target] = uint16(len(x.pairedTypes) + 1)
		}
		x.pairsOfSource[f.Source] = append(x.pairsOfSource[f.Source], typePair{id, x.pairedTypes[f.Target]})
	case f.Kind == Agreement:
		x.agreement = id
	}
}

func find[K comparable](ids map[K]ID, key K) ID {
	if id, ok := ids[key]; ok {
		return id
	}
	return None
}

// Paths returns the features that take a walk, and the trie of their paths.
func (s *Set) Paths() ([]Walked, *walk.Trie) { return s.index.walked, s.index.trie }

// ReadsNames reports whether a path passes between namesakes.
func (s *Set) ReadsNames() bool {
	return slices.ContainsFunc(s.Features, func(f Feature) bool { return slices.Contains(f.Path, models.NameStep) })
}

// Agreement returns the feature of that kind.
func (s *Set) Agreement() ID { return s.index.agreement }

// Retain keeps the features that are marked, and returns each one's new ID.
func (s *Set) Retain(keep []bool) (newIDs []ID) {
	var kept []Feature
	for i, f := range s.Features {
		id := None
		if keep[i] {
			id = ID(len(kept))
			kept = append(kept, f)
		}
		newIDs = append(newIDs, id)
	}
	s.Features = kept
	s.Reindex()
	return newIDs
}

// DropUnusedRules forgets the rules that no feature reads.
func (s *Set) DropUnusedRules() {
	s.Rules.Retain(func(body rules.Body) bool {
		if body == rules.Always {
			return s.index.bias != None
		}
		return find(s.index.rules, body.Step) != None
	})
}

// Encode writes the set, less its step.
func (s *Set) Encode(e *models.Encoder) {
	models.EncodeList(e, s.Features, func(f Feature) { f.encode(e) })
	models.EncodeList(e, s.Popular, e.Node)
	encodeCovariates(e, s.MeanCovariates)
	s.Rules.Encode(e)
}

// Decode reads what Encode wrote.
func Decode(d *models.Decoder, step models.Step) (*Set, error) {
	s := &Set{
		Step:           step,
		Features:       models.DecodeList(d, func() Feature { return decodeFeature(d) }),
		Popular:        models.DecodeList(d, d.Node),
		MeanCovariates: decodeCovariates(d),
		Rules:          rules.Decode(d),
	}
	if !d.Require(len(s.Features) <= basis.MaxFeatures) {
		return nil, d.Err()
	}
	s.Reindex()
	return s, nil
}

func (f Feature) encode(e *models.Encoder) {
	e.Int(int(f.Kind))
	e.Path(f.Path)
	e.ExactType(f.Source)
	e.ExactType(f.Target)
	for _, weight := range f.Weights.Base {
		e.Float32(weight)
	}
	encodeCovariates(e, f.Weights.Slopes)
	e.Int(f.Support)
	e.Float32(f.Precision)
	e.Float32(f.MeanTerm)
}

func decodeFeature(d *models.Decoder) Feature {
	kind := d.Int()
	f := Feature{Kind: Kind(kind), Path: d.Path(), Source: d.Type(), Target: d.Type()}
	d.Require(kind < int(kinds) && f.Kind.allowsLength(len(f.Path)))
	d.Require(f.Kind == Path || !slices.Contains(f.Path, models.NameStep))
	for i := range f.Weights.Base {
		f.Weights.Base[i] = d.Float32()
	}
	f.Weights.Slopes = decodeCovariates(d)
	f.Support = d.Int()
	f.Precision = d.Float32()
	f.MeanTerm = d.Float32()
	return f
}

func encodeCovariates(e *models.Encoder, c basis.Covariates) {
	e.Float32(c.Edges)
	e.Float32(c.Answers)
}

func decodeCovariates(d *models.Decoder) basis.Covariates {
	return basis.Covariates{Edges: d.Float32(), Answers: d.Float32()}
}
