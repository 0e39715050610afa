package blocklda

//go:generate go run -C kernelgen . -out draw_amd64.s

import "math"

const (
	// lanes is the number of float32s in a vector. Rows of counts are padded to a multiple of it.
	lanes = 8
	// batchSize is the most tokens that are drawn together. One draw is a long
	// chain of dependent steps, so the processor is only kept busy by many.
	batchSize = 2 * lanes
)

// batch holds what is needed to draw new topics for a few tokens, each from
//
//	p(z) ∝ (n_dz + α) (n_wz + γ) / (n_z + Vγ)
//
// (Balasubramanyan and Cohen 2010, section 2). The assembly knows this layout:
// run go generate after changing it.
type batch struct {
	// docCounts and termCounts hold the rows n_d and n_w. Converting integers
	// would cost as much as the formula.
	docCounts, termCounts []float32
	totals                []int32   // n_z, padded like a row
	mass                  []float32 // Vγ, and infinity in the padding, which then weighs nothing
	alpha, gamma          float32
	lastTopic             uint32
	move                  int32

	// topics are the batch's tokens. docs and terms hold where their rows start;
	// the assembly reads up to batchSize more of those, to prefetch the rows.
	topics      []uint16
	docs, terms []uint32
	// random holds a number for each place in the batch, which a draw replaces by xorshift.
	random [batchSize]uint32

	inverse []float32 // scratch: a row of 1 / (n_z + Vγ)
	running []float32 // scratch: a row of running sums by lane for each token
}

// move is how much a token takes from the counts of its old topic, and adds to those of its new one.
type move int32

const (
	observe  move = 0 // draws from the counts as they are
	resample move = 1 // a Gibbs step
)

// drawPortable moves the batch's tokens to new topics. It rounds at the same steps
// as the assembly, so both give the same: the conversions forbid fused multiply-adds.
func drawPortable(b *batch) {
	b.count(-b.move)
	for z, total := range b.totals {
		b.inverse[z] = 1 / (float32(total) + b.mass[z])
	}
	stride := len(b.totals)
	for i := range b.topics {
		b.sumLanes(b.running[i*stride:][:stride], b.docCounts[b.docs[i]:], b.termCounts[b.terms[i]:])
	}
	for i := range b.topics {
		b.topics[i] = uint16(min(search(b.running[i*stride:][:stride], b.random[i]), b.lastTopic))
	}
	b.count(b.move)
	for i, x := range &b.random {
		b.random[i] = xorshift(x)
	}
}

// xorshift is the generator of Marsaglia (2003). It is weak but runs in vectors, so it is reseeded often.
func xorshift(x uint32) uint32 {
	x ^= x << 13
	x ^= x >> 17
	return x ^ x<<5
}

// count adds change to the counts of the tokens under their topics.
func (b *batch) count(change int32) {
	docs, terms := b.docs[:len(b.topics)], b.terms[:len(b.topics)]
	docCounts, termCounts, totals, step := b.docCounts, b.termCounts, b.totals, float32(change)
	for i, z := range b.topics {
		docCounts[docs[i]+uint32(z)] += step
		termCounts[terms[i]+uint32(z)] += step
		totals[z] += change
	}
}

// sumLanes sets running[z] to the weight of z and of the earlier topics in its
// lane. It is unrolled so that the sums stay in registers.
func (b *batch) sumLanes(running, doc, term []float32) {
	size, alpha, gamma := len(running), b.alpha, b.gamma
	running, doc, term, inverse := running[:size:size], doc[:size:size], term[:size:size], b.inverse[:size:size]
	var s0, s1, s2, s3, s4, s5, s6, s7 float32
	for z := 0; z <= size-lanes; z += lanes {
		d, t := (*[lanes]float32)(doc[z:z+lanes]), (*[lanes]float32)(term[z:z+lanes])
		v, r := (*[lanes]float32)(inverse[z:z+lanes]), (*[lanes]float32)(running[z:z+lanes])
		add := func(sum float32, i int) float32 {
			r[i] = sum + float32(float32((d[i]+alpha)*v[i])*(t[i]+gamma))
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
