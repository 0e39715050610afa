package main

import (
	"fmt"
	"os"
	"strings"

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
	{file: "triples.tsv.gz", shape: synth.Gzipped(synth.Graph), compressed: true},
	{file: "triples.tsv.zst", shape: synth.InZstd(synth.Graph), compressed: true},
	{file: "quoted.csv", shape: synth.Triples(`"%s","%s","%s"`)},
	{file: "triples.jsonl", shape: synth.Triples(`{"source":"%s","relation":"%s","target":"%s"}`)},
	{file: "triples.nt", shape: synth.Triples("<http://example.org/%s> <http://example.org/%s> <http://example.org/%s> .")},
	{file: "triples.nq", shape: synth.Triples("<http://example.org/%s> <http://example.org/%s> <http://example.org/%s> <http://example.org/g> .")},
	{file: "triples.ttl", shape: synth.Turtle},
	{file: "triples.parquet", shape: synth.Parquet, compressed: true},
	{file: "nell.tsv", shape: synth.Triples("concept:%s\tconcept:%s\tconcept:%s")},
	{file: "records.jsonl", clauses: "AS paper", shape: synth.Records("", `{"id": "p%d", "year": %d, "author": ["%s", "%s"], "text": "%s"}`)},
	{file: "records.tsv", clauses: "AS paper WITH (lists = (author))", shape: synth.Records("id\tyear\tauthor\ttext\n", "p%d\t%d\t%s; %s\t%s")},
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
