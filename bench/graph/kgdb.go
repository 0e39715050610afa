package main

import (
	"context"
	"database/sql"
	"fmt"
	"os/exec"

	"github.com/kgdb/kgdb/bench/internal/harness"
	"github.com/kgdb/kgdb/engine"
	_ "github.com/kgdb/kgdb/engine/sqldriver" // registers the driver kgdb
)

var (
	oneHop    = "FIND ?r, t WHERE ?r($1, t)"
	twoHops   = fmt.Sprintf("FIND t WHERE %s($1, ?m), %s(?m, t)", first, second)
	joinCount = fmt.Sprintf("FIND count(*) WHERE %s(?a, ?b), %s(?b, ?c)", first, second)
	edgeCount = fmt.Sprintf("FIND count(*) WHERE %s(_, _)", first)
	insert    = fmt.Sprintf("INSERT %s($1, $2)", first)
)

// kgdbFile loads the graph once in each run, since the kgdb under test may have changed.
func (s *suite) kgdbFile() (string, error) {
	if s.loaded != nil {
		return s.path("graph.kgdb"), nil
	}
	file, usage, err := s.loadKgdb("graph.kgdb", "LOAD 'graph.tsv'")
	if err == nil {
		s.loaded = &usage
	}
	return file, err
}

// loadKgdb runs a LOAD on a new database, in a process of its own.
func (s *suite) loadKgdb(name, load string, flags ...string) (file string, usage harness.Usage, err error) {
	if file, err = s.vacant(name); err != nil {
		return "", usage, err
	}
	cmd := exec.Command(s.binary, append(flags, file, "-c", load)...)
	cmd.Dir = s.dir
	usage, err = harness.Run(cmd)
	return file, usage, err
}

// loadAndOpen is loadKgdb for data that one job reads.
func (s *suite) loadAndOpen(name, load string) (*engine.DB, error) {
	file, _, err := s.loadKgdb(name, load)
	if err != nil {
		return nil, err
	}
	return engine.Open(file, &engine.Options{ReadOnly: true})
}

// openKgdb opens the graph for reading.
func (s *suite) openKgdb() (*engine.DB, error) {
	file, err := s.kgdbFile()
	if err != nil {
		return nil, err
	}
	return engine.Open(file, &engine.Options{ReadOnly: true})
}

// A lookup is a prepared query that takes a node's name.
type lookup func(name string) (harness.Rows, error)

func prepareKgdb(db *engine.DB, query string) (lookup, error) {
	stmt, err := db.Prepare(context.Background(), query)
	return func(name string) (harness.Rows, error) { return stmt.Query(context.Background(), name) }, err
}

func prepareSQL(db *sql.DB, query string) (lookup, error) {
	stmt, err := db.Prepare(query)
	return func(name string) (harness.Rows, error) { return stmt.Query(name) }, err
}
