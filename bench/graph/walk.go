package main

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/kgdb/kgdb/bench/internal/harness"
)

const restart = "0.15"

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
	exact, err := s.igraph(append([]string{"walk", restart}, sources...)...)
	if err != nil {
		return nil, err
	}
	var ours, theirs []time.Duration
	worst, shared := 0.0, 100
	for i, source := range sources {
		var top map[string]float64
		took, err := harness.Time(func() (err error) {
			top, err = scoresOf(db, "WALK FROM $1 WITH (restart = $2) LIMIT 100", source, restart)
			return err
		})
		if err != nil {
			return nil, err
		}
		ours, theirs = append(ours, took), append(theirs, exact[i].Time)
		worst, shared = max(worst, rankingError(top, exact[i].Top)), min(shared, inTrueTop(top, exact[i].Top))
	}
	firstRun := harness.Compare("WALK with restart, first run", igraphPeer, ours[0], theirs[0], 0)
	work := fmt.Sprintf("WALK with restart, top 100 (at worst %d right, and off by %.1e)", shared, worst)
	return []harness.Ratio{firstRun, harness.Compare(work, igraphPeer, harness.Middle(ours), harness.Middle(theirs), 10)}, nil
}

// rankingError is the largest error in a score, or the most by which a node left out beats one that is listed.
func rankingError(top, exact map[string]float64) float64 {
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
