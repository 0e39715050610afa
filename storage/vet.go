package storage

import (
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
// follows or rewrites them.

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
		meta := v.newestMeta()
		v.pages = meta.u64(metaPages)
		v.vetLength()
		if meta.u64(metaCommit) >= firstCommit {
			v.vetBuckets(meta.u64(metaRoot))
		}
		if v.ids == nil {
			v.vetFreelist(meta.u64(metaFreelist))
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
		sum.Write(meta[:metaChecksum])
		if sum.Sum64() != meta.u64(metaChecksum) {
			fail(damaged("its header, page %d, is missing or fails its checksum", id))
		}
		if meta.u32(metaPageSize) != pageSize {
			fail(ErrNotDatabase)
		}
	}
	if metas[1].u64(metaCommit) > metas[0].u64(metaCommit) {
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
		badPage(id)
	}
	v.claimed[id/64] |= 1 << (id % 64)
}

func badPage(id uint64) { fail(damaged("page %d is malformed, out of range or used twice", id)) }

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
	if root.kind() != leafPage && root.kind() != branchPage || pageHeader+elementSize*root.count() > pageSize {
		badPage(id)
	}
	buckets := map[string]page{}
	for i := range root.count() {
		if name, value := root.bucket(i); name != nil {
			buckets[string(name)] = value
		}
	}
	heads, blocks := buckets[headBucket], buckets[blockBucket]
	if heads != nil {
		vetFormat(heads.u64(8))
	} else if blocks == nil {
		fail(ErrNotDatabase)
	}
	if heads == nil || blocks == nil || root.count() != 2 || root.kind() != leafPage || root.overflow() != 0 {
		badPage(id)
	}
	for _, bucket := range []page{heads, blocks} {
		if v.depth = -1; bucket.u64(0) != 0 {
			v.vetTree(bucket.u64(0), 0, 0, math.MaxUint64)
		} else if inline := bucket[bucketSize:]; inline.keys(nil, 0, math.MaxUint64) == nil || inline.kind() != leafPage {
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

// vetTree vets a page whose keys start at low, unless it is the root, and stay below high.
func (v *vetter) vetTree(id uint64, depth int, low, high uint64) {
	if depth == len(v.buffers) {
		v.buffers = append(v.buffers, make(page, pageSize))
	}
	p := v.read(id, v.buffers[depth])
	if v.depth < 0 && p.kind() == leafPage {
		v.depth = depth
	}
	var buffer [pageSize / (elementSize + keySize)]uint64
	keys := p.keys(buffer[:0], low, high)
	if keys == nil || depth > 0 && keys[0] != low || (p.kind() == leafPage) != (depth == v.depth) {
		badPage(id)
	}
	if p.kind() == leafPage {
		return
	}
	keys = append(keys, high)
	for i := range p.count() {
		if depth+1 == v.depth && v.ids == nil && !v.leaves {
			v.claim(p.child(i))
		} else if v.wants(keys, i) {
			v.vetTree(p.child(i), depth+1, keys[i], keys[i+1])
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
