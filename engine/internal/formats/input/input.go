// Package input turns the name in a statement into streams of plain bytes.
//
// A name may stand for one file, or for several: a folder, a glob, a zip archive,
// or a path or glob inside an archive, as in data.zip/*.csv. [Files] gives them
// one at a time in order of name, each decompressed. Compression goes by the
// first bytes, since standard input has no extension. Every file is reached
// through package files, which confines it to the allowed directory.
package input

import (
	"archive/zip"
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/files"
	"github.com/kgdb/kgdb/engine/internal/formats/rows"
	"github.com/kgdb/kgdb/engine/internal/value"
)

// Files is the files that one name stands for.
type Files struct {
	// Several says that the name is one that may stand for more than one file.
	Several bool
	// PassedOver lists the notes, such as a README, that a folder or archive had beside its data.
	PassedOver []string
	// HasStream says that one of those opened so far can be read only once.
	HasStream bool

	ctx     context.Context
	access  files.Access
	reserve func(bytes int64) error
	pending []entry
	// archive is the zip file whose members are at the front of pending.
	archive *File
	// members is the path or glob that followed an archive's name.
	members string
}

// entry is a file that is yet to be opened.
type entry struct {
	name string
	// local is its path from the folder or archive.
	local  string
	member *zip.File
}

// Find lists the files that name stands for. reserve is asked for the memory of
// those that must be held whole.
func Find(ctx context.Context, access files.Access, name string, reserve func(int64) error) (*Files, error) {
	f := &Files{ctx: ctx, access: access, reserve: reserve}
	if at := strings.Index(strings.ToLower(name), ".zip/"); at >= 0 && !access.IsFolder(name[:at+len(".zip")]) {
		name, f.members = name[:at+len(".zip")], name[at+len(".zip/"):]
	}
	folder, found, err := access.Expand(ctx, name)
	if err != nil {
		return nil, err
	}
	if f.Several = found != nil; !f.Several {
		f.pending = []entry{{name: name, local: filepath.Base(name)}}
	}
	for _, local := range found {
		f.pending = append(f.pending, entry{name: filepath.Join(folder, local), local: local})
	}
	if folder == name {
		f.pending = f.withoutNotes(f.pending)
	}
	return f, nil
}

func (f *Files) withoutNotes(entries []entry) (data []entry) {
	var notes []string
	for _, e := range entries {
		stem, _, _ := strings.Cut(strings.ToUpper(filepath.Base(e.name)), ".")
		if stem == "README" || stem == "LICENSE" || stem == "_SUCCESS" {
			notes = append(notes, e.name)
		} else {
			data = append(data, e)
		}
	}
	if data == nil {
		return entries
	}
	f.PassedOver = append(f.PassedOver, notes...)
	return data
}

// Next opens the next file, which the caller closes first, or returns io.EOF.
func (f *Files) Next() (*File, error) {
	if len(f.pending) == 0 {
		return nil, io.EOF
	}
	next := f.pending[0]
	f.pending = f.pending[1:]
	file, err := f.open(next)
	if err != nil || !file.StartsWith("PK\x03\x04") && !file.StartsWith("PK\x05\x06") {
		return file, err
	}
	isArchive, err := f.enter(file, next)
	switch {
	case err != nil:
		file.Close()
		return nil, Describe(f.ctx, file.Name, 0, err)
	case isArchive:
		return f.Next()
	case file.whole != nil: // Holding it has used up the stream.
		file.Reset(io.NewSectionReader(file.whole, 0, file.whole.Size()))
	}
	return file, nil
}

// Remaining lists the names of the files that Next has yet to give.
func (f *Files) Remaining() (names []string) {
	for _, e := range f.pending {
		names = append(names, e.name)
	}
	return names
}

// Close closes the archive, if there is one.
func (f *Files) Close() {
	if f.archive != nil {
		f.archive.Close()
		f.archive = nil
	}
}

