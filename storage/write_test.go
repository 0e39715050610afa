package storage

import (
	"context"
	"strings"
	"testing"
)

// endsAfterCommit is cancelled once a file has had one more bbolt commit.
type endsAfterCommit struct {
	context.Context
	file *file
	last int
}

func (c endsAfterCommit) Err() error {
	if c.file.lastTx > c.last {
		return context.Canceled
	}
	return nil
}

func TestCommitStoppedBetweenStagesLeavesNoTrace(t *testing.T) {
	if testing.Short() {
		t.Skip("writes more than a stage")
	}
	path, m := newPath(t), newModel()
	db := openAt(t, path, Options{})
	ok(t, insert(t, db, m, fact{"a", "r", "b"}))
	ok(t, insert(t, db, m, fact{"a", "r", "c"})) // in the journal, which a stage must keep
	large := func(fill string) string { return strings.Repeat(fill, (stageBlocks+100)*blockSize) }

	tx, f := got(db.Begin(t.Context(), true)), db.current.store.file
	ok(t, tx.PutBlob("m", []byte(large("x"))))
	tx.Delete(0, 0, 1)
	wantError(t, tx.Commit(endsAfterCommit{t.Context(), f, f.lastTx}), context.Canceled)
	m.verifyDB(t, db)
	ok(t, f.close()) // as a kill would
	ok(t, db.Close())

	db = openAt(t, path, Options{})
	m.verifyDB(t, db)
	left := got(db.current.store.file.size())
	for _, data := range []string{"small", large("y")} {
		m.blobs["m"] = data
		ok(t, transact(t, db, true, func(tx *Tx) { must(tx.PutBlob("m", []byte(data))) }))
		m.verifyDB(t, db)
	}
	ok(t, db.Close())
	m.verifyDB(t, openAt(t, path, Options{}))
	if left < stageBlocks*blockSize {
		t.Errorf("no stage was written: the file had %d bytes", left)
	}
}
