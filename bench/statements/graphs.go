package main

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/bench/internal/harness"
	"github.com/kgdb/kgdb/bench/internal/synth"
	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/query"
)

// A graph says how to make a database, and what the placeholders of the statements stand for in it.
type graph struct {
	name string
	// The data is a generated shape, a file under -data, or else the demo.
	shape        synth.Shape
	count        int
	file, format string
	// main and next are relations that can be followed in that order, and kind is a type of main's sources.
	main, next, kind string
	// topics is the FOR and FROM of the topic model of a graph that has words. Other graphs get FOR main.
	topics string
	// oneSource says that main has a single source, so that no class can be learned.
	oneSource bool
}

func (g graph) String() string {
	if g.shape == nil {
		return g.name
	}
	return fmt.Sprintf("%s-%d", g.name, g.count)
}

func generated(shape synth.Shape, size int) graph {
	return graph{shape: shape, count: size, main: synth.Relation(0), next: synth.Relation(1), kind: "athlete"}
}

var graphs = map[string]graph{
	"demo":      {main: "interacts", next: "category", kind: "protein", topics: "FOR interacts FROM (word)"},
	"nell":      {file: "nell-995/train.tsv.gz", main: "athleteplaysforteam", next: "teamplaysinleague", kind: "athlete"},
	"skewed":    generated(synth.Graph, 5_000_000),
	"hub":       {shape: synth.Hub, count: 1_000_000, main: synth.Relation(0), next: synth.Relation(1), kind: "athlete", oneSource: true},
	"chain":     generated(synth.Chain, 1_000_000),
	"relations": generated(synth.ManyRelations, 500_000), "longnames": generated(synth.LongNames, 50_000),
	"documents": {
		shape: synth.Documents, count: 1_000_000, format: "FORMAT lines AS document",
		main: "word", kind: "document", topics: "FROM (word)",
	},
}

// A database is a loaded graph.
type database struct {
	graph
	dir, path string
	// load is the LOAD that made it, or empty for the demo.
	load string
	size size
	// samples are edges of the main relation. Point statements go round them.
	samples [][2]string
	// hub is the source with the most edges of the main relation.
	hub string
	// word is the commonest word, if there are documents.
	word string
	// unprepared holds the errors of statements that others need beforehand.
	unprepared map[string]error
}

// size counts what the cost of a statement may grow with.
type size struct{ nodes, edges, mainEdges, hubEdges, relations int }

func (s *settings) prepare(g graph) (*database, error) {
	d := &database{graph: g, dir: filepath.Join(s.work, fmt.Sprintf("%s-%d", g, s.seed)), unprepared: map[string]error{}}
	d.path = filepath.Join(d.dir, "graph.kgdb")
	if err := os.MkdirAll(d.dir, 0o750); err != nil {
		return nil, err
	}
	source, err := s.source(d)
	if err != nil {
		return nil, err
	}
	create := exec.Command(s.binary, "demo", d.path)
	if source != "" {
		d.load = fmt.Sprintf("LOAD '%s' %s", strings.ReplaceAll(source, "'", "''"), d.format)
		create = exec.Command(s.binary, d.path, "-c", d.load)
	}
	if _, err := os.Stat(d.path); errors.Is(err, fs.ErrNotExist) {
		if _, err := harness.Run(create); err != nil {
			return nil, errors.Join(err, os.RemoveAll(d.path))
		}
	}
	if err := d.survey(); err != nil {
		return nil, err
	}
	return d, d.writeTestEdges()
}

// writeTestEdges gives EVALUATE some edges that are not stored: a loop at each sample.
func (d *database) writeTestEdges() error {
	var loops []byte
	for _, sample := range d.samples {
		loops = fmt.Appendf(loops, "%s\t%s\t%[1]s\n", sample[0], d.main)
	}
	return os.WriteFile(filepath.Join(d.dir, "test.tsv"), loops, 0o600)
}

