package blocklda

//go:generate go run -C kernelgen . -out draw_amd64.s

import "math"

const (
	// lanes is the number of float32s in a vector. Rows of counts are padded
	// to a multiple of it, with a prior of zero in the padding.
	lanes = 8
	// batchSize is the most tokens that are drawn together. One draw is a long
	// chain of dependent steps, so the processor is only kept busy by many.
	batchSize = 2 * lanes
)

// batch holds what is needed to draw topics for a few tokens, each from
//
//	p(z) ∝ (n_dz + α_z) (n_wz + γ) / (n_z + Vγ)
//
// (Balasubramanyan and Cohen 2010, section 2). The assembly knows this layout:
// run go generate after changing it.
type batch struct {
	docCounts, termCounts []int32   // the rows n_d and n_w
	totals                []int32   // n_z, padded like a row
	alpha                 []float32 // α_z, padded like a row
	gamma, mass           float32   // γ and Vγ
	lastTopic             uint32

	// docs and terms hold where each token's rows start. The batch is the first
	// size of them; the assembly reads up to batchSize more, to prefetch their rows.
	docs, terms []uint32
	size        int
	random      [batchSize]uint32

	inverse []float32 // scratch: a row of 1 / (n_z + Vγ)
	running []float32 // scratch: a row of running sums by lane for each token
	drawn   [batchSize]uint32
}

// drawPortable fills b.drawn. It rounds at the same steps as the assembly, so
// both give the same topics: the conversions forbid fused multiply-adds.
func drawPortable(b *batch) {
	for z, total := range b.totals {
		b.inverse[z] = 1 / (float32(total) + b.mass)
	}
	running := b.running[:len(b.totals)]
	for i := range b.size {
		b.sumLanes(running, b.docCounts[b.docs[i]:], b.termCounts[b.terms[i]:])
		b.drawn[i] = min(search(running, b.random[i]), b.lastTopic)
	}
}

// sumLanes sets running[z] to the weight of z and of the earlier topics in its
// lane. It is unrolled so that the sums stay in registers.
func (b *batch) sumLanes(running []float32, doc, term []int32) {
	size, gamma := len(running), b.gamma
	doc, term = doc[:size], term[:size]
	alpha, inverse := b.alpha[:size], b.inverse[:size]
	var s0, s1, s2, s3, s4, s5, s6, s7 float32
	for z := 0; z <= size-lanes; z += lanes {
		d, t := (*[lanes]int32)(doc[z:z+lanes]), (*[lanes]int32)(term[z:z+lanes])
		a, v := (*[lanes]float32)(alpha[z:z+lanes]), (*[lanes]float32)(inverse[z:z+lanes])
		r := (*[lanes]float32)(running[z : z+lanes])
		add := func(sum float32, i int) float32 {
			r[i] = sum + float32(float32((float32(d[i])+a[i])*v[i])*(float32(t[i])+gamma))
			return r[i]
		}
		s0, s1, s2, s3 = add(s0, 0), add(s1, 1), add(s2, 2), add(s3, 3)
		s4, s5, s6, s7 = add(s4, 4), add(s5, 5), add(s6, 6), add(s7, 7)
	}
}

// search picks a lane in proportion to its total, then a topic in that lane.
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
		z += reached(start, target)
	}
	target -= starts[z]
	for left := len(running) / lanes; left > 1; left -= left / 2 {
		half := left / 2 * lanes
		z += half * reached(running[z+half-lanes], target)
	}
	return uint32(z)
}

// reached is 1 if sum <= target, else 0. Neither is negative, so their bits
// compare as they do, and no unpredictable branch is needed.
func reached(sum, target float32) int {
	return int((math.Float32bits(sum) - math.Float32bits(target) - 1) >> 31)
}
