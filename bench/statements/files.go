package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/kgdb/kgdb/bench/internal/harness"
	"github.com/kgdb/kgdb/bench/internal/synth"
)

// An inputFile has as many rows as the main relation has edges. It is written when a statement first names it.
type inputFile struct {
	name, clauses string
	shape         synth.Shape
	// edges is about how many edges a row gives, if not one.
	edges int
}

var inputFiles = []inputFile{
	{name: "in.tsv", shape: synth.Graph},
	{name: "in.tsv.gz", shape: synth.Gzipped(synth.Graph)},
	{name: "in.tsv.zst", shape: synth.InZstd(synth.Graph)},
	{name: "in.tsv.xz", shape: synth.InXz(synth.Graph)},
	{name: "in.tsv.bz2", shape: synth.Graph},
	{name: "in.zip", shape: synth.Zipped("in.tsv", synth.Graph)},
	{name: "in.csv", shape: synth.Triples(`"%s","%s","%s"`)},
	{name: "in.jsonl", shape: synth.Triples(`{"source":"%s","relation":"%s","target":"%s"}`)},
	{name: "in.json", shape: synth.JSONArray},
	{name: "in.nt", shape: synth.Triples("<http://example.org/%s> <http://example.org/%s> <http://example.org/%s> .")},
	{name: "in.ttl", shape: synth.Turtle},
	{name: "in.graphml", shape: synth.GraphML},
	{name: "in.parquet", shape: synth.Parquet},
	{name: "in.xlsx", shape: synth.Workbook},
	{name: "pairs.tsv", clauses: "INTO copy WITH (source = 1, target = 3, properties = (2 AS kind))", shape: synth.Graph, edges: 2},
	{name: "records.jsonl", clauses: "AS record WITH (replace = true, position = place)", edges: 12,
		shape: synth.Records("", `{"id": "p%d", "year": %d, "author": ["%s", "%s"], "text": "%s"}`)},
	{name: "texts.zip", clauses: "FORMAT text AS record WITH (phrases = true)", shape: synth.TextFiles, edges: 12},
}

func fileStatements() []statement {
	list := []statement{
		{text: "READ 'in.tsv' LIMIT 10", cost: search},
		{text: "READ 'in.parquet' LIMIT 10", cost: search},
		{text: "READ 'in.tsv' LIMIT ALL", cost: join},
		{text: "FIND count(*) WHERE (READ 'in.tsv') AS (?s, _, ?t), <main>(?s, ?t)", cost: loading},
		{text: "EXPORT (FIND s, t WHERE <main>(s, t)) TO 'rows.csv'" + replace, cost: rewrite},
		{text: "EXPORT (FIND s, t WHERE <main>(s, t)) TO 'rows.parquet'" + replace, cost: rewrite},
		{text: "EXPORT TO 'graph.jsonl'" + replace, cost: transfer},
		{text: "EXPORT TO 'graph.parquet'" + replace, cost: transfer},
	}
	for _, f := range inputFiles {
		load := strings.TrimSpace(fmt.Sprintf("LOAD '%s' %s", f.name, f.clauses))
		list = append(list, statement{text: undone(load), cost: loading.times(max(1, f.edges))})
	}
	return append(list, statement{text: "<load>", cost: transfer})
}

// writeInputs writes the files that a statement names.
func (d *database) writeInputs(text string, seed uint64) error {
	const sheetRows = 1 << 20 // the most that a workbook holds
	for _, f := range inputFiles {
		if !strings.Contains(text, "'"+f.name+"'") {
			continue
		}
		plain, isBzip2 := strings.CutSuffix(filepath.Join(d.dir, f.name), ".bz2")
		err := synth.Ensure(plain, f.shape, min(d.size.mainEdges, sheetRows), seed)
		if err == nil && isBzip2 { // Go has no writer for it.
			_, err = harness.Run(exec.Command("bzip2", "--keep", "--force", plain))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
