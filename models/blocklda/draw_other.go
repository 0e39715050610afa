//go:build !amd64 || purego

package blocklda

// draw moves the tokens of b to new topics.
func draw(b *batch) { drawPortable(b) }
