// Command topics measures Block-LDA: its speed and memory beside MALLET and
// tomotopy, the paper's Table 1 and Figure 3, what citations add to topics, and
// their coherence beside MALLET's.
//
//	go run ./topics -data DIR -tomotopy COMMAND
//
// MALLET is found on PATH. tomotopy has no command of its own, so COMMAND wraps
// its LDAModel; without one that peer is left out.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kgdb/kgdb/bench/internal/harness"
)

// suite is one run's settings and scratch folder.
type suite struct {
	data, dir, kgdb string
	// tomotopy is the command that runs that peer, or "".
	tomotopy string
	// abstracts is a further corpus, or "".
	abstracts string
	seeds     int
}

type part struct {
	name string
	run  func(*suite) error
}

func parts() []part {
	return []part{
		{"speed", (*suite).speed}, {"limits", (*suite).limits}, {"table1", (*suite).table1},
		{"figure3", (*suite).figure3}, {"citations", (*suite).citations}, {"coherence", (*suite).coherence},
	}
}

func main() {
	var s suite
	flag.StringVar(&s.data, "data", os.Getenv("KGDB_DATA"), "the folder that holds newsgroups, yeast and aan")
	flag.StringVar(&s.tomotopy, "tomotopy", "", "a command that takes FILE TOPICS SWEEPS ALPHA GAMMA THREADS and prints seconds and log-likelihood per token")
	flag.StringVar(&s.abstracts, "abstracts", "", "a file with a document on each line, for one more row of coherence")
	flag.IntVar(&s.seeds, "seeds", 10, "runs to average for each figure of quality")
	only := flag.String("only", "speed,limits,table1,figure3,citations,coherence", "the parts to run")
	flag.Parse()
	if s.data == "" {
		log.Fatal("name the data folder with -data or KGDB_DATA")
	}
	if err := s.run(strings.Split(*only, ",")); err != nil {
		log.Fatal(err)
	}
}

func (s *suite) run(wanted []string) (err error) {
	if s.dir, err = os.MkdirTemp("", "kgdb-topics"); err != nil {
		return err
	}
	defer os.RemoveAll(s.dir)
	if s.kgdb, err = harness.BuildKgdb(s.dir); err != nil {
		return err
	}
	for _, name := range wanted {
		at := slices.IndexFunc(parts(), func(p part) bool { return p.name == name })
		if at < 0 {
			return fmt.Errorf("there is no part %q", name)
		}
		if err := parts()[at].run(s); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// load returns a new database with the data files loaded. Each load is a path
// under the data folder, a space, and the rest of its statement.
func (s *suite) load(name string, loads ...string) (string, error) {
	var statements []string
	for _, load := range loads {
		path, rest, _ := strings.Cut(load, " ")
		statements = append(statements, fmt.Sprintf("LOAD %s %s", quote(filepath.Join(s.data, path)), rest))
	}
	file := filepath.Join(s.dir, name+".kgdb")
	_, err := harness.Kgdb(s.kgdb, file, statements...)
	return file, err
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// figures holds a result's numbers by their row's first cell.
type figures map[string][]float64

func parseFigures(tsv string) figures {
	rows := figures{}
	for line := range strings.Lines(tsv) {
		cells := strings.Split(strings.TrimSpace(line), "\t")
		for _, cell := range cells[1:] {
			if number, err := strconv.ParseFloat(cell, 64); err == nil {
				rows[cells[0]] = append(rows[cells[0]], number)
			}
		}
	}
	return rows
}

// mean averages an evaluation over the seeds.
func (s *suite) mean(file, model, options string) (figures, error) {
	means := figures{}
	for seed := 1; seed <= s.seeds; seed++ {
		usage, err := harness.Kgdb(s.kgdb, file, fmt.Sprintf("EVALUATE %s WITH (%s, seed = %d)", model, options, seed))
		if err != nil {
			return nil, err
		}
		for name, row := range parseFigures(usage.Stdout) {
			if means[name] == nil {
				means[name] = make([]float64, len(row))
			}
			for i, number := range row {
				means[name][i] += number / float64(s.seeds)
			}
		}
	}
	return means, nil
}

func heading(format string, args ...any) { fmt.Printf("\n## "+format+"\n\n", args...) }
