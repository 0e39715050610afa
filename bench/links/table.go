package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/kgdb/kgdb/bench/internal/harness"
	"github.com/kgdb/kgdb/query"
)

// peerFlag maps a data set to a peer's time, or to a command that runs it.
type peerFlag map[string]string

func (p peerFlag) String() string { return "" }

func (p peerFlag) Set(text string) error {
	set, peer, ok := strings.Cut(text, "=")
	if !ok {
		return fmt.Errorf("want SET=TIME or SET=COMMAND")
	}
	p[set] = peer
	return nil
}

// share returns ours as a share of the peer's time, or "" without a peer.
func (p peerFlag) share(set string, ours time.Duration) (string, error) {
	if p[set] == "" {
		return "", nil
	}
	theirs, err := time.ParseDuration(p[set])
	if err != nil {
		usage, err := harness.Run(exec.Command("sh", "-c", p[set]))
		if err != nil {
			return "", err
		}
		theirs = usage.Wall
	}
	return fmt.Sprintf("%.2f of %s", ours.Seconds()/theirs.Seconds(), harness.Format(theirs)), nil
}

// table trains on every relation of each set and ranks a split, in one process.
func (s suite) table() ([][]string, error) {
	binary, err := harness.BuildKgdb(s.scratch)
	if err != nil {
		return nil, err
	}
	rows := [][]string{{"data", "MRR", "hits@1", "hits@10", "time", "CPU", "peak", "share of peer", "warm RANK", "new process", "first RANK"}}
	for _, set := range s.sets {
		row, err := s.accuracy(binary, set)
		if err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	// These come last, since this process's size counts towards its children's.
	for i, set := range s.sets {
		latencies, err := s.latencies(binary, set)
		if err != nil {
			return nil, err
		}
		rows[i+1] = append(rows[i+1], latencies...)
	}
	return rows, nil
}

func (s suite) databaseOf(set string) string { return filepath.Join(s.scratch, set+".kgdb") }

func (s suite) accuracy(binary, set string) ([]string, error) {
	quoted := func(split string) string { return query.QuoteNode(s.file(set, split+".tsv.gz")) }
	if _, err := harness.Kgdb(binary, s.databaseOf(set), "LOAD "+quoted("train")); err != nil {
		return nil, err
	}
	usage, err := harness.Kgdb(binary, s.databaseOf(set), "CREATE MODEL m USING PRA FOR * WITH ("+s.with+")",
		fmt.Sprintf("EVALUATE m ON %s WITH (known = (%s, %s))", quoted(s.split), quoted("valid"), quoted("test")))
	if err != nil {
		return nil, err
	}
	lines := strings.Split(strings.TrimSpace(usage.Stdout), "\n")
	row := []string{set}
	for _, cell := range strings.Split(lines[len(lines)-1], "\t")[2:5] {
		figure, err := strconv.ParseFloat(cell, 64)
		if err != nil {
			return nil, err
		}
		row = append(row, decimal(figure))
	}
	share, err := s.peer.share(set, usage.Wall)
	return append(row, harness.Format(usage.Wall), harness.Format(usage.CPU), harness.Bytes(usage.Peak).String(), share), err
}

// latencies gives the median RANK over the split's questions: from the stored
// model when warm and in a new process, and when it must train its relation.
func (s suite) latencies(binary, set string) ([]string, error) {
	const questions, slowQuestions = 500, 7
	edges, err := readEdges(s.file(set, s.split+".tsv.gz"))
	if err != nil {
		return nil, err
	}
	var warm, cold, first []time.Duration
	var statements []string
	d, trained := open(s.databaseOf(set)), map[string]bool{}
	for _, e := range evenly(edges, questions) {
		if len(d.query("FIND ?r WHERE ?r($1, _) LIMIT 1", e[0])) == 0 {
			continue
		}
		statement := fmt.Sprintf("RANK t WHERE %s(%s, t) USING ", query.QuoteName(e[1]), query.QuoteNode(e[0]))
		statements = append(statements, statement+"m")
		d.query(statement + "m")
		warm = append(warm, d.time(statement+"m"))
		if !trained[e[1]] && len(first) < slowQuestions {
			first, trained[e[1]] = append(first, d.time(statement+"PRA")), true
		}
	}
	if err := d.close(); err != nil {
		return nil, err
	}
	for _, statement := range evenly(statements, slowQuestions) {
		usage, err := harness.Kgdb(binary, s.databaseOf(set), statement)
		if err != nil {
			return nil, err
		}
		cold = append(cold, usage.Wall)
	}
	return []string{harness.Format(harness.Middle(warm)), harness.Format(harness.Middle(cold)), harness.Format(harness.Middle(first))}, nil
}

func (d *database) time(text string, args ...any) time.Duration {
	start := time.Now()
	d.query(text, args...)
	return time.Since(start)
}

// evenly takes at most count items, at even intervals.
func evenly[T any](items []T, count int) []T {
	taken := make([]T, min(count, len(items)))
	for i := range taken {
		taken[i] = items[i*len(items)/len(taken)]
	}
	return taken
}
