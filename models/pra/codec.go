package pra

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/walk"
)

// maxFeatures is what a term can index.
const maxFeatures = math.MaxUint16

// Encode writes the model, with each step's rules in a section of its own.
func (m *model) Encode(e *models.Encoder) {
	e.Int(int(m.strategy.Kind))
	e.Int(m.strategy.Size)
	e.Int(int(m.strategy.Seed))
	e.Bool(m.pair)
	models.EncodeList(e, m.profile, e.Relation)
	models.EncodeList(e, m.relations, e.Relation)
	e.Int(m.depth)
	models.EncodeList(e, m.parts, func(p *part) {
		e.Step(p.step)
		e.Int(p.edges)
		e.Int(p.questions)
		e.Int(p.features)
		e.Section(func() {
			// A damaged section is written empty, and so stays damaged.
			if r, err := p.rules(); err == nil {
				r.encode(e)
			}
		})
	})
}

// Decode reads what Encode wrote, leaving each step's rules until they are needed.
func (Method) Decode(d *models.Decoder) (models.Model, error) {
	m := &model{}
	kind, size, seed := d.Int(), d.Int(), d.Int()
	d.Require(kind <= int(walk.Beam) && size >= 1 && size <= maxWalkSize)
	m.strategy = walk.Strategy{Kind: walk.Kind(kind), Size: size, Seed: uint64(seed)}
	m.pair, m.profile = d.Bool(), models.DecodeList(d, d.Relation)
	m.relations, m.depth = models.DecodeList(d, d.Relation), d.Int()
	slices.Sort(m.relations)
	m.parts = models.DecodeList(d, func() *part {
		p := &part{step: d.Step(), edges: d.Int(), questions: d.Int(), features: d.Int()}
		section := d.Section()
		p.rules = sync.OnceValues(func() (*rules, error) { return decodeRules(&section, p.step) })
		return p
	})
	if err := d.Err(); err != nil {
		return nil, err
	}
	m.index()
	return m, nil
}

// Check reads every step's rules.
func (m *model) Check(ctx context.Context) error {
	for _, p := range m.parts {
		if _, err := p.rules(); err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
	}
	return nil
}

func (r *rules) encode(e *models.Encoder) {
	models.EncodeList(e, r.features, func(f feature) { f.encode(e) })
	models.EncodeList(e, r.popular, e.Node)
	r.usual.encode(e)
	e.Float32(r.constants.floor)
	models.EncodeList(e, r.constants.polled, e.Node)
	models.EncodeList(e, r.constants.unpolled, e.Node)
	models.EncodeList(e, r.constants.anchors, func(a anchorRules) {
		if e.Bool(a.anchor != everyone); a.anchor != everyone {
			e.Step(a.step)
			e.Node(a.node)
		}
		e.Int(a.sources)
		models.EncodeList(e, a.answers, func(answer answerCount) {
			e.Node(answer.node)
			e.Int(int(answer.count))
		})
	})
}

func decodeRules(d *models.Decoder, step models.Step) (*rules, error) {
	r := &rules{step: step}
	r.features = models.DecodeList(d, func() feature { return decodeFeature(d) })
	r.popular = models.DecodeList(d, d.Node)
	r.usual = decodeStanding(d)
	r.constants = &constants{floor: d.Float32(), polled: models.DecodeList(d, d.Node), unpolled: models.DecodeList(d, d.Node)}
	r.constants.anchors = models.DecodeList(d, func() anchorRules { return decodeAnchor(d) })
	if !d.Require(len(r.features) <= maxFeatures) {
		return nil, d.Err()
	}
	r.constants.index()
	r.compile()
	return r, nil
}

func decodeAnchor(d *models.Decoder) anchorRules {
	a := anchorRules{anchor: everyone}
	if d.Bool() {
		a.anchor = anchor{d.Step(), d.Node()}
	}
	a.sources = d.Int()
	d.Require(a.sources <= math.MaxInt32)
	a.answers = models.DecodeList(d, func() answerCount {
		node, count := d.Node(), d.Int()
		d.Require(count >= minCount && count <= a.sources)
		return answerCount{node, int32(count)}
	})
	return a
}

func (f feature) encode(e *models.Encoder) {
	e.Int(int(f.kind))
	e.Path(f.path)
	e.Type(f.source)
	e.Type(f.target)
	for _, weight := range f.weights.usual {
		e.Float32(weight)
	}
	f.weights.slopes.encode(e)
	e.Int(f.support)
	e.Float32(f.precision)
	e.Float32(f.typical)
}

func decodeFeature(d *models.Decoder) feature {
	k := d.Int()
	f := feature{kind: kind(k), path: d.Path(), source: d.Type(), target: d.Type()}
	d.Require(k < int(kinds) && (f.kind == pathKind || len(f.path) <= 1))
	for i := range f.weights.usual {
		f.weights.usual[i] = d.Float32()
	}
	f.weights.slopes = decodeStanding(d)
	f.support, f.precision, f.typical = d.Int(), d.Float32(), d.Float32()
	return f
}

func (s standing) encode(e *models.Encoder) {
	e.Float32(s.edges)
	e.Float32(s.answers)
}

func decodeStanding(d *models.Decoder) standing { return standing{d.Float32(), d.Float32()} }
