package osfile

import (
	"errors"
	"math"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// Duplicate returns a second handle of an open file.
func Duplicate(f *os.File) (*os.File, error) {
	var handle windows.Handle
	self := windows.CurrentProcess()
	err := windows.DuplicateHandle(self, windows.Handle(f.Fd()), self, &handle, 0, false, windows.DUPLICATE_SAME_ACCESS)
	if err != nil {
		return nil, os.NewSyscallError("DuplicateHandle", err)
	}
	return os.NewFile(uintptr(handle), f.Name()), nil
}

// Links counts the names of a file.
func Links(f *os.File) (int, error) {
	var info windows.ByHandleFileInformation
	err := windows.GetFileInformationByHandle(windows.Handle(f.Fd()), &info)
	return int(info.NumberOfLinks), os.NewSyscallError("GetFileInformationByHandle", err)
}

// TryReadLock takes the lock that a database's readers share, until f is closed.
// It reports false if a process has the file open as a database for writing.
func TryReadLock(f *os.File) bool {
	lastByte := &windows.Overlapped{Offset: math.MaxUint32, OffsetHigh: math.MaxUint32} // which bbolt locks
	err := windows.LockFileEx(windows.Handle(f.Fd()), windows.LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, lastByte)
	return !errors.Is(err, windows.ERROR_LOCK_VIOLATION)
}

// MarkInUse does nothing, since Windows knows which files are open.
func MarkInUse(*os.File) {}

// isUnused reports whether nobody has a file open.
func isUnused(root *os.Root, path string) bool {
	f, err := openUnshared(filepath.Join(root.Name(), path), windows.OPEN_EXISTING, 0)
	return err == nil && f.Close() == nil
}

// createNameless makes a file that has a name, but that nobody else can open by it.
func createNameless(path string) (*os.File, error) {
	return openUnshared(path, windows.CREATE_NEW, windows.FILE_FLAG_DELETE_ON_CLOSE)
}

func openUnshared(path string, creation, flags uint32) (*os.File, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return nil, err
	}
	const access = windows.GENERIC_READ | windows.GENERIC_WRITE
	const sharing = 0
	handle, err := windows.CreateFile(name, access, sharing, nil, creation, windows.FILE_ATTRIBUTE_NORMAL|flags, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(handle), path), nil
}

func securityOf(f *os.File) (*windows.SECURITY_DESCRIPTOR, error) {
	const parts = windows.OWNER_SECURITY_INFORMATION | windows.DACL_SECURITY_INFORMATION
	descriptor, err := windows.GetSecurityInfo(windows.Handle(f.Fd()), windows.SE_FILE_OBJECT, parts)
	return descriptor, os.NewSyscallError("GetSecurityInfo", err)
}

// CopyAccess gives a file the owner and the access control list of another.
func CopyAccess(to, from *os.File) error {
	want, err := securityOf(from)
	if err != nil {
		return err
	}
	have, err := securityOf(to)
	if err != nil || have.String() == want.String() {
		return err
	}
	owner, _, ownerErr := want.Owner()
	creator, _, creatorErr := have.Owner()
	list, _, listErr := want.DACL()
	control, _, controlErr := want.Control()
	if err := errors.Join(ownerErr, creatorErr, listErr, controlErr); err != nil {
		return err
	}
	parts := windows.SECURITY_INFORMATION(windows.DACL_SECURITY_INFORMATION)
	if control&windows.SE_DACL_PROTECTED != 0 { // it inherits nothing from the directory
		parts |= windows.PROTECTED_DACL_SECURITY_INFORMATION
	}
	if owner != nil && (creator == nil || !owner.Equals(creator)) {
		parts |= windows.OWNER_SECURITY_INFORMATION
	}
	err = windows.SetNamedSecurityInfo(to.Name(), windows.SE_FILE_OBJECT, parts, owner, nil, list, nil)
	return os.NewSyscallError("SetNamedSecurityInfo", err)
}

// SameGroup is always true, since Windows has no group permissions.
func SameGroup(_, _ string) bool { return true }
