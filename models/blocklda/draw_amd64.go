//go:build !purego

package blocklda

import "golang.org/x/sys/cpu"

// draw moves the tokens of b to new topics.
func draw(b *batch) {
	if cpu.X86.HasAVX2 {
		drawAVX2(b)
	} else {
		drawPortable(b)
	}
}

// drawAVX2 is drawPortable in assembly, which kernelgen writes.
//
//go:noescape
func drawAVX2(b *batch)
