package formats

import (
	"context"
	"io"
	"path/filepath"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/files"
	"github.com/kgdb/kgdb/engine/internal/formats/input"
	"github.com/kgdb/kgdb/engine/internal/formats/layout"
	"github.com/kgdb/kgdb/engine/internal/formats/rows"
	"github.com/kgdb/kgdb/engine/internal/value"
)

// Reader is the files that one name stands for. The layout of the first is
// known, and all their rows are yet to be read.
type Reader struct {
	ctx     context.Context
	name    string
	options Options
	reserve func(bytes int64) error
	files   *input.Files
	first   *file
	// current is the open file, or nil.
	current *file
}

// Open settles the format and layout of the first file that name stands for.
// reserve is asked for memory, from any goroutine.
func Open(ctx context.Context, access files.Access, name string, options Options, reserve func(bytes int64) error) (*Reader, error) {
	found, err := input.Find(ctx, access, name, reserve)
	if err != nil {
		return nil, err
	}
	r := &Reader{ctx: ctx, name: name, options: options, reserve: reserve, files: found}
	if err := r.next(); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Close closes what is open.
func (r *Reader) Close() {
	r.closeCurrent()
	r.files.Close()
}

func (r *Reader) closeCurrent() {
	if r.current != nil {
		r.current.Close()
		r.current = nil
	}
}

// Name is that of the file, folder or glob, as messages give it.
func (r *Reader) Name() string {
	if r.files.Several && r.name != files.StandardInput {
		return r.name
	}
	return r.first.Name
}

// Format is the format that the files are read in.
func (r *Reader) Format() Format { return r.first.options.Format }

// HoldsRecords reports whether the rows are records.
func (r *Reader) HoldsRecords() bool { return r.first.options.Purpose == layout.AsRecords }

// CanRepeat reports whether the files that have been opened so far can be read again.
func (r *Reader) CanRepeat() bool { return !r.files.HasStream }

// Columns names the cells of the rows, if cells were asked for. A name is empty where the file has none.
func (r *Reader) Columns() []string { return r.first.columns }

// Kinds returns the two kinds of thing that the sources and targets seem to number, or empty names.
func (r *Reader) Kinds() [2]string { return r.first.kinds }

// next opens the next file as the current one, or returns io.EOF.
func (r *Reader) next() error {
	r.closeCurrent()
	in, err := r.files.Next()
	if err != nil {
		return err
	}
	f := &file{File: in, ctx: r.ctx, options: r.options, reserve: r.reserve}
	r.current = f
	if r.first == nil {
		r.first = f
		if err := r.checkExtensions(); err != nil {
			return err
		}
	} else if r.Format() == Text {
		f.options.Format = Text
	}
	err = f.open(r.files.Several)
	isAlike := f.options.Format == r.Format() && (slices.Equal(f.columns, r.first.columns) || f.isEmpty ||
		r.first.isEmpty && r.options.Purpose != layout.AsCells)
	// Other names outweigh a refusal, whose fix would not suit the first file.
	if !isAlike && (err == nil || f.columns != nil) {
		return r.unlike("a glob", "%s has other columns than %s", rows.Show(f.Name), rows.Show(r.first.Name))
	}
	return err
}

// checkExtensions refuses files of several kinds, unless FORMAT says that they are one.
func (r *Reader) checkExtensions() error {
	others := r.files.Remaining()
	for _, other := range others {
		if _, extension, compression := input.SplitName(other); formatOf(extension) != formatOf(r.first.Extension) && compression != "zip" && r.options.Format == "" {
			glob := layout.Literal(filepath.Join(filepath.Dir(r.first.Name), "*"+filepath.Ext(r.first.Name)))
			return r.unlike("a glob such as "+glob, "the files are of several kinds: %s", input.ShowSome(slices.Insert(others, 0, r.first.Name)))
		}
	}
	return nil
}

func (r *Reader) unlike(glob, format string, args ...any) error {
	err := rows.BadInput(0, format, args...)
	err.Input = value.InputPlace{File: r.Name()}
	return err.WithHint("read each kind on its own, by a name such as %s or %s", layout.Literal(r.first.Name), glob)
}

// Read passes every row of every file to the consumer.
func (r *Reader) Read(consumer Consumer) (Report, error) {
	pool := newPool(consumer, r.reserve)
	var total findings
	for {
		found, err := pool.read(r.current)
		if err != nil {
			return Report{}, err
		}
		total.add(found)
		if err := r.next(); err == io.EOF { //nolint:errorlint // Only a clean end will do.
			return r.report(total)
		} else if err != nil {
			return Report{}, err
		}
	}
}
