package main

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/kgdb/kgdb/bench/internal/harness"
	"github.com/kgdb/kgdb/query"
)

//go:embed fts5_peer.py
var fts5Script string

const fts5Peer = "SQLite's FTS5"

// search asks for the ten best newsgroup posts. Neither side drops stop words, so the scores must be equal.
func search(s *suite) ([]harness.Ratio, error) {
	const perLength = 301
	lengths := []int{3, 1, 10}
	if s.data == "" {
		return nil, errors.New("name the folder of data sets with -data")
	}
	corpus, err := filepath.Abs(filepath.Join(s.data, "newsgroups", "docs.txt.gz"))
	if err != nil {
		return nil, err
	}
	queries, err := s.sampleQueries(corpus, lengths, perLength)
	if err != nil {
		return nil, err
	}
	runs, err := s.python(fts5Script, append([]string{corpus}, queries...)...)
	if err != nil {
		return nil, err
	}
	ours, err := s.searchKgdb(corpus, queries, runs)
	if err != nil {
		return nil, err
	}
	theirs := timesOf(runs)
	table := []harness.Ratio{harness.Compare("SEARCH, first run", fts5Peer, ours[0], theirs[0], 1)}
	for i, length := range lengths {
		median := func(times []time.Duration) time.Duration { return harness.Middle(times[i*perLength:][:perLength]) }
		table = append(table, harness.Compare(fmt.Sprintf("SEARCH, median %d-word query", length), fts5Peer, median(ours), median(theirs), 1))
	}
	return table, nil
}

// searchKgdb times each query, and checks it against the peer's run.
func (s *suite) searchKgdb(corpus string, queries []string, runs []peerRun) (times []time.Duration, err error) {
	db, err := s.loadAndOpen("docs.kgdb", "LOAD "+query.QuoteNode(corpus)+" FORMAT lines WITH (stopwords = none)")
	if err != nil {
		return nil, err
	}
	defer db.Close()
	times = make([]time.Duration, len(queries))
	for i, text := range queries {
		var top map[string]float64
		if times[i], err = harness.Time(func() (err error) {
			top, err = scoresOf(db, "SEARCH $1", text)
			return err
		}); err != nil {
			return nil, err
		}
		byLine := map[string]float64{}
		for node, score := range top {
			byLine[node[strings.LastIndex(node, ":")+1:]] = score
		}
		if err := agreeWithin(1e-9, "SEARCH "+text, 10, byLine, runs[i].Top); err != nil {
			return nil, err
		}
	}
	return times, nil
}

// sampleQueries takes runs of words from the corpus, so that common words are as common in the queries.
func (s *suite) sampleQueries(corpus string, lengths []int, perLength int) (queries []string, err error) {
	file, err := os.Open(corpus)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(unzipped)
	if err != nil {
		return nil, err
	}
	words := strings.Fields(string(text))
	for _, length := range lengths {
		for range perLength {
			queries = append(queries, strings.Join(words[s.random.IntN(len(words)-length):][:length], " "))
		}
	}
	return queries, nil
}
