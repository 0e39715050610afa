//go:build (amd64 || arm64) && !purego

package prefetch

import "unsafe"

// lines prefetches the cache lines that hold size bytes from start, and at least one.
//
//go:noescape
func lines(start unsafe.Pointer, size uintptr)
