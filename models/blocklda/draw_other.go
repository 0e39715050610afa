//go:build !amd64 || purego

package blocklda

// draw fills b.drawn.
func draw(b *batch) { drawPortable(b) }
