package files

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/value"
)

// Expand lists the files below a folder, or those that match a glob, in order
// and as paths from folder. Names that start with a dot are left out. It lists
// nothing if name is neither, or is the name of a file as it stands.
func (a Access) Expand(ctx context.Context, name string) (folder string, found []string, err error) {
	if name == StandardInput {
		return "", nil, nil
	}
	folder = name
	glob := Glob{anyLevels}
	switch info, err := a.stat(name); {
	case err == nil && info.IsDir():
	case err == nil || !strings.ContainsAny(name, wildcards):
		return "", nil, nil // Open words the error.
	default:
		folder, glob = CutGlob(name)
	}
	found, err = a.list(ctx, filepath.Clean(folder), glob)
	switch {
	case ctx.Err() != nil:
		return "", nil, ctx.Err()
	case errors.Is(err, path.ErrBadPattern):
		return "", nil, failure(value.ErrInvalid, "%q is neither a file nor a well-formed glob", name)
	case err != nil:
		return "", nil, explain("read", name, err)
	case len(found) == 0:
		return "", nil, failure(value.ErrNotFound, "%q stands for no files", name).WithHint("check the path; in a script it is relative to the script")
	}
	slices.Sort(found)
	return folder, found, nil
}

// IsFolder reports whether name is a folder that statements may reach.
func (a Access) IsFolder(name string) bool {
	info, err := a.stat(name)
	return err == nil && info.IsDir()
}

func (a Access) stat(name string) (fs.FileInfo, error) {
	if a.Anywhere {
		return os.Stat(a.resolve(name))
	}
	root, local, err := a.root(name)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.Stat(local)
}

// list walks a folder without following links to others.
func (a Access) list(ctx context.Context, folder string, glob Glob) (found []string, err error) {
	tree := os.DirFS(a.resolve(folder))
	if !a.Anywhere {
		root, local, err := a.root(folder)
		if err != nil {
			return nil, err
		}
		defer root.Close()
		if tree, err = fs.Sub(root.FS(), filepath.ToSlash(local)); err != nil {
			return nil, err
		}
	}
	err = fs.WalkDir(tree, ".", func(local string, entry fs.DirEntry, err error) error {
		if err = errors.Join(err, ctx.Err()); err != nil || local == "." {
			return err
		}
		var matches, mayHold bool
		if !strings.HasPrefix(entry.Name(), ".") {
			matches, mayHold, err = glob.Match(local)
		}
		isFile := entry.Type().IsRegular() || entry.Type() == fs.ModeSymlink && !a.IsFolder(filepath.Join(folder, local))
		switch {
		case err == nil && entry.IsDir() && !mayHold:
			return fs.SkipDir
		case matches && isFile:
			found = append(found, local)
		}
		return err
	})
	return found, err
}
