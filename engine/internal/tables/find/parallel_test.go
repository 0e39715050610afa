package find_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kgdb/kgdb/engine"
)

// twins returns the same random graph on one thread and on three.
func twins(t *testing.T) (serial, parallel *trial) {
	var edges strings.Builder
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 6000 {
		fmt.Fprintf(&edges, "n%d\t%c\tn%d\n", random.IntN(2500), 'p'+i%2, random.IntN(2500))
	}
	open := func(threads int) *trial {
		conn := connect(t, &engine.Options{Threads: threads, Files: engine.Files{Stdin: strings.NewReader(edges.String())}})
		exec(t, conn, "LOAD '-' FORMAT tsv")
		return &trial{t: t, conn: conn}
	}
	return open(1), open(3)
}

func TestThreadsGiveTheSameRowsInTheSameOrder(t *testing.T) {
	serial, parallel := twins(t)
	for _, text := range []string{
		"FIND s, t WHERE p(s, t)",
		"FIND t WHERE p(_, ?m), q(?m, t)",
		"FIND s, u WHERE p(s, ?m), q(?m, u)",
		"FIND s WHERE p(s, ?t), p(?t, _) OR q(?t, _)",
		"FIND t, n WHERE (FIND t, count(*) AS n WHERE p(_, t)), n >= 3",
		"FIND n WHERE (FIND t, count(*) AS n WHERE p(_, t))",
		"FIND n, count(*) WHERE (FIND t, count(*) AS n WHERE p(_, t))",
		"FIND s, count(?t) WHERE (FIND s WHERE q(s, _)), OPTIONAL p(s, ?t)",
		"FIND g, s, n WHERE q(_, g), (FIND s, count(*) AS n WHERE q(s, g), p(_, s) ORDER BY n DESC LIMIT 2)",
		"FIND count(*) WHERE q(?s, _), (FIND t WHERE p(?s, t), (FIND count(*) AS n WHERE q(t, _)), ?n > 1)",
		"FIND s, t WHERE p(s, ?x), q(?y, t), lower(?x) = lower(?y)",
	} {
		want := serial.query(text)
		for range 2 { // the second run may reuse the plan
			parallel.expect(text, parallel.query(text), want)
		}
		// Each thread has its own memo, so only the outermost steps are sure to count the same.
		last := func(r *trial) string {
			lines := slices.DeleteFunc(r.query("EXPLAIN ANALYZE "+text), func(line []string) bool { return line[0][0] == ' ' })
			return lines[len(lines)-1][4]
		}
		if got, want := last(parallel), last(serial); len(want) == 0 || got != want {
			t.Errorf("%s: EXPLAIN ANALYZE counts %s rows, want %s", text, got, want)
		}
	}
	_, err := parallel.conn.Exec(t.Context(), "FIND s, 1 / (length(s) - 3) WHERE p(s, _)")
	if !errors.Is(err, engine.ErrInvalid) {
		t.Errorf("a division by zero in one share gave %v", err)
	}
}

func TestEqualValuesAreJoinedByHashing(t *testing.T) {
	r := &trial{t: t, conn: connect(t, nil)}
	exec(t, r.conn, "INSERT p(a, 1, day = mon), p(b, 2, day = tue), p(c, x), q(A, 01, day = mon), q(d, 4, day = wed), q(e, y), q(f, y), q(g, y), q(h, y), q(i, y)")
	for where, want := range map[string]string{
		"p(s, _), q(t, _), lower(s) = lower(t)":                                                "a A",
		"p(s, _, day = ?d), q(t, _, day = ?d)":                                                 "a A",
		"p(s, _), (FIND t WHERE q(t, _), lower(t) = lower(s))":                                 "a A",
		"p(s, _), q(t, 01), (FIND count(*) AS n WHERE q(?u, _), lower(?u) = lower(s)), ?n > 0": "a A",
		"p(s, _, day = ?d), (FIND t WHERE q(t, _, day = ?d))":                                  "a A",
		"(FIND s WHERE p(s, _)), (FIND t WHERE q(t, _)), lower(s) = lower(t)":                  "a A",
		// x and y are no numbers, but their rows fail another condition.
		"p(s, ?x), q(t, ?y), ?x * 2 = ?y + 0, ?x < ?y, ?x < 9, ?y < 9": "b d",
	} {
		text := "FIND s, t WHERE " + where
		wantRows(t, r.conn, text, want)
		if !slices.ContainsFunc(r.query("EXPLAIN "+text), func(line []string) bool { return strings.HasSuffix(line[0], "hash join") }) {
			t.Errorf("%s has no hash join: %q", text, r.query("EXPLAIN "+text))
		}
	}
	for _, where := range []string{"p(a, ?x), q(_, ?y)", "p(_, ?x), q(d, ?y)"} {
		if _, err := r.conn.Exec(t.Context(), "FIND count(*) WHERE ?x + 0 = ?y + 0, "+where); !errors.Is(err, engine.ErrInvalid) {
			t.Errorf("%s: arithmetic on a word gave %v", where, err)
		}
	}
}
