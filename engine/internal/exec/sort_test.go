package exec

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/budget"
	"github.com/kgdb/kgdb/engine/internal/scalar"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
)

// awkwardText is made of pieces that give long shared starts, zero bytes, and numbers that are spelt in several ways.
func awkwardText(random *rand.Rand) value.Value {
	pieces := []string{"t:", "t", "-", "0", "7", "1e1", ".5", "\x00", "abcdefg", "é", strings.Repeat("long", 9)}
	var text strings.Builder
	for range random.IntN(5) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return value.Text(text.String())
}

func TestSortByDigestsAgreesWithComparing(t *testing.T) {
	m := &Machine{Env: (&stmt.Database{Budget: budget.New(0)}).NewEnv(t.Context())}
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		var rows [][]value.Value
		for range random.IntN(2000) {
			number := []value.Value{{}, value.Float(float64(random.IntN(9)-4) / 2)}[min(1, random.IntN(9))]
			rows = append(rows, []value.Value{awkwardText(random), awkwardText(random), number, value.Int(1<<60 + random.IntN(3))})
		}
		var keys []bind.SortKey
		for _, column := range random.Perm(4) {
			keys = append(keys, bind.SortKey{Column: column, Descending: random.IntN(2) == 1})
		}
		cells := slices.Concat(rows...)
		slices.SortFunc(rows, func(a, b []value.Value) (sign int) {
			for _, key := range keys {
				sign = cmp.Or(sign, directed(scalar.Order(a[key.Column], b[key.Column]), key))
			}
			return sign
		})
		order, _ := sortRows(m, cells, 4, keys, new([mostCompared]sortedRow))
		if !slices.Equal(gatherRows(m, nil, cells, order, 4, 4), slices.Concat(rows...)) {
			t.Fatalf("seed %d: the orders differ", seed)
		}
	}
}
