package sparse

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kgdb/kgdb/models"
)

func TestASumAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var sum Sum
	for _, bound := range []int{1, 2, 100, 5000, 1 << 31, 3} {
		for _, lists := range []int{0, 1, 300} {
			sum.Reset(bound, random.IntN(50))
			var order []models.Node
			want := map[models.Node]float32{}
			for range lists {
				nodes := make([]models.Node, 1+random.IntN(40))
				term := random.Float32()
				for i := range nodes {
					nodes[i] = models.Node(random.IntN(bound))
				}
				slices.Sort(nodes)
				for _, n := range nodes {
					if _, seen := want[n]; !seen {
						order = append(order, n)
					}
					want[n] += term
				}
				sum.Add(nodes[0], term)
				sum.AddEach(nodes[1:], term)
				sum.Trim()
			}
			nodes, sums := sum.Totals()
			if !slices.Equal(nodes, order) {
				t.Fatalf("below %d: the nodes are %v, want %v", bound, nodes, order)
			}
			for i, n := range nodes {
				if sums[i] != want[n] || sum.Find(n) != int32(i) {
					t.Fatalf("below %d: node %d has %g at %d, want %g at %d", bound, n, sums[i], sum.Find(n), want[n], i)
				}
			}
		}
	}
}

func TestAnIndexKeepsItsNumbersAsItGrows(t *testing.T) {
	const bound, stride = 3000, 7
	var index Index
	index.Reset(bound, 0)
	for i := range int32(bound) {
		n := models.Node(i * stride % bound)
		if found := index.Find(n); found != -1 {
			t.Fatalf("node %d is found at %d before it is entered", n, found)
		}
		if at := index.Enter(n); at != i || index.Enter(index.Nodes()[i/2]) != i/2 {
			t.Fatalf("node %d is entered at %d, want %d, or an earlier one has moved", n, at, i)
		}
	}
}
