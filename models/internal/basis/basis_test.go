package basis

import (
	"math"
	"slices"
	"testing"
)

func TestExpIsClose(t *testing.T) {
	for x := -40.0; x < 40; x += 0.037 {
		if ratio := float64(Exp(float32(x))) / math.Exp(x); math.Abs(ratio-1) > 2e-4 {
			t.Fatalf("Exp(%v) is off by the factor %v", x, ratio)
		}
	}
}

// Stored weights depend on these functions, so they must not change.
func TestTheTableHoldsTheDocumentedFunctions(t *testing.T) {
	check := func(x float64, term Term, want [4]float64) {
		for k := range want {
			var unit Vector
			unit[k] = 1
			if got := float64(Load().Value(term, &unit)); math.Abs(got-want[k]) > 0.02*want[k] {
				t.Fatalf("φ_%d(%v) is %v, want %v", k, x, got, want[k])
			}
		}
	}
	const largest = 0.5
	for p := largest; p > 1e-7; p *= 0.9 {
		term := Term{Level: Probability(float32(p)), Scale: Load().Scale(largest)}
		check(p, term, [4]float64{0.3, math.Log1p(1000*p) / 4, math.Sqrt(p), math.Sqrt(p / largest)})
	}
	for count := 1; count < 1e9; count += count/3 + 1 {
		n := float64(count)
		check(n, CountTerm(0, count), [4]float64{0.3, 0.3 * math.Log(n), 0.6 * (1 - 1/n), 0.3 * math.Log1p(n/16)})
	}
}

func TestApportion(t *testing.T) {
	for _, c := range []struct{ values, want []float32 }{
		{[]float32{1, 3, -2}, []float32{2, 6, -2}},
		{[]float32{0, -1}, []float32{2, 1}},
	} {
		if Apportion(4, c.values); !slices.Equal(c.values, c.want) {
			t.Errorf("got %v, want %v", c.values, c.want)
		}
	}
}
