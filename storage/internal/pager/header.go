package pager

import (
	"encoding/binary"
	"errors"
	"hash/fnv"
	"io"
	"os"
	"slices"
)

// The offsets of the fields of a header, which bbolt calls a meta page.
const (
	headerID       = 0
	headerMagic    = pageHeader + 0
	headerPageSize = pageHeader + 8
	headerRoot     = pageHeader + 16
	headerFreelist = pageHeader + 32
	headerPages    = pageHeader + 40
	headerCommit   = pageHeader + 48
	headerChecksum = pageHeader + 56
	headerSize     = pageHeader + 64
)

const (
	boltMagic = 0xED0CDAED
	// firstCommit is the number of the first transaction after a file's creation.
	firstCommit = 2
)

// header is the start of page 0 or 1. A commit with an even number writes the
// first, and one with an odd number the second.
type header struct{ page }

func (h header) root() uint64     { return h.u64(headerRoot) }
func (h header) freelist() uint64 { return h.u64(headerFreelist) }
func (h header) pages() uint64    { return h.u64(headerPages) }
func (h header) commit() uint64   { return h.u64(headerCommit) }

func (h header) checksum() uint64 {
	sum := fnv.New64a()
	sum.Write(h.page[headerMagic:headerChecksum])
	return sum.Sum64()
}

func (h header) intact() bool { return h.checksum() == h.u64(headerChecksum) }

// with returns a copy of h in which one field has another value.
func (h header) with(field int, value uint64) header {
	changed := header{slices.Clone(h.page)}
	binary.NativeEndian.PutUint64(changed.page[field:], value)
	return changed
}

// sealedAs returns a copy of h that is ready to be stored as page id.
func (h header) sealedAs(id int) header {
	return h.with(headerID, uint64(id)).with(headerChecksum, h.checksum())
}

// readHeaders refuses a file that is not bbolt's, or has pages of another size.
func readHeaders(file *os.File) (headers [2]header, err error) {
	for id := range headers {
		h := header{make(page, headerSize)}
		if _, err := file.ReadAt(h.page, int64(id)*pageSize); err != nil && !errors.Is(err, io.EOF) {
			return headers, err
		}
		if h.intact() && h.u32(headerPageSize) != pageSize {
			return headers, ErrNotDatabase
		}
		headers[id] = h
	}
	if headers[0].u32(headerMagic) != boltMagic && headers[1].u32(headerMagic) != boltMagic {
		return headers, ErrNotDatabase
	}
	return headers, nil
}

// newestHeader insists on both headers. bbolt would pass over a damaged one,
// and with it perhaps the last commit.
func newestHeader(file *os.File) (header, error) {
	headers, err := readHeaders(file)
	if err != nil {
		return header{}, err
	}
	for id, h := range headers {
		if !h.intact() {
			return header{}, badHeader(id)
		}
	}
	return newer(headers), nil
}

func newer(headers [2]header) header {
	if headers[1].commit() > headers[0].commit() {
		return headers[1]
	}
	return headers[0]
}

func badHeader(id int) error {
	return Damaged("its header, page %d, is missing or fails its checksum", id)
}
