package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

const testRows, testGamma = 5, 0.01

// randomBatch has counts of every size, many of them zero.
func randomBatch(seed uint64, topics int) *Kernel {
	random := rand.New(rand.NewPCG(seed, 2))
	stride := Stride(topics)
	alpha := make([]float32, topics)
	for z := range alpha {
		alpha[z] = 0.01 + random.Float32()
	}
	k := New(topics)
	k.step = random.Int32N(2)
	k.SetDocuments(make([]float32, testRows*stride), alpha)
	k.SetTerms(make([]float32, testRows*stride), testRows, testGamma)
	for i := range k.docCounts {
		if z := i % stride; z < topics {
			k.docCounts[i] = float32(random.Int32N(1 << random.IntN(6)))
			k.termCounts[i] = float32(random.Int32N(1 << random.IntN(24)))
			k.totals[z] += int32(k.termCounts[i])
		}
	}
	for range 2 * BatchSize {
		k.docs = append(k.docs, uint32(random.IntN(testRows)*stride))
		k.terms = append(k.terms, uint32(random.IntN(testRows)*stride))
	}
	for i := range 1 + random.IntN(BatchSize) {
		k.topics = append(k.topics, uint16(random.IntN(topics)))
		k.random[i] = []uint32{0, math.MaxUint32, random.Uint32()}[min(random.IntN(10), 2)]
	}
	k.addCounts(1)
	return k
}

func TestAssemblyAgreesWithGo(t *testing.T) {
	for _, topics := range []int{1, 2, 7, 8, 9, 15, 16, 17, 24, 50, 100, 500, MaxTopics} {
		for seed := range uint64(100) {
			k, twin := randomBatch(seed, topics), randomBatch(seed, topics)
			draw(k)
			drawPortable(twin)
			if !slices.Equal(k.topics, twin.topics) || int(slices.Max(k.topics)) >= topics {
				t.Fatalf("%d topics: the assembly drew %v and Go %v", topics, k.topics, twin.topics)
			}
			sameCounts := slices.Equal(k.docCounts, twin.docCounts) && slices.Equal(k.termCounts, twin.termCounts)
			if !sameCounts || !slices.Equal(k.totals, twin.totals) || k.random != twin.random {
				t.Fatalf("%d topics: the assembly left another state than Go", topics)
			}
		}
	}
}

func TestDrawsAreInProportionToTheFormula(t *testing.T) {
	const steps = 1 << 14
	for _, topics := range []int{3, 15, 37} {
		k := randomBatch(3, topics)
		k.topics = k.topics[:1]
		k.step = int32(Frozen)
		got, want := make([]float64, topics), make([]float64, topics)
		for step := range uint32(steps) {
			k.random[0] = step * (1 << 32 / steps)
			draw(k)
			got[k.topics[0]] += 1.0 / steps
		}
		for z := range want {
			doc := float64(k.docCounts[int(k.docs[0])+z]) + float64(k.factors.alpha[z])
			term := float64(k.termCounts[int(k.terms[0])+z]) + testGamma
			want[z] = doc * term / (float64(k.totals[z]) + testGamma*testRows)
		}
		floats.Scale(1/floats.Sum(want), want)
		for z, p := range want {
			if math.Abs(got[z]-p) > 2.0/steps {
				t.Errorf("topic %d of %d was drawn with probability %v, want %v", z, topics, got[z], p)
			}
		}
	}
}
