// Command statements times every statement of the language through the Go API, database/sql, a new process,
// the server and Python, on real, generated and awkward graphs, and lists them by distance from what the work should cost.
//
//	go run ./statements [-on demo,skewed] [-scale 0.1] [-only patterns,writes] [-match 'RANK|WHY'] [-via api,cli] [-data DIR]
//
// The route python needs python on PATH, and a .bz2 file needs bzip2.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"github.com/kgdb/kgdb/bench/internal/harness"
)

type settings struct {
	graphs, routes, groups []string
	scale                  float64
	growth, cpu            bool
	profile                string
	match                  *regexp.Regexp
	data, work             string
	seed                   uint64
	limit                  time.Duration
	top                    int
	binary                 string
}

func main() {
	log.SetFlags(0)
	var s settings
	on := flag.String("on", "demo,nell,skewed,hub,relations,chain,longnames,documents", "the graphs")
	via := flag.String("via", "api,sql,cli,server,python", "the routes")
	only := flag.String("only", strings.Join(groupNames(), ","), "the groups of statements")
	match := flag.String("match", "", "times only the statements that match this regular expression")
	flag.StringVar(&s.data, "data", os.Getenv("KGDB_DATA"), "the folder that holds nell-995/train.tsv.gz")
	flag.StringVar(&s.work, "work", "", "keeps the files here, and reuses those of the same seed (default: a temporary folder)")
	flag.Uint64Var(&s.seed, "seed", 0, "the seed of the generated graphs (default: a new one)")
	flag.DurationVar(&s.limit, "limit", time.Minute, "gives up on a statement after this long")
	flag.StringVar(&s.binary, "kgdb", "", "the full path of the command (default: it is built)")
	flag.IntVar(&s.top, "top", 60, "the number of rows to print")
	flag.Float64Var(&s.scale, "scale", 1, "multiplies the sizes of the generated graphs; at 1, skewed has 5M triples")
	flag.BoolVar(&s.growth, "growth", true, "also times each generated graph at a tenth of its size, and compares the two")
	flag.StringVar(&s.profile, "profile", "", "writes a processor profile to this file")
	flag.BoolVar(&s.cpu, "cpu", false, "measures processor time in place of the wall clock, for a busy machine")
	flag.Parse()
	s.graphs, s.routes, s.groups = strings.Split(*on, ","), strings.Split(*via, ","), strings.Split(*only, ",")
	var err error
	if s.match, err = regexp.Compile(*match); err == nil {
		err = s.run()
	}
	if err != nil {
		log.Fatal(err)
	}
}

func (s *settings) run() (err error) {
	if err := errors.Join(checkNames("graph", s.graphs, slices.Collect(maps.Keys(graphs))),
		checkNames("route", s.routes, slices.Collect(maps.Keys(routes))), checkNames("group", s.groups, groupNames())); err != nil {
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
	if s.binary == "" {
		if s.binary, err = harness.BuildKgdb(s.work); err != nil {
			return err
		}
	}
	if s.profile != "" {
		file, err := os.Create(s.profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	var all []timing
	for _, g := range s.chosenGraphs() {
		timings, graphErr := s.timeGraph(g)
		if all = append(all, timings...); graphErr != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", g, graphErr))
		}
	}
	return errors.Join(err, writeDistances(os.Stdout, all, s.top), writeGrowth(os.Stdout, all))
}

// chosenGraphs lists the graphs at their sizes.
func (s *settings) chosenGraphs() (chosen []graph) {
	for _, name := range s.graphs {
		g := graphs[name]
		g.name = name
		g.count = int(s.scale * float64(g.count))
		if tenth := g; s.growth && g.shape != nil {
			tenth.count /= 10
			chosen = append(chosen, tenth)
		}
		chosen = append(chosen, g)
	}
	return chosen
}

func groupNames() (names []string) {
	for _, g := range groups {
		names = append(names, g.name)
	}
	return names
}

func checkNames(kind string, asked, known []string) error {
	if i := slices.IndexFunc(asked, func(name string) bool { return !slices.Contains(known, name) }); i >= 0 {
		return fmt.Errorf("no %s is called %q; -help lists them", kind, asked[i])
	}
	return nil
}
