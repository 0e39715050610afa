package topics

import (
	"strings"

	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// isLive leaves out the nodes that were deleted since training, and all once the statement is cancelled.
func (r reader) isLive(n models.Node) bool {
	return r.env.Ctx.Err() == nil && r.tx.Live(storage.NodeID(n))
}

func (r reader) terms(topic int, t models.Type, count int) []models.Term {
	return r.model.Terms(topic, t, models.Selection{Limit: count, Accept: r.isLive})
}

// summary lists the names of a topic's top terms of one type.
func (r reader) summary(topic int, t models.Type) string {
	const shown = 10
	var listed []string
	for _, term := range r.terms(topic, t, shown) {
		name := r.tx.Name(storage.NodeID(term.Node))
		if strings.Contains(name, ",") {
			name = query.QuoteNode(name)
		}
		listed = append(listed, name)
	}
	return strings.Join(listed, ", ")
}

// label names a topic by its words, or by its next type of terms if it has none.
func (r reader) label(topic int) string {
	for _, t := range r.model.TermTypes() {
		if text := r.summary(topic, t); text != "" {
			return text
		}
	}
	return ""
}

// addTerms adds a row for each term: the leading cells, its node and its value.
func (r reader) addTerms(result *value.Result, terms []models.Term, leading ...value.Value) error {
	if err := r.env.ReserveRows(len(terms), len(result.Columns)); err != nil {
		return err
	}
	for i := 0; i < len(terms) && r.env.Ctx.Err() == nil; i++ {
		result.Add(append(leading, value.Text(r.tx.Text(storage.NodeID(terms[i].Node))), value.Float(terms[i].Value))...)
	}
	return r.env.Ctx.Err()
}
