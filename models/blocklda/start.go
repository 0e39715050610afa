package blocklda

import (
	"context"
	"math"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// origin says where a chain's first topics came from. Its values are stored.
type origin int

const (
	atRandom origin = iota
	fromPrevious
	fromPilot
	origins
)

func (o origin) String() string {
	return [origins]string{"random", "the previous model", "a model of a sample of the documents"}[o]
}

// start is where a chain begins: at random, or at a model of part of its data.
type start struct {
	origin origin
	topics int
	model  *Model
}

func (c *corpus) chooseStart(ctx context.Context) (start, error) {
	cold := start{topics: c.defaultTopics()}
	if c.task.Settings.Has(topicsOption) {
		cold.topics = c.task.Settings.Int(topicsOption)
	}
	if previous, ok := c.task.Previous.(*Model); ok && previous.suits(c, cold.topics) {
		return start{fromPrevious, previous.topics, previous}, nil
	}
	pilot, err := c.pilot(ctx, cold.topics)
	if pilot == nil || err != nil {
		return cold, err
	}
	m, err := trainFrom(ctx, pilot, cold)
	if err != nil {
		return cold, err
	}
	return start{fromPilot, m.topics, m}, nil
}

// suits reports whether m is a good start for c: it has the topics that were
// asked for, and it was trained on at least half as much.
func (m *Model) suits(c *corpus, topics int) bool {
	return (m.topics == topics || !c.task.Settings.Has(topicsOption)) && 2*(m.tokens+2*m.linkCount) >= c.size()
}

// pilot returns c with a sample of its documents, or nil if that would save little.
//
// Topics take as many sweeps to form in a large corpus as in a small one, so
// they are formed in a sample and only refined on the whole. All links stay,
// since communities vanish from a thinned graph.
func (c *corpus) pilot(ctx context.Context, topics int) (*corpus, error) {
	const fewestTokens, tokensPerTopic, mostSaving, leastSaving = 1_000_000, 20_000, 8, 5
	tokens := max(fewestTokens, tokensPerTopic*topics, c.tokens/mostSaving)
	if c.task.Settings.Has(sweepsOption) || leastSaving*(tokens+2*c.links) > c.size() {
		return nil, nil
	}
	pilot, share := *c, float64(tokens)/float64(c.tokens)
	left := func(n models.Node) bool { return nodeChance(c.seed, pilotStream, n) >= share }
	pilot.selected.document = func(n models.Node) bool { return !left(n) && c.selected.document(n) }
	pilot.clearRows()
	for _, g := range c.groups {
		if g.role == asDocument && !g.linked {
			g.nodes = slices.DeleteFunc(slices.Clone(g.nodes), left)
		}
		pilot.addGroup(g)
	}
	if err := pilot.measure(ctx); err != nil || pilot.tokens < tokens/2 { // as with a few huge documents
		return nil, err
	}
	return &pilot, nil
}

func (s *sampler) adoptPriors(m *Model) {
	settings := s.task.Settings
	if !settings.Has(alphaOption) {
		s.alpha = float32(m.alpha)
	}
	if !settings.Has(alphaLinksOption) {
		s.alphaLinks = float32(m.alphaLinks)
	}
	for i, g := range s.groups {
		if t := m.table(g.typ, g.role); t != nil && !settings.Has(gammaOption) {
			s.gamma[i] = float32(t.prior)
		}
	}
}

// adoptCounts stops early if ctx ends.
func (s *sampler) adoptCounts(ctx context.Context, m *Model) {
	for _, t := range m.tables {
		for i, r := range t.all() {
			if stopped(ctx, i) {
				return
			}
			if r.node >= models.Node(s.graph.Nodes) || s.rowOf[t.role][r.node] == noRow {
				continue
			}
			at := int(s.rowOf[t.role][r.node])
			counts, totals := s.countsOf(at), s.row(s.totals, int(s.groupOf[at]))
			for z, count := range t.entries(r.counts) {
				counts[z] = float32(math.Round(count))
				totals[z] += int32(counts[z])
			}
		}
	}
	copy(s.nextTotals, s.totals)
}
