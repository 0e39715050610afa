package main

import (
	"errors"
	"hash/maphash"
	"strings"

	"github.com/kgdb/kgdb/bench/internal/harness"
)

// A digest stands for a set of rows, whatever their order. It is cheap enough to be taken while timing.
type digest struct {
	Rows int
	Sum  uint64
}

func (d *digest) add(cells ...string) {
	var row uint64
	for _, cell := range cells {
		row = row*31 + maphash.String(digestSeed, cell)
	}
	d.Rows++
	d.Sum += row * (row | 1) // squared, so that cells cannot trade rows unnoticed
}

var digestSeed = maphash.MakeSeed()

func digestLines(tsv string) (d digest) {
	for line := range strings.Lines(tsv) {
		d.add(strings.Split(strings.TrimSuffix(line, "\n"), "\t")...)
	}
	return d
}

// cells is where the cells of a row are scanned to.
type cells struct {
	texts []string
	dest  []any
}

func newCells(columns int) cells {
	c := cells{make([]string, columns), make([]any, columns)}
	for i := range c.texts {
		c.dest[i] = &c.texts[i]
	}
	return c
}

// scan scans every row into strings as an application would, adds it to d, and closes the rows.
func (d *digest) scan(rows harness.Rows, into cells) (err error) {
	for err == nil && rows.Next() {
		err = rows.Scan(into.dest...)
		d.add(into.texts...)
	}
	return errors.Join(err, rows.Err(), rows.Close())
}

// ask looks up each name, and adds its rows to d.
func (d *digest) ask(find lookup, columns int, names []string) error {
	into := newCells(columns)
	for _, name := range names {
		found, err := find(name)
		if err != nil {
			return err
		}
		if err := d.scan(found, into); err != nil {
			return err
		}
	}
	return nil
}
