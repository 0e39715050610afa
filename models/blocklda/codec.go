package blocklda

import (
	"math"
	"sync"

	"github.com/kgdb/kgdb/models"
)

// Encode writes the model. Each table's rows are a section, read when first needed.
func (m *Model) Encode(e *models.Encoder) {
	models.EncodeList(e, m.links, e.Relation)
	models.EncodeList(e, m.bags, e.Relation)
	for _, n := range []int{m.topics, m.samples, m.tokens, m.linkCount, m.minCount} {
		e.Int(n)
	}
	for _, f := range []float64{m.alpha, m.alphaLinks, m.linkWeight} {
		e.Float64(f)
	}
	e.Bool(m.warm)
	models.EncodeList(e, m.shares, e.Float64)
	models.EncodeList(e, m.trace, func(l models.Likelihood) {
		e.Int(l.Sweep)
		e.Float64(l.PerToken)
	})
	models.EncodeList(e, m.tables, func(t *table) { t.encode(e) })
	if e.Bool(m.blocks != nil); m.blocks != nil {
		e.Bool(m.symmetric)
		m.blocks.encodeCounts(e)
		for _, reach := range m.reach {
			models.EncodeList(e, reach, e.Float64)
		}
	}
}

// Decode reads what Model.Encode wrote.
func (Method) Decode(d *models.Decoder) (models.Model, error) {
	m := &Model{links: models.DecodeList(d, d.Relation), bags: models.DecodeList(d, d.Relation)}
	m.topics, m.samples, m.tokens, m.linkCount, m.minCount = d.Int(), d.Int(), d.Int(), d.Int(), d.Int()
	m.alpha, m.alphaLinks, m.linkWeight = positive(d), positive(d), positive(d)
	m.warm = d.Bool()
	m.shares = m.decodeRow(d)
	m.trace = models.DecodeList(d, func() models.Likelihood { return models.Likelihood{Sweep: d.Int(), PerToken: d.Float64()} })
	if !d.Require(m.topics >= 1 && m.topics <= maxTopics && m.samples >= 1 && len(m.trace) > 0) {
		return nil, d.Err()
	}
	for tables := d.Len(); len(m.tables) < tables && d.Err() == nil; {
		m.tables = append(m.tables, m.decodeTable(d))
	}
	if d.Bool() {
		m.symmetric, m.blocks = d.Bool(), newRows(m.topics, m.samples)
		m.blocks.decodeCounts(d, m.topics)
		m.reach = [2][]float64{m.decodeRow(d), m.decodeRow(d)}
	}
	if d.Err() != nil {
		return nil, d.Err()
	}
	return m, nil
}

// positive reads a number in a range where no arithmetic here overflows.
func positive(d *models.Decoder) float64 {
	f := d.Float64()
	d.Require(f >= 1e-30 && f <= 1e30)
	return f
}

func (m *Model) decodeRow(d *models.Decoder) []float64 {
	row := models.DecodeList(d, func() float64 { return positive(d) })
	d.Require(len(row) == m.topics)
	return row
}

func (t *table) encode(e *models.Encoder) {
	e.Type(t.typ)
	e.Bool(t.role == asTerm)
	e.Int(len(t.rows().nodes))
	e.Float64(t.prior)
	models.EncodeList(e, t.reachedBy, e.Step)
	if t.hasTerms() {
		models.EncodeList(e, t.totals, e.Float64)
		for _, terms := range t.leaders {
			models.EncodeList(e, terms, func(term models.Term) {
				e.Node(term.Node)
				e.Float64(term.Value)
			})
		}
	}
	e.Section(func() { t.rows().encode(e) })
}

func (m *Model) decodeTable(d *models.Decoder) *table {
	t := &table{typ: d.Type()}
	if d.Bool() {
		t.role = asTerm
	}
	t.size, t.prior, t.reachedBy = d.Len(), positive(d), models.DecodeList(d, d.Step)
	if t.hasTerms() {
		t.totals = m.decodeRow(d)
		for range t.totals {
			t.leaders = append(t.leaders, models.DecodeList(d, func() models.Term { return models.Term{Node: d.Node(), Value: positive(d)} }))
		}
	}
	section := d.Section()
	t.rows = sync.OnceValue(func() *rows { return m.decodeRows(&section, t.isLinked()) })
	return t
}

func (r *rows) encode(e *models.Encoder) {
	models.EncodeList(e, r.nodes, e.Node)
	for _, degree := range r.degrees {
		e.Int(int(degree[sourceSide]))
		e.Int(int(degree[targetSide]))
	}
	r.encodeCounts(e)
}

// decodeRows gives no rows for a malformed section, which the stored model's
// checksum has all but ruled out.
func (m *Model) decodeRows(d *models.Decoder, linked bool) *rows {
	r := newRows(m.topics, m.samples)
	r.nodes = models.DecodeList(d, d.Node)
	if linked {
		r.degrees = make([][2]uint32, len(r.nodes))
		for i := range r.degrees {
			r.degrees[i] = [2]uint32{uint32(min(d.Int(), math.MaxInt32)), uint32(min(d.Int(), math.MaxInt32))}
		}
	}
	if r.decodeCounts(d, len(r.nodes)); d.Err() != nil {
		return newRows(m.topics, m.samples)
	}
	return r
}

func (r *rows) encodeCounts(e *models.Encoder) {
	e.Bytes(r.packed)
	for i, end := range r.starts[1:] {
		e.Int(end - r.starts[i])
	}
}

func (r *rows) decodeCounts(d *models.Decoder, count int) {
	r.packed, r.starts = d.Bytes(), make([]int, count+1)
	for i := range count {
		if size := d.Int(); d.Require(size <= len(r.packed)-r.starts[i]) {
			r.starts[i+1] = r.starts[i] + size
		}
	}
}
