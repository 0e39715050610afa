// Command kernelgen writes the AVX2 twin of package kernel's drawPortable. It is a
// module of its own so that avo stays out of users' builds.
package main

import (
	"log"
	"os"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const (
	lanes       = 8
	batchSize   = 16
	vectorBytes = 4 * lanes
	alphaOffset = 4 * 2048 // of the row α in kernel.factors, after MaxTopics inverses
	lessOrEqual = 2        // a predicate of VCMPPS
)

// kernel holds what lasts throughout.
type kernel struct {
	batch    gotypes.Component
	rowBytes Mem
	// laneTotals holds the last vector of each token's running sums.
	laneTotals Mem
	// drawn holds the new topics.
	drawn Mem
}

func main() {
	// The layout of a Kernel is read from its source, in the main module.
	if err := os.Chdir(".."); err != nil {
		log.Fatal(err)
	}
	Package(".")
	ConstraintExpr("!purego")
	Implement("drawAVX2")
	k := kernel{
		batch:      Dereference(Param("k")),
		laneTotals: AllocLocal(batchSize * vectorBytes),
		drawn:      AllocLocal(4 * batchSize),
		rowBytes:   AllocLocal(8),
	}
	rowBytes := GP64()
	IMUL3Q(U8(4), k.stride(), rowBytes)
	MOVQ(rowBytes, k.rowBytes)

	k.removeTokens()
	k.invertTotals()
	k.sumLanes()
	k.search()
	k.addTokens()
	VZEROUPPER()
	RET()
	Generate()
}

func address(c gotypes.Component) Mem {
	basic, err := c.Resolve()
	if err != nil {
		log.Fatal(err)
	}
	return basic.Addr
}

// field addresses a number in the batch.
func (k kernel) field(name string) Mem { return address(k.batch.Field(name)) }

// item addresses an element of an array in the batch.
func (k kernel) item(name string, i int) Mem { return address(k.batch.Field(name).Index(i)) }

// stride addresses the length of a row.
func (k kernel) stride() Mem { return address(k.batch.Field("totals").Len()) }

// size addresses the number of tokens.
func (k kernel) size() Mem { return address(k.batch.Field("topics").Len()) }

// base addresses a slice's pointer.
func (k kernel) base(name string) Mem { return address(k.batch.Field(name).Base()) }

// load returns the address of a slice's items.
func (k kernel) load(name string) Register { return Load(k.batch.Field(name).Base(), GP64()) }

// factors returns the address of the row of inverses, which the row α follows.
func (k kernel) factors() Register { return Load(k.batch.Field("factors"), GP64()) }

func (k kernel) broadcast(name string) VecVirtual {
	v := YMM()
	VBROADCASTSS(k.field(name), v)
	return v
}

func splat(value Op) VecVirtual {
	r, v := GP32(), YMM()
	MOVL(value, r)
	VMOVD(r, v.AsX())
	VPBROADCASTD(v.AsX(), v)
	return v
}

func zero() VecVirtual {
	v := YMM()
	VPXOR(v, v, v)
	return v
}

func at(row, offset Register) Mem { return Mem{Base: row, Index: offset, Scale: 1} }
