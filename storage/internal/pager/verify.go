package pager

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"os"
	"slices"
)

// verifier walks the pages of one commit.
//
// bbolt checksums only its two headers. Damage elsewhere can make it recurse
// without end, allocate without bound, or hand out a page that is in use, and
// none of that can be caught afterwards. So its pages are verified before it
// follows or rewrites them: each is well formed, its keys lie within the bounds
// that its parent gives, and no page has two uses.
type verifier struct {
	ctx    context.Context
	file   *os.File
	header header

	format  uint32
	head    []byte // with its checksum
	blocks  uint64 // the root page of the blocks' bucket; 0 if that is empty
	claimed []uint64
	buffers []page     // one for each depth
	keys    [][]uint64 // likewise
}

// selection says which of a bucket's pages to verify. The zero value means all.
type selection struct {
	// ids, in order, limits the walk to the pages that hold them, and with
	// siblings, those that bbolt may merge them with.
	ids      []uint64
	siblings bool
	// skipLeaves leaves those to the checksums of their blocks.
	skipLeaves bool
}

// newVerifier starts on the last commit. The caller keeps f.os from being closed.
func (f *File) newVerifier(ctx context.Context) (*verifier, error) {
	if f.recovered != nil {
		return verifyCommit(ctx, f.os, *f.recovered)
	}
	h, err := newestHeader(f.os)
	if err != nil {
		return nil, err
	}
	return verifyCommit(ctx, f.os, h)
}

// verifyCommit verifies the file's length, the list of buckets and the head's page.
func verifyCommit(ctx context.Context, file *os.File, h header) (*verifier, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if uint64(info.Size())/pageSize < h.pages() {
		return nil, Damaged("it is cut short at %d bytes of %d", info.Size(), h.pages()*pageSize)
	}
	v := &verifier{ctx: ctx, file: file, header: h, claimed: make([]uint64, h.pages()/64+1)}
	if h.commit() < firstCommit {
		return v, nil
	}
	return v, v.verifyBuckets(h.root())
}

// readHead returns the head if it is this commit's. It is empty before the first commit.
func (v *verifier) readHead() (Head, error) {
	if v.header.commit() < firstCommit {
		return Head{}, nil
	}
	if len(v.head) < headSumSize || !bytes.Equal(v.head[:headSumSize], headSum(v.header.commit(), v.head[headSumSize:])) {
		return Head{}, Damaged("its head fails its checksum")
	}
	return Head{v.format, bytes.Clone(v.head[headSumSize:])}, nil
}

// verifyAllocation makes sure that no page has two uses.
func (v *verifier) verifyAllocation(which selection) error {
	if err := v.walk(v.blocks, which); err != nil {
		return err
	}
	return v.verifyFreelist(v.header.freelist())
}

func badPage(id uint64) error { return Damaged("page %d is malformed, out of range or used twice", id) }

func (v *verifier) isClaimed(id uint64) bool { return v.claimed[id/64]&(1<<(id%64)) != 0 }

// claim records a page's one use.
func (v *verifier) claim(id uint64) error {
	if id < 2 || id >= v.header.pages() || v.isClaimed(id) {
		return badPage(id)
	}
	v.claimed[id/64] |= 1 << (id % 64)
	return nil
}

// read claims a page, and returns it in the buffer of that depth.
func (v *verifier) read(id uint64, depth int) (page, error) {
	if err := v.claim(id); err != nil {
		return nil, err
	}
	if depth == len(v.buffers) {
		v.buffers = append(v.buffers, make(page, pageSize))
		v.keys = append(v.keys, make([]uint64, pageSize/(elementSize+keySize)+1))
	}
	p := v.buffers[depth]
	if p.id() == id {
		return p, nil // from the last walk
	}
	_, err := v.file.ReadAt(p, int64(id)*pageSize)
	if err == nil && p.id() != id {
		err = badPage(id)
	}
	if err != nil {
		clear(p)
		return nil, err
	}
	return p, nil
}