func (f *Files) open(e entry) (*File, error) {
	if e.member == nil {
		in, err := f.access.Open(f.ctx, e.name)
		if err != nil {
			return nil, err
		}
		f.HasStream = f.HasStream || !in.CanRepeat
		return newFile(f.ctx, in, e.local, f.reserve)
	}
	contents, err := e.member.Open()
	if err != nil {
		return nil, Describe(f.ctx, e.name, 0, err)
	}
	file, err := newFile(f.ctx, &files.Input{ReadCloser: contents, Name: e.name, Size: int64(e.member.UncompressedSize64)}, e.local, f.reserve)
	if err == nil {
		file.Archive = strings.TrimSuffix(e.name, "/"+e.member.Name)
	}
	return file, err
}

// enter puts the members of a zip file next in line, unless it is a workbook.
func (f *Files) enter(file *File, e entry) (isArchive bool, _ error) {
	whole, err := file.Whole()
	if err != nil {
		return false, err
	}
	archive, err := OpenZip(whole)
	if err != nil {
		return false, err
	}
	for _, member := range archive.File {
		switch {
		case member.Name == "xl/workbook.xml" || member.Name == "workbook.xml":
			file.Extension = "xlsx"
			return false, nil
		case member.Name == "mimetype" && file.Extension == "ods":
			return false, nil
		}
	}
	if e.member != nil {
		return false, rows.BadInput(0, "an archive inside an archive cannot be read").WithHint("unpack the outer one first")
	}
	members, err := f.choose(archive, e.name)
	if err != nil {
		return false, err
	}
	f.Close()
	f.archive = file
	f.Several = f.Several || len(members) > 1
	f.pending = append(members, f.pending...)
	return true, nil
}

// choose returns the members that the statement names, or else all that are not hidden.
func (f *Files) choose(archive *zip.Reader, name string) (chosen []entry, _ error) {
	folder := strings.TrimSuffix(f.members, "/") + "/"
	globFolder, glob := files.CutGlob(f.members)
	var others []string
	for _, member := range archive.File {
		hidden := strings.Contains("/"+strings.TrimPrefix(member.Name, "./"), "/.") || strings.HasPrefix(member.Name, "__MACOSX/")
		if !member.Mode().IsRegular() || hidden {
			continue
		}
		local, isChosen := strings.CutPrefix(member.Name, folder)
		if below, isBelow := strings.CutPrefix(member.Name, globFolder); isBelow && !isChosen {
			local = below
			isChosen, _, _ = glob.Match(below) // A bad pattern matches nothing.
		}
		if isChosen || f.members == "" || f.members == member.Name {
			chosen = append(chosen, entry{name: name + "/" + member.Name, local: local, member: member})
		} else {
			others = append(others, member.Name)
		}
	}
	slices.SortFunc(chosen, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	switch {
	case len(chosen) > 0 && f.members == "":
		return f.withoutNotes(chosen), nil
	case len(chosen) > 0:
		return chosen, nil
	case len(others) == 0:
		return nil, rows.BadInput(0, "the archive holds no files")
	}
	err := rows.BadInput(0, "the archive holds nothing called %s", rows.Show(f.members)).WithHint("it holds %s", ShowSome(others))
	err.Kind = value.ErrNotFound
	return nil, err
}

// ShowSome quotes the first few of some names for a message.
func ShowSome(names []string) string {
	const most = 8
	var shown []string
	for _, name := range names[:min(len(names), most)] {
		shown = append(shown, rows.Show(name))
	}
	if len(names) > most {
		shown = append(shown, "…")
	}
	return strings.Join(shown, ", ")
}

// OpenZip opens a zip archive or a workbook, unless it unpacks past the limit.
// archive/zip holds each member to the size that it declares.
func OpenZip(file *io.SectionReader) (*zip.Reader, error) {
	archive, err := zip.NewReader(file, file.Size())
	if errors.Is(err, zip.ErrFormat) {
		return nil, io.ErrUnexpectedEOF // The directory is at the end.
	}
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // No member is written anywhere.
		return nil, err
	}
	room := uint64(MostUnpacked(file.Size()))
	for _, member := range archive.File {
		if member.UncompressedSize64 > room {
			return nil, ErrUnpacksTooFar
		}
		if member.Flags&1 != 0 {
			return nil, rows.BadInput(0, "the archive is encrypted").WithHint("unpack it first")
		}
		room -= member.UncompressedSize64
	}
	return archive, nil
}
