package blocklda

import (
	"math"

	"github.com/kgdb/kgdb/models"
)

// suits reports whether m is a good start for c: it has the topics that were
// asked for, and it was trained on at least half as much.
func (m *Model) suits(c *corpus, topics int) bool {
	return (m.topics == topics || !c.task.Settings.Has(topicsOption)) && 2*(m.tokens+2*m.linkCount) >= c.size()
}

func (s *sampler) adoptPriors(m *Model) {
	settings := s.task.Settings
	if !settings.Has(alphaOption) {
		s.alpha = s.paddedRow(m.alpha)
	}
	if !settings.Has(alphaLinksOption) {
		s.alphaLinks = s.paddedRow(m.alphaLinks)
	}
	for i, g := range s.groups {
		if t := m.table(g.typ, g.role); t != nil && !settings.Has(gammaOption) {
			s.gamma[i] = float32(t.prior)
		}
	}
}

func (s *sampler) adoptCounts(m *Model) {
	for _, t := range m.tables {
		rows := t.rows()
		for i, n := range rows.nodes {
			if n >= models.Node(s.graph.Nodes) || s.rowOf[t.role][n] == noRow {
				continue
			}
			counts := s.row(s.counts, int(s.rowOf[t.role][n]))
			for z, count := range rows.entries(i) {
				counts[z] = int32(math.Round(count))
			}
		}
	}
	s.sumTotals()
}
