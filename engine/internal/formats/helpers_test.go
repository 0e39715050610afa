package formats

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/kgdb/kgdb/engine/internal/files"
	"github.com/kgdb/kgdb/engine/internal/formats/layout"
	"github.com/kgdb/kgdb/engine/internal/formats/rows"
	"github.com/kgdb/kgdb/engine/internal/value"
)

// testFile is a file to read, and how.
type testFile struct {
	name, text string
	options    Options
	// chunkBytes, if set, has three workers read chunks of that size.
	chunkBytes int
}

type foundEdge struct {
	line int
	Edge
}

// collector is the sink of every chunk.
type collector struct {
	mutex sync.Mutex
	edges []foundEdge
}

func (c *collector) Add(row *Row) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, e := range row.Edges {
		e.Source = slices.Concat(e.Source, row.ID)
		e.Relation = bytes.Clone(e.Relation)
		e.Target = bytes.Clone(e.Target)
		c.edges = append(c.edges, foundEdge{row.Line, e})
	}
	return nil
}

func (*collector) Close() error { return nil }

func (c *collector) consumer(threads int) Consumer {
	return Consumer{
		Threads: threads, NewSink: func(int, int) Sink { return c },
		Progress: func(value.Progress) {},
	}
}

// read returns the file's edges in order of line.
func (f testFile) read(ctx context.Context) ([]foundEdge, Report, error) {
	dir, err := os.MkdirTemp("", "formats")
	if err != nil {
		return nil, Report{}, err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, f.name), []byte(f.text), 0o600); err != nil {
		return nil, Report{}, err
	}
	f.options.Restate = func(fix []rows.Clause) string { return fmt.Sprint(fix) }
	r, err := Open(ctx, files.Access{Dir: dir}, f.name, f.options, unlimited)
	if err != nil {
		return nil, Report{}, err
	}
	defer r.Close()
	if whole, isText := r.current.source.(*rows.Chunker); isText && f.chunkBytes > 0 && whole.Exhausted() {
		r.current.source = inSmallChunks(ctx, whole, f.chunkBytes)
	}
	var c collector
	report, err := r.Read(c.consumer(3))
	slices.SortStableFunc(c.edges, func(a, b foundEdge) int { return cmp.Compare(a.line, b.line) })
	return c.edges, report, err
}

func unlimited(int64) error { return nil }

// inSmallChunks reads what is left of a file again, unless it is damaged. A blank
// line before it keeps the ends of lines from being judged anew.
func inSmallChunks(ctx context.Context, whole *rows.Chunker, size int) *rows.Chunker {
	rest, err := whole.Next(nil)
	if err != nil {
		return whole
	}
	if _, err := whole.Next(nil); err != io.EOF { //nolint:errorlint // Only a clean end will do.
		whole.Unread(rest)
		return whole
	}
	small := rows.NewChunker(ctx, strings.NewReader("\n"+string(rest.Text)))
	small.Dialect = whole.Dialect
	small.Size = size
	small.Unread(rows.Chunk{Line: rest.Line - 1})
	return small
}

func pairs() Options { return table(layout.Options{Into: "r"}) }

func table(o layout.Options) Options { return Options{Options: o} }

func records(r Records) Options {
	return Options{Options: layout.Options{Purpose: layout.AsRecords}, Records: r}
}

func describe(edges []foundEdge) string {
	var text strings.Builder
	for _, e := range edges {
		fmt.Fprintf(&text, "%s|%s|%s|%v\n", e.Source, e.Relation, e.Target, e.Weight)
	}
	return text.String()
}

func (f testFile) want(t *testing.T, want string) Report {
	t.Helper()
	edges, report, err := f.read(t.Context())
	if got := describe(edges); err != nil || got != want {
		t.Errorf("%s %q gave the error %v and\n%swant\n%s", f.name, f.text, err, got, want)
	}
	return report
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

func zstdOf(text string) string {
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	return string(encoder.EncodeAll([]byte(text), nil))
}
