package storage

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"math"
	"os"
	"slices"
)

// bbolt checksums only its two meta pages. Damage elsewhere can make it recurse
// without end, allocate without bound, or hand out a page that is in use, and
// none of that can be caught afterwards. So its pages are vetted before it
// follows or rewrites them. This file knows their layout (bbolt's format 2).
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
)

// vetting says which pages to look at.
type vetting struct {
	// ids, in order, are about to be written: only the pages that hold them are
	// looked at, and with siblings, those that bbolt may merge them with.
	ids      []uint64
	siblings bool
	// leaves asks for every page. Without it or ids, leaves are left to the
	// checksums of their blocks.
	leaves bool
}

type page []byte

func (p page) u16(at int) int    { return int(binary.NativeEndian.Uint16(p[at:])) }
func (p page) u32(at int) uint64 { return uint64(binary.NativeEndian.Uint32(p[at:])) }
func (p page) u64(at int) uint64 { return binary.NativeEndian.Uint64(p[at:]) }

func (p page) kind() int        { return p.u16(8) }
func (p page) count() int       { return p.u16(10) }
func (p page) overflow() uint64 { return p.u32(12) }

// element returns an element's key, with a leaf's flags and value or a branch's child.
func (p page) element(i int) (key, value []byte, flagsOrChild uint64) {
	at := pageHeader + elementSize*i
	if p.kind() == branchPage {
		return p[at:][p.u32(at):][:p.u32(at+4)], nil, p.u64(at + 8)
	}
	data := p[at:][p.u32(at+4):]
	return data[:p.u32(at+8)], data[p.u32(at+8):][:p.u32(at+12)], p.u32(at)
}

// wellFormed reports whether p is a branch or leaf whose elements lie end to end within it.
func (p page) wellFormed() bool {
	if len(p) < pageHeader || p.overflow() != 0 || p.kind() != leafPage && (p.kind() != branchPage || p.count() == 0) {
		return false
	}
	end := uint64(pageHeader + elementSize*p.count())
	for i := 0; i < p.count() && end <= uint64(len(p)); i++ {
		at := pageHeader + elementSize*i
		start, size := p.u32(at), p.u32(at+4)
		if p.kind() == leafPage {
			start, size = p.u32(at+4), p.u32(at+8)+p.u32(at+12)
		}
		if uint64(at)+start != end {
			return false
		}
		end += size
	}
	return end <= uint64(len(p))
}

// vetter walks the pages of one commit.
type vetter struct {
	vetting
	file    *os.File
	pages   uint64
	claimed []uint64 // a bit for each page
	depth   int      // of the leaves of the bucket being walked, once known
	buffers []page   // one for each depth
}

func vetPages(f *os.File, how vetting) error {
	return Guard(func() error {
		v := &vetter{vetting: how, file: f}
		if meta := v.newestMeta(); meta.u64(48) >= firstCommit {
			v.pages = meta.u64(40)
			v.vetLength()
			v.vetBuckets(meta.u64(16))
			if v.ids == nil {
				v.vetFreelist(meta.u64(32))
			}
		} else if v.pages = meta.u64(40); v.ids == nil {
			v.vetLength()
		}
		return nil
	})
}

// newestMeta insists on both meta pages. bbolt would pass over a damaged one,
// and with it perhaps the last commit.
func (v *vetter) newestMeta() page {
	both := make(page, 2*pageSize)
	if _, err := v.file.ReadAt(both, 0); !errors.Is(err, io.EOF) {
		must(err)
	}
	metas := [2]page{both[pageHeader:][:metaSize], both[pageSize+pageHeader:][:metaSize]}
	if metas[0].u32(0) != boltMagic && metas[1].u32(0) != boltMagic {
		fail(ErrNotDatabase)
	}
	for id, meta := range metas {
		sum := fnv.New64a()
		sum.Write(meta[:metaSize-8])
		if sum.Sum64() != meta.u64(metaSize-8) {
			fail(damaged("its header, page %d, is missing or fails its checksum", id))
		}
		if meta.u32(8) != pageSize {
			fail(ErrNotDatabase)
		}
	}
	if metas[1].u64(48) > metas[0].u64(48) {
		return metas[1]
	}
	return metas[0]
}

func (v *vetter) vetLength() {
	info, err := v.file.Stat()
	must(err)
	if uint64(info.Size())/pageSize < v.pages {
		fail(damaged("it is cut short at %d bytes of %d", info.Size(), v.pages*pageSize))
	}
	v.claimed = make([]uint64, v.pages/64+1)
}

