package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/kgdb/kgdb/bench/internal/harness"
	"github.com/kgdb/kgdb/engine"
)

// eachRow scans each row of a statement into dest, and then calls visit.
func eachRow(db querier, statement string, args, dest []any, visit func()) error {
	rows, err := db.Query(context.Background(), statement, args...)
	if err != nil {
		return err
	}
	for err == nil && rows.Next() {
		if err = rows.Scan(dest...); err == nil {
			visit()
		}
	}
	return errors.Join(err, rows.Err(), rows.Close())
}

// scoresOf returns the rows of a statement that gives nodes a number each.
func scoresOf(db querier, statement string, args ...any) (map[string]float64, error) {
	var node string
	var score float64
	scores := map[string]float64{}
	return scores, eachRow(db, statement, args, []any{&node, &score}, func() { scores[node] = score })
}

// agreeWithin is agree for the leaders of a ranking, of which the peer lists at least as many.
func agreeWithin(tolerance float64, what string, length int, ours, theirs map[string]float64) error {
	if off := rankingError(ours, theirs); off > tolerance || len(ours) != min(length, len(theirs)) {
		return fmt.Errorf("the answers differ for %s: kgdb lists %d nodes, and is off by %.1e", what, len(ours), off)
	}
	return nil
}

// pageRank reads the graph from the file in every run, where igraph has it in memory.
func pageRank(s *suite) ([]harness.Ratio, error) {
	const runs, listed = 4, 100
	theirs, err := s.igraph("pagerank", restart, strconv.Itoa(runs))
	if err != nil {
		return nil, err
	}
	db, err := s.openKgdb()
	if err != nil {
		return nil, err
	}
	defer db.Close()
	var top map[string]float64
	ours, err := timeRuns(runs, func() (err error) {
		top, err = scoresOf(db, "WALK WITH (restart = $1) LIMIT $2", restart, listed)
		return err
	})
	if err != nil {
		return nil, err
	}
	return firstAndLater("PageRank", igraphPeer, ours, timesOf(theirs)), agreeWithin(1e-9, "PageRank", listed, top, theirs[0].Top)
}

// components times the size of every component, and then checks every node's.
func components(s *suite) ([]harness.Ratio, error) {
	theirs, err := s.igraph("components", strconv.Itoa(countRuns))
	if err != nil {
		return nil, err
	}
	var theirSizes digest
	for _, members := range theirs[0].Members {
		theirSizes.add(strconv.Itoa(len(members)))
	}
	db, err := s.openKgdb()
	if err != nil {
		return nil, err
	}
	defer db.Close()
	var node, size string
	var component int
	var ourSizes digest
	ours, err := timeRuns(countRuns, func() error {
		ourSizes = digest{}
		return eachRow(db, "FIND component, count(*) WHERE (COMPONENTS)", nil, []any{&component, &size}, func() { ourSizes.add(size) })
	})
	if err != nil {
		return nil, err
	}
	members := make([][]string, ourSizes.Rows)
	err = eachRow(db, "COMPONENTS", nil, []any{&node, &component}, func() { members[component-1] = append(members[component-1], node) })
	return firstAndLater("the sizes of the components", igraphPeer, ours, timesOf(theirs)), errors.Join(err,
		agree("the components' sizes", ourSizes, theirSizes),
		agree("the components' members", digestPartition(members), digestPartition(theirs[0].Members)))
}

func digestPartition(parts [][]string) (d digest) {
	for _, members := range parts {
		least := slices.Min(members)
		for _, member := range members {
			d.add(member, least)
		}
	}
	return d
}

// cheapest gives each edge a weight from 1 to 100, and joins pairs of nodes drawn uniformly.
func cheapest(s *suite) ([]harness.Ratio, error) {
	const pairs, weight = 21, "1 + hash(edge.s, edge.r, edge.o) % 100"
	err := errors.Join(
		s.exportFromDuck("weights.txt", "SELECT "+weight+" FROM edge ORDER BY rowid"),
		s.exportFromDuck("weighted.tsv", "SELECT s.name, r.name, o.name, "+weight+
			" FROM edge JOIN node s ON s.id = edge.s JOIN relation r ON r.id = edge.r JOIN node o ON o.id = edge.o"))
	if err != nil {
		return nil, err
	}
	theirs, err := s.igraph(append([]string{"cheapest"}, s.sample(2*pairs)...)...)
	if err != nil {
		return nil, err
	}
	db, err := s.loadAndOpen("weighted.kgdb", "LOAD 'weighted.tsv'")
	if err != nil {
		return nil, err
	}
	defer db.Close()
	ours := make([]time.Duration, len(theirs))
	for i, run := range theirs {
		var cost float64
		if ours[i], err = harness.Time(func() (err error) {
			cost, err = pathCost(db, run.Source, run.Target)
			return err
		}); err != nil {
			return nil, err
		}
		if err := agree("the cheapest path from "+run.Source+" to "+run.Target, cost, run.Cost); err != nil {
			return nil, err
		}
	}
	slowest := harness.Compare(fmt.Sprintf("the cheapest path, slowest of %d pairs", len(ours)), igraphPeer, slices.Max(ours), slices.Max(timesOf(theirs)), 2)
	return append(firstAndLater("the cheapest path", igraphPeer, ours, timesOf(theirs)), slowest), nil
}

func pathCost(db *engine.DB, from, to string) (cost float64, err error) {
	var text string
	var weight float64
	err = eachRow(db, "PATH FROM $1 TO $2 WITH (cost = weight)", []any{from, to}, []any{&text, &text, &text, &weight}, func() { cost += weight })
	return cost, err
}
