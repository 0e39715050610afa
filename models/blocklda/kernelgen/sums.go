package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func (k kernel) invertTotals() {
	Comment("inverse = 1 / (totals + mass)")
	totals, inverse := k.load("totals"), k.load("inverse")
	mass, one := k.broadcast("mass"), splat(U32(math.Float32bits(1)))
	k.eachVector("invert", func(at func(Register) Mem) {
		v := YMM()
		VCVTDQ2PS(at(totals), v)
		VADDPS(mass, v, v)
		VDIVPS(v, one, v)
		VMOVUPS(v, at(inverse))
	})
}

func (k kernel) sumLanes() {
	Comment("For each token, running sums by lane of (doc + alpha) * inverse * (term + gamma)")
	alpha, inverse, running := k.load("alpha"), k.load("inverse"), k.load("running")
	gamma, token := k.broadcast("gamma"), GP64()
	XORQ(token, token)
	Label("token")
	ahead := Load(k.batch.Field("size"), GP64())
	ADDQ(token, ahead)
	doc, term := k.row("docCounts", "docs", token), k.row("termCounts", "terms", token)
	nextDoc, nextTerm := k.row("docCounts", "docs", ahead), k.row("termCounts", "terms", ahead)
	sum := zero()
	k.eachVector("sum", func(at func(Register) Mem) {
		left, right := YMM(), YMM()
		PREFETCHT0(at(nextDoc))
		PREFETCHT0(at(nextTerm))
		VCVTDQ2PS(at(doc), left)
		VCVTDQ2PS(at(term), right)
		VADDPS(at(alpha), left, left)
		VADDPS(gamma, right, right)
		VMULPS(at(inverse), left, left)
		VMULPS(right, left, left)
		VADDPS(left, sum, sum)
		VMOVUPS(sum, at(running))
	})
	slot := GP64()
	IMUL3Q(U32(vectorBytes), token, slot)
	VMOVUPS(sum, k.laneTotals.Idx(slot, 1))
	ADDQ(k.rowBytes, running)
	INCQ(token)
	CMPQ(token, k.field("size"))
	JB(LabelRef("token"))
}

// row returns the address of counts[starts[token]].
func (k kernel) row(counts, starts string, token Register) Register {
	r := GP64()
	MOVL(Mem{Base: k.load(starts), Index: token, Scale: 4}, r.As32())
	LEAQ(Mem{Base: k.load(counts), Index: r, Scale: 4}, r)
	return r
}