// claim insists that a page has one use.
func (v *vetter) claim(id uint64) {
	if id < 2 || id >= v.pages || v.claimed[id/64]&(1<<(id%64)) != 0 {
		fail(damaged("page %d is out of range or used twice", id))
	}
	v.claimed[id/64] |= 1 << (id % 64)
}

func badPage(id uint64) { fail(damaged("page %d is malformed", id)) }

func (v *vetter) read(id uint64, p page) page {
	v.claim(id)
	_, err := v.file.ReadAt(p, int64(id)*pageSize)
	if must(err); p.u64(0) != id {
		badPage(id)
	}
	return p
}

func (v *vetter) vetBuckets(id uint64) {
	root := v.read(id, make(page, pageSize))
	if !root.wellFormed() {
		badPage(id)
	}
	buckets := map[string]page{}
	for i := range root.count() {
		if name, value, flags := root.element(i); flags == 1 && len(value) >= bucketSize {
			buckets[string(name)] = value
		}
	}
	heads, blocks := buckets[headBucket], buckets[blockBucket]
	if heads != nil {
		vetFormat(heads.u64(8))
	} else if blocks == nil {
		fail(ErrNotDatabase)
	}
	if heads == nil || blocks == nil || root.count() != 2 {
		badPage(id)
	}
	for _, bucket := range []page{heads, blocks} {
		if v.depth = -1; bucket.u64(0) != 0 {
			v.vetTree(bucket.u64(0), 0, 0, math.MaxUint64)
		} else if inline := bucket[bucketSize:]; !inline.wellFormed() || inline.kind() != leafPage || inline.keys(nil, 0, math.MaxUint64) == nil {
			badPage(id)
		}
	}
}

func vetFormat(mark uint64) {
	switch format := uint32(mark); {
	case mark != formatMark(format) || format == 0:
		fail(damaged("its format number is unreadable"))
	case format > Format:
		fail(fmt.Errorf("%w: it has format %d, and this version reads format %d", ErrNewerFormat, format, Format))
	}
}

// keys appends a page's keys, or returns nil unless they ascend from low and stay below high.
func (p page) keys(dst []uint64, low, high uint64) []uint64 {
	for i := range p.count() {
		key, _, flags := p.element(i)
		if len(key) != keySize || p.kind() == leafPage && flags != 0 {
			return nil
		}
		id := binary.BigEndian.Uint64(key)
		if id < low || id >= high {
			return nil
		}
		dst, low = append(dst, id), id+1
	}
	return dst
}

// vetTree vets a page whose keys start at low, unless it is the root, and stay below high.
func (v *vetter) vetTree(id uint64, depth int, low, high uint64) {
	if depth == v.depth && v.ids == nil && !v.leaves {
		v.claim(id)
		return
	}
	if depth == len(v.buffers) {
		v.buffers = append(v.buffers, make(page, pageSize))
	}
	p := v.read(id, v.buffers[depth])
	if !p.wellFormed() {
		badPage(id)
	}
	if v.depth < 0 && p.kind() == leafPage {
		v.depth = depth
	}
	var buffer [pageSize / (elementSize + keySize)]uint64
	keys := p.keys(buffer[:0], low, high)
	if keys == nil || len(keys) == 0 || depth > 0 && keys[0] != low || (p.kind() == leafPage) != (depth == v.depth) {
		badPage(id)
	}
	if p.kind() == leafPage {
		return
	}
	keys = append(keys, high)
	for i := range p.count() {
		if _, _, child := p.element(i); v.wants(keys, i) {
			v.vetTree(child, depth+1, keys[i], keys[i+1])
		}
	}
}

// wants reports whether to vet child i of a branch with those bounds.
func (v *vetter) wants(bounds []uint64, i int) bool {
	if v.ids == nil {
		return true
	}
	low, high := i, i+1
	if v.siblings {
		if low, high = i-1, i+2; low < 0 || high >= len(bounds) {
			return true
		}
	}
	at, _ := slices.BinarySearch(v.ids, bounds[low])
	return at < len(v.ids) && v.ids[at] < bounds[high]
}

func (v *vetter) vetFreelist(id uint64) {
	list := v.read(id, make(page, pageSize))
	for more := range list.overflow() {
		v.claim(id + 1 + more)
	}
	if list.overflow() > 0 {
		list = make(page, (list.overflow()+1)*pageSize)
		_, err := v.file.ReadAt(list, int64(id)*pageSize)
		must(err)
	}
	count, ids := uint64(list.count()), list[pageHeader:]
	if count == math.MaxUint16 { // the real count comes first
		count, ids = ids.u64(0), ids[8:]
	}
	if list.kind() != freelistPage || count > uint64(len(ids)/8) {
		badPage(id)
	}
	for i := range int(count) {
		v.claim(ids.u64(8 * i))
	}
}
