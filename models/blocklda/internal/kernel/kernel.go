// Package kernel makes every draw of the collapsed Gibbs sampler. A token of the
// term w in the document d gets the topic z with probability
//
//	p(z) ∝ (n_dz + α_z) (n_wz + γ) / (n_z + Vγ)
//
// (Balasubramanyan and Cohen 2010, section 2), where the counts n leave the token
// out and V is the size of w's vocabulary.
//
// The rows n_d and n_w are dense, and all K weights are computed, in vectors of
// eight. One draw is a long chain of dependent steps, so up to BatchSize tokens
// are drawn together to keep the processor busy. The tokens of a batch do not see
// each other's topics, old or new; with batches of one the sampler is exact.
//
// The kernel exists twice: in Go, and in AVX2 assembly that kernelgen writes. Both
// round at the same steps, so they draw the same topics.
package kernel

//go:generate go run -C kernelgen . -out draw_amd64.s

import (
	"context"
	"math"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/models"
)

const (
	// MaxTopics bounds the number of topics.
	MaxTopics = 2048
	// BatchSize is the most tokens that are drawn together.
	BatchSize = 2 * lanes
	// lanes is the number of float32s in a vector.
	lanes = 8
	// padding is the number of spare words after each piece of scratch space, so that
	// no two goroutines write to one page: a processor prefetches well past what it reads.
	padding = 1024
)

// Stride is the length of a row of counts: the topics, padded to whole vectors.
func Stride(topics int) int { return (topics + lanes - 1) / lanes * lanes }

// Mode says whether a draw changes the counts. Its value is what a token takes
// from the counts of its old topic, and adds to those of its new one.
type Mode int32

const (
	// Frozen draws from counts that do not include the tokens, and leaves them as they are.
	Frozen Mode = 0
	// Gibbs resamples tokens that the counts include.
	Gibbs Mode = 1
)

// Tokens lists tokens by their topics and by the offsets of their rows of counts.
type Tokens struct {
	// Docs and Terms must have the capacity for BatchSize more, which the assembly reads to prefetch rows.
	Docs, Terms []uint32
	Topics      []uint16
}

// Kernel is one goroutine's view of the counts, with its scratch space. The
// assembly knows this layout: run go generate after changing it.
type Kernel struct {
	// docCounts and termCounts hold the rows n_d and n_w. Converting integers
	// would cost as much as the formula.
	docCounts, termCounts []float32
	totals                []int32   // n_z, padded like a row
	mass                  []float32 // Vγ, and infinity in the padding, which then weighs nothing
	factors               *factors
	gamma                 float32
	lastTopic             uint32
	step                  int32 // the Mode

	// The batch: its topics, and its rows followed by those of the next batch.
	topics      []uint16
	docs, terms []uint32
	// random holds a number for each place in the batch, which a draw replaces by xorshift.
	random [BatchSize]uint32
	seeds  uint64 // the state of the SplitMix64 generator that refills random

	running []float32 // for each token of the batch, a row of running sums by lane
	_       [padding]int32
}

// factors holds the rows that all tokens share, where one register can address both.
type factors struct {
	inverse [MaxTopics]float32 // 1 / (n_z + Vγ)
	alpha   [MaxTopics]float32
	_       [padding]int32
}

// New returns a kernel for so many topics.
func New(topics int) *Kernel {
	stride := Stride(topics)
	return &Kernel{
		lastTopic: uint32(topics - 1),
		totals:    make([]int32, stride, stride+padding),
		mass:      make([]float32, stride, stride+padding),
		factors:   new(factors),
		running:   make([]float32, BatchSize*stride, BatchSize*stride+padding),
	}
}

// Seed decides the draws that follow.
func (k *Kernel) Seed(seed uint64) { k.seeds = seed }

// SetDocuments chooses the rows n_d, and the prior of each topic.
func (k *Kernel) SetDocuments(counts, alpha []float32) {
	k.docCounts = counts
	copy(k.factors.alpha[:], alpha)
}

// SetTerms chooses the rows n_w of a vocabulary of some size, and their prior.
// The caller then fills in Totals.
func (k *Kernel) SetTerms(counts []float32, vocabulary int, gamma float32) {
	k.termCounts = counts
	k.gamma = gamma
	for z := range k.mass {
		k.mass[z] = gamma * float32(vocabulary)
	}
	for z := int(k.lastTopic) + 1; z < len(k.mass); z++ {
		k.mass[z] = float32(math.Inf(1))
	}
}

// Totals returns the kernel's own row n_z, which its draws keep up to date.
func (k *Kernel) Totals() []int32 { return k.totals }

