package storage

import (
	"context"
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

// vetter walks the pages of one commit. Its methods fail on damage.
type vetter struct {
	ctx      context.Context
	file     *os.File
	pages    uint64
	freelist uint64
	blocks   uint64     // the root of the blocks' bucket; 0 if that has no page of its own
	claimed  []uint64   // a bit for each page
	buffers  []page     // one for each depth
	keys     [][]uint64 // likewise
}

// selection says which of a bucket's pages to vet.
type selection struct {
	// ids, in order, limits the walk to the pages that hold them, and with
	// siblings, those that bbolt may merge them with.
	ids      []uint64
	siblings bool
	// skipLeaves leaves those to the checksums of their blocks.
	skipLeaves bool
}

// vet vets the header of a file and then calls more.
func vet(ctx context.Context, f *os.File, more func(*vetter)) error {
	return Guard(func() error {
		v := &vetter{ctx: ctx, file: f}
		meta := v.newestMeta()
		v.pages, v.freelist = meta.u64(metaPages), meta.u64(metaFreelist)
		v.vetLength()
		if meta.u64(metaCommit) >= firstCommit {
			v.vetBuckets(meta.u64(metaRoot))
		}
		more(v)
		return nil
	})
}

// vetUses makes sure that no page has two uses.
func (v *vetter) vetUses(which selection) {
	v.vetBlocks(which)
	v.vetFreelist()
}

// newestMeta insists on both meta pages. bbolt would pass over a damaged one,
// and with it perhaps the last commit.
func (v *vetter) newestMeta() page {
	metas := [2]page{make(page, metaSize), make(page, metaSize)}
	for id, meta := range metas {
		if _, err := v.file.ReadAt(meta, int64(id)*pageSize+pageHeader); !errors.Is(err, io.EOF) {
			must(err)
		}
	}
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
	if v.claim(id); p.u64(0) == id {
		return p // from the last walk
	}
	_, err := v.file.ReadAt(p, int64(id)*pageSize)
	if must(err); p.u64(0) != id {
		clear(p)
		badPage(id)
	}
	return p
}

func (v *vetter) vetBuckets(id uint64) {
	root := v.read(id, v.buffer(0))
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
	v.blocks = bucketRoot(blocks, id)
	v.walk(bucketRoot(heads, id), selection{})
}

// bucketRoot returns a bucket's root page, or 0 if its content is inline, and then vets that.
func bucketRoot(bucket page, within uint64) uint64 {
	if inline := bucket[bucketSize:]; bucket.u64(0) == 0 && (inline.keys(nil, 0, math.MaxUint64) == nil || inline.kind() != leafPage) {
		badPage(within)
	}
	return bucket.u64(0)
}

func vetFormat(mark uint64) {
	switch format := uint32(mark); {
	case mark != formatMark(format) || format == 0:
		fail(damaged("its format number is unreadable"))
	case format > Format:
		fail(fmt.Errorf("%w: it has format %d, and this version reads format %d", ErrNewerFormat, format, Format))
	}
}

func (v *vetter) vetBlocks(which selection) { v.walk(v.blocks, which) }

// fetch vets the way to one block, and returns what is stored there until the next call.
func (v *vetter) fetch(id uint64) []byte {
	clear(v.claimed)
	w := pageWalk{v, selection{ids: []uint64{id}}, -1}
	if w.visit(v.blocks, 0, 0, math.MaxUint64); w.leafDepth < 0 {
		return nil
	}
	return v.buffers[w.leafDepth].value(id)
}

func (v *vetter) walk(root uint64, which selection) {
	if root != 0 {
		(&pageWalk{v, which, -1}).visit(root, 0, 0, math.MaxUint64)
	}
}

func (v *vetter) buffer(depth int) page {
	if depth == len(v.buffers) {
		v.buffers = append(v.buffers, make(page, pageSize))
		v.keys = append(v.keys, make([]uint64, pageSize/(elementSize+keySize)+1))
	}
	return v.buffers[depth]
}

// pageWalk is one walk down a bucket.
type pageWalk struct {
	*vetter
	selection
	leafDepth int // once known
}

// visit vets a page whose keys start at low, unless it is the root, and stay below high.
func (w *pageWalk) visit(id uint64, depth int, low, high uint64) {
	must(w.ctx.Err())
	p := w.read(id, w.buffer(depth))
	isLeaf := p.kind() == leafPage
	if w.leafDepth < 0 && isLeaf {
		w.leafDepth = depth
	}
	keys := p.keys(w.keys[depth][:0], low, high)
	if keys == nil || depth > 0 && keys[0] != low || isLeaf != (depth == w.leafDepth) {
		badPage(id)
	}
	if depth == 0 && w.ids != nil && w.ids[0] < keys[0] { // new blocks come after all others
		badPage(id)
	}
	keys = append(keys, high)
	for i := 0; i < p.count() && !isLeaf; i++ {
		if w.skipLeaves && depth+1 == w.leafDepth {
			w.claim(p.child(i))
		} else if w.wants(keys, i) {
			w.visit(p.child(i), depth+1, keys[i], keys[i+1])
		}
	}
}

// wants reports whether to vet child i of a branch with those bounds.
func (s selection) wants(bounds []uint64, i int) bool {
	if s.ids == nil {
		return true
	}
	low, high := i, i+1
	if s.siblings {
		if low, high = i-1, i+2; low < 0 || high >= len(bounds) {
			return true
		}
	}
	at, _ := slices.BinarySearch(s.ids, bounds[low])
	return at < len(s.ids) && s.ids[at] < bounds[high]
}

func (v *vetter) vetFreelist() {
	id := v.freelist
	list := v.read(id, v.buffer(0))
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
