package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// group is the search of eight tokens, one in each element of its vectors.
// Elements past the batch's size search stale sums, harmlessly.
type group struct {
	first         int
	topic, target VecVirtual
}

func (k kernel) search() {
	var groups []group
	for first := 0; first < batchSize; first += lanes {
		groups = append(groups, k.pickLanes(first))
	}
	k.searchLanes(groups)
	last := k.broadcast("lastTopic")
	for _, g := range groups {
		VPMINUD(last, g.topic, g.topic)
		VMOVDQU(g.topic, k.drawn.Offset(4*g.first))
	}
}

// pickLanes sets each topic to the first of a lane drawn in proportion to its
// total, and each target to what is left of the draw.
func (k kernel) pickLanes(first int) group {
	Commentf("Pick a lane for tokens %d to %d", first, first+lanes-1)
	ends := append(k.transpose(first, 0), k.transpose(first, 4)...)
	for lane := 1; lane < lanes; lane++ {
		VADDPS(ends[lane-1], ends[lane], ends[lane])
	}
	target := YMM()
	VMOVDQU(k.item("random", first), target)
	VMOVDQU(xorshift(target), k.item("random", first))
	VPSRLD(U8(8), target, target)
	VCVTDQ2PS(target, target)
	VMULPS(splat(U32(math.Float32bits(0x1p-24))), target, target)
	VMULPS(ends[lanes-1], target, target)

	topic, passed := zero(), zero()
	for _, end := range ends[:lanes-1] {
		reached := YMM()
		VCMPPS(U8(lessOrEqual), target, end, reached)
		VPSUBD(reached, topic, topic)
		VPAND(end, reached, reached)
		VPMAXUD(reached, passed, passed)
	}
	VSUBPS(passed, target, target)
	return group{first, topic, target}
}

func xorshift(x VecVirtual) VecVirtual {
	next, shifted := YMM(), YMM()
	VPSLLD(U8(13), x, shifted)
	VPXOR(shifted, x, next)
	VPSRLD(U8(17), next, shifted)
	VPXOR(shifted, next, next)
	VPSLLD(U8(5), next, shifted)
	VPXOR(shifted, next, next)
	return next
}

// transpose returns four vectors: the totals of lane to lane+3 for eight tokens.
func (k kernel) transpose(first, lane int) []VecVirtual {
	var rows, pairs, columns [4]VecVirtual
	for i := range rows {
		rows[i], pairs[i], columns[i] = YMM(), YMM(), YMM()
		at := k.laneTotals.Offset((first+i)*vectorBytes + 4*lane)
		VBROADCASTF128(at, rows[i])
		VINSERTF128(U8(1), at.Offset(4*vectorBytes), rows[i], rows[i])
	}
	for i := range 2 {
		VUNPCKLPS(rows[2*i+1], rows[2*i], pairs[i])
		VUNPCKHPS(rows[2*i+1], rows[2*i], pairs[2+i])
	}
	for i := range 2 {
		VUNPCKLPD(pairs[2*i+1], pairs[2*i], columns[2*i])
		VUNPCKHPD(pairs[2*i+1], pairs[2*i], columns[2*i+1])
	}
	return columns[:]
}

// searchLanes moves each topic down its lane by binary search.
func (k kernel) searchLanes(groups []group) {
	Comment("Search within the lanes")
	rowStarts := k.rowStarts(groups)
	running, left := k.load("running"), GP64()
	MOVQ(k.rowBytes, left)
	SHRQ(U8(5), left)
	Label("halve")
	half := GP64()
	MOVQ(left, half)
	SHRQ(U8(1), half)
	JZ(LabelRef("found"))
	SUBQ(half, left)
	SHLQ(U8(3), half)
	step, probe := splat(half.As32()), GP64()
	LEAQ(Mem{Base: running, Index: half, Scale: 4, Disp: -vectorBytes}, probe)
	for i, g := range groups {
		index, mask, sum := YMM(), zero(), zero()
		VPADDD(rowStarts[i], g.topic, index)
		VPCMPEQD(mask, mask, mask)
		VGATHERDPS(mask, Mem{Base: probe, Index: index, Scale: 4}, sum)
		VCMPPS(U8(lessOrEqual), g.target, sum, sum)
		VPAND(step, sum, sum)
		VPADDD(sum, g.topic, g.topic)
	}
	JMP(LabelRef("halve"))
	Label("found")
}

// rowStarts returns the index in running of each token's row.
func (k kernel) rowStarts(groups []group) []VecVirtual {
	tokens := GLOBL("tokenNumbers", RODATA|NOPTR)
	for token := range batchSize {
		DATA(4*token, U32(token))
	}
	stride := YMM()
	VPBROADCASTD(k.stride(), stride)
	var starts []VecVirtual
	for _, g := range groups {
		v := YMM()
		VPMULLD(tokens.Offset(4*g.first), stride, v)
		starts = append(starts, v)
	}
	return starts
}
