package blocklda

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/blocklda/internal/corpus"
	"github.com/kgdb/kgdb/models/blocklda/internal/kernel"
)

// version numbers the encoding. It follows a 0 in the place where the first
// version, which had no number, has its count of topics. That one has a single α
// and no coherences, and its top terms are in one order and lack their marginals.
const version = 2

// Encode writes the model. The tables' rows are bulk, and stay as they are stored.
func (m *model) Encode(e *models.Encoder) {
	models.EncodeList(e, m.links, e.Relation)
	models.EncodeList(e, m.bags, e.Relation)
	for _, n := range []int{0, version, m.topics, m.samples, m.tokens, m.linkCopies, m.minCount, int(m.start)} {
		e.Int(n)
	}
	models.EncodeList(e, m.alpha.byTopic, e.Float64)
	models.EncodeList(e, m.coherences, e.Float64)
	e.Bytes([]byte(m.topicsBy))
	for _, f := range []float64{m.alphaLinks, m.linkWeight, m.degreePrior} {
		e.Float64(f)
	}
	models.EncodeList(e, m.shares, e.Float64)
	models.EncodeList(e, m.trace, func(l models.Likelihood) {
		e.Int(l.Sweep)
		e.Float64(l.PerToken)
	})
	models.EncodeList(e, m.tables, func(t *table) { encodeTable(e, t) })
	e.Bool(m.blocks != nil)
	if m.blocks != nil {
		e.Bool(m.symmetric)
		for _, counts := range m.blocks {
			e.Bytes(counts)
		}
		for _, totals := range m.endTotals {
			models.EncodeList(e, totals, e.Float64)
		}
	}
}

// Decode reads what a model's Encode wrote.
func (Method) Decode(d *models.Decoder) (models.Model, error) {
	m := new(model)
	m.links = models.DecodeList(d, d.Relation)
	m.bags = models.DecodeList(d, d.Relation)
	m.topics = d.Int()
	isFirstVersion := m.topics != 0
	if !isFirstVersion {
		d.Require(d.Int() == version)
		m.topics = d.Int()
	}
	if !d.Require(m.topics >= 1 && m.topics <= kernel.MaxTopics) {
		return nil, d.Err()
	}
	for _, n := range []*int{&m.samples, &m.tokens, &m.linkCopies, &m.minCount} {
		*n = d.Int()
	}
	m.start = startKind(d.Int())
	if isFirstVersion {
		m.alpha = symmetricPrior(decodePositive(d), m.topics)
	} else {
		m.alpha = newPrior(decodeByTopic(d, m.topics))
		if coherences := models.DecodeList(d, d.Float64); len(coherences) > 0 {
			d.Require(len(coherences) == m.topics)
			m.coherences = coherences
		}
		m.topicsBy = string(d.Bytes())
	}
	for _, f := range []*float64{&m.alphaLinks, &m.linkWeight, &m.degreePrior} {
		*f = decodePositive(d)
	}
	m.shares = decodeByTopic(d, m.topics)
	m.trace = models.DecodeList(d, func() models.Likelihood { return models.Likelihood{Sweep: d.Int(), PerToken: d.Float64()} })
	if !d.Require(m.samples >= 1 && m.start < startKinds && len(m.trace) > 0) {
		return nil, d.Err()
	}
	for tables := d.Len(); len(m.tables) < tables && d.Err() == nil; {
		m.tables = append(m.tables, decodeTable(d, m, isFirstVersion))
	}
	if hasBlocks := d.Bool(); hasBlocks {
		m.symmetric = d.Bool()
		for range m.topics {
			m.blocks = append(m.blocks, d.Bytes())
		}
		for side := range m.endTotals {
			m.endTotals[side] = decodeByTopic(d, m.topics)
		}
	}
	if d.Err() != nil {
		return nil, d.Err()
	}
	return m, nil
}

// decodePositive reads a number in a range where no arithmetic here overflows.
func decodePositive(d *models.Decoder) float64 {
	f := d.Float64()
	d.Require(f >= 1e-30 && f <= 1e30)
	return f
}

