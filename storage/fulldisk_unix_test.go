//go:build unix

package storage

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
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

func TestFullDisk(t *testing.T) {
	if flag.Lookup("test.testlogfile").Value.String() != "" { // go test's own log would pass the limit too
		if out, err := exec.Command(os.Args[0], "-test.run=^TestFullDisk$").CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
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
