package formats

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/kgdb/kgdb/engine/internal/files"
	"github.com/kgdb/kgdb/engine/internal/formats/layout"
	"github.com/kgdb/kgdb/engine/internal/value"
)

func TestFaultsNameTheirPlaceCauseAndWayOut(t *testing.T) {
	const good = "a\tr\tb\n"
	packed := gzipped(good + good)
	for _, c := range []struct {
		testFile
		place, cause, wayOut string
	}{
		{testFile{name: "a.tsv", text: good + "é\tr\tcaf\xe9\n"}, "a.tsv:2:8", "0xE9 is not UTF-8", "encoding"},
		{testFile{name: "a.tsv", text: "a\x00\t\x00r\x00\t\x00b\x00"}, "a.tsv:1:2", "zero byte", "utf-16le"},
		{testFile{name: "a.tsv", text: good + "\na\tb\n"}, "a.tsv:3", "2 cells", "on_error skip"},
		{testFile{name: "a.tsv", text: "My facts\n" + good}, "a.tsv:1", "fewer cells", "skip 1"},
		{testFile{name: "a.tsv", text: good + "a\t\tb\n"}, "a.tsv:2", "relation is empty", "null"},
		{testFile{name: "a.tsv", text: good + "a\tr\tb\t1\tx\n"}, "a.tsv:2:9", "more than 4", "delimiter"},
		{testFile{name: "a.tsv", text: good + "a\tr\tb\tNaN\n"}, "a.tsv:2:7", "not a number", "on_error = skip"},
		{testFile{name: "a.tsv", text: good + "a\tr\tb\t0x1p2\n"}, "a.tsv:2:7", "not a number", ""},
		{testFile{name: "a.tsv", text: good + "a\tr\tb\t1e999\n"}, "a.tsv:2:7", "not a number", ""},
		{testFile{name: "a.tsv", text: good + "a\tr\tb\t0,5\n"}, "a.tsv:2:7", "not a number", "with a point"},
		{testFile{name: "a.tsv", text: good + "a\tr\tb\t-1\n"}, "a.tsv:2:7", "not above 0", "min_weight"},
		{testFile{name: "a.tsv", text: good, options: pairs()}, "a.tsv:1", "no numbers", "INTO"},
		{testFile{name: "a.tsv", text: "source\ttarget\tweight\na\tb\t1\n"}, "a.tsv:1", "these are pairs", "INTO"},
		{testFile{name: "a.tsv", text: "target\tweight\nb\t1\n", options: pairs()}, "a.tsv:1", "which are the source", "options source"},
		{testFile{name: "a.tsv", text: "head\trelation\ttail\n", options: pairs()}, "a.tsv:1", "own relations", "INTO"},
		{testFile{name: "a.tsv", text: "head\trelation\ttail\tHead\n"}, "a.tsv:1", "two columns", "source head"},
		{testFile{name: "a.tsv", text: good + "head\trelation\ttail\n"}, "a.tsv:2", "looks like data", "skip 1"},
		{testFile{name: "a.csv", text: "a;b,c\n", options: pairs()}, "a.csv:1", "more than one separator", "delimiter"},
		{testFile{name: "a.csv", text: "a,r,\"two\nlines\"\na,r,\"b\n", options: table(layout.Options{Quoted: layout.On})}, "a.csv:3:5", "not closed", "double each quote"},
		{testFile{name: "a.tsv.gz", text: packed[:len(packed)-3], options: table(layout.Options{SkipErrors: true})}, "a.tsv.gz:3", "cut off", "again"},
		{testFile{name: "a.tsv.gz", text: packed[:len(packed)-8] + "12345678"}, "a.tsv.gz:3", "checksum", "again"},
		{testFile{name: "a.tsv.zst", text: zstdOf(good)[:10]}, "a.tsv.zst:1", "cut off", "again"},
		{testFile{name: "a.csv", text: "concept:a:b\tconcept:r\tx\t1\t0.5\nconcept:a:b\tconcept:r\tx\t1\n"}, "a.csv:2", "4 cells", ""},
		{testFile{name: "a.csv", text: "concept:a:b\tconcept:r\tx\t1\t[0.5, high]\n"}, "a.csv:1:27", "probability", ""},
		{testFile{name: "a.jsonl", text: `{"id":1,"title":"x"}`}, "a.jsonl:1", "which are the source", "AS a"},
		{testFile{name: "a.jsonl", text: `{"source":"a",}`}, "a.jsonl:1:14", "bad JSON", ""},
		{testFile{name: "a.jsonl", text: "{\n\"source\":\"a\"}"}, "a.jsonl:1", "not complete", "each line"},
		{testFile{name: "a.jsonl", text: `["a","r","b"] 1`}, "a.jsonl:1:15", "more follows", "each line"},
		{testFile{name: "a.jsonl", text: `["a","r","b",1,2]`}, "a.jsonl:1:16", "more than 4", ""},
		{testFile{name: "a.jsonl", text: `[{"source":"a","relation":"r"}]`}, "a.jsonl:1", "no target", "option target"},
		{testFile{name: "a.jsonl", text: "[\"\xff\"]"}, "a.jsonl:1:3", "not UTF-8", "encoding"},
		{testFile{name: "a.jsonl", text: `{"declare":"r","symetric":true}`}, "a.jsonl:1", "declaration", "symmetric"},
		{testFile{name: "a.jsonl", text: `{"id":1,"by":{"name":"x"}}`, options: records(Records{})}, "a.jsonl:1:14", `field "by"`, "option fields"},
		{testFile{name: "a.jsonl", text: `{"id":null,"by":"x"}`, options: records(Records{})}, "a.jsonl:1", "no value for its id", "option id"},
		{testFile{name: "a.tsv", text: "id\tby\n1\ta\tb\n", options: records(Records{})}, "a.tsv:2:5", "more than 2", ""},
		{testFile{name: "a.txt", text: "some prose\nand more\n", options: records(Records{})}, "a.txt:1", "one column", "FORMAT lines"},
		{testFile{name: "a.tsv", text: "id\ttitle\n", options: records(Records{Text: []string{"titel"}})}, "a.tsv:1", "titel", "did you mean title"},
		{testFile{name: "a.nt", text: "<a:s> <a:p> <a:o> <a:g> .\n"}, "a.nt:1:19", "fourth term", "FORMAT nq"},
		{testFile{name: "a.nt", text: "<a:s> <a:p> <o> .\n"}, "a.nt:1:14", "relative", "base"},
	} {
		_, _, err := c.read(t.Context())
		e, ok := errors.AsType[*value.Error](err)
		if !ok || !errors.Is(err, value.ErrBadInput) || e.Input.String() != c.place || !strings.Contains(e.Message, c.cause) || !strings.Contains(e.Hint, c.wayOut) {
			t.Errorf("%q gave: %v\nwant %s: %s; %s", c.text, err, c.place, c.cause, c.wayOut)
		}
	}
}

