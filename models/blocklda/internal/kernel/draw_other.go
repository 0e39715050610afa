//go:build !amd64 || purego

package kernel

// draw moves the tokens of k's batch to new topics.
func draw(k *Kernel) { drawPortable(k) }
