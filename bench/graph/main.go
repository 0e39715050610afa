// Command graph compares kgdb with the best peer at each job of a graph database, on a generated graph,
// and checks that their answers are equal.
//
//	go run ./graph [-only load,hops] [-triples 5000000] [-work DIR] [-data DIR]
//
// The peers come from their packages. A job whose peer is missing says how to install it.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/bench/internal/harness"
)

const install = "micromamba create -n peers -c conda-forge duckdb-cli sqlite python-igraph && micromamba activate peers"

type job struct {
	name string
	run  func(*suite) ([]harness.Ratio, error)
}

// jobs starts with those that measure memory, while this process is still small.
var jobs = []job{
	{"load", load}, {"spill", spill}, {"growth", growth}, {"cold", cold}, {"hops", hops}, {"join", join}, {"triangles", triangles},
	{"having", having.compare}, {"top", topThree.compare}, {"optional", optionalCount.compare}, {"or", either.compare},
	{"inserts", inserts}, {"commits", commits}, {"alternate", alternate}, {"walk", walk},
	{"pagerank", pageRank}, {"components", components}, {"cheapest", cheapest}, {"search", search},
}

func usualJobs() (names []string) {
	for _, job := range jobs {
		if job.name != "growth" {
			names = append(names, job.name)
		}
	}
	return names
}

func main() {
	log.SetFlags(0)
	only := flag.String("only", strings.Join(usualJobs(), ","), "the jobs to run; growth also loads ten times the triples, without a limit and within 1 GB")
	triples := flag.Int("triples", 5_000_000, "the size of the graph")
	seed := flag.Uint64("seed", 1, "the seed of the graph")
	work := flag.String("work", filepath.Join(os.TempDir(), "kgdb-bench"), "keeps the data and the peers' databases between runs")
	data := flag.String("data", os.Getenv("KGDB_DATA"), "the folder of data sets, for search")
	flag.Parse()
	if err := run(strings.Split(*only, ","), *work, *data, *triples, *seed); err != nil {
		log.Fatal(err)
	}
}

// run goes on after a job fails, so that one missing peer does not cost the other rows.
func run(only []string, work, data string, triples int, seed uint64) error {
	for _, name := range only {
		if !slices.ContainsFunc(jobs, func(j job) bool { return j.name == name }) {
			return fmt.Errorf("no job is called %q; -help lists them", name)
		}
	}
	s, err := newSuite(work, triples, seed)
	if err != nil {
		return err
	}
	s.data = data
	var table []harness.Ratio
	var failures []error
	for _, job := range jobs {
		if !slices.Contains(only, job.name) {
			continue
		}
		log.Printf("running %s", job.name)
		rows, err := job.run(s)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", job.name, err))
		}
		for _, row := range rows {
			log.Printf("  %s: %s against %s, %.2fx", row.Work, row.Ours, row.Theirs, row.Factor)
		}
		table = append(table, rows...)
	}
	return errors.Join(append(failures, harness.WriteRatios(os.Stdout, table))...)
}
