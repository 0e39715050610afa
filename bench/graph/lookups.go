package main

import (
	"database/sql"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"github.com/kgdb/kgdb/bench/internal/harness"
	"github.com/kgdb/kgdb/engine"
)

// readers holds the graph open in every way that hops compares.
type readers struct {
	api    *engine.DB
	driver *sql.DB
	sqlite []*sql.DB // one for each schema
}

func hops(s *suite) ([]harness.Ratio, error) {
	var open readers
	var err error
	if open.api, err = s.openKgdb(); err != nil {
		return nil, err
	}
	defer open.api.Close()
	if open.driver, err = sql.Open("kgdb", s.path("graph.kgdb")+"?read_only=true"); err != nil {
		return nil, err
	}
	defer open.driver.Close()
	for _, sc := range schemas {
		file, err := s.sqliteFile(sc)
		if err != nil {
			return nil, err
		}
		db, err := openSQLite(file)
		if err != nil {
			return nil, err
		}
		defer db.Close()
		open.sqlite = append(open.sqlite, db)
	}
	one, oneErr := s.compareLookups("one hop", 2, targets{api: 2, driver: 1.5}, open, oneHop, func(sc schema) string { return sc.oneHop })
	two, twoErr := s.compareLookups("two hops", 1, targets{api: 3, driver: 2}, open, twoHops, func(sc schema) string { return sc.twoHops })
	return append(one, two...), errors.Join(oneErr, twoErr)
}

// targets are the ratios wanted of each route.
type targets struct{ api, driver float64 }

func (s *suite) compareLookups(work string, columns int, want targets, open readers, ours string, theirs func(schema) string) ([]harness.Ratio, error) {
	viaAPI, apiErr := prepareKgdb(open.api, ours)
	viaDriver, driverErr := prepareSQL(open.driver, ours)
	rivals, err := []lookup{viaAPI, viaDriver}, errors.Join(apiErr, driverErr)
	for i, sc := range schemas {
		find, sqliteErr := prepareSQL(open.sqlite[i], theirs(sc))
		rivals, err = append(rivals, find), errors.Join(err, sqliteErr)
	}
	if err != nil {
		return nil, err
	}
	times, err := s.timeLookups(work, columns, rivals)
	if err != nil {
		return nil, err
	}
	best, took := quickest(times[2:])
	table := []harness.Ratio{
		harness.Compare(work+", Go API", best.peer(), times[0], took, want.api),
		harness.Compare(work+", database/sql", best.peer(), times[1], took, want.driver),
	}
	for i, other := range schemas {
		if other.name != best.name {
			table = append(table, harness.Compare(work+", Go API", other.peer(), times[0], times[2+i], 0))
		}
	}
	return table, nil
}

// timeLookups gives the rivals the same new names in each round, and returns the median round's time for one name.
func (s *suite) timeLookups(work string, columns int, rivals []lookup) ([]time.Duration, error) {
	const rounds, perRound = 21, 5000
	names := s.sample(rounds * perRound)
	answers, batches := make([]digest, len(rivals)), make([]func() error, len(rivals))
	for i, find := range rivals {
		batches[i] = inBatches(names, perRound, func(batch []string) error { return answers[i].ask(find, columns, batch) })
	}
	times, err := harness.Alternate(rounds, batches...)
	for i := range times {
		times[i] /= perRound
		err = errors.Join(err, agree(work, answers[0], answers[i]))
	}
	return times, err
}

// inBatches returns a function that hands work the next size items at each call.
func inBatches[T any](items []T, size int, work func([]T) error) func() error {
	return func() error {
		batch := items[:size]
		items = items[size:]
		return work(batch)
	}
}

// quickest picks from a time for each schema.
func quickest(times []time.Duration) (schema, time.Duration) {
	least := slices.Min(times)
	return schemas[slices.Index(times, least)], least
}

// cold times a new process that makes one lookup, with the files in the page cache.
func cold(s *suite) ([]harness.Ratio, error) {
	const rounds = 101
	file, err := s.kgdbFile()
	if err != nil {
		return nil, err
	}
	processes := []func(name string) (string, error){func(name string) (string, error) {
		usage, err := harness.Run(exec.Command(s.binary, file, "-c", oneHop, "--param", "1="+name))
		return withoutHeader(usage.Stdout), err
	}}
	for _, sc := range schemas {
		file, err := s.sqliteFile(sc)
		if err != nil {
			return nil, err
		}
		processes = append(processes, func(name string) (string, error) {
			usage, err := s.sqliteShell(file, withName(sc.oneHop, name))
			return usage.Stdout, err
		})
	}
	names, outputs, rivals := s.sample(rounds), make([]string, len(processes)), make([]func() error, len(processes))
	for i, process := range processes {
		rivals[i] = inBatches(names, 1, func(name []string) error {
			output, err := process(name[0])
			outputs[i] += output
			return err
		})
	}
	times, err := harness.Alternate(rounds, rivals...)
	if err != nil {
		return nil, err
	}
	for _, output := range outputs {
		err = errors.Join(err, agree("one hop", digestLines(outputs[0]), digestLines(output)))
	}
	best, took := quickest(times[1:])
	return []harness.Ratio{harness.Compare("a new process and one lookup", fmt.Sprintf("the sqlite3 shell, by %s", best.name), times[0], took, 1)}, err
}
