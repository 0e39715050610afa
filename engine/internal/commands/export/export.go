// Package export runs EXPORT, of the whole graph or of a statement's rows.
//
// Both stream from one snapshot into a temporary file, which takes its name only
// when it is whole. An export of the graph refuses what its format cannot hold,
// unless the statement says to drop it, so LOAD of the file loses nothing unasked.
package export

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/kgdb/kgdb/engine/internal/formats"
	"github.com/kgdb/kgdb/engine/internal/formats/input"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/options"
	"github.com/kgdb/kgdb/engine/internal/render"
	"github.com/kgdb/kgdb/engine/internal/report"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

var (
	graphFormats = []string{"jsonl", "tsv", "parquet", "nt", "nq", "ttl"}
	rowFormats   = []string{"csv", "tsv", "json", "jsonl", "parquet", "markdown", "dot"}
	// otherExtensions are those that differ from their format's name.
	otherExtensions = map[string]string{"txt": "tsv", "tab": "tsv", "ndjson": "jsonl", "md": "markdown", "gv": "dot"}
)

// Handlers lists the package's statements.
func Handlers() []stmt.Handler { return []stmt.Handler{stmt.Handle(export)} }

// A job writes a file's contents, and says what they were.
type job func(w io.Writer) (what string, err error)

func export(env *stmt.Env, s *query.Export) (value.Result, error) {
	name, err := env.Text(s.File)
	if err != nil {
		return value.Result{}, err
	}
	_, extension, compression := input.SplitName(name)
	if compression != "" && compression != "gz" && compression != "zst" {
		return value.Result{}, value.Errorf(value.ErrInvalid, s.File.Pos, "EXPORT cannot write .%s", compression).WithHint("compress with .gz or .zst")
	}
	write, err := plan(env, s, extension)
	if err != nil {
		return value.Result{}, err
	}
	settings, err := options.Pick(env, s.With, options.Overwrite)
	if err != nil {
		return value.Result{}, err
	}
	var what string
	err = env.Files.Write(name, settings.Bool(options.Overwrite), func(file *os.File) error {
		out, err := compress(file, compression)
		if err != nil {
			return err
		}
		what, err = write(out)
		return cmp.Or(err, out.Close())
	})
	if err != nil {
		return value.Result{}, value.At(s.File.Pos, err)
	}
	return value.Result{Summary: fmt.Sprintf("exported %s to %s", what, name)}, nil
}

func plan(env *stmt.Env, s *query.Export, extension string) (job, error) {
	format := cmp.Or(strings.ToLower(s.Format.Text), extension)
	at := cmp.Or(s.Format.Pos, s.File.Pos)
	format = cmp.Or(otherExtensions[format], format)
	switch {
	case s.Query != nil && slices.Contains(rowFormats, format):
		return func(w io.Writer) (string, error) { return writeRows(env, s.Query, format, w) }, options.Check(s.With, options.Overwrite.Name)
	case s.Query != nil:
		return nil, value.Errorf(value.ErrInvalid, at, "rows cannot be exported in the format %q", format).
			WithHint("choose %s, by the extension or with FORMAT", phrase.Or(rowFormats))
	case slices.Contains(graphFormats, format):
		return planGraph(env, formats.Format(format), s.With)
	}
	return nil, value.Errorf(value.ErrInvalid, at, "the graph cannot be exported in the format %q", format).
		WithHint("choose %s, by the extension or with FORMAT; EXPORT (FIND s, ?r, t, ?w WHERE ?r(s, t, ?w)) gives the edges as rows", phrase.Or(graphFormats))
}

func writeRows(env *stmt.Env, s query.Statement, format string, w io.Writer) (string, error) {
	env.LiftUsualLimit() // Nobody would notice that a file stops at ten rows.
	table, err := env.Open(s)
	if err != nil {
		return "", err
	}
	if format == "dot" {
		outcome, err := env.Scan(table, func(...value.Value) bool { return true })
		if err != nil {
			return "", err
		}
		return "a drawing", env.Read(func(tx *storage.Tx) error {
			return report.WriteDot(w, names.LabelsOf(tx).Evidence(outcome.Evidence))
		})
	}
	written := 0
	each := func(yield func([]value.Value) bool) error {
		_, err := env.Scan(table, func(cells ...value.Value) bool {
			for row := range slices.Chunk(cells, len(table.Columns())) {
				if written++; !yield(row) {
					return false
				}
			}
			return true
		})
		return err
	}
	if formats.Format(format) == formats.Parquet {
		err = encode(env, w, table.Columns(), each)
	} else {
		err = render.Write(env.Ctx, w, render.Format(format), value.Names(table.Columns()), each)
	}
	return phrase.Count(written, "row"), err
}

// encode writes rows as Parquet, if the program has added that format.
func encode(env *stmt.Env, w io.Writer, columns []value.Column, each func(yield func([]value.Value) bool) error) error {
	format, err := formats.Added(env.Formats, formats.Parquet)
	if err != nil {
		return err
	}
	encoder, err := format.Create(w, columns)
	if err != nil {
		return err
	}
	var failure error
	err = each(func(row []value.Value) bool {
		failure = encoder.Write(row)
		return failure == nil
	})
	return cmp.Or(failure, err, encoder.Close())
}

func compress(w io.Writer, compression string) (io.WriteCloser, error) {
	switch compression {
	case "gz":
		return gzip.NewWriter(w), nil
	case "zst":
		return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))
	}
	return uncompressed{w}, nil
}

type uncompressed struct{ io.Writer }

func (uncompressed) Close() error { return nil }
