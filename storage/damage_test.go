package storage

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/kgdb/kgdb/storage/internal/triples"
)

const pageSize = 4096

// specimen is a database file, its contents, and the file as it was two commits earlier.
type specimen struct {
	model
	data, earlier []byte
	path          string
}

// newSpecimen has a journal and free pages.
func newSpecimen(t *testing.T) specimen {
	s := specimen{model: newModel(), path: newPath(t)}
	db := openAt(t, s.path, Options{})
	for round := range 4 {
		if round == 2 {
			s.earlier = got(os.ReadFile(s.path))
		}
		s.blobs["padding"] = string(bytes.Repeat([]byte{byte(round)}, 5000))
		ok(t, transact(t, db, true, func(tx *Tx) { must(tx.PutBlob("padding", []byte(s.blobs["padding"]))) }))
		for i := range 20 {
			ok(t, insert(t, db, s.model, fact{fmt.Sprint("a:", round*i), "r", fmt.Sprintf("%090d", i+round*20)}))
		}
	}
	s.data = got(os.ReadFile(s.path)) // before Close stores the journal
	ok(t, db.Close())
	return s
}

// try reports whether damage was noticed. It fails the test on a wrong answer,
// before or after a write to the damaged file.
func (s specimen) try(t *testing.T, what string, damage func(data []byte) []byte) (noticed bool) {
	ok(t, os.WriteFile(s.path, damage(bytes.Clone(s.data)), 0o600))
	failed := func(err error) bool {
		if err != nil && !errors.Is(err, ErrCorrupt) && !errors.Is(err, ErrNotDatabase) {
			t.Fatalf("%s: %v", what, err)
		}
		noticed = noticed || err != nil
		return err != nil
	}
	db, err := Open(s.path, Options{})
	if failed(err) {
		return true
	}
	defer db.Close()
	m := s.clone()
	read := func(tx *Tx) { must(m.differs(t, tx)) }
	unreadable := failed(transact(t, db, false, read))
	if !failed(transact(t, db, false, func(tx *Tx) { must(tx.Check(t.Context(), Limits{Threads: 2})) })) && unreadable {
		t.Fatalf("%s: Check missed it", what)
	}
	if !failed(transact(t, db, true, func(tx *Tx) { tx.DeleteBlob("padding") })) {
		delete(m.blobs, "padding")
	}
	failed(transact(t, db, false, read))
	return noticed
}

// Random flips seldom hit what is dangerous: the headers and elements of bbolt's pages.
func TestFlippedBitsInPageStructure(t *testing.T) {
	s, random := newSpecimen(t), rand.New(rand.NewPCG(1, 1))
	noticed, trials := 0, 400
	if testing.Short() {
		trials = 50
	}
	for range trials {
		at, bit := random.IntN(len(s.data)/pageSize)*pageSize+random.IntN(8<<random.IntN(6)), random.IntN(8)
		if s.try(t, fmt.Sprint("bit ", bit, " of byte ", at), func(data []byte) []byte { data[at] ^= 1 << bit; return data }) {
			noticed++
		}
	}
	if noticed < trials/4 {
		t.Errorf("only %d of %d flips mattered", noticed, trials)
	}
}

func TestZeroedStaleAndMissingPages(t *testing.T) {
	s := newSpecimen(t)
	for at := 0; at < len(s.data); at += pageSize {
		s.try(t, fmt.Sprint("zeros at ", at), func(data []byte) []byte { clear(data[at:][:pageSize]); return data })
		s.try(t, fmt.Sprint("cut at ", at), func(data []byte) []byte { return data[:at+100] })
		if at >= 2*pageSize && at < len(s.earlier) { // a lost write of a meta page is a lost commit, which nothing can show
			s.try(t, fmt.Sprint("a stale page at ", at), func(data []byte) []byte { copy(data[at:][:pageSize], s.earlier[at:]); return data })
		}
	}
}

// These faults have valid checksums: they are what a bug would leave.
func TestCheckFindsInconsistency(t *testing.T) {
	db := openAt(t, "", Options{})
	ok(t, insert(t, db, newModel(), fact{"a:1", "r", "b"}, fact{"a:1", "r", "c"}))
	for name, spoil := range map[string]func(tx *Tx){
		"one direction": func(tx *Tx) { tx.edgeStore.edits.rows.SetOne(triples.Triple{Last: 1}) },
		"a weight":      func(tx *Tx) { tx.edgeStore.edits.byRelation.SetOne(Edge{0, 0, 1, 2}.triple()) },
		"edge count":    func(tx *Tx) { tx.catalog.own(0).Edges++ },
		"end count":     func(tx *Tx) { tx.countEnd(0, Untyped, 1) },
		"type count":    func(tx *Tx) { tx.countNode(Untyped, 1) },
		"a live node":   func(tx *Tx) { tx.live().flip(0) },
		"a name":        func(tx *Tx) { tx.tree(nameSpace).Delete(new(nameKey).of(Untyped, []byte("b"))) },
		"a blob": func(tx *Tx) {
			must(tx.PutBlob("m", []byte("x")))
			tx.tree(blobSpace).Delete(blobDataKey("m"))
		},
		"a degree": func(tx *Tx) {
			must(tx.IndexSources(t.Context(), 0, Limits{}))
			key := segmentKey(0, 1)
			tx.tree(degreeSpace).Modify(key[:])[1]++
		},
		"a missing degree":      func(tx *Tx) { tx.catalog.own(0).SourcesIndexed = true },
		"a property of no edge": func(tx *Tx) { tx.assign(Edge{1, 0, 2, 0}, assignment{"p", nil}) },
		"property count": func(tx *Tx) {
			got(tx.SetProperty(0, 0, 1, "p", "v"))
			tx.catalog.own(0).properties[0].edges++
		},
	} {
		err := transact(t, db, true, func(tx *Tx) { spoil(tx); must(tx.Check(t.Context(), Limits{Threads: 2})) })
		if !errors.Is(err, ErrCorrupt) {
			t.Errorf("%s: Check gave %v", name, err)
		}
	}
}
