package storage

import (
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"testing"

	"github.com/kgdb/kgdb/storage/internal/kv"
	"github.com/kgdb/kgdb/storage/internal/pager"
)

// The decoder sits behind checksums, but must still fail cleanly on any bytes.
func FuzzHead(f *testing.F) {
	db, m := openAt(f, "", Options{}), newModel()
	file := db.current.store.File()
	for _, source := range []string{"a:1", "a:2", "b"} {
		ok(f, insert(f, db, m, fact{source, "r", "c"}))
		ok(f, transact(f, db, true, func(tx *Tx) { got(tx.SetProperty(0, 0, 1, "p", source)) }))
		f.Add(file.Head().Data)
	}
	f.Fuzz(func(t *testing.T, head []byte) {
		err := Guard(func() error {
			restored := got(db.restore(file, pager.Head{Format: Format, Data: head}))
			defer restored.store.Release()
			tx := db.newReader(restored)
			defer tx.Rollback()
			tx.Node("a:1")
			return nil
		})
		if err != nil && !errors.Is(err, ErrCorrupt) && !errors.Is(err, ErrInvalid) && !errors.Is(err, ErrLimit) {
			t.Error(err)
		}
	})
}

func TestTheLargestHeadFitsItsPage(t *testing.T) {
	h := head{
		trees:   kv.Checkpoint{Roots: make([]pager.Ref, keyspaces)},
		nodes:   nodeState{debt: math.MaxUint64, collectFrom: noNode},
		journal: make([]byte, maxJournal),
	}
	if size := len(h.encode().Data); size > pager.MaxHead {
		t.Errorf("a head may have %d bytes, and %d fit", size, pager.MaxHead)
	}
}

// formatOne is a copy of the released file of format 1, whose journal is not empty.
func formatOne(t *testing.T) (path string, contents model) {
	path = newPath(t)
	ok(t, os.WriteFile(path, got(os.ReadFile("../testdata/formats/1.kgdb")), 0o600))
	db := openAt(t, path, Options{ReadOnly: true})
	contents = newModel()
	ok(t, transact(t, db, false, func(tx *Tx) {
		for r := range tx.Relations() {
			contents.symmetric[r.Name] = r.Symmetric
		}
		contents.edges = contents.readEdges(tx)
		for name := range tx.Blobs("") {
			data, _ := tx.Blob(name)
			contents.blobs[name] = string(data)
		}
		if _, journalled := tx.Node("book:Gondal"); !journalled || len(contents.blobs) == 0 {
			t.Fatal("the journal or the models are missing")
		}
	}))
	ok(t, db.Close())
	return path, contents
}

func wantFormat(t *testing.T, path string, format uint32, m model) {
	t.Helper()
	db := openAt(t, path, Options{ReadOnly: true})
	if found := db.current.store.File().Head().Format; found != format {
		t.Errorf("the file has format %d, want %d", found, format)
	}
	m.verifyDB(t, db)
	ok(t, db.Close())
}

func TestReadingLeavesFormatOneAsItIs(t *testing.T) {
	path, m := formatOne(t)
	before := got(os.ReadFile(path))
	db := openAt(t, path, Options{})
	m.verifyDB(t, db)
	ok(t, transact(t, db, true, func(*Tx) {}))
	ok(t, db.Close())
	if !bytes.Equal(before, got(os.ReadFile(path))) {
		t.Error("the file was changed")
	}
}

func TestTheFirstWriteConvertsFormatOne(t *testing.T) {
	wrote := fact{"Emily", "Wrote", "book:Gondal"}
	for name, write := range map[string]func(*testing.T, *DB, model){
		"journalled": func(t *testing.T, db *DB, m model) {
			m.properties[factProperty{wrote, "year"}] = "1836"
			ok(t, transact(t, db, true, func(tx *Tx) {
				e := tx.edgeOf(wrote, 0)
				got(tx.SetProperty(e.Source, e.Relation, e.Target, "year", "1836"))
			}))
		},
		"flushed": func(t *testing.T, db *DB, m model) { ok(t, insert(t, db, m, fact{"a", "new", "b"})) },
		"compacted": func(t *testing.T, db *DB, _ model) {
			_, _, err := db.Compact(t.Context())
			ok(t, err)
		},
	} {
		t.Run(name, func(t *testing.T) {
			path, m := formatOne(t)
			db := openAt(t, path, Options{})
			write(t, db, m)
			ok(t, db.current.store.File().Close()) // as a kill would
			wantFormat(t, path, 2, m)
		})
	}
}

// endsOnceGrown is cancelled as soon as a file is larger than it was.
type endsOnceGrown struct {
	context.Context
	path string
	size int64
}

func (c endsOnceGrown) Err() error {
	if got(os.Stat(c.path)).Size() > c.size {
		return context.Canceled
	}
	return nil
}

func TestAConversionStoppedBetweenStagesLosesNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("writes more than a stage")
	}
	path, m := formatOne(t)
	size := got(os.Stat(path)).Size()
	db := openAt(t, path, Options{})
	tx := got(db.Begin(t.Context(), true))
	ok(t, tx.PutBlob("large", make([]byte, (pager.StageBlocks+100)*pager.BlockSize)))
	wantError(t, tx.Commit(endsOnceGrown{t.Context(), path, size}), context.Canceled)
	ok(t, db.current.store.File().Close()) // as a kill would
	if left := got(os.Stat(path)).Size(); left < pager.StageBlocks*pager.BlockSize {
		t.Errorf("no stage was written: the file has %d bytes", left)
	}
	wantFormat(t, path, 1, m)

	db = openAt(t, path, Options{})
	ok(t, insert(t, db, m, fact{"a", "new", "b"}))
	ok(t, db.Close())
	wantFormat(t, path, 2, m)
}
