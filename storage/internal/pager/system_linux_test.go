//go:build amd64 || arm64

package pager

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/kgdb/kgdb/internal/powerloss"
)

// childDir is set in the environment of a test that runs again as a process of its own.
const childDir = "KGDB_TEST_CHILD_DIR"

func child(t *testing.T, dir string) *exec.Cmd {
	program := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	program.Env = append(os.Environ(), childDir+"="+dir, "GORACE=atexit_sleep_ms=0")
	return program
}

func TestPowerLoss(t *testing.T) {
	const steps, acknowledged = 20, "acknowledged\n"
	if dir := os.Getenv(childDir); dir != "" {
		f := openAt(t, filepath.Join(dir, "test.kgdb"), writing)
		for step := uint32(1); step <= steps; step++ {
			fmt.Print(acknowledged)
			if step%7 == 0 {
				f = got(f.Replace(filler(stateAt(step))))
			} else {
				ok(t, commit(f, stateAt(step)))
			}
		}
		fmt.Print(acknowledged)
		return
	}
	dir, done := t.TempDir(), 0
	powerloss.Run(t, child(t, dir), dir, func(left, printed string) {
		done = strings.Count(printed, acknowledged) // the creation and the steps after it
		for _, options := range []Options{reading, writing} {
			f, err := Open(filepath.Join(left, "test.kgdb"), options)
			if done == 0 && errors.Is(err, fs.ErrNotExist) {
				return
			}
			ok(t, err)
			s, err := readAll(f)
			if err != nil || s != stateAt(uint32(done)) && s != stateAt(uint32(done-1)) {
				t.Fatalf("after %d acknowledgements: got %+v and %v", done, s, err)
			}
			ok(t, f.Close())
		}
	})
	if done != steps+1 {
		t.Errorf("only %d acknowledgements", done)
	}
}

// bbolt maps at least the whole file, so a sparse file of a terabyte passes a
// limit on the address space that leaves Go's own heap plenty.
func TestRefusedMemoryMap(t *testing.T) {
	if os.Getenv(childDir) == "" {
		if out, err := child(t, t.TempDir()).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return
	}
	const terabyte = 1 << 40
	initialMapSize = 0
	for _, path := range []string{newPath(t), ""} {
		f := openAt(t, path, Options{Initialize: filler(stateAt(3))})
		var mapped uint64
		got(fmt.Sscan(string(got(os.ReadFile("/proc/self/statm"))), &mapped))
		limit := &unix.Rlimit{Cur: mapped*uint64(os.Getpagesize()) + terabyte/4, Max: unix.RLIM_INFINITY}
		ok(t, errors.Join(unix.Setrlimit(unix.RLIMIT_AS, limit), f.os.Truncate(terabyte)))
		large := state{count: 500}
		if err := commit(f, large); err == nil || !strings.Contains(err.Error(), "mmap") {
			t.Fatalf("got %v, want a refused map", err)
		}

		size := got(f.os.Stat()).Size()
		ok(t, f.os.Truncate(terabyte))
		wantError(t, f.Ping(), unix.ENOMEM)

		ok(t, errors.Join(f.os.Truncate(size), f.Ping()))
		wantState(t, f, stateAt(3))
		ok(t, commit(f, large))
		wantState(t, f, large)
	}
}

const aclAttribute = "system.posix_acl_access"

// aclForUser is an access control list in the kernel's form, by which one more user may read.
func aclForUser(user byte) []byte {
	const none = 0xFF
	return []byte{
		2, 0, 0, 0, // the version; then each entry's tag, permissions and id
		0x01, 0, 6, 0, none, none, none, none, // the owner
		0x02, 0, 4, 0, user, 0, 0, 0,
		0x04, 0, 0, 0, none, none, none, none, // the group
		0x10, 0, 4, 0, none, none, none, none, // the mask
		0x20, 0, 0, 0, none, none, none, none, // others
	}
}

func accessOf(t *testing.T, path string) string {
	var stat unix.Stat_t
	ok(t, unix.Stat(path, &stat))
	acl := make([]byte, 256)
	_, _ = unix.Getxattr(path, aclAttribute, acl) // there may be none
	return fmt.Sprintf("%d:%d %o %x", stat.Uid, stat.Gid, stat.Mode, bytes.TrimRight(acl, "\x00"))
}

func TestReplaceKeepsAccess(t *testing.T) {
	for name, change := range map[string]func(path string) error{
		"permissions":     func(path string) error { return os.Chmod(path, 0o664) },
		"owner and group": func(path string) error { return os.Chown(path, 1234, 5678) },
		"its own ACL":     func(path string) error { return unix.Setxattr(path, aclAttribute, aclForUser(42), 0) },
		"no inherited ACL": func(path string) error {
			return unix.Setxattr(filepath.Dir(path), "system.posix_acl_default", aclForUser(42), 0)
		},
	} {
		t.Run(name, func(t *testing.T) {
			path := newPath(t)
			f := openAt(t, path, writing)
			if err := change(path); err != nil {
				t.Skip(err)
			}
			want := accessOf(t, path)
			ok(t, got(f.Replace(filler(stateAt(1)))).Close())
			if access := accessOf(t, path); access != want {
				t.Errorf("got %s, want %s", access, want)
			}
		})
	}
}

func TestStagesThatCannotFitAreRefusedBeforehand(t *testing.T) {
	f := openAt(t, newPath(t), writing)
	ok(t, f.CheckRoom(1))
	wantError(t, f.CheckRoom(1<<50), unix.ENOSPC)
}
