package main

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/kgdb/kgdb/bench/internal/harness"
)

//go:embed igraph_peer.py
var igraphScript string

const igraphPeer = "igraph, graph in memory"

// peerRun is one run of a job in Python: its time, and the part of the answer that the job has.
type peerRun struct {
	Time           time.Duration
	Top            map[string]float64
	Members        [][]string
	Source, Target string
	Cost           float64
}

func timesOf(runs []peerRun) (times []time.Duration) {
	for _, run := range runs {
		times = append(times, run.Time)
	}
	return times
}

func (s *suite) python(script string, args ...string) (runs []peerRun, err error) {
	cmd := exec.Command("python3", append([]string{"-c", script}, args...)...)
	cmd.Dir = s.dir
	usage, err := harness.Run(cmd)
	if err != nil {
		return nil, fmt.Errorf("%w\ninstall the peers with: %s", err, install)
	}
	return runs, json.Unmarshal([]byte(usage.Stdout), &runs)
}

// igraph runs a job of igraph_peer.py.
func (s *suite) igraph(args ...string) ([]peerRun, error) {
	for file, query := range map[string]string{
		"nodes.txt": "SELECT name FROM node ORDER BY id",
		"edges.txt": "SELECT s - 1, o - 1 FROM edge ORDER BY rowid",
	} {
		if err := s.exportFromDuck(file, query); err != nil {
			return nil, err
		}
	}
	return s.python(igraphScript, args...)
}

// exportFromDuck keeps the rows of a query in a file, with tabs between their cells.
func (s *suite) exportFromDuck(name, query string) error {
	duckFile, err := s.duckFile()
	if err != nil {
		return err
	}
	_, err = s.keep(name, func(path string) error {
		_, err := s.duckdb(duckFile, fmt.Sprintf(`COPY (%s) TO '%s' (FORMAT csv, HEADER false, DELIMITER '\t');`, query, filepath.Base(path)))
		return err
	})
	return err
}
