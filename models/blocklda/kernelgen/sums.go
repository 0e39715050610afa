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

// token is the state of one token's pass over its rows.
type token struct {
	doc, term, nextTerm, running Register
	sum                          VecVirtual
}

// sumLanes takes two tokens at a time, whose sums do not wait for each other.
// An odd batch borrows the token that follows it.
func (k kernel) sumLanes() {
	Comment("Running sums by lane of (doc + alpha) * inverse * (term + gamma)")
	gamma, first := k.broadcast("gamma"), GP64()
	XORQ(first, first)
	Label("pair")
	pair := []token{k.newToken(first, 0), k.newToken(first, 1)}
	alphas, inverses := k.load("alpha"), k.load("inverse")
	k.eachVector("sum", func(at func(Register) Mem) {
		alpha, inverse := YMM(), YMM()
		VMOVUPS(at(alphas), alpha)
		VMOVUPS(at(inverses), inverse)
		for _, t := range pair {
			left, right := YMM(), YMM()
			PREFETCHT0(at(t.nextTerm))
			VCVTDQ2PS(at(t.doc), left)
			VCVTDQ2PS(at(t.term), right)
			VADDPS(alpha, left, left)
			VADDPS(gamma, right, right)
			VMULPS(inverse, left, left)
			VMULPS(right, left, left)
			VADDPS(left, t.sum, t.sum)
			VMOVUPS(t.sum, at(t.running))
		}
	})
	slot := GP64()
	IMUL3Q(U32(vectorBytes), first, slot)
	for i, t := range pair {
		VMOVUPS(t.sum, k.laneTotals.Idx(slot, 1).Offset(i*vectorBytes))
	}
	ADDQ(U8(len(pair)), first)
	CMPQ(first, k.field("size"))
	JB(LabelRef("pair"))
}

// newToken returns the batch's token first+i.
func (k kernel) newToken(first Register, i int) token {
	running := GP64()
	LEAQ(Mem{Base: first, Disp: i}, running)
	IMULQ(k.stride(), running)
	LEAQ(Mem{Base: k.load("running"), Index: running, Scale: 4}, running)
	ahead := Load(k.batch.Field("size"), GP64())
	ADDQ(first, ahead)
	return token{
		nextTerm: k.row("termCounts", "terms", ahead, i),
		doc:      k.row("docCounts", "docs", first, i), term: k.row("termCounts", "terms", first, i),
		running: running, sum: zero(),
	}
}

// row returns the address of counts[starts[first+i]].
func (k kernel) row(counts, starts string, first Register, i int) Register {
	r := GP64()
	MOVL(Mem{Base: k.load(starts), Index: first, Scale: 4, Disp: 4 * i}, r.As32())
	LEAQ(Mem{Base: k.load(counts), Index: r, Scale: 4}, r)
	return r
}
