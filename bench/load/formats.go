package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"

	"github.com/kgdb/kgdb/bench/internal/harness"
	"github.com/kgdb/kgdb/bench/internal/synth"
)

// sample is a generated file of one format.
type sample struct {
	file, clauses string
	shape         synth.Shape
	// compressed says that the text is that of the first sample.
	compressed bool
}

// samples starts with the one that the others are compared with.
var samples = []sample{
	{file: "triples.tsv", shape: synth.Graph},
	{file: "triples.tsv.gz", shape: gzipped(synth.Graph), compressed: true},
	{file: "triples.tsv.zst", shape: compressed(synth.Graph, newZstd), compressed: true},
	{file: "quoted.csv", shape: triples(`"%s","%s","%s"`)},
	{file: "triples.jsonl", shape: triples(`{"source":"%s","relation":"%s","target":"%s"}`)},
	{file: "triples.nt", shape: triples("<http://example.org/%s> <http://example.org/%s> <http://example.org/%s> .")},
	{file: "triples.nq", shape: triples("<http://example.org/%s> <http://example.org/%s> <http://example.org/%s> <http://example.org/g> .")},
	{file: "triples.ttl", shape: turtle},
	{file: "triples.parquet", shape: inParquet, compressed: true},
	{file: "nell.tsv", shape: triples("concept:%s\tconcept:%s\tconcept:%s")},
	{file: "records.jsonl", clauses: "AS paper", shape: records("", `{"id": "p%d", "year": %d, "author": ["%s", "%s"], "text": "%s"}`)},
	{file: "records.tsv", clauses: "AS paper WITH (lists = (author))", shape: records("id\tyear\tauthor\ttext\n", "p%d\t%d\t%s; %s\t%s")},
	{file: "documents.txt", clauses: "FORMAT lines", shape: synth.Documents},
}

func (s *suite) formats() error {
	var rivals []func() (harness.Usage, error)
	sizes := make([]int64, len(samples))
	for i, f := range samples {
		path, err := s.ensure(f.file, f.shape, s.triples)
		if sizes[i] = sizes[0]; err == nil && !f.compressed {
			sizes[i], err = harness.FileSize(path)
		}
		if err != nil {
			return err
		}
		rivals = append(rivals, func() (harness.Usage, error) { return s.load(path, f.clauses) })
	}
	costs, err := s.medians(rivals...)
	if err != nil {
		return err
	}
	table := [][]string{{"File", "Text", "Edges", "Time", "CPU", "Peak memory", "A byte, against tsv (target 2x)", "An edge, against tsv"}}
	for i, f := range samples {
		cost, slower := costs[i], float64(costs[i].Wall)/float64(costs[0].Wall)
		table = append(table, []string{
			f.file, harness.Bytes(sizes[i]).String(), fmt.Sprint(edgesAdded(cost)), harness.Format(cost.Wall), harness.Format(cost.CPU), harness.Bytes(cost.Peak).String(),
			fmt.Sprintf("%.2fx", slower*float64(sizes[0])/float64(sizes[i])),
			fmt.Sprintf("%.2fx", slower*float64(edgesAdded(costs[0]))/float64(edgesAdded(cost))),
		})
	}
	return harness.WriteTable(os.Stdout, table)
}

// edgesAdded reads the count from a load's summary.
func edgesAdded(load harness.Usage) (count int) {
	_, rest, _ := strings.Cut(strings.ReplaceAll(load.Stderr, ",", ""), " read ")
	_, _ = fmt.Sscan(rest, &count)
	return count
}

// lines returns the lines of a shape.
func lines(shape synth.Shape, size int, seed uint64) []string {
	var text bytes.Buffer
	w := bufio.NewWriter(&text)
	shape(w, size, seed)
	_ = w.Flush()
	return strings.Split(strings.TrimSuffix(text.String(), "\n"), "\n")
}

// triples writes the generated graph in another syntax.
func triples(format string) synth.Shape {
	return func(w *bufio.Writer, size int, seed uint64) {
		for _, line := range lines(synth.Graph, size, seed) {
			cells := strings.Split(line, "\t")
			_, _ = fmt.Fprintf(w, format+"\n", cells[0], cells[1], cells[2])
		}
	}
}

// turtle writes the generated graph with prefixed names, and each run of one subject as one statement.
func turtle(w *bufio.Writer, size int, seed uint64) {
	_, _ = w.WriteString("@prefix x: <http://example.org/>")
	subject := ""
	for _, line := range lines(synth.Graph, size, seed) {
		cells := strings.Split(line, "\t")
		if cells[0] == subject {
			_, _ = fmt.Fprintf(w, " ;\n    x:%s x:%s", cells[1], cells[2])
		} else {
			_, _ = fmt.Fprintf(w, " .\nx:%s x:%s x:%s", cells[0], cells[1], cells[2])
		}
		subject = cells[0]
	}
	_, _ = w.WriteString(" .\n")
}

// inParquet writes the generated graph as pandas does by default: with dictionaries of up to 1 MiB, and Snappy.
func inParquet(w *bufio.Writer, size int, seed uint64) {
	type triple struct {
		Source   string `parquet:"source,optional,dict"`
		Relation string `parquet:"relation,optional,dict"`
		Target   string `parquet:"target,optional,dict"`
	}
	var table []triple
	for _, line := range lines(synth.Graph, size, seed) {
		cells := strings.Split(line, "\t")
		table = append(table, triple{cells[0], cells[1], cells[2]})
	}
	_ = parquet.Write(w, table, parquet.Compression(&parquet.Snappy), parquet.DictionaryMaxBytes(1<<20)) // Errors stay in w.
}

// records writes papers with a year, two authors and a title of eight words.
func records(header, format string) synth.Shape {
	return func(w *bufio.Writer, size int, seed uint64) {
		names, random := synth.NewNames(seed), rand.New(rand.NewPCG(seed, 6))
		author := func() string {
			_, name, _ := strings.Cut(names.Node(random.IntN(size/5+1)), ":")
			return name
		}
		_, _ = w.WriteString(header)
		for i, title := range lines(synth.Documents, size, seed) {
			_, _ = fmt.Fprintf(w, format+"\n", i, 1980+random.IntN(45), author(), author(), title)
		}
	}
}

func gzipped(shape synth.Shape) synth.Shape {
	return compressed(shape, func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) })
}

func newZstd(w io.Writer) io.WriteCloser {
	encoder, _ := zstd.NewWriter(w) // Only an option can be at fault.
	return encoder
}

func compressed(shape synth.Shape, newCompressor func(io.Writer) io.WriteCloser) synth.Shape {
	return func(w *bufio.Writer, size int, seed uint64) {
		compressor := newCompressor(w)
		text := bufio.NewWriterSize(compressor, 1<<20)
		shape(text, size, seed)
		_, _ = text.Flush(), compressor.Close() // Errors stay in w.
	}
}
