package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"

	"github.com/kgdb/kgdb/bench/internal/harness"
	"github.com/kgdb/kgdb/engine"
)

type pair struct{ source, target string }

func (s *suite) samplePairs(n int) []pair {
	names, pairs := s.sample(2*n), make([]pair, n)
	for i := range pairs {
		pairs[i] = pair{names[2*i], names[2*i+1]}
	}
	return pairs
}

// A store is a scratch database that takes edges of the commonest relation.
type store struct {
	insertAll func([]pair) error // in one transaction
	count     func(*int64) error
	discard   func() error
}

// scratchFile returns a copy of the loaded graph, or the place for an empty database.
func (s *suite) scratchFile(loaded bool, name string, original func() (string, error)) (string, error) {
	if !loaded {
		return s.vacant("scratch-" + name)
	}
	file, err := original()
	if err != nil {
		return "", err
	}
	return s.scratchCopy(file, name)
}

func (s *suite) scratchKgdb(loaded bool) (db *engine.DB, discard func() error, err error) {
	file, err := s.scratchFile(loaded, "api.kgdb", s.kgdbFile)
	if err != nil {
		return nil, nil, err
	}
	db, err = engine.Open(file, nil)
	return db, func() error { return errors.Join(db.Close(), os.Remove(file)) }, err
}

func (s *suite) apiStore(loaded bool) (store, error) {
	db, discard, err := s.scratchKgdb(loaded)
	return store{
		insertAll: func(pairs []pair) error {
			return db.Update(context.Background(), func(tx *engine.Tx) error { return insertEach(tx, pairs) })
		},
		count:   func(n *int64) error { return countKgdb(db, edgeCount, n) },
		discard: discard,
	}, err
}

func insertEach(db querier, pairs []pair) error {
	for _, p := range pairs {
		if _, err := db.Exec(context.Background(), insert, p.source, p.target); err != nil {
			return err
		}
	}
	return nil
}

func (s *suite) driverStore(loaded bool) (store, error) {
	file, err := s.scratchFile(loaded, "driver.kgdb", s.kgdbFile)
	if err != nil {
		return store{}, err
	}
	db, err := sql.Open("kgdb", file)
	return sqlStore(db, file, []string{insert}, edgeCount), err
}

func (s *suite) sqliteStore(sc schema, loaded bool) (store, error) {
	file, err := s.scratchFile(loaded, sc.name+".sqlite", func() (string, error) { return s.sqliteFile(sc) })
	if err != nil {
		return store{}, err
	}
	db, err := openSQLite(file)
	if err == nil && !loaded {
		_, err = db.Exec(sc.create + backwardIndex)
	}
	return sqlStore(db, file, sc.insert, sc.count), err
}

func sqlStore(db *sql.DB, file string, insert []string, count string) store {
	return store{
		insertAll: func(pairs []pair) error { return insertSQL(db, insert, pairs) },
		count:     func(n *int64) error { return db.QueryRow(count).Scan(n) },
		discard:   func() error { return errors.Join(db.Close(), os.Remove(file)) },
	}
}

func insertSQL(db *sql.DB, statements []string, pairs []pair) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	prepared := make([]*sql.Stmt, len(statements))
	for i, statement := range statements {
		if prepared[i], err = tx.Prepare(statement); err != nil {
			return err
		}
	}
	for _, p := range pairs {
		for _, stmt := range prepared {
			if _, err := stmt.Exec(p.source, p.target); err != nil {
				return err
			}
		}
	}
	return tx.Commit()
}

func inserts(s *suite) ([]harness.Ratio, error) {
	empty, emptyErr := s.compareInserts("a new file", false)
	large, largeErr := s.compareInserts("the graph", true)
	return append(empty, large...), errors.Join(emptyErr, largeErr)
}

func (s *suite) compareInserts(into string, loaded bool) (table []harness.Ratio, err error) {
	const rounds, perRound = 3, 100_000
	openers := []func(bool) (store, error){s.apiStore, s.driverStore}
	for _, sc := range schemas {
		openers = append(openers, func(loaded bool) (store, error) { return s.sqliteStore(sc, loaded) })
	}
	pairs := s.samplePairs(rounds * perRound)
	stores, rivals := make([]store, len(openers)), make([]func() error, len(openers))
	for i, open := range openers {
		if stores[i], err = open(loaded); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, stores[i].discard()) }()
		rivals[i] = inBatches(pairs, perRound, stores[i].insertAll)
	}
	times, err := harness.Alternate(rounds, rivals...)
	if err != nil {
		return nil, err
	}
	counts := make([]int64, len(stores))
	for i := range stores {
		err = errors.Join(err, stores[i].count(&counts[i]), agree("the edges after inserting", counts[0], counts[i]))
	}
	best, took := quickest(times[2:])
	work := fmt.Sprintf("100,000 inserts into %s in one transaction", into)
	return []harness.Ratio{
		harness.Compare(work+", Go API", best.peer(), times[0], took, 2),
		harness.Compare(work+", database/sql", best.peer(), times[1], took, 2),
	}, err
}
