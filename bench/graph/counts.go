package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kgdb/kgdb/bench/internal/harness"
	"github.com/kgdb/kgdb/engine"
)

const countRuns = 6

// counted is the answer to a counting query, and the times of its runs on a database just opened.
type counted struct {
	Count int64
	Times []time.Duration
}

func join(s *suite) ([]harness.Ratio, error) {
	theirs, err := s.duckCount(fmt.Sprintf(`SELECT count(*) FROM edge a JOIN edge b ON a.o = b.s
		WHERE a.r = (SELECT id FROM relation WHERE name = '%s') AND b.r = (SELECT id FROM relation WHERE name = '%s')`, first, second))
	if err != nil {
		return nil, err
	}
	return s.compareCounts("join count", joinCount, "DuckDB", theirs)
}

func triangles(s *suite) ([]harness.Ratio, error) {
	var table []harness.Ratio
	for _, shape := range []struct{ work, from, to string }{{"triangles, transitive", "a", "c"}, {"triangles, cyclic", "c", "a"}} {
		theirs, err := s.kuzuCount(fmt.Sprintf(`MATCH (a:N)-[e1:E]->(b:N)-[e2:E]->(c:N), (%s)-[e3:E]->(%s)
			HINT (((a JOIN e1) JOIN b) MULTI_JOIN e2 MULTI_JOIN e3) JOIN c RETURN count(*) AS n`, shape.from, shape.to))
		if err != nil {
			return table, err
		}
		ours := fmt.Sprintf("FIND count(*) WHERE %[1]s(?a, ?b), %[1]s(?b, ?c), %[1]s(?%s, ?%s)", first, shape.from, shape.to)
		ratios, err := s.compareCounts(shape.work, ours, "Kuzu with its hint", theirs)
		if table = append(table, ratios...); err != nil {
			return table, err
		}
	}
	return table, nil
}

func (s *suite) compareCounts(work, query, peer string, theirs counted) ([]harness.Ratio, error) {
	db, err := s.openKgdb()
	if err != nil {
		return nil, err
	}
	defer db.Close()
	var ours counted
	if ours.Times, err = timeRuns(countRuns, func() error { return countKgdb(db, query, &ours.Count) }); err != nil {
		return nil, err
	}
	return firstAndLater(work, peer, ours.Times, theirs.Times), agree(work, ours.Count, theirs.Count)
}

func timeRuns(runs int, work func() error) (times []time.Duration, err error) {
	times = make([]time.Duration, runs)
	for i := 0; i < runs && err == nil; i++ {
		times[i], err = harness.Time(work)
	}
	return times, err
}

// firstAndLater shows the first run apart, because it fills the caches of both sides.
func firstAndLater(work, peer string, ours, theirs []time.Duration) []harness.Ratio {
	const target = 2
	return []harness.Ratio{
		harness.Compare(work+", first run", peer, ours[0], theirs[0], target),
		harness.Compare(work+", later runs", peer, harness.Middle(ours[1:]), harness.Middle(theirs[1:]), target),
	}
}

// querier is a database or a transaction.
type querier interface {
	Exec(ctx context.Context, statement string, args ...any) (engine.Result, error)
	Query(ctx context.Context, statement string, args ...any) (*engine.Rows, error)
}

func countKgdb(db querier, query string, count *int64) error {
	found, err := db.Query(context.Background(), query)
	if err != nil {
		return err
	}
	found.Next()
	return errors.Join(found.Scan(count), found.Close())
}
