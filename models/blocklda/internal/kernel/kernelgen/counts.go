package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// removeTokens takes the tokens out of the counts.
func (k kernel) removeTokens() {
	Comment("Take the tokens out of the counts")
	change := GP32()
	MOVL(k.field("step"), change)
	NEGL(change)
	k.count("remove", change, func(token, topic GPVirtual, stored Mem) { MOVWLZX(stored, topic.As32()) })
}

// addTokens stores the drawn topics, and counts the tokens under them.
func (k kernel) addTokens() {
	Comment("Count the tokens under their new topics")
	change := GP32()
	MOVL(k.field("step"), change)
	k.count("add", change, func(token, topic GPVirtual, stored Mem) {
		MOVL(k.drawn.Idx(token, 4), topic.As32())
		MOVW(topic.As16(), stored)
	})
}

// count adds change to each token's counts of the topic that choose loads.
func (k kernel) count(label string, change Register, choose func(token, topic GPVirtual, stored Mem)) {
	step, token, topic := XMM(), GP64(), GP64()
	VMOVD(change, step)
	VCVTDQ2PS(step, step)
	topics, totals := k.load("topics"), k.load("totals")
	rows := [][2]Register{{k.load("docCounts"), k.load("docs")}, {k.load("termCounts"), k.load("terms")}}
	XORQ(token, token)
	Label(label)
	choose(token, topic, Mem{Base: topics, Index: token, Scale: 2})
	for _, row := range rows {
		at, sum := GP64(), XMM()
		MOVL(Mem{Base: row[1], Index: token, Scale: 4}, at.As32())
		ADDQ(topic, at)
		cell := Mem{Base: row[0], Index: at, Scale: 4}
		VADDSS(cell, step, sum)
		VMOVSS(sum, cell)
	}
	ADDL(change, Mem{Base: totals, Index: topic, Scale: 4})
	INCQ(token)
	CMPQ(token, k.size())
	JB(LabelRef(label))
}
