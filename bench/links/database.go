package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/kgdb/kgdb/engine"
)

// database keeps the first error, after which its statements do nothing, so
// that a measurement reads as a plain list of them.
type database struct {
	db  *engine.DB
	err error
}

// open opens a file, or a temporary database for "".
func open(path string) *database {
	db, err := engine.Open(path, &engine.Options{Files: engine.Files{Anywhere: true}})
	return &database{db, err}
}

// close returns the first error.
func (d *database) close() error {
	if d.db != nil {
		if err := d.db.Close(); d.err == nil {
			d.err = err
		}
	}
	return d.err
}

// query returns a statement's rows.
func (d *database) query(text string, args ...any) (table [][]engine.Value) {
	if d.err != nil {
		return nil
	}
	rows, err := d.db.Query(context.Background(), text, args...)
	if err != nil {
		d.err = fmt.Errorf("%s: %w", text, err)
		return nil
	}
	for rows.Next() {
		table = append(table, rows.Values())
	}
	return table
}

// edge is a source, a relation and a target.
type edge [3]string

func (d *database) edges() (edges []edge) {
	for _, row := range d.query("FIND s, ?r, t WHERE ?r(s, t) ORDER BY s, ?r, t") {
		edges = append(edges, edge{row[0].String(), row[1].String(), row[2].String()})
	}
	return edges
}

func (d *database) load(edges []edge) {
	if d.err == nil {
		_, d.err = d.db.Load(context.Background(), strings.NewReader(tsv(edges)), "FORMAT tsv")
	}
}

func tsv(edges []edge) string {
	var text strings.Builder
	for _, e := range edges {
		fmt.Fprintf(&text, "%s\t%s\t%s\n", e[0], e[1], e[2])
	}
	return text.String()
}

// readEdges returns a file's edges as the engine names them.
func readEdges(path string) ([]edge, error) {
	d := open("")
	d.query("LOAD $1", path)
	edges := d.edges()
	return edges, d.close()
}
