package blocklda

import (
	"bytes"
	"encoding/binary"
	"sync"

	"github.com/kgdb/kgdb/models"
)

// Encode writes the model. The tables' rows are bulk, and stay as they are stored.
func (m *Model) Encode(e *models.Encoder) {
	models.EncodeList(e, m.links, e.Relation)
	models.EncodeList(e, m.bags, e.Relation)
	for _, n := range []int{m.topics, m.samples, m.tokens, m.linkCount, m.minCount, int(m.origin)} {
		e.Int(n)
	}
	for _, f := range []float64{m.alpha, m.alphaLinks, m.linkWeight, m.degreePrior} {
		e.Float64(f)
	}
	models.EncodeList(e, m.shares, e.Float64)
	models.EncodeList(e, m.trace, func(l models.Likelihood) {
		e.Int(l.Sweep)
		e.Float64(l.PerToken)
	})
	models.EncodeList(e, m.tables, func(t *table) { t.encode(e) })
	if e.Bool(m.blocks != nil); m.blocks != nil {
		e.Bool(m.symmetric)
		for _, counts := range m.blocks {
			e.Bytes(counts)
		}
		for _, reach := range m.reach {
			models.EncodeList(e, reach, e.Float64)
		}
	}
}

// Decode reads what Model.Encode wrote.
func (Method) Decode(d *models.Decoder) (models.Model, error) {
	m := &Model{links: models.DecodeList(d, d.Relation), bags: models.DecodeList(d, d.Relation)}
	m.topics, m.samples, m.tokens, m.linkCount, m.minCount, m.origin = d.Int(), d.Int(), d.Int(), d.Int(), d.Int(), origin(d.Int())
	m.alpha, m.alphaLinks, m.linkWeight, m.degreePrior = positive(d), positive(d), positive(d), positive(d)
	m.shares = m.decodeByTopic(d)
	m.trace = models.DecodeList(d, func() models.Likelihood { return models.Likelihood{Sweep: d.Int(), PerToken: d.Float64()} })
	if !d.Require(m.topics >= 1 && m.topics <= maxTopics && m.samples >= 1 && m.origin < origins && len(m.trace) > 0) {
		return nil, d.Err()
	}
	for tables := d.Len(); len(m.tables) < tables && d.Err() == nil; {
		m.tables = append(m.tables, m.decodeTable(d))
	}
	if d.Bool() {
		m.symmetric = d.Bool()
		for range m.topics {
			m.blocks = append(m.blocks, d.Bytes())
		}
		m.reach = [2][]float64{m.decodeByTopic(d), m.decodeByTopic(d)}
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

func (m *Model) decodeByTopic(d *models.Decoder) []float64 {
	numbers := models.DecodeList(d, func() float64 { return positive(d) })
	d.Require(len(numbers) == m.topics)
	return numbers
}

func (t *table) encode(e *models.Encoder) {
	e.Type(t.typ)
	e.Bool(t.role == asTerm)
	e.Float64(t.prior)
	models.EncodeList(e, t.reachedBy, e.Step)
	if t.hasTerms() {
		models.EncodeList(e, t.totals, e.Float64)
		e.Section(func() { t.encodeLeaders(e) })
	}
	translated, records, size := t.rows, bytes.Clone(t.records.All()), 0
	for offset, r := range t.each(records) {
		binary.LittleEndian.PutUint32(records[offset:], uint32(e.Translate(r.node)))
		size++
	}
	translated.setRecords(records, size)
	e.Int(size)
	e.Bulk(records)
	e.Bulk(translated.index.All())
}

func (m *Model) decodeTable(d *models.Decoder) *table {
	t := &table{typ: d.Type()}
	if d.Bool() {
		t.role = asTerm
	}
	t.prior, t.reachedBy = positive(d), models.DecodeList(d, d.Step)
	t.packing, t.degreePrior, t.linked = m.packing, m.degreePrior, len(t.reachedBy) > 0
	if t.hasTerms() {
		t.totals = m.decodeByTopic(d)
		section := d.Section()
		t.leaders = sync.OnceValue(func() [][]models.Term { return m.decodeLeaders(&section) })
	}
	t.size, t.records, t.index = d.Int(), d.Bulk(), d.Bulk()
	return t
}

func (t *table) encodeLeaders(e *models.Encoder) {
	for _, terms := range t.leaders() {
		models.EncodeList(e, terms, func(term models.Term) {
			e.Node(term.Node)
			e.Float64(term.Value)
		})
	}
}

// decodeLeaders returns nil for a malformed section.
func (m *Model) decodeLeaders(d *models.Decoder) [][]models.Term {
	leaders := make([][]models.Term, m.topics)
	for z := range leaders {
		leaders[z] = models.DecodeList(d, func() models.Term { return models.Term{Node: d.Node(), Value: positive(d)} })
	}
	if d.Err() != nil {
		return nil
	}
	return leaders
}
