package main

import (
	"errors"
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
		harness.Compare("LOAD", duckPeer, s.loaded.Wall, theirs.Wall, 2),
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

// growth allows ten times the triples twelve times the time and the memory.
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
	const allowance = "12 times the small load"
	return []harness.Ratio{
		harness.Compare("LOAD of 10x the triples", allowance, large.loaded.Wall, 12*small.loaded.Wall, 1),
		harness.Compare("LOAD of 10x the triples, peak memory", allowance, harness.Bytes(large.loaded.Peak), harness.Bytes(12*small.loaded.Peak), 1),
	}, os.Remove(file)
}
