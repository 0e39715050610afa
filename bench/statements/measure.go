package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/kgdb/kgdb/bench/internal/harness"
)

// A statement is run again and again, until maxRuns or enough is reached. A first
// run may fill caches, so it stands alone only if it takes worthRepeating.
const maxRuns, enough, worthRepeating = 15, 200 * time.Millisecond, time.Second

// A timing is what one statement took on one graph by one route.
type timing struct {
	statement
	graph graph
	route string
	// first may include filling caches. usual is the median of the later runs, or first if there were none.
	first, usual time.Duration
	should       time.Duration
	rows         int
	err          error
}

func (s *settings) timeGraph(g graph) (timings []timing, err error) {
	d, err := s.prepare(g)
	if err != nil {
		return nil, err
	}
	for _, via := range s.routes {
		r, err := routes[via](s, d)
		if err != nil {
			return timings, err
		}
		a := attempt{settings: s, route: r, via: via, database: d}
		a.overhead, err = a.measureOverhead()
		for i := 0; i < len(groups) && err == nil; i++ {
			timings, err = a.timeGroup(timings, groups[i])
		}
		if err := errors.Join(err, r.close()); err != nil {
			return timings, err
		}
	}
	return timings, nil
}

// measureOverhead times a request that has no statement.
func (a attempt) measureOverhead() (time.Duration, error) {
	empty := timing{statement: statement{text: ";"}}
	err := empty.measure(a)
	return empty.usual, err
}

// timeGroup appends the timings of the group's chosen statements.
func (a attempt) timeGroup(timings []timing, g group) ([]timing, error) {
	d := a.database
	chosen := slices.DeleteFunc(slices.Clone(g.statements), func(st statement) bool {
		_, ok := d.fill(st.text)
		return !ok || !st.suits(d.graph) || !a.match.MatchString(st.text)
	})
	if len(chosen) == 0 || !slices.Contains(a.groups, g.name) {
		return timings, nil
	}
	if _, _, err := a.run(g.setUp); err != nil {
		return timings, fmt.Errorf("setting up %s: %w", g.name, err)
	}
	for _, st := range chosen {
		t := timing{statement: st, graph: d.graph, route: a.via}
		if t.err = d.writeInputs(st.text, a.seed); t.err == nil {
			t.err = t.measure(a)
		}
		t.should = a.overhead + st.cost.of(d.size, t.rows)
		log.Printf("%s %s %s (%.1fx): %s", t.graph, t.route, t.outcome(), t.distance(), st.text)
		timings = append(timings, t)
	}
	_, _, err := a.run(g.tearDown)
	return timings, err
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
	route route
	via   string
	// overhead is what the route takes for any request.
	overhead time.Duration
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
	clock := harness.Time
	if a.cpu {
		clock = harness.ProcessorTime
	}
	took, err = clock(func() error {
		rows, err = a.route.run(ctx, text, args)
		return err
	})
	if python, ok := a.route.(*pythonRoute); ok && a.cpu {
		took += python.used
	}
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("%w after %s", ctx.Err(), harness.Format(took))
	}
	return took, rows, err
}
