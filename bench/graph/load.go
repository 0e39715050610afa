package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/kgdb/kgdb/bench/internal/harness"
)

const duckPeer = "DuckDB, ids and indexes"

func load(s *suite) ([]harness.Ratio, error) {
	ourFile, err := s.kgdbFile()
	if err != nil {
		return nil, err
	}
	theirFile, err := s.vacant("graph.duckdb")
	if err != nil {
		return nil, err
	}
	theirs, err := s.duckdb(theirFile, duckLoad)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(theirFile))
	}
	ourSize, ourErr := harness.FileSize(ourFile)
	theirSize, theirErr := harness.FileSize(theirFile)
	return []harness.Ratio{
		harness.Compare("LOAD", duckPeer, s.loaded.Wall, theirs.Wall, 4),
		harness.Compare("LOAD, processor time", duckPeer, s.loaded.CPU, theirs.CPU, 0),
		harness.Compare("LOAD, peak memory", duckPeer, harness.Bytes(s.loaded.Peak), harness.Bytes(theirs.Peak), 1),
		harness.Compare("file size", duckPeer, harness.Bytes(ourSize), harness.Bytes(theirSize), 2),
	}, errors.Join(ourErr, theirErr, s.sameEdgeCounts(ourFile, theirFile))
}

func (s *suite) sameEdgeCounts(ourFile, theirFile string) error {
	ours, err := harness.Kgdb(s.binary, ourFile, "FIND ?r, count(*) WHERE ?r(_, _)")
	if err != nil {
		return err
	}
	theirs, err := s.duckdb(theirFile, "SELECT name || chr(9) || count(*) FROM edge JOIN relation ON id = r GROUP BY name;")
	if err != nil {
		return err
	}
	return agree("the edges of each relation", digestLines(withoutHeader(ours.Stdout)), digestLines(theirs.Stdout))
}

func withoutHeader(tsv string) string {
	_, rows, _ := strings.Cut(tsv, "\n")
	return rows
}

// spill loads the graph in a small part of the memory that it would take.
func spill(s *suite) ([]harness.Ratio, error) { return s.loadWithin("LOAD", 128, 0) }

// loadWithin compares a load under a memory budget with this run's load without one.
// target is the least that the ratio of their speeds may be, or 0.
func (s *suite) loadWithin(work string, mebibytes int64, target float64) ([]harness.Ratio, error) {
	unlimited, err := s.kgdbFile()
	if err != nil {
		return nil, err
	}
	budget := fmt.Sprintf("--memory=%dMB", mebibytes)
	file, usage, err := s.loadKgdb("spilled.kgdb", "LOAD 'graph.tsv'", budget)
	if err != nil {
		return nil, err
	}
	const peer, counts = "without --memory", "FIND ?r, count(*) WHERE ?r(_, _)"
	ours, ourErr := harness.Kgdb(s.binary, file, counts)
	theirs, theirErr := harness.Kgdb(s.binary, unlimited, counts)
	work += " with " + budget
	return []harness.Ratio{
		harness.Compare(work, peer, usage.Wall, s.loaded.Wall, target),
		harness.Compare(work+", processor time", peer, usage.CPU, s.loaded.CPU, 0),
		harness.Compare(work+", peak memory", "the budget", harness.Bytes(usage.Peak), harness.Bytes(mebibytes<<20), 1),
	}, errors.Join(ourErr, theirErr, os.Remove(file), agree("the edges of each relation", digestLines(ours.Stdout), digestLines(theirs.Stdout)))
}

// growth allows ten times the triples twelve times the time and the memory, and
// 1.5 times that time within 1 GB.
func growth(small *suite) ([]harness.Ratio, error) {
	if _, err := small.kgdbFile(); err != nil {
		return nil, err
	}
	large, err := newSuite(small.work, 10*small.triples, small.seed)
	if err != nil {
		return nil, err
	}
	file, err := large.kgdbFile()
	if err != nil {
		return nil, err
	}
	limited, err := large.loadWithin("LOAD of 10x the triples", 1024, 1/1.5)
	const allowance = "12 times the small load"
	return append([]harness.Ratio{
		harness.Compare("LOAD of 10x the triples", allowance, large.loaded.Wall, 12*small.loaded.Wall, 1),
		harness.Compare("LOAD of 10x the triples, peak memory", allowance, harness.Bytes(large.loaded.Peak), harness.Bytes(12*small.loaded.Peak), 1),
	}, limited...), errors.Join(err, os.Remove(file))
}
