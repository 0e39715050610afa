//go:build unix

package storage

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/kgdb/kgdb/storage/internal/memory"
)

// withFileLimit runs fn while no file of this process may pass that size.
func withFileLimit(t *testing.T, size uint64, fn func()) {
	var usual syscall.Rlimit
	ok(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	ok(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: usual.Max}))
	defer func() { ok(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)) }()
	fn()
}

// ranElsewhere runs the test in a process of its own if this one writes go test's
// log, which would pass a limit on files too.
func ranElsewhere(t *testing.T) bool {
	if flag.Lookup("test.testlogfile").Value.String() == "" {
		return false
	}
	if out, err := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return true
}

// As the limit rises, the load fails in one temporary file after another, and then in its commit.
func TestFullDiskDuringALoad(t *testing.T) {
	if ranElsewhere(t) {
		return
	}
	path := newPath(t)
	db := openAt(t, path, Options{})
	ok(t, loadSpilling(t, db, 1))
	ok(t, transact(t, db, true, func(tx *Tx) { must(tx.PutBlob("larger than the temporary files", make([]byte, 6<<20))) }))
	want := dumpDB(t, db)
	inTemporaryFile := map[bool]bool{}
	for size := uint64(1 << 10); ; size *= 2 {
		var err error
		if withFileLimit(t, size, func() { err = loadSpilling(t, db, 2) }); err == nil {
			break
		}
		if !strings.Contains(err.Error(), syscall.EFBIG.Error()) || !slices.Equal(dumpDB(t, db), want) {
			t.Fatalf("the graph has changed, or the error is unclear: %v", err)
		}
		inTemporaryFile[strings.Contains(err.Error(), "temporary file in "+filepath.Dir(path))] = true
	}
	if len(inTemporaryFile) != 2 {
		t.Errorf("only one kind of failure was met: %v", inTemporaryFile)
	}
	want = dumpDB(t, db)
	ok(t, db.Close())
	if !slices.Equal(dumpDB(t, openAt(t, path, Options{})), want) {
		t.Error("the file has another graph")
	}
}

func TestFullDisk(t *testing.T) {
	if ranElsewhere(t) {
		return
	}
	path, m := newPath(t), newModel()
	db := openAt(t, path, Options{Memory: &memory.Fixed{Limit: 128 << 10}})
	grow := func(n int) error {
		return insert(t, db, m, fact{"hub", "r", fmt.Sprint(n, strings.Repeat("x", 30<<10))})
	}
	for n := range 10 {
		ok(t, grow(n))
	}
	size := uint64(got(os.Stat(path)).Size())
	withFileLimit(t, size+10<<10, func() {
		failed := false
		for n := 10; n < 20 && !failed; n++ {
			failed = grow(n) != nil
		}
		if !failed {
			t.Error("writes went on succeeding")
		}
		m.verifyDB(t, db)
	})
	withFileLimit(t, size/2, func() {
		if _, _, err := db.Compact(t.Context()); err == nil {
			t.Error("Compact succeeded")
		}
	})
	if files := got(os.ReadDir(filepath.Dir(path))); len(files) != 1 {
		t.Errorf("the failures left %v", files)
	}
	ok(t, grow(20))
	ok(t, db.Close())
	m.verifyDB(t, openAt(t, path, Options{}))
}
