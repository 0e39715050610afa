// Package files is the only way by which statements reach files. It confines
// them to the directory that the program allows, and writes atomically.
package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/kgdb/kgdb/engine/internal/value"
)

// StandardInput is the name under which statements read Access.Stdin.
const StandardInput = "-"

// Access says which files statements may reach. Its zero value reaches none.
type Access struct {
	// Dir is where relative names start. Unless Anywhere is set, no name or
	// symbolic link can lead out of it.
	Dir string
	// Anywhere lifts the confinement, for the command line.
	Anywhere bool
	// Stdin is what the name "-" reads, if it is not nil.
	Stdin io.Reader
	// Database is what Write never replaces, and whose contents it lets no more people read.
	Database Database
}

// Input is a file open for reading.
type Input struct {
	io.ReadCloser
	// Name is the name that the statement gave.
	Name string
	// Size is the length in bytes, or 0 for a stream.
	Size int64
	// CanRepeat says that opening the name again reads the contents from their start.
	CanRepeat bool
}

// Open opens a file, or standard input, for reading.
func (a Access) Open(ctx context.Context, name string) (*Input, error) {
	if name == StandardInput {
		if a.Stdin == nil {
			return nil, failure(value.ErrDenied, "standard input is not available to statements here").
				WithHint("name a file, or give the statements with -c or -f and pipe in the data")
		}
		return &Input{ReadCloser: io.NopCloser(a.Stdin), Name: name}, nil
	}
	file, err := a.openUntil(ctx, name)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), explain("read", name, err))
	}
	info, err := file.Stat()
	if err == nil && info.IsDir() {
		err = syscall.EISDIR
	}
	if err != nil {
		_ = file.Close()
		return nil, explain("read", name, err)
	}
	// On some systems /dev/stdin shares its position with the file that it stands for.
	canRepeat := info.Mode().IsRegular() && !strings.HasPrefix(name, "/dev/")
	return &Input{ReadCloser: file, Name: name, Size: info.Size(), CanRepeat: canRepeat}, nil
}

// openUntil gives up when ctx ends, since a named pipe opens only once it has a writer.
func (a Access) openUntil(ctx context.Context, name string) (*os.File, error) {
	type outcome struct {
		file *os.File
		err  error
	}
	opened := make(chan outcome)
	go func() {
		file, err := a.open(name)
		select {
		case opened <- outcome{file, err}:
		case <-ctx.Done():
			_ = file.Close()
		}
	}()
	select {
	case o := <-opened:
		return o.file, o.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (a Access) open(name string) (*os.File, error) {
	if a.Anywhere {
		return os.Open(a.resolve(name))
	}
	root, local, err := a.root(name)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.Open(local)
}

func (a Access) resolve(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(a.Dir, name)
}

// root opens the directory that confines name, and returns name relative to it.
func (a Access) root(name string) (root *os.Root, local string, err error) {
	dir := a.Dir
	switch {
	case a.Anywhere:
		dir = filepath.Dir(a.resolve(name))
		name = filepath.Base(name)
	case dir == "":
		return nil, "", failure(value.ErrDenied, "cannot reach %q: statements have no access to files", name).
			WithHint("the program must name a directory for them in its options")
	default:
		local, isInside := a.local(name)
		if !isInside {
			return nil, "", outside(name)
		}
		name = local
	}
	root, err = os.OpenRoot(dir)
	return root, name, err
}

// local returns name relative to Dir, and reports whether its spelling stays inside.
func (a Access) local(name string) (local string, isInside bool) {
	if filepath.IsAbs(name) {
		name, _ = filepath.Rel(a.Dir, name) // A failure gives the empty name, which is not local.
	}
	return name, filepath.IsLocal(name)
}

func outside(name string) error {
	return failure(value.ErrDenied, "cannot reach %q: it is not inside the directory that statements may use", name).
		WithHint("give a relative path that stays inside it")
}

// explain words a failure to reach a file without showing the program's paths.
func explain(verb, name string, err error) error {
	if _, worded := errors.AsType[*value.Error](err); worded {
		return err
	}
	cause, fromSystem := errors.AsType[syscall.Errno](err)
	if !fromSystem {
		// os.Root's refusal of a link that leads out has no exported name.
		return outside(name)
	}
	if errors.Is(cause, fs.ErrNotExist) {
		return failure(fmt.Errorf("%w: %w", value.ErrNotFound, cause), "cannot %s %q: %v", verb, name, cause).
			WithHint("check the path; in a script it is relative to the script")
	}
	return failure(cause, "cannot %s %q: %v", verb, name, cause)
}

func failure(kind error, format string, args ...any) *value.Error {
	return &value.Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}
