package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func (k kernel) invertTotals() {
	Comment("inverse = 1 / (totals + mass)")
	totals, mass := k.load("totals"), k.load("mass")
	inverse := k.factors()
	one := splat(U32(math.Float32bits(1)))
	v := YMM()
	offset := GP64()
	XORQ(offset, offset)
	Label("invert")
	VCVTDQ2PS(at(totals, offset), v)
	VADDPS(at(mass, offset), v, v)
	VDIVPS(v, one, v)
	VMOVUPS(v, at(inverse, offset))
	ADDQ(U8(vectorBytes), offset)
	CMPQ(offset, k.rowBytes)
	JB(LabelRef("invert"))
}

// pass is the way of two tokens over their rows. Their sums do not wait for each other.
type pass struct {
	tokens          []token
	gamma           VecVirtual
	factors, offset Register
}

type token struct {
	doc, term, running Register
	// ahead holds the rows of the token in the same place of the next batch.
	ahead []Register
	sum   VecVirtual
}

// sumLanes takes two tokens at a time. An odd batch borrows the token that follows it.
func (k kernel) sumLanes() {
	Comment("Running sums by lane of (doc + alpha) * inverse * (term + gamma)")
	p := pass{gamma: k.broadcast("gamma"), offset: GP64()}
	first := GP64()
	lastVector := AllocLocal(8)
	MOVQ(k.rowBytes, first)
	SUBQ(U8(vectorBytes), first)
	MOVQ(first, lastVector)
	XORQ(first, first)
	Label("pair")
	p.tokens = []token{k.newToken(first, 0), k.newToken(first, 1)}
	p.factors = k.factors()
	XORQ(p.offset, p.offset)
	Label("line") // a cache line holds two vectors
	p.prefetch()
	p.addVector(0)
	CMPQ(p.offset, lastVector)
	JAE(LabelRef("summed"))
	p.addVector(vectorBytes)
	ADDQ(U8(2*vectorBytes), p.offset)
	CMPQ(p.offset, lastVector)
	JBE(LabelRef("line"))
	Label("summed")
	slot := GP64()
	IMUL3Q(U32(vectorBytes), first, slot)
	for i, t := range p.tokens {
		VMOVUPS(t.sum, k.laneTotals.Idx(slot, 1).Offset(i*vectorBytes))
	}
	ADDQ(U8(len(p.tokens)), first)
	CMPQ(first, k.size())
	JB(LabelRef("pair"))
}

func (p pass) prefetch() {
	for _, t := range p.tokens {
		for _, row := range t.ahead {
			PREFETCHT0(at(row, p.offset))
		}
	}
}

// addVector takes in the vector that lies so many bytes past the offset.
func (p pass) addVector(past int) {
	of := func(row Register) Mem { return at(row, p.offset).Offset(past) }
	inverse, alpha := YMM(), YMM()
	VMOVUPS(of(p.factors), inverse)
	VMOVUPS(of(p.factors).Offset(alphaOffset), alpha)
	for _, t := range p.tokens {
		left, right := YMM(), YMM()
		VADDPS(of(t.doc), alpha, left)
		VADDPS(of(t.term), p.gamma, right)
		VMULPS(inverse, left, left)
		VMULPS(right, left, left)
		VADDPS(left, t.sum, t.sum)
		VMOVUPS(t.sum, of(t.running))
	}
}

// newToken returns the batch's token first+i.
func (k kernel) newToken(first Register, i int) token {
	running := GP64()
	LEAQ(Mem{Base: first, Disp: i}, running)
	IMULQ(k.rowBytes, running)
	ADDQ(k.base("running"), running)
	next := GP64()
	MOVQ(k.size(), next)
	ADDQ(first, next)
	return token{
		ahead: []Register{k.row("docCounts", "docs", next, i), k.row("termCounts", "terms", next, i)},
		doc:   k.row("docCounts", "docs", first, i), term: k.row("termCounts", "terms", first, i),
		running: running, sum: zero(),
	}
}

// row returns the address of counts[starts[first+i]].
func (k kernel) row(counts, starts string, first Register, i int) Register {
	r := GP64()
	MOVQ(k.base(starts), r)
	MOVL(Mem{Base: r, Index: first, Scale: 4, Disp: 4 * i}, r.As32())
	SHLQ(U8(2), r)
	ADDQ(k.base(counts), r)
	return r
}
