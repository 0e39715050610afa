// Package prefetch asks the processor for memory that will soon be read.
//
// A lookup in a large graph spends most of its time waiting for memory. Reads
// that depend on each other wait in turn, but prefetched ones overlap with each
// other and with the work between them. A prefetch is only a hint: it cannot
// fault, and on other processors than amd64 and arm64 it does nothing.
package prefetch

import "unsafe"

// Value prefetches *p.
func Value[T any](p *T) { lines(unsafe.Pointer(p), unsafe.Sizeof(*p)) }

// From prefetches size bytes from p on, which may reach beyond *p.
func From[T any](p *T, size uintptr) { lines(unsafe.Pointer(p), size) }

// Text prefetches the start of s. The processor follows a longer text by itself.
func Text(s string) {
	const most = 128
	if s != "" {
		lines(unsafe.Pointer(unsafe.StringData(s)), uintptr(min(len(s), most)))
	}
}
