package blocklda

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

const testRows = 5

// randomBatch has counts of every size, many of them zero.
func randomBatch(random *rand.Rand, topics int) *batch {
	stride := (topics + lanes - 1) / lanes * lanes
	b := &newWorker(topics, stride).batch
	b.docCounts, b.termCounts, b.alpha = make([]int32, testRows*stride), make([]int32, testRows*stride), make([]float32, stride)
	for i := range b.docCounts {
		if z := i % stride; z < topics {
			b.docCounts[i], b.termCounts[i] = random.Int32N(1<<random.IntN(6)), random.Int32N(1<<random.IntN(24))
			b.totals[z] += b.termCounts[i]
			b.alpha[z] = 0.1
		}
	}
	b.gamma, b.mass, b.size = 0.01, 0.01*testRows, 1+random.IntN(batchSize)
	for range 2 * batchSize {
		b.docs, b.terms = append(b.docs, uint32(random.IntN(testRows)*stride)), append(b.terms, uint32(random.IntN(testRows)*stride))
	}
	return b
}

func TestKernelAgreesWithItsTwin(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, topics := range []int{1, 2, 7, 8, 9, 15, 16, 17, 24, 50, 100, 500, maxTopics} {
		for range 200 {
			b := randomBatch(random, topics)
			for i := range b.random {
				b.random[i] = []uint32{0, math.MaxUint32, random.Uint32()}[min(random.IntN(10), 2)]
			}
			draw(b)
			got := slices.Clone(b.drawn[:b.size])
			if drawPortable(b); !slices.Equal(got, b.drawn[:b.size]) || slices.Max(got) >= uint32(topics) {
				t.Fatalf("%d topics: the kernel drew %v and its twin %v", topics, got, b.drawn[:b.size])
			}
		}
	}
}

func TestKernelDrawsInProportionToTheFormula(t *testing.T) {
	const steps = 1 << 14
	for _, topics := range []int{3, 15, 37} {
		b := randomBatch(rand.New(rand.NewPCG(3, 4)), topics)
		got, want := make([]float64, topics), make([]float64, topics)
		b.size = 1
		for step := range uint32(steps) {
			b.random[0] = step * (1 << 32 / steps)
			draw(b)
			got[b.drawn[0]] += 1.0 / steps
		}
		for z := range want {
			doc, term := b.docCounts[int(b.docs[0])+z], b.termCounts[int(b.terms[0])+z]
			want[z] = (float64(doc) + 0.1) * (float64(term) + 0.01) / (float64(b.totals[z]) + 0.01*testRows)
		}
		for z, p := range normalize(want) {
			if math.Abs(got[z]-p) > 2.0/steps {
				t.Errorf("topic %d of %d was drawn with probability %v, want %v", z, topics, got[z], p)
			}
		}
	}
}
