package budget

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestMappingsLeaveLessAddressSpace(t *testing.T) {
	const size = 1 << 30
	before, err := addressSpace()
	if err != nil {
		t.Fatal(err)
	}
	mapping, err := unix.Mmap(-1, 0, size, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		t.Skip(err)
	}
	after, err := addressSpace()
	if err != nil || after > before-size/2 {
		t.Errorf("%d bytes were left before mapping %d, and %d after (%v)", before, size, after, err)
	}
	if err := unix.Munmap(mapping); err != nil {
		t.Error(err)
	}
}
