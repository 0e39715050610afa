// Command links measures link prediction through the engine: accuracy and cost
// on the public benchmarks, calibration, AUDIT, the comparisons of the path ranking
// papers, classification, and many questions in one statement.
//
//	go run ./links -data DIR [-parts table,recommend,calibration,confidence,audit,papers,strategies,foil,constraints,classes,batches]
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/kgdb/kgdb/bench/internal/harness"
)

// suite holds the flags, and a directory for databases.
type suite struct {
	data, scratch string
	sets, ratings []string
	split, with   string
	peer          peerFlag
	relations     int
	seed          uint64
}

func main() {
	s := suite{peer: peerFlag{}}
	parts := flag.String("parts", "table,recommend,calibration,confidence,audit,papers,strategies,foil,constraints,classes,batches", "the parts to run")
	sets := flag.String("sets", "wn18rr,nell-995,fb15k-237,umls,kinship", "folders with train, valid and test triples")
	ratings := flag.String("ratings", "citeulike", "the same for recommend")
	flag.StringVar(&s.data, "data", os.Getenv("KGDB_DATA"), "the folder of data sets")
	flag.StringVar(&s.split, "split", "test", "the split to rank: test or valid")
	flag.StringVar(&s.with, "with", "effort = 1", "options of PRA for table, recommend, calibration, confidence and audit, such as 'hide = pair'")
	flag.IntVar(&s.relations, "relations", 12, "how many relations of a set to take for calibration and audit")
	flag.Uint64Var(&s.seed, "seed", 1, "chooses the edges that calibration removes; tune on another than the one reported")
	flag.Var(s.peer, "peer", "SET=TIME, such as wn18rr=113s, or SET=COMMAND to time: a peer's learning and ranking (repeatable)")
	flag.Parse()
	s.sets = strings.Split(*sets, ",")
	s.ratings = strings.Split(*ratings, ",")
	if err := s.run(strings.Split(*parts, ",")); err != nil {
		log.Fatal(err)
	}
}

func (s suite) run(parts []string) (err error) {
	if s.data == "" {
		return fmt.Errorf("name the folder of data sets with -data")
	}
	if s.data, err = filepath.Abs(s.data); err != nil {
		return err
	}
	if s.scratch, err = os.MkdirTemp("", "links"); err != nil {
		return err
	}
	defer os.RemoveAll(s.scratch)
	known := map[string]func() ([][]string, error){
		"table": s.table, "calibration": s.calibration, "audit": s.audit, "papers": s.papers, "strategies": s.strategies, "classes": s.classes,
		"recommend": s.recommend, "batches": s.batches, "foil": s.foil, "constraints": s.constraints, "confidence": s.confidence,
	}
	for _, part := range parts {
		if known[part] == nil {
			return fmt.Errorf("unknown part %q", part)
		}
		rows, err := known[part]()
		if err != nil {
			return fmt.Errorf("%s: %w", part, err)
		}
		fmt.Printf("\n## %s\n\n", part)
		if err := harness.WriteTable(os.Stdout, rows); err != nil {
			return err
		}
	}
	return nil
}

func (s suite) file(set, name string) string { return filepath.Join(s.data, set, name) }

func decimal(x float64) string { return fmt.Sprintf("%.3f", x) }