func (v *verifier) verifyBuckets(id uint64) error {
	root, err := v.read(id, 0)
	if err != nil {
		return err
	}
	if root.kind() != leafPage && root.kind() != branchPage || pageHeader+elementSize*root.count() > pageSize {
		return badPage(id)
	}
	var heads, blocks page
	for i := range root.count() {
		switch name, value := root.bucket(i); string(name) {
		case headBucket:
			heads = value
		case blockBucket:
			blocks = value
		}
	}
	if heads == nil && blocks == nil {
		return ErrNotDatabase
	}
	if heads != nil { // before all else, since a later format may have other buckets
		if v.format, err = decodeFormat(heads.u64(8)); err != nil {
			return err
		}
	}
	if heads == nil || blocks == nil || root.count() != 2 || root.kind() != leafPage || root.overflow() != 0 {
		return badPage(id)
	}
	// A bucket with the root page 0 has its only leaf inline. No block is small enough for that.
	v.blocks = blocks.u64(0)
	if leaf := blocks[bucketSize:]; v.blocks == 0 && (len(leaf) != pageHeader || leaf.kind() != leafPage || leaf.count() != 0) {
		return badPage(id)
	}
	leaf := heads[bucketSize:]
	if heads.u64(0) != 0 {
		id = heads.u64(0)
		if leaf, err = v.read(id, 0); err != nil {
			return err
		}
	}
	if leaf.keys(v.keys[0][:0], headKey, headKey+1) == nil || leaf.kind() != leafPage {
		return badPage(id)
	}
	v.head = bytes.Clone(leaf.value(headKey))
	return nil
}

func decodeFormat(mark uint64) (uint32, error) {
	format := uint32(mark)
	switch {
	case mark != formatMark(format) || format == 0:
		return 0, Damaged("its format number is unreadable")
	case format > Format:
		return 0, fmt.Errorf("%w: it has format %d, and this version reads format %d", ErrNewerFormat, format, Format)
	}
	return format, nil
}

// verifyFreelist claims the free list that starts at a page, and the pages that it lists.
func (v *verifier) verifyFreelist(id uint64) error {
	list, err := v.read(id, 0)
	if err != nil {
		return err
	}
	if list.kind() != freelistPage {
		return badPage(id)
	}
	for more := range list.overflow() {
		if err := v.claim(id + 1 + more); err != nil {
			return err
		}
	}
	if list.overflow() > 0 {
		list = make(page, (list.overflow()+1)*pageSize)
		if _, err := v.file.ReadAt(list, int64(id)*pageSize); err != nil {
			return err
		}
	}
	count := uint64(list.count())
	ids := list[pageHeader:]
	if count == math.MaxUint16 { // the real count comes first
		count = ids.u64(0)
		ids = ids[8:]
	}
	if count > uint64(len(ids)/8) {
		return badPage(id)
	}
	for i := range int(count) {
		if err := v.claim(ids.u64(8 * i)); err != nil {
			return err
		}
	}
	return nil
}

// fetch verifies the way to one block, and returns what is stored there until
// the next call. It returns nil if the way is damaged.
func (v *verifier) fetch(id uint64) []byte {
	clear(v.claimed)
	w := pageWalk{v, selection{ids: []uint64{id}}, -1}
	if w.visit(v.blocks, 0, 0, math.MaxUint64) != nil || w.leafDepth < 0 {
		return nil
	}
	return v.buffers[w.leafDepth].value(id)
}

// walk verifies some of the pages under a root, which is 0 if there are none.
func (v *verifier) walk(root uint64, which selection) error {
	if root == 0 {
		return nil
	}
	w := pageWalk{v, which, -1}
	return w.visit(root, 0, 0, math.MaxUint64)
}

// pageWalk is one walk down a bucket's B+tree.
type pageWalk struct {
	*verifier
	selection
	leafDepth int // -1 until known
}

// visit verifies a page whose keys start at low, unless it is the root, and stay below high.
func (w *pageWalk) visit(id uint64, depth int, low, high uint64) error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	p, err := w.read(id, depth)
	if err != nil {
		return err
	}
	isLeaf := p.kind() == leafPage
	if w.leafDepth < 0 && isLeaf {
		w.leafDepth = depth
	}
	keys := p.keys(w.keys[depth][:0], low, high)
	if keys == nil || depth > 0 && keys[0] != low || isLeaf != (depth == w.leafDepth) {
		return badPage(id)
	}
	if depth == 0 && len(w.ids) > 0 && w.ids[0] < keys[0] { // new blocks come after all others
		return badPage(id)
	}
	bounds := append(keys, high) //nolint:gocritic // the buffer has room for it
	for i := 0; i < p.count() && !isLeaf && err == nil; i++ {
		if w.skipLeaves && depth+1 == w.leafDepth {
			err = w.claim(p.child(i))
		} else if w.wants(bounds, i) {
			err = w.visit(p.child(i), depth+1, bounds[i], bounds[i+1])
		}
	}
	return err
}

// wants reports whether to verify child i of a branch with those bounds.
func (s selection) wants(bounds []uint64, i int) bool {
	if s.ids == nil {
		return true
	}
	low, high := i, i+1
	if s.siblings {
		low, high = i-1, i+2
		if low < 0 || high >= len(bounds) {
			return true
		}
	}
	at, _ := slices.BinarySearch(s.ids, bounds[low])
	return at < len(s.ids) && s.ids[at] < bounds[high]
}
