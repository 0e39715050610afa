// Command load times LOAD: a generated NELL dump of the real size against decompressing it, and each format's
// time per byte against tsv's.
//
//	go run ./load [-only dump,formats] [-rows 2800000] [-triples 1000000] [-work DIR]
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/kgdb/kgdb/bench/internal/harness"
	"github.com/kgdb/kgdb/bench/internal/synth"
)

const seed = 1

type suite struct {
	work, binary        string
	rows, triples, runs int
}

func main() {
	log.SetFlags(0)
	var s suite
	only := flag.String("only", "dump,formats", "the jobs to run; files only generates the data")
	flag.IntVar(&s.rows, "rows", 2_800_000, "the rows of the dump")
	flag.IntVar(&s.triples, "triples", 1_000_000, "the triples, records or lines in the file of each format")
	flag.IntVar(&s.runs, "runs", 3, "the runs of which the median is taken")
	flag.StringVar(&s.work, "work", filepath.Join(os.TempDir(), "kgdb-bench"), "keeps the data between runs")
	flag.StringVar(&s.binary, "kgdb", "", "the program to time, in place of a fresh build")
	flag.Parse()
	if err := s.run(strings.Split(*only, ",")); err != nil {
		log.Fatal(err)
	}
}

func (s *suite) run(jobs []string) (err error) {
	if err := os.MkdirAll(s.work, 0o777); err != nil {
		return err
	}
	if s.binary == "" {
		if s.binary, err = harness.BuildKgdb(s.work); err != nil {
			return err
		}
	}
	for _, name := range jobs {
		job, known := map[string]func() error{"dump": s.dump, "formats": s.formats, "files": s.files}[name]
		if !known {
			return fmt.Errorf("no job is called %q; -help lists them", name)
		}
		if err := job(); err != nil {
			return err
		}
	}
	return nil
}

func (s *suite) files() error {
	_, err := s.ensure("dump.csv.gz", synth.Gzipped(nellDump), s.rows)
	for _, f := range samples {
		if err == nil {
			_, err = s.ensure(f.file, f.shape, s.triples)
		}
	}
	return err
}

// ensure returns the path of a generated file.
func (s *suite) ensure(name string, shape synth.Shape, size int) (string, error) {
	path := filepath.Join(s.work, fmt.Sprintf("%d-%s", size, name))
	return path, synth.Ensure(path, shape, size, seed)
}

// load loads a file into a new database, in a new process.
func (s *suite) load(path, clauses string) (harness.Usage, error) {
	database := filepath.Join(s.work, "load.kgdb")
	_ = os.Remove(database) // left by a run that was interrupted
	defer os.Remove(database)
	return harness.Kgdb(s.binary, database, fmt.Sprintf("LOAD '%s' %s", strings.ReplaceAll(path, "'", "''"), clauses))
}

// medians runs the rivals in turn, and returns the median costs of each.
func (s *suite) medians(rivals ...func() (harness.Usage, error)) ([]harness.Usage, error) {
	walls, cpus := make([][]time.Duration, len(rivals)), make([][]time.Duration, len(rivals))
	usages := make([]harness.Usage, len(rivals))
	for range s.runs {
		for i, rival := range rivals {
			usage, err := rival()
			if err != nil {
				return nil, err
			}
			walls[i], cpus[i] = append(walls[i], usage.Wall), append(cpus[i], usage.CPU)
			usage.Wall, usage.CPU, usage.Peak = harness.Middle(walls[i]), harness.Middle(cpus[i]), max(usage.Peak, usages[i].Peak)
			usages[i] = usage
		}
	}
	return usages, nil
}
