package engine_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kgdb/kgdb/engine"
)

func TestLoadBeyondTheBudgetGivesTheSameGraph(t *testing.T) {
	skipIfShort(t)
	dir := t.TempDir()
	for file := range 2 {
		var text strings.Builder
		for i := range 30_000 {
			fmt.Fprintf(&text, `{"source":"a:%080d","relation":"r%d","target":"b:%d","properties":{"p":"%0100d"}}`+"\n",
				i*7919%20_011, i%3, i%(5000+file), i+file)
		}
		must(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(file, ".jsonl")), []byte(text.String()), 0o600))
	}
	export := func(limit int64) []byte {
		db := open(t, &engine.Options{MemoryLimit: limit, Threads: 1, Files: engine.Files{Dir: dir}})
		run(t, db, "LOAD '0.jsonl'")
		must(t, db.Update(t.Context(), func(tx *engine.Tx) error {
			_, err := tx.Exec(t.Context(), "INSERT s(x, y); LOAD '1.jsonl'; INSERT s(y, z)")
			return err
		}))
		run(t, db, "EXPORT TO 'out.jsonl' WITH (overwrite = true)")
		text, err := os.ReadFile(filepath.Join(dir, "out.jsonl"))
		must(t, err)
		return text
	}
	if want := export(0); len(want) < 8<<20 || !slices.Equal(export(8<<20), want) {
		t.Errorf("the exports differ, or are too small to tell: %d bytes", len(want))
	}
}

// loadBeside runs write on another connection while a load is reading text, from a file or a stream.
func loadBeside(t *testing.T, text string, fromStream bool, clauses, write string) (*engine.DB, error) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "in"), []byte(text), 0o600))
	db := open(t, &engine.Options{Files: engine.Files{Dir: dir}})
	reading, written, loaded := make(chan struct{}), make(chan struct{}), make(chan error)
	pause := sync.OnceFunc(func() {
		close(reading)
		<-written
	})
	ctx := engine.WithObserver(t.Context(), nil, func(engine.Progress) { pause() })
	go func() {
		var err error
		if fromStream {
			_, err = db.Load(ctx, strings.NewReader(text), clauses)
		} else {
			_, err = db.Exec(ctx, "LOAD 'in' "+clauses)
		}
		loaded <- err
	}()
	<-reading
	must(t, os.Mkdir(filepath.Join(dir, "other"), 0o700))
	must(t, os.WriteFile(filepath.Join(dir, "other", "in"), []byte("pears\n"), 0o600))
	_, err := db.Exec(t.Context(), write)
	close(written)
	loadErr := <-loaded
	must(t, err)
	return db, loadErr
}

func TestOthersWriteWhileALoadReads(t *testing.T) {
	const edges, declare = "FIND s, t WHERE r(s, t) ORDER BY s", "CREATE RELATION r(p, q)"
	for name, c := range map[string]struct {
		text, clauses, write, query string
		fromStream                  bool
		want                        []string
		err                         error
	}{
		"an edge": {text: "a\tr\tb\n", fromStream: true, write: "INSERT r(b, c)", query: edges, want: []string{"a\tb", "b\tc"}},
		"the same declaration": {
			text: "a\tb\n", clauses: "INTO r(p, q)", fromStream: true, write: declare, query: edges, want: []string{"p:a\tq:b"},
		},
		"a declaration beside a file":   {text: "a\tr\tb\n", write: declare, query: edges, want: []string{"p:a\tq:b"}},
		"a declaration beside a stream": {text: "a\tr\tb\n", fromStream: true, write: declare, query: edges, err: engine.ErrBusy},
		"a shared type beside a file":   {text: "a\tr\tb\n", write: "INSERT r(p:c, q:d)", query: edges, want: []string{"p:a\tq:b", "p:c\tq:d"}},
		"records of the same names": {
			text: "apples\n", clauses: "FORMAT lines", write: "LOAD 'other/in' FORMAT lines",
			query: "FIND count(DISTINCT d) WHERE word(d, _)", want: []string{"2"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			db, err := loadBeside(t, c.text, c.fromStream, c.clauses, c.write)
			if got := run(t, db, c.query); !errors.Is(err, c.err) || !slices.Equal(got, c.want) {
				t.Errorf("got %q and the error %v", got, err)
			}
		})
	}
}