// source returns the data file's full path, or nothing for the demo.
func (s *settings) source(d *database) (string, error) {
	switch {
	case d.shape != nil:
		path, err := filepath.Abs(filepath.Join(d.dir, "data.tsv"))
		return path, errors.Join(err, synth.Ensure(path, d.shape, d.count, s.seed))
	case d.file == "":
		return "", nil
	case s.data == "":
		return "", fmt.Errorf("give -data a folder that holds %s", d.file)
	}
	return filepath.Abs(filepath.Join(s.data, d.file))
}

// survey counts the database and picks its samples. They go by name, which says nothing of a node's degree.
func (d *database) survey() error {
	db, err := engine.Open(d.path, &engine.Options{ReadOnly: true})
	if err != nil {
		return err
	}
	defer db.Close()
	onward := fmt.Sprintf(", %s(b, _)", d.next)
	if d.next == "" {
		onward = ""
	}
	if d.topics != "" {
		err = each(db, "FIND name(w), count(*) AS n WHERE word(_, w) ORDER BY n DESC LIMIT 1", "n", func(row []engine.Value, _ int) {
			d.word = row[0].String()
		})
	}
	return errors.Join(err,
		each(db, "SHOW TYPES", "nodes", func(row []engine.Value, at int) { d.size.nodes += int(row[at].Int()) }),
		each(db, "SHOW RELATIONS", "edges", func(row []engine.Value, at int) {
			d.size.relations++
			d.size.edges += int(row[at].Int())
			if row[0].String() == d.main {
				d.size.mainEdges = int(row[at].Int())
			}
		}),
		each(db, fmt.Sprintf("FIND a, count(*) AS n WHERE %s(a, _) ORDER BY n DESC LIMIT 1", d.main), "a", func(row []engine.Value, _ int) {
			d.hub = row[0].String()
		}),
		each(db, fmt.Sprintf("FIND count(*) AS n WHERE (DESCRIBE %s)", query.QuoteNode(d.hub)), "n", func(row []engine.Value, at int) {
			d.size.hubEdges = int(row[at].Int())
		}),
		each(db, fmt.Sprintf("FIND a, b WHERE %s(a, b)%s ORDER BY a, b LIMIT %d", d.main, onward, maxRuns), "a", func(row []engine.Value, _ int) {
			d.samples = append(d.samples, [2]string{row[0].String(), row[1].String()})
		}))
}

// each visits the rows of a query, with the index of one column.
func each(db *engine.DB, text, column string, visit func(row []engine.Value, at int)) error {
	rows, err := db.Query(context.Background(), text)
	if err != nil {
		return fmt.Errorf("%s: %w", text, err)
	}
	for at := slices.Index(rows.Columns(), column); rows.Next(); {
		visit(rows.Values(), at)
	}
	return nil
}

// fill puts the database's names into a statement. It reports false if the database has none for a placeholder.
func (d *database) fill(text string) (string, bool) {
	values := map[string]string{
		"<main>": d.main, "<next>": d.next, "<kind>": d.kind, "<load>": d.load, "<topics>": cmp.Or(d.topics, "FOR "+d.main),
		"<word>": d.word, "<typo>": query.QuoteNode(d.samples[0][0] + "x"),
	}
	for placeholder, value := range values {
		if value == "" && strings.Contains(text, placeholder) {
			return "", false
		}
		text = strings.ReplaceAll(text, placeholder, value)
	}
	return text, true
}

// arguments returns those of the run-th sample that text uses: an edge from $a to $b, some other node $c, and $hub.
func (d *database) arguments(text string, run int) (args []sql.NamedArg) {
	edge, other := d.samples[run%len(d.samples)], d.samples[(run+len(d.samples)/2)%len(d.samples)]
	for name, value := range map[string]string{"a": edge[0], "b": edge[1], "c": other[1], "hub": d.hub} {
		if strings.Contains(text, "$"+name) {
			args = append(args, sql.Named(name, value))
		}
	}
	return args
}
