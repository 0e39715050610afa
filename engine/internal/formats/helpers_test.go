package formats

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/kgdb/kgdb/engine/internal/files"
	"github.com/kgdb/kgdb/engine/internal/value"
)

// file is a file to read, and how.
type file struct {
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

func (c *collector) Add(line int, edges []Edge) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, e := range edges {
		e.Source, e.Relation, e.Target = bytes.Clone(e.Source), bytes.Clone(e.Relation), bytes.Clone(e.Target)
		c.edges = append(c.edges, foundEdge{line, e})
	}
	return nil
}

func (*collector) Close() error { return nil }

func (c *collector) consumer(threads int) Consumer {
	return Consumer{
		Threads: threads, NewSink: func(int) Sink { return c },
		Reserve: func(int64) error { return nil }, Progress: func(value.Progress) {},
	}
}

// read returns the file's edges in order of line.
func (f file) read(ctx context.Context) ([]foundEdge, Report, error) {
	in := &files.Input{ReadCloser: io.NopCloser(strings.NewReader(f.text)), Name: f.name, Size: int64(len(f.text))}
	r, err := Open(ctx, in, f.options)
	if err != nil {
		return nil, Report{}, err
	}
	defer r.Close()
	if c := &r.chunks; f.chunkBytes > 0 && c.err == io.EOF { //nolint:errorlint // Only a clean end will do.
		c.in, c.rest, c.err, c.size = bytes.NewReader(c.rest), nil, nil, f.chunkBytes
	}
	var c collector
	report, err := r.Read(c.consumer(3))
	slices.SortStableFunc(c.edges, func(a, b foundEdge) int { return cmp.Compare(a.line, b.line) })
	return c.edges, report, err
}

func describe(edges []foundEdge) string {
	var text strings.Builder
	for _, e := range edges {
		fmt.Fprintf(&text, "%s|%s|%s|%v\n", e.Source, e.Relation, e.Target, e.Weight)
	}
	return text.String()
}

func (f file) want(t *testing.T, want string) Report {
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
