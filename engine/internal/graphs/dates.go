package graphs

import (
	"math"

	"github.com/kgdb/kgdb/engine/internal/literal"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/storage"
)

// Dates returns a function that reads a node's name as a date, for the option
// time. It reads each name once, since many nodes share a date.
func Dates(tx *storage.Tx) func(models.Node) (float64, bool) {
	read := map[models.Node]float64{}
	return func(n models.Node) (float64, bool) {
		date, ok := read[n]
		if !ok {
			if date, ok = literal.Timestamp(tx.Name(n)); !ok {
				date = math.NaN()
			}
			read[n] = date
		}
		return date, !math.IsNaN(date)
	}
}