func TestSkippingLosesOnlyTheBadRows(t *testing.T) {
	text := "a,r,b\n\"open,r,b\nc,r,d\n\"e\",r,f\n" + strings.Repeat("short\n", 7) + "g,r,h\n"
	report := testFile{name: "a.csv", text: text, options: table(layout.Options{SkipErrors: true}), chunkBytes: 8}.want(t, "a|r|b|1\nc|r|d|1\ne|r|f|1\ng|r|h|1\n")
	if notices := strings.Join(report.Notices, "\n"); report.Rows != 12 || report.Skipped != 8 ||
		!strings.HasPrefix(notices, "skipped a.csv:2:1") || !strings.HasSuffix(notices, "8 bad rows in all") {
		t.Errorf("got %+v", report)
	}
}

type endless byte

func (b endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(b)
	}
	return len(p), nil
}

func readStream(ctx context.Context, stream io.Reader) error {
	r, err := Open(ctx, files.Access{Stdin: stream}, files.StandardInput, Options{}, unlimited)
	if err == nil {
		defer r.Close()
		_, err = r.Read(new(collector).consumer(2))
	}
	return err
}

func TestLimits(t *testing.T) {
	if testing.Short() {
		t.Skip("reads 64 MiB twice")
	}
	member := gzipped(strings.Repeat("x", 1<<20))
	for name, stream := range map[string]io.Reader{
		"a line without end": io.MultiReader(strings.NewReader("a\tr\tb\n"), endless('x')),
		"a gzip bomb":        strings.NewReader(gzipped("a\tr\tb\n") + strings.Repeat(member, 10_000)),
	} {
		if err := readStream(t.Context(), stream); !errors.Is(err, value.ErrLimit) || !strings.HasPrefix(err.Error(), "stdin:2:") {
			t.Errorf("%s gave %v", name, err)
		}
	}
	wide := testFile{name: "a.tsv", text: "id\tby\n1\t" + strings.Repeat("a;", maxRowEdges+1), options: records(Records{Lists: []string{"by"}})}
	if _, _, err := wide.read(t.Context()); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("a record with too many values gave %v", err)
	}
}

// cancelling cancels a context when it is read, and then reads on.
type cancelling struct {
	io.Reader
	cancel func()
}

func (c cancelling) Read(p []byte) (int, error) {
	c.cancel()
	return c.Reader.Read(p)
}

func TestCancelling(t *testing.T) {
	silent, writer := io.Pipe()
	defer writer.Close()
	for name, stream := range map[string]io.Reader{"a silent pipe": silent, "endless blank lines": endless('\n')} {
		ctx, cancel := context.WithCancel(t.Context())
		if err := readStream(ctx, io.MultiReader(strings.NewReader("a\tr\tb\n"), cancelling{stream, cancel})); !errors.Is(err, context.Canceled) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}
