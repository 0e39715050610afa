//go:build unix

package osfile

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// Duplicate returns a second descriptor of an open file, which may have no name any more.
func Duplicate(f *os.File) (*os.File, error) {
	fd, err := unix.FcntlInt(f.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("fcntl", err)
	}
	return os.NewFile(uintptr(fd), f.Name()), nil
}

// Links counts the names of a file.
func Links(f *os.File) (int, error) {
	var stat unix.Stat_t
	err := unix.Fstat(int(f.Fd()), &stat)
	return int(stat.Nlink), os.NewSyscallError("fstat", err)
}

// TryReadLock takes the lock that a database's readers share, until f is closed.
// It reports false if a process has the file open as a database for writing.
func TryReadLock(f *os.File) bool {
	// Any other error means that the file system has no locks, and so no open databases.
	return !errors.Is(unix.Flock(int(f.Fd()), unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK)
}

// MarkInUse keeps RemoveAbandoned from a temporary file until f is closed or unlocked.
func MarkInUse(f *os.File) { TryReadLock(f) }

// isUnused reports whether nobody has a lock on a file. On a file system without
// locks that cannot be known.
func isUnused(root *os.Root, path string) bool {
	f, err := root.OpenFile(path, os.O_RDWR|unix.O_NONBLOCK, 0) // NFS locks only what may be written
	if err != nil {
		return false
	}
	defer f.Close()
	return unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil
}

func createNameless(path string) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	if err := os.Remove(path); err != nil {
		_ = f.Close()
		return nil, err
	}
	return f, nil
}

// CopyAccess gives a file the owner, group and permissions of another, and on
// Linux its access control list and other extended attributes.
func CopyAccess(to, from *os.File) error {
	var have, want unix.Stat_t
	if err := errors.Join(unix.Fstat(int(to.Fd()), &have), unix.Fstat(int(from.Fd()), &want)); err != nil {
		return err
	}
	if have.Uid != want.Uid || have.Gid != want.Gid {
		if err := unix.Fchown(int(to.Fd()), int(want.Uid), int(want.Gid)); err != nil {
			return os.NewSyscallError("chown", err)
		}
	}
	if err := copyAttributes(to, from); err != nil {
		return err
	}
	if have.Mode == want.Mode { // as always on a file system without permissions, which refuses chmod
		return nil
	}
	return os.NewSyscallError("chmod", unix.Fchmod(int(to.Fd()), uint32(want.Mode&0o7777))) //nolint:unconvert // 16 bits on macOS
}

// SameGroup reports whether the group permissions of two files apply to the
// same people: they have the same group and the same access control list.
func SameGroup(a, b string) bool {
	var first, second unix.Stat_t
	return unix.Stat(a, &first) == nil && unix.Stat(b, &second) == nil && first.Gid == second.Gid && sameACL(a, b)
}
