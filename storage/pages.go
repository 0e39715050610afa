package storage

import "encoding/binary"

// The layout of bbolt's pages, in its format 2.
const (
	pageSize    = 4096
	pageHeader  = 16 // id, kind, count, overflow
	elementSize = 16
	bucketSize  = 16 // root page, sequence
	metaSize    = 64
	boltMagic   = 0xED0CDAED
	// firstCommit is the number of the first transaction after a file's creation.
	firstCommit = 2

	branchPage   = 0x01
	leafPage     = 0x02
	freelistPage = 0x10
	bucketFlag   = 0x01
)

// The offsets of a meta page's fields, after its header.
const (
	metaPageSize = 8
	metaRoot     = 16
	metaFreelist = 32
	metaPages    = 40
	metaCommit   = 48
	metaChecksum = 56
)

type page []byte

func (p page) u16(at int) int    { return int(binary.NativeEndian.Uint16(p[at:])) }
func (p page) u32(at int) uint64 { return uint64(binary.NativeEndian.Uint32(p[at:])) }
func (p page) u64(at int) uint64 { return binary.NativeEndian.Uint64(p[at:]) }

func (p page) kind() int        { return p.u16(8) }
func (p page) count() int       { return p.u16(10) }
func (p page) overflow() uint64 { return p.u32(12) }

// bucket returns the name and value of an element of a leaf page that lists
// buckets, or nils if it is malformed.
func (p page) bucket(i int) (name, value []byte) {
	at := pageHeader + elementSize*i
	start, nameSize, valueSize := uint64(at)+p.u32(at+4), p.u32(at+8), p.u32(at+12)
	if p.u32(at) != bucketFlag || valueSize < bucketSize || start+nameSize+valueSize > uint64(len(p)) {
		return nil, nil
	}
	return p[start:][:nameSize], p[start+nameSize:][:valueSize]
}

// value returns what a vetted leaf holds under id, or nil.
func (p page) value(id uint64) []byte {
	for at := pageHeader; at < pageHeader+elementSize*p.count(); at += elementSize {
		if entry := p[at:][p.u32(at+4):]; binary.BigEndian.Uint64(entry) == id {
			return entry[keySize:][:p.u32(at+12)]
		}
	}
	return nil
}

// child returns the page that an element of a branch leads to.
func (p page) child(i int) uint64 { return p.u64(pageHeader + elementSize*i + 8) }

// keys appends the keys of a branch or leaf. It returns nil unless there are
// some, they ascend from low and stay below high, and the elements lie end to
// end within the page.
func (p page) keys(dst []uint64, low, high uint64) []uint64 {
	if len(p) < pageHeader || p.overflow() != 0 || p.kind() != leafPage && p.kind() != branchPage || p.count() == 0 {
		return nil
	}
	elements, isLeaf := pageHeader+elementSize*p.count(), p.kind() == leafPage
	for at, start := pageHeader, uint64(elements); at < elements; at += elementSize {
		if start+keySize > uint64(len(p)) {
			return nil
		}
		element, id := p[at:at+elementSize], binary.BigEndian.Uint64(p[start:])
		offset, size, end := element.u32(0), element.u32(4), start+keySize
		if isLeaf {
			offset, size, end = element.u32(4), element.u32(8)|element.u32(0)<<32, end+element.u32(12) // no flags
		}
		if uint64(at)+offset != start || size != keySize || end > uint64(len(p)) || id < low || id >= high {
			return nil
		}
		dst, low, start = append(dst, id), id+1, end
	}
	return dst
}
