package pager

import "encoding/binary"

// The layout of bbolt's pages, in its format 2.
const (
	pageSize    = 4096
	pageHeader  = 16 // id, kind, count, overflow
	elementSize = 16
	bucketSize  = 16 // root page, sequence

	branchPage   = 0x01
	leafPage     = 0x02
	freelistPage = 0x10
	bucketFlag   = 0x01
)

// page is a page of bbolt's, or a part of one. A branch or leaf has a header,
// an array of elements, and then the keys and values at the offsets in those.
type page []byte

func (p page) u16(at int) int    { return int(binary.NativeEndian.Uint16(p[at:])) }
func (p page) u32(at int) uint64 { return uint64(binary.NativeEndian.Uint32(p[at:])) }
func (p page) u64(at int) uint64 { return binary.NativeEndian.Uint64(p[at:]) }

func (p page) id() uint64       { return p.u64(0) }
func (p page) kind() int        { return p.u16(8) }
func (p page) count() int       { return p.u16(10) }
func (p page) overflow() uint64 { return p.u32(12) }

// bucket returns the name and value of an element of a leaf page that lists
// buckets, or nils if it is malformed.
func (p page) bucket(i int) (name, value []byte) {
	at := pageHeader + elementSize*i
	start := uint64(at) + p.u32(at+4)
	nameSize := p.u32(at + 8)
	valueSize := p.u32(at + 12)
	if p.u32(at) != bucketFlag || valueSize < bucketSize || start+nameSize+valueSize > uint64(len(p)) {
		return nil, nil
	}
	return p[start:][:nameSize], p[start+nameSize:][:valueSize]
}

// value returns what a verified leaf holds under id, or nil.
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
	isLeaf := p.kind() == leafPage
	elementsEnd := pageHeader + elementSize*p.count()
	start := uint64(elementsEnd) // of the next key
	for at := pageHeader; at < elementsEnd; at += elementSize {
		end := start + keySize
		if end > uint64(len(p)) {
			return nil
		}
		element := p[at : at+elementSize]
		offset := element.u32(0)
		size := element.u32(4)
		if isLeaf {
			if flags := element.u32(0); flags != 0 {
				return nil
			}
			offset = element.u32(4)
			size = element.u32(8)
			end += element.u32(12)
		}
		id := binary.BigEndian.Uint64(p[start:])
		if uint64(at)+offset != start || size != keySize || end > uint64(len(p)) || id < low || id >= high {
			return nil
		}
		dst = append(dst, id)
		low = id + 1
		start = end
	}
	return dst
}
