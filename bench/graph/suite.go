package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/kgdb/kgdb/bench/internal/harness"
	"github.com/kgdb/kgdb/bench/internal/synth"
)

// The three commonest relations.
var first, second, third = synth.Relation(0), synth.Relation(1), synth.Relation(2)

// suite is one generated graph and the directory of its databases.
type suite struct {
	work, dir string
	triples   int
	seed      uint64
	names     *synth.Names
	random    *rand.Rand
	binary    string
	// data is the folder of data sets, or empty.
	data string
	// loaded is the cost of this run's LOAD, once it has happened.
	loaded *harness.Usage
}

func newSuite(work string, triples int, seed uint64) (*suite, error) {
	work, err := filepath.Abs(work)
	if err != nil {
		return nil, err
	}
	s := &suite{work: work, triples: triples, seed: seed, names: synth.NewNames(seed), random: rand.New(rand.NewPCG(seed, 9))}
	s.dir = filepath.Join(work, fmt.Sprintf("graph-%d-%d", triples, seed))
	if err := os.MkdirAll(s.dir, 0o750); err != nil {
		return nil, err
	}
	if s.binary, err = harness.BuildKgdb(work); err != nil {
		return nil, err
	}
	return s, synth.Ensure(s.tsv(), synth.Graph, triples, seed)
}

func (s *suite) path(name string) string { return filepath.Join(s.dir, name) }

func (s *suite) tsv() string { return s.path("graph.tsv") }

// sample returns the names of nodes drawn uniformly. Each call gives new ones, so that no cache of answers helps.
func (s *suite) sample(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = s.names.Node(s.random.IntN(synth.Nodes(s.triples)))
	}
	return names
}

// keep returns the path of a file that build makes once, for this run and later ones.
func (s *suite) keep(name string, build func(path string) error) (string, error) {
	path := s.path(name)
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return path, err
	}
	partial, err := s.vacant("partial-" + name)
	if err != nil {
		return "", err
	}
	if err := build(partial); err != nil {
		return "", err
	}
	return path, os.Rename(partial, path)
}

// vacant returns the path of name, with nothing left there by an earlier run.
func (s *suite) vacant(name string) (string, error) { return s.path(name), os.RemoveAll(s.path(name)) }

// scratchCopy copies a database for a job that writes. It is synced, so that the first commit does not pay for the copy.
func (s *suite) scratchCopy(original, name string) (string, error) {
	from, err := os.Open(original)
	if err != nil {
		return "", err
	}
	defer from.Close()
	to, err := os.Create(s.path("scratch-" + name))
	if err != nil {
		return "", err
	}
	_, err = io.Copy(to, from)
	return to.Name(), errors.Join(err, to.Sync(), to.Close())
}

// agree fails unless kgdb and a peer gave the same answer.
func agree[T comparable](what string, ours, theirs T) error {
	if ours != theirs {
		return fmt.Errorf("the answers differ for %s: kgdb has %v and the peer %v", what, ours, theirs)
	}
	return nil
}
