package main

import (
	"errors"
	"hash/maphash"
	"strings"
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

// ask looks up each name, scans every row into strings as an application would, and adds it to d.
func (d *digest) ask(find lookup, columns int, names []string) error {
	cells, dest := make([]string, columns), make([]any, columns)
	for i := range cells {
		dest[i] = &cells[i]
	}
	for _, name := range names {
		found, err := find(name)
		if err != nil {
			return err
		}
		for err == nil && found.Next() {
			err = found.Scan(dest...)
			d.add(cells...)
		}
		if err := errors.Join(err, found.Err(), found.Close()); err != nil {
			return err
		}
	}
	return nil
}
