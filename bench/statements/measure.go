package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os/exec"
	"time"

	"github.com/kgdb/kgdb/bench/internal/harness"
)

// A statement is run again and again, until maxRuns or enough is reached. A first
// run may fill caches, so it stands alone only if it takes worthRepeating.
const maxRuns, enough, worthRepeating = 15, 500 * time.Millisecond, 3 * time.Second

// A timing is what one statement took on one graph by one route.
type timing struct {
	statement
	graph, route string
	// first may include filling caches. usual is the median of the later runs, or first if there were none.
	first, usual time.Duration
	should       time.Duration
	rows         int
	err          error
}

func (s *settings) timeGraph(name string) (timings []timing, err error) {
	d, err := s.prepare(name)
	if err != nil {
		return nil, err
	}
	startup, err := harness.Median(maxRuns, func() error { return exec.Command(s.binary, "--version").Run() })
	if err != nil {
		return nil, err
	}
	for _, via := range s.routes {
		r, err := routes[via](s, d)
		if err != nil {
			return timings, err
		}
		for _, st := range statements {
			if _, ok := d.fill(st.text); !ok || !st.suits(d.graph) || !s.match.MatchString(st.text) {
				continue
			}
			t := timing{statement: st, graph: name, route: via}
			t.err = t.measure(attempt{settings: s, route: r, database: d})
			if t.should = st.cost.of(d.size, t.rows); via == "cli" {
				t.should += startup
			}
			log.Printf("%s %s %s: %s", name, via, t.outcome(), st.text)
			timings = append(timings, t)
		}
		if err := r.close(); err != nil {
			return timings, err
		}
	}
	return timings, nil
}

func (t *timing) measure(attempt attempt) error {
	var times []time.Duration
	var rows []int
	for start := time.Now(); len(times) < maxRuns && (time.Since(start) < enough || len(times) < 3 && t.first < enough || len(times) < 2 && t.first < worthRepeating); {
		attempt.sample = len(times)
		if err := attempt.prepare(t.before); err != nil {
			return err
		}
		took, count, err := attempt.run(t.text)
		if t.fails && !errors.Is(err, context.DeadlineExceeded) {
			err = nil
		}
		if _, _, afterErr := attempt.run(t.after); err != nil || afterErr != nil {
			return errors.Join(err, afterErr)
		}
		times, rows = append(times, took), append(rows, count)
		t.first = times[0]
	}
	later := min(1, len(times)-1)
	t.usual, t.rows = harness.Middle(times[later:]), harness.Middle(rows[later:])
	return nil
}

// An attempt runs statements with the arguments of one sample.
type attempt struct {
	*settings
	route    route
	database *database
	sample   int
}

// prepare remembers a failure, so that a model that takes too long costs the wait only once.
func (a attempt) prepare(before string) error {
	if a.database.unprepared[before] == nil {
		if _, _, err := a.run(before); err != nil {
			a.database.unprepared[before] = fmt.Errorf("beforehand: %w", err)
		}
	}
	return a.database.unprepared[before]
}

func (a attempt) run(template string) (took time.Duration, rows int, err error) {
	if template == "" {
		return 0, 0, nil
	}
	text, _ := a.database.fill(template)
	args := a.database.arguments(text, a.sample)
	ctx, cancel := context.WithTimeout(context.Background(), a.limit)
	defer cancel()
	took, err = a.clock(func() error {
		rows, err = a.route.run(ctx, text, args)
		return err
	})
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("%w after %s", ctx.Err(), harness.Format(took))
	}
	return took, rows, err
}
