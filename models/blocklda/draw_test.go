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
	b.docCounts, b.alpha, b.move = make([]float32, testRows*stride), 0.1, random.Int32N(2)
	b.setTerms(make([]float32, testRows*stride), testRows, 0.01)
	for i := range b.docCounts {
		if z := i % stride; z < topics {
			b.docCounts[i], b.termCounts[i] = float32(random.Int32N(1<<random.IntN(6))), float32(random.Int32N(1<<random.IntN(24)))
			b.totals[z] += int32(b.termCounts[i])
		}
	}
	for range 2 * batchSize {
		b.docs, b.terms = append(b.docs, uint32(random.IntN(testRows)*stride)), append(b.terms, uint32(random.IntN(testRows)*stride))
	}
	for i := range 1 + random.IntN(batchSize) {
		b.topics = append(b.topics, uint16(random.IntN(topics)))
		b.random[i] = []uint32{0, math.MaxUint32, random.Uint32()}[min(random.IntN(10), 2)]
	}
	b.count(1)
	return b
}

func TestKernelAgreesWithItsTwin(t *testing.T) {
	for _, topics := range []int{1, 2, 7, 8, 9, 15, 16, 17, 24, 50, 100, 500, maxTopics} {
		for seed := range uint64(100) {
			b, twin := randomBatch(rand.New(rand.NewPCG(seed, 2)), topics), randomBatch(rand.New(rand.NewPCG(seed, 2)), topics)
			draw(b)
			if drawPortable(twin); !slices.Equal(b.topics, twin.topics) || int(slices.Max(b.topics)) >= topics {
				t.Fatalf("%d topics: the kernel drew %v and its twin %v", topics, b.topics, twin.topics)
			}
			if !slices.Equal(b.docCounts, twin.docCounts) || !slices.Equal(b.termCounts, twin.termCounts) || !slices.Equal(b.totals, twin.totals) || b.random != twin.random {
				t.Fatalf("%d topics: the kernel left another state than its twin", topics)
			}
		}
	}
}

func TestKernelDrawsInProportionToTheFormula(t *testing.T) {
	const steps = 1 << 14
	for _, topics := range []int{3, 15, 37} {
		b := randomBatch(rand.New(rand.NewPCG(3, 4)), topics)
		got, want := make([]float64, topics), make([]float64, topics)
		b.topics, b.move = b.topics[:1], 0
		for step := range uint32(steps) {
			b.random[0] = step * (1 << 32 / steps)
			draw(b)
			got[b.topics[0]] += 1.0 / steps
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
