package ridge

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestSolveAgreesWithADenseSolution(t *testing.T) {
	const sets, elements, target = 25, 60, 15
	random := rand.New(rand.NewPCG(1, 2))
	p := &Problem{Target: target, Elements: elements}
	x := mat.NewDense(sets, elements, nil)
	for i := range sets {
		for _, element := range random.Perm(elements)[:2+random.IntN(30)] {
			p.Members = append(p.Members, int32(element))
			x.Set(i, element, 1)
		}
		p.Ends = append(p.Ends, len(p.Members))
	}
	var s Solver
	got := s.Solve(p, sets)

	scales, y := mat.NewDiagDense(elements, nil), mat.NewDense(elements, 1, nil)
	for element, scale := range s.scales {
		scales.SetDiag(element, float64(scale))
		if element < target {
			y.Set(element, 0, 1)
		}
	}
	var gram, right, want mat.Dense
	gram.Product(x, scales, x.T())
	right.Product(x, scales, y)
	for i, r := range s.rows {
		gram.Set(i, i, gram.At(i, i)+float64(r.penalty))
	}
	if err := want.Solve(&gram, &right); err != nil {
		t.Fatal(err)
	}
	for i, w := range got {
		if math.Abs(float64(w.Joint)-want.At(i, 0)) > 2e-3 || math.Abs(float64(w.Alone)-right.At(i, 0)/gram.At(i, i)) > 1e-5 {
			t.Errorf("set %d: %+v, want a joint weight of %v", i, w, want.At(i, 0))
		}
	}
	if len(s.Solve(&Problem{Target: 3, Elements: 3}, 5)) > 0 {
		t.Error("weights without sets")
	}
}