func decodeByTopic(d *models.Decoder, topics int) []float64 {
	numbers := models.DecodeList(d, func() float64 { return decodePositive(d) })
	d.Require(len(numbers) == topics)
	return numbers
}

func encodeTable(e *models.Encoder, t *table) {
	e.Type(t.typ)
	e.Bool(t.role == corpus.Term)
	e.Float64(t.prior.byTopic[0]) // documents have the model's α
	models.EncodeList(e, t.reachedBy, e.Step)
	if t.hasTerms() {
		models.EncodeList(e, t.totals, e.Float64)
		for _, lists := range t.topTerms {
			e.Section(func() { encodeTermLists(e, lists()) })
		}
	}
	data := bytes.Clone(t.data.All())
	size := 0
	for offset, r := range t.each(data) {
		binary.LittleEndian.PutUint32(data[offset:], uint32(e.Translate(r.node)))
		size++
	}
	translated := t.records
	translated.setData(data, size)
	e.Int(size)
	e.Bulk(data)
	e.Bulk(translated.index.All())
}

func decodeTable(d *models.Decoder, m *model, isFirstVersion bool) *table {
	t := &table{typ: d.Type(), records: records{packing: m.packing}, degreePrior: m.degreePrior}
	isTerm := d.Bool()
	gamma := decodePositive(d)
	t.prior = m.alpha
	if isTerm {
		t.role = corpus.Term
		t.prior = symmetricPrior(gamma, m.topics)
	}
	t.reachedBy = models.DecodeList(d, d.Step)
	t.linked = len(t.reachedBy) > 0
	if t.hasTerms() {
		t.totals = decodeByTopic(d, m.topics)
		decodeTopTerms(d, t, isFirstVersion)
	}
	t.size = d.Int()
	t.data = d.Bulk()
	t.index = d.Bulk()
	return t
}

func decodeTopTerms(d *models.Decoder, t *table, isFirstVersion bool) {
	if isFirstVersion {
		d.Section()
		t.deriveTopTerms()
		return
	}
	for i := range t.topTerms {
		section := d.Section()
		t.topTerms[i] = sync.OnceValue(func() [][]models.TopicTerm { return decodeTermLists(&section, t.topics) })
	}
}

func encodeTermLists(e *models.Encoder, lists [][]models.TopicTerm) {
	for _, terms := range lists {
		models.EncodeList(e, terms, func(term models.TopicTerm) {
			e.Node(term.Node)
			e.Float64(term.Probability)
			e.Float64(term.Marginal)
		})
	}
}

// decodeTermLists returns nil for a malformed section.
func decodeTermLists(d *models.Decoder, topics int) [][]models.TopicTerm {
	lists := make([][]models.TopicTerm, topics)
	for z := range lists {
		lists[z] = models.DecodeList(d, func() models.TopicTerm {
			return models.TopicTerm{Node: d.Node(), Probability: decodePositive(d), Marginal: decodePositive(d)}
		})
	}
	if d.Err() != nil {
		return nil
	}
	return lists
}

// Check reads all that Decode passed over. Questions skip malformed parts in silence, as the
// file's checksums have all but ruled them out.
func (m *model) Check(ctx context.Context) (err error) {
	defer halt.Catch(&err)
	if slices.ContainsFunc(m.blocks, m.isMalformed) || slices.ContainsFunc(m.tables, func(t *table) bool { return !isSound(ctx, t) }) {
		return models.ErrMalformed
	}
	return nil
}

// isSound writes a table's rows again from what can be read of them, which must give the same bytes.
func isSound(ctx context.Context, t *table) bool {
	data := make([]byte, 0, t.data.Len())
	size := 0
	for i, r := range t.all() {
		corpus.Poll(ctx, i)
		if t.isMalformed(r.counts) {
			return false
		}
		data = t.appendRow(data, *r)
		size++
	}
	again := t.records
	again.setData(data, size)
	for _, lists := range t.topTerms {
		if t.hasTerms() && lists() == nil {
			return false
		}
	}
	return size == t.size && bytes.Equal(data, t.data.All()) && bytes.Equal(again.index.All(), t.index.All())
}
