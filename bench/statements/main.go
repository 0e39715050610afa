// Command statements times every statement of the language through the Go API, database/sql and a new
// process, on real, generated and awkward graphs, and lists them by distance from what the work should cost.
//
//	go run ./statements [-on demo,500k,5m] [-match 'RANK|WHY'] [-via api,cli] [-data DIR]
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kgdb/kgdb/bench/internal/harness"
)

type settings struct {
	graphs, routes []string
	match          *regexp.Regexp
	data, work     string
	seed           uint64
	limit          time.Duration
	top            int
	binary         string
	clock          func(work func() error) (time.Duration, error)
}

func main() {
	log.SetFlags(0)
	var s settings
	on := flag.String("on", "demo,nell,500k,5m,hub,relations,chain,longnames,documents", "the graphs")
	via := flag.String("via", "api,sql,cli", "the routes")
	match := flag.String("match", "", "times only the statements that match this regular expression")
	flag.StringVar(&s.data, "data", os.Getenv("KGDB_DATA"), "the folder that holds nell-995/train.tsv.gz")
	flag.StringVar(&s.work, "work", "", "keeps the files here, and reuses those of the same seed (default: a temporary folder)")
	flag.Uint64Var(&s.seed, "seed", 0, "the seed of the generated graphs (default: a new one)")
	flag.DurationVar(&s.limit, "limit", time.Minute, "gives up on a statement after this long")
	flag.IntVar(&s.top, "top", 60, "the number of rows to print")
	cpu := flag.Bool("cpu", false, "measures processor time in place of the wall clock, for a busy machine")
	flag.Parse()
	if s.clock = harness.Time; *cpu {
		s.clock = harness.ProcessorTime
	}
	s.graphs, s.routes = strings.Split(*on, ","), strings.Split(*via, ",")
	var err error
	if s.match, err = regexp.Compile(*match); err == nil {
		err = s.run()
	}
	if err != nil {
		log.Fatal(err)
	}
}

func (s *settings) run() (err error) {
	if err := errors.Join(checkNames("graph", s.graphs, graphs), checkNames("route", s.routes, routes)); err != nil {
		return err
	}
	if s.seed == 0 {
		s.seed = 1 + rand.Uint64N(1e6)
	}
	log.Printf("seed %d", s.seed)
	if s.work == "" {
		if s.work, err = os.MkdirTemp("", "kgdb-statements"); err != nil {
			return err
		}
		defer os.RemoveAll(s.work)
	}
	if s.binary, err = harness.BuildKgdb(s.work); err != nil {
		return err
	}
	var all []timing
	for _, name := range s.graphs {
		timings, graphErr := s.timeGraph(name)
		if all = append(all, timings...); graphErr != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", name, graphErr))
		}
	}
	return errors.Join(err, writeDistances(os.Stdout, all, s.top), writeGrowth(os.Stdout, all))
}

func checkNames[T any](kind string, asked []string, known map[string]T) error {
	if i := slices.IndexFunc(asked, func(name string) bool { _, ok := known[name]; return !ok }); i >= 0 {
		return fmt.Errorf("no %s is called %q; -help lists them", kind, asked[i])
	}
	return nil
}
