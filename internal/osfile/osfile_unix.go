//go:build unix

package osfile

import (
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
