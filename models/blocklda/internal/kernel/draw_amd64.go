//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

// draw moves the tokens of k's batch to new topics.
func draw(k *Kernel) {
	if cpu.X86.HasAVX2 {
		drawAVX2(k)
	} else {
		drawPortable(k)
	}
}

// drawAVX2 is drawPortable in assembly, which kernelgen writes.
//
//go:noescape
func drawAVX2(k *Kernel)
