package spill

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/internal/osfile"
	"github.com/kgdb/kgdb/storage/internal/pager"
)

// File is a temporary file that only grows. It is created when it first does,
// and is safe for concurrent use.
type File struct {
	dir string

	mu   sync.Mutex
	os   *os.File
	size int64
}

var errAltered = errors.New("it does not hold what was written")

// NewFile returns an empty file in a directory.
func NewFile(dir string) *File { return &File{dir: dir} }

// Size is how many bytes Extend has given out.
func (f *File) Size() int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.size
}

// Extend returns the offset of that many new bytes, which the caller writes.
func (f *File) Extend(bytes int) (offset int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.os == nil {
		file, err := osfile.CreateNameless(f.dir)
		f.check("create", err)
		f.os = file
	}
	f.size += int64(bytes)
	return f.size - int64(bytes)
}

// Write writes data at an offset.
func (f *File) Write(data []byte, offset int64) {
	_, err := f.os.WriteAt(data, offset)
	f.check("write", err)
}

// Read fills data from an offset.
func (f *File) Read(data []byte, offset int64) {
	_, err := f.os.ReadAt(data, offset)
	f.check("read", err)
}

// Verify halts unless data, which Read gave, has that checksum.
func (f *File) Verify(data []byte, sum uint32) {
	if pager.Checksum(data) != sum {
		f.check("read", errAltered)
	}
}

// check names the directory, since the file has no name that would help.
func (f *File) check(action string, err error) {
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = inPath.Err
	}
	if err != nil {
		halt.With(fmt.Errorf("cannot %s a temporary file in %s: %w", action, f.dir, err))
	}
}

// Close gives the file's room back. It may be called again.
func (f *File) Close() {
	if f.os != nil {
		_ = f.os.Close() // nothing in it is wanted any more
	}
}
