package blocklda

import (
	"cmp"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// best keeps the terms of highest value that a selection accepts. Ties keep the order in which they came.
type best struct {
	models.Selection
	terms []models.Term
	// least is the value that a term must pass.
	least float64
}

func firstOfAll(limit int) models.Selection {
	return models.Selection{Limit: limit, Accept: func(models.Node) bool { return true }}
}

func (b *best) add(n models.Node, value float64) {
	if value <= b.least || b.Limit == 0 || !b.Accept(n) {
		return
	}
	if b.terms = append(b.terms, models.Term{Node: n, Value: value}); len(b.terms)/2 >= b.Limit {
		b.least = b.sorted()[b.Limit-1].Value
	}
}

// sorted returns the best, in descending order.
func (b *best) sorted() []models.Term {
	slices.SortStableFunc(b.terms, func(x, y models.Term) int { return cmp.Compare(y.Value, x.Value) })
	b.terms = b.terms[:min(b.Limit, len(b.terms))]
	return b.terms
}
