package storage

import (
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/kgdb/kgdb/storage/internal/codec"
)

// Type describes a node type.
type Type struct {
	ID   TypeID
	Name string
	// Nodes counts the live nodes.
	Nodes int
}

// isReclaimed reports whether the type is gone, and only its id is left.
func (t Type) isReclaimed() bool { return t.Name == "" && t.ID != Untyped }

const typesPerPage = 32

// typeList is the types by id. Snapshots share its pages, so that a write costs
// little however many types have come and gone.
type typeList struct {
	pages []*typePage // nil where all are reclaimed
	count int
	// flat is the list as one slice, once somebody has asked for that.
	flat  *atomic.Pointer[[]Type]
	owner uint64 // the writer that may change pages and flat in place
}

type typePage struct {
	types  [typesPerPage]Type
	owner  uint64
	edited uint32 // a bit for each type that the owner has set
}

func (l *typeList) at(id TypeID) (t Type) {
	if page := l.pages[id/typesPerPage]; page != nil {
		t = page.types[id%typesPerPage]
	}
	t.ID = id
	return t
}

// checked returns an id that was read from the file.
func (l *typeList) checked(id uint64) TypeID {
	if id >= uint64(l.count) {
		codec.Malformed()
	}
	return TypeID(id)
}

func (l *typeList) slice() []Type {
	if flat := l.flat.Load(); flat != nil {
		return *flat
	}
	flat := make([]Type, l.count)
	for id := range flat {
		flat[id] = l.at(TypeID(id))
	}
	l.flat.Store(&flat)
	return flat
}

// set changes or adds a type on behalf of a writer.
func (l *typeList) set(t Type, writer uint64) {
	page := l.ownPage(t.ID, writer)
	page.types[t.ID%typesPerPage] = t
	page.edited |= 1 << (t.ID % typesPerPage)
	l.count = max(l.count, int(t.ID)+1)
	if flat := l.flat.Load(); flat != nil {
		*flat = append(*flat, make([]Type, l.count-len(*flat))...)
		(*flat)[t.ID] = t
	}
}

func (l *typeList) ownPage(id TypeID, writer uint64) *typePage {
	if l.owner != writer {
		*l = typeList{pages: slices.Clone(l.pages), count: l.count, flat: new(atomic.Pointer[[]Type]), owner: writer}
	}
	at := int(id / typesPerPage)
	if at >= len(l.pages) {
		l.pages = append(l.pages, make([]*typePage, at+1-len(l.pages))...)
	}
	if old := l.pages[at]; old == nil || old.owner != writer {
		l.pages[at] = &typePage{owner: writer}
		if old != nil {
			l.pages[at].types = old.types
		}
	}
	return l.pages[at]
}

// takeEdits visits the types that a writer has set, in order, and drops the
// pages that it has emptied.
func (l *typeList) takeEdits(writer uint64, visit func(Type)) {
	if l.owner != writer {
		return
	}
	for at, page := range l.pages {
		if page == nil || page.owner != writer {
			continue
		}
		for ; page.edited != 0; page.edited &= page.edited - 1 {
			visit(page.types[bits.TrailingZeros32(page.edited)])
		}
		if at > 0 && !slices.ContainsFunc(page.types[:], func(t Type) bool { return t.Name != "" }) {
			l.pages[at] = nil
		}
	}
}
