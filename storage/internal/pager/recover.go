package pager

import (
	"bytes"
	"context"
	"errors"
	"math/bits"
	"os"
	"slices"
)

// A power failure can tear the header that commit N+1 is writing, and leaves
// that of commit N whole. But a header that decays after its commit was
// acknowledged looks the same, so going back to N could lose a commit.
//
// In both cases all other pages of N+1 were synced before its header was
// touched. They lie where N has no use for a page, and the head among them
// carries a checksum over the number N+1. So recovery rolls forward: it finds
// those pages and writes their header again. If there are none, the damaged
// header was that of N-1, and nothing depends on it.

// recovery rebuilds one damaged header.
type recovery struct {
	file    *os.File
	whole   header // that of commit N
	damaged header
	// unused lists the pages that N does not use, in order: the free ones, and those past its end.
	unused    []uint64
	filePages uint64
	buffer    page
}

// recoverHeader returns what page id should hold, given the other header. It
// fails unless it can show that no commit is lost.
func recoverHeader(file *os.File, headers [2]header, id int) (header, error) {
	r := recovery{file: file, whole: headers[1-id], damaged: headers[id], buffer: make(page, pageSize)}
	if !r.whole.intact() || r.whole.commit() == 0 {
		return header{}, badHeader(id)
	}
	if err := r.listUnused(); err != nil {
		return header{}, err
	}
	next, err := r.findNextCommit()
	switch {
	case err != nil:
		return header{}, err
	case next != nil:
		return r.completeHeader(next, id)
	case r.mayHideCommit():
		return header{}, badHeader(id)
	}
	return r.whole.with(headerCommit, r.whole.commit()-1).sealedAs(id), nil
}

func (r *recovery) listUnused() error {
	v, err := verifyCommit(context.Background(), r.file, r.whole)
	if err != nil {
		return err
	}
	if err := v.walk(v.blocks, selection{}); err != nil {
		return err
	}
	info, err := r.file.Stat()
	if err != nil {
		return err
	}
	r.filePages = uint64(info.Size()) / pageSize
	for id := uint64(2); id < r.filePages; id++ {
		if id >= r.whole.pages() || !v.isClaimed(id) {
			r.unused = append(r.unused, id)
		}
	}
	return v.verifyFreelist(r.whole.freelist())
}

func (r *recovery) read(id uint64) (page, error) {
	_, err := r.file.ReadAt(r.buffer, int64(id)*pageSize)
	return r.buffer, err
}

// findNextCommit returns a verifier of commit N+1, or nil if there is no trace of it.
//
// The root page of an older commit, or of an earlier try at N+1, may lead to the
// same head. bbolt allocates the lowest free page first, and the root after
// the pages below it, so the lowest such root is the one that was written last.
func (r *recovery) findNextCommit() (*verifier, error) {
	next := r.whole.with(headerCommit, r.whole.commit()+1).with(headerPages, r.filePages)
	for _, id := range r.unused {
		p, err := r.read(id)
		if err != nil {
			return nil, err
		}
		if p.id() != id || p.kind() != leafPage || !bytes.Contains(p, []byte(headBucket)) {
			continue
		}
		v, err := verifyCommit(context.Background(), r.file, next.with(headerRoot, id))
		if err == nil {
			_, err = v.readHead()
		}
		if !errors.Is(err, ErrCorrupt) && !errors.Is(err, ErrNotDatabase) {
			return v, err
		}
	}
	return nil, nil
}

// completeHeader finds the free list of a commit: the one that lists exactly the
// pages that the commit does not use.
func (r *recovery) completeHeader(v *verifier, id int) (header, error) {
	if err := v.walk(v.blocks, selection{}); err != nil {
		return header{}, err
	}
	used := slices.Clone(v.claimed)
	for _, list := range r.unused {
		p, err := r.read(list)
		if err != nil {
			return header{}, err
		}
		if p.kind() != freelistPage {
			continue
		}
		copy(v.claimed, used)
		if v.verifyFreelist(list) != nil {
			continue
		}
		if pages, gapless := v.claimedRange(); gapless && pages >= r.whole.pages() {
			return v.header.with(headerFreelist, list).with(headerPages, pages).sealedAs(id), nil
		}
	}
	return header{}, badHeader(id)
}

// claimedRange returns the page after the last that is claimed, and whether all before it are.
func (v *verifier) claimedRange() (end uint64, gapless bool) {
	count := uint64(2) // the headers
	for i, word := range v.claimed {
		count += uint64(bits.OnesCount64(word))
		if word != 0 {
			end = uint64(64*i + bits.Len64(word))
		}
	}
	return end, count == end
}

// mayHideCommit reports whether further damage could be why commit N+1 was not found.
func (r *recovery) mayHideCommit() bool {
	if r.damaged.with(headerCommit, r.whole.commit()-1).intact() {
		return false
	}
	if r.damaged.commit() == r.whole.commit()+1 {
		return true
	}
	return slices.ContainsFunc(r.unused, func(id uint64) bool {
		p, err := r.read(id)
		if err != nil {
			return true
		}
		if id >= r.whole.pages() { // only a later commit writes there
			return p.id() != 0
		}
		// A free page starts with a page's number: its own, or an entry of an old free list.
		return p.id() < 2 || p.id() >= r.filePages
	})
}

// mendHeader recovers a damaged header, if there is one. A writer stores it. A
// reader may not, so it keeps the newest header in memory.
func (f *File) mendHeader() error {
	headers, err := readHeaders(f.os)
	id := slices.IndexFunc(headers[:], func(h header) bool { return err == nil && !h.intact() })
	if id < 0 {
		return err
	}
	if headers[id], err = recoverHeader(f.os, headers, id); err != nil {
		return err
	}
	if f.options.ReadOnly {
		f.recovered = new(newer(headers))
		return nil
	}
	if _, err := f.os.WriteAt(headers[id].page, int64(id)*pageSize); err != nil {
		return err
	}
	// bbolt has read the free list of the other header.
	if err := errors.Join(f.os.Sync(), f.detach()); err != nil {
		return err
	}
	return f.attach(f.lockDeadline())
}
