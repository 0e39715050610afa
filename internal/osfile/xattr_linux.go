package osfile

import (
	"bytes"
	"errors"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	aclAttribute = "system.posix_acl_access"
	// maxAttribute is Linux's limit on the value of an attribute, and on the list of names.
	maxAttribute = 64 << 10
)

// readAttribute returns what get puts into a buffer, or nil if there is no such attribute.
func readAttribute(get func(buffer []byte) (int, error)) ([]byte, error) {
	buffer := make([]byte, maxAttribute)
	size, err := get(buffer)
	if errors.Is(err, unix.ENODATA) || errors.Is(err, errors.ErrUnsupported) {
		return nil, nil
	}
	if err != nil {
		return nil, os.NewSyscallError("getxattr", err)
	}
	return buffer[:size], nil
}

func attributeOf(f *os.File, name string) ([]byte, error) {
	return readAttribute(func(buffer []byte) (int, error) { return unix.Fgetxattr(int(f.Fd()), name, buffer) })
}

func copyAttributes(to, from *os.File) error {
	list, err := readAttribute(func(buffer []byte) (int, error) { return unix.Flistxattr(int(from.Fd()), buffer) })
	if err != nil {
		return err
	}
	names := strings.FieldsFunc(string(list), func(r rune) bool { return r == 0 })
	// A new file may have inherited from its directory a list that the other lacks.
	for _, name := range append(names, aclAttribute) {
		if name == "security.ima" || name == "security.evm" { // digests of the old contents
			continue
		}
		if err := copyAttribute(to, from, name); err != nil {
			return err
		}
	}
	return nil
}

func copyAttribute(to, from *os.File, name string) error {
	want, err := attributeOf(from, name)
	if err != nil {
		return err
	}
	have, err := attributeOf(to, name)
	switch {
	case err != nil:
		return err
	case want == nil && have != nil:
		return os.NewSyscallError("removexattr", unix.Fremovexattr(int(to.Fd()), name))
	case want != nil && (have == nil || !bytes.Equal(have, want)):
		return os.NewSyscallError("setxattr", unix.Fsetxattr(int(to.Fd()), name, want, 0))
	}
	return nil
}

func sameACL(a, b string) bool {
	first, errA := readAttribute(func(buffer []byte) (int, error) { return unix.Getxattr(a, aclAttribute, buffer) })
	second, errB := readAttribute(func(buffer []byte) (int, error) { return unix.Getxattr(b, aclAttribute, buffer) })
	return errA == nil && errB == nil && bytes.Equal(first, second)
}
