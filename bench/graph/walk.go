package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/kgdb/kgdb/bench/internal/harness"
	"github.com/kgdb/kgdb/engine"
)

//go:embed walk.py
var igraphScript string

const restart = "0.15"

// exactWalk is igraph's answer for one source.
type exactWalk struct {
	Time time.Duration
	Top  map[string]float64
}

func walk(s *suite) ([]harness.Ratio, error) {
	db, err := s.openKgdb()
	if err != nil {
		return nil, err
	}
	defer db.Close()
	var sources []string // from a hub to an ordinary node
	for _, divisor := range []int{2, 10, 100, 10_000, 100_000} {
		sources = append(sources, s.names.Node(s.triples/5/divisor))
	}
	exact, err := s.igraph(sources)
	if err != nil {
		return nil, err
	}
	var ours, theirs []time.Duration
	worst, shared := 0.0, 100
	for i, source := range sources {
		var top map[string]float64
		took, err := harness.Time(func() (err error) {
			top, err = walkKgdb(db, source)
			return err
		})
		if err != nil {
			return nil, err
		}
		ours, theirs = append(ours, took), append(theirs, exact[i].Time)
		worst, shared = max(worst, walkError(top, exact[i].Top)), min(shared, inTrueTop(top, exact[i].Top))
	}
	firstRun := harness.Compare("WALK with restart, first run", "igraph, graph in memory", ours[0], theirs[0], 0)
	work := fmt.Sprintf("WALK with restart, top 100 (at worst %d right, and off by %.1e)", shared, worst)
	return []harness.Ratio{firstRun, harness.Compare(work, "igraph, graph in memory", harness.Middle(ours), harness.Middle(theirs), 10)}, nil
}

// walkError is the largest error in a probability, or the most by which a node left out beats one that is listed.
func walkError(top, exact map[string]float64) float64 {
	worst, least := 0.0, math.Inf(1)
	for node, p := range top {
		worst, least = max(worst, math.Abs(p-exact[node])), min(least, exact[node])
	}
	for node, p := range exact {
		if _, listed := top[node]; !listed {
			worst = max(worst, p-least)
		}
	}
	return worst
}

// inTrueTop counts the listed nodes that belong in a list of that length, ties included.
func inTrueTop(top, exact map[string]float64) (right int) {
	ascending := slices.Sorted(maps.Values(exact))
	for node := range top {
		if exact[node] >= ascending[len(ascending)-len(top)]*(1-1e-9) {
			right++
		}
	}
	return right
}

func walkKgdb(db *engine.DB, source string) (map[string]float64, error) {
	found, err := db.Query(context.Background(), "WALK FROM $1 WITH (restart = "+restart+") LIMIT 100", source)
	if err != nil {
		return nil, err
	}
	top := map[string]float64{}
	for err == nil && found.Next() {
		var node string
		var p float64
		err = found.Scan(&node, &p)
		top[node] = p
	}
	return top, errors.Join(err, found.Err(), found.Close())
}

func (s *suite) igraph(sources []string) ([]exactWalk, error) {
	duckFile, err := s.duckFile()
	if err != nil {
		return nil, err
	}
	_, err = s.keep("edges.txt", func(path string) error {
		_, err := s.duckdb(duckFile, fmt.Sprintf(`COPY (SELECT name FROM node ORDER BY id) TO 'nodes.txt' (HEADER false);
			COPY (SELECT s - 1, o - 1 FROM edge) TO '%s' (HEADER false, DELIMITER ' ');`, filepath.Base(path)))
		return err
	})
	if err != nil {
		return nil, err
	}
	cmd := exec.Command("python3", append([]string{"-c", igraphScript, restart}, sources...)...)
	cmd.Dir = s.dir
	usage, err := harness.Run(cmd)
	if err != nil {
		return nil, fmt.Errorf("%w\ninstall igraph with: %s", err, install)
	}
	var walks []exactWalk
	return walks, json.Unmarshal([]byte(usage.Stdout), &walks)
}
