//go:build amd64 || arm64

package powerloss

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

const sectorSize = 512

// Run runs a program that writes files in dir, which starts empty and gets no
// subdirectories. Before each sync or change of a name, and at the end, it cuts
// the power: it calls check with a directory that holds what is left, and with
// all that the program has printed so far. It does so once with every unsynced
// write dropped, and a few times with some of them kept.
func Run(t *testing.T, program *exec.Cmd, dir string, check func(left, printed string)) {
	d := &disk{t: t, dir: dir, random: rand.New(rand.NewPCG(1, 1)), files: map[uint64]*file{}}
	output, err := os.Create(filepath.Join(t.TempDir(), "output"))
	d.must(err)
	defer output.Close()
	program.Stdout = output
	program.Stderr = os.Stderr
	left := filepath.Join(t.TempDir(), "left")
	cutPower := func() {
		printed, err := os.ReadFile(output.Name())
		d.must(err)
		for _, kept := range []float64{0, 0.5, 1} {
			d.writeRemains(left, kept)
			check(left, string(printed))
		}
	}
	err = trace(program, func(thread int, c call) {
		switch c.number {
		case unix.SYS_FSYNC, unix.SYS_FDATASYNC:
			cutPower()
			d.sync(fmt.Sprintf("/proc/%d/fd/%d", thread, c.first))
		case unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2, unix.SYS_LINKAT, unix.SYS_UNLINKAT:
			cutPower()
		}
	})
	if errors.Is(err, syscall.EPERM) {
		t.Skip("this system forbids ptrace")
	}
	d.must(err)
	cutPower()
}

// disk knows what is durable of one directory.
type disk struct {
	t      *testing.T
	dir    string
	random *rand.Rand
	files  map[uint64]*file // by inode
	names  map[string]*file // as last synced
}

// file stays open, so that its inode is not reused and can be read once it has no name.
type file struct {
	*os.File
	synced []byte
}

func (d *disk) must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (d *disk) fileAt(path string) *file {
	var stat unix.Stat_t
	d.must(unix.Stat(path, &stat))
	if d.files[stat.Ino] == nil {
		opened, err := os.Open(path)
		d.must(err)
		d.t.Cleanup(func() { _ = opened.Close() })
		d.files[stat.Ino] = &file{File: opened}
	}
	return d.files[stat.Ino]
}

func (d *disk) currentNames() map[string]*file {
	entries, err := os.ReadDir(d.dir)
	d.must(err)
	names := map[string]*file{}
	for _, entry := range entries {
		names[entry.Name()] = d.fileAt(filepath.Join(d.dir, entry.Name()))
	}
	return names
}

func (d *disk) currentContents(f *file) []byte {
	data, err := io.ReadAll(io.NewSectionReader(f, 0, 1<<40))
	d.must(err)
	return data
}

func (d *disk) sync(path string) {
	f := d.fileAt(path)
	if f == d.fileAt(d.dir) {
		d.names = d.currentNames()
	} else {
		f.synced = d.currentContents(f)
	}
}

// writeRemains fills a directory with what is durable, and about that share of what is not.
func (d *disk) writeRemains(dir string, kept float64) {
	d.must(errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700)))
	names := d.names
	if d.random.Float64() < kept {
		names = d.currentNames()
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		d.must(os.WriteFile(filepath.Join(dir, name), d.remains(names[name], kept), 0o600))
	}
}

func (d *disk) remains(f *file, kept float64) []byte {
	left := slices.Clone(f.synced)
	current := d.currentContents(f)
	if len(current) > len(left) && d.random.Float64() < kept {
		left = append(left, make([]byte, len(current)-len(left))...)
	}
	size := min(len(left), len(current))
	for at := 0; at < size; at += sectorSize {
		sector := left[at:min(at+sectorSize, size)]
		written := current[at:][:len(sector)]
		if bytes.Equal(sector, written) || d.random.Float64() >= kept {
			continue
		}
		copy(sector, written)
		if d.random.IntN(2) == 0 { // it is torn, most often near its start, where headers are
			clear(sector[d.random.IntN(1+len(sector)>>d.random.IntN(5)):])
		}
	}
	return left
}