// Sample draws a topic for each token, in batches of the given width. It halts if ctx ends.
func (k *Kernel) Sample(ctx context.Context, tokens Tokens, width int, mode Mode) {
	const batchesPerSeed = 256
	k.step = int32(mode)
	for batch := 0; batch*width < len(tokens.Topics); batch++ {
		if batch%batchesPerSeed == 0 {
			halt.On(ctx.Err())
			k.refillRandom()
		}
		first := batch * width
		k.topics = tokens.Topics[first:min(first+width, len(tokens.Topics))]
		k.docs = tokens.Docs[first:]
		k.terms = tokens.Terms[first:]
		draw(k)
	}
}

func (k *Kernel) refillRandom() {
	for i := range k.random {
		k.seeds += models.MixStep
		k.random[i] = uint32(models.Mix(k.seeds)) | 1 // xorshift never leaves 0
	}
}

// drawPortable moves the batch's tokens to new topics.
func drawPortable(k *Kernel) {
	k.addCounts(-k.step)
	for z, total := range k.totals {
		k.factors.inverse[z] = 1 / (float32(total) + k.mass[z])
	}
	stride := len(k.totals)
	for i := range k.topics {
		k.sumLanes(k.running[i*stride:][:stride], k.docCounts[k.docs[i]:], k.termCounts[k.terms[i]:])
	}
	for i := range k.topics {
		// Rounding can carry a search into the padding.
		k.topics[i] = uint16(min(search(k.running[i*stride:][:stride], k.random[i]), k.lastTopic))
	}
	k.addCounts(k.step)
	for i, x := range &k.random {
		k.random[i] = xorshift(x)
	}
}

// xorshift is the generator of Marsaglia (2003). It is weak but runs in vectors, so it is reseeded often.
func xorshift(x uint32) uint32 {
	x ^= x << 13
	x ^= x >> 17
	return x ^ x<<5
}

// addCounts adds change to the counts of the batch's tokens under their topics.
func (k *Kernel) addCounts(change int32) {
	// The compiler keeps locals in registers, but would load a field again after each store.
	docs, terms := k.docs[:len(k.topics)], k.terms[:len(k.topics)]
	docCounts, termCounts := k.docCounts, k.termCounts
	totals := k.totals
	for i, z := range k.topics {
		docCounts[docs[i]+uint32(z)] += float32(change)
		termCounts[terms[i]+uint32(z)] += float32(change)
		totals[z] += change
	}
}

// sumLanes sets running[z] to the weight of z plus those of the earlier topics in its
// lane: z−8, z−16 and so on. It is unrolled so that the sums stay in registers. The
// conversions forbid fused multiply-adds, which the assembly does not use.
func (k *Kernel) sumLanes(running, doc, term []float32) {
	type vector = *[lanes]float32
	size := len(running)
	gamma := k.gamma
	// Rows of one capacity need no bounds checks in the loop.
	running = running[:size:size]
	doc, term = doc[:size:size], term[:size:size]
	alpha, inverse := k.factors.alpha[:size:size], k.factors.inverse[:size:size]
	var s0, s1, s2, s3, s4, s5, s6, s7 float32
	for z := 0; z <= size-lanes; z += lanes {
		d, t := vector(doc[z:z+lanes]), vector(term[z:z+lanes])
		a, v := vector(alpha[z:z+lanes]), vector(inverse[z:z+lanes])
		r := vector(running[z : z+lanes])
		add := func(sum float32, i int) float32 {
			r[i] = sum + float32(float32((d[i]+a[i])*v[i])*(t[i]+gamma))
			return r[i]
		}
		s0, s1, s2, s3 = add(s0, 0), add(s1, 1), add(s2, 2), add(s3, 3)
		s4, s5, s6, s7 = add(s4, 4), add(s5, 5), add(s6, 6), add(s7, 7)
	}
}

// search picks a lane in proportion to its total, and then a topic in that lane by bisection.
func search(running []float32, random uint32) uint32 {
	var starts [lanes]float32
	var total float32
	for lane, sum := range (*[lanes]float32)(running[len(running)-lanes:]) {
		starts[lane] = total
		total += sum
	}
	target := float32(float32(random>>8) * 0x1p-24 * total)
	z := 0
	for _, start := range starts[1:] {
		z += atMost(start, target)
	}
	target -= starts[z]
	for left := len(running) / lanes; left > 1; left -= left / 2 {
		half := left / 2 * lanes
		z += half * atMost(running[z+half-lanes], target)
	}
	return uint32(z)
}

// atMost is 1 if sum <= target, else 0. Neither is negative, so their bits
// compare as they do, and no unpredictable branch is needed.
func atMost(sum, target float32) int {
	return int((math.Float32bits(sum) - math.Float32bits(target) - 1) >> 31)
}
