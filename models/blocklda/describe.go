package blocklda

import (
	"strconv"
	"strings"

	"github.com/kgdb/kgdb/models"
)

// Describe lists the model's size, priors and training.
func (m *Model) Describe() (facts []models.Fact) {
	add := func(name, value string) { facts = append(facts, models.Fact{Name: name, Value: value}) }
	prior := func(value float64) string { return strconv.FormatFloat(value, 'g', 3, 32) }
	var sizes [2]int
	var gammas []string
	for _, t := range m.tables {
		if sizes[t.role] += t.size; t.role == asTerm {
			gammas = append(gammas, prior(t.prior))
		}
	}
	add("topics", strconv.Itoa(m.topics))
	add("terms", strconv.Itoa(sizes[asTerm]))
	if m.tokens > 0 {
		add("documents", strconv.Itoa(sizes[asDocument]))
		add("tokens", strconv.Itoa(m.tokens))
		add("min_count", strconv.Itoa(m.minCount))
		add("alpha", prior(m.alpha))
	}
	if m.blocks != nil {
		add("links", strconv.Itoa(m.linkCount))
		add("alpha_links", prior(m.alphaLinks))
	}
	if gammas != nil {
		add("gamma", strings.Join(gammas, ", "))
	}
	last := m.trace[len(m.trace)-1]
	add("start", m.origin.String())
	add("sweeps", strconv.Itoa(last.Sweep))
	add("samples", strconv.Itoa(m.samples))
	add("log_likelihood", strconv.FormatFloat(last.PerToken, 'f', 4, 64))
	return facts
}
