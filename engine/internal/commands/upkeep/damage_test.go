package upkeep_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kgdb/kgdb/engine"
)

const pageSize = 4096

var questions = []string{
	"FIND ?s, ?r, ?t, ?w WHERE ?r(?s, ?t, ?w)",
	"FIND ?r, s WHERE ?r(s, club:3)",
	"FIND count(*) WHERE knows(?a, ?b), member(?b, ?c)",
	"SHOW RELATIONS",
	"SHOW TYPES",
	"RANK c WHERE member(person:1, c) USING clubs",
	"TOPICS OF person:1 USING circles",
}

// sampleFile returns the bytes of a database with both kinds of model, free pages and a journal.
func sampleFile(t *testing.T) []byte {
	path := filepath.Join(t.TempDir(), "sample.kgdb")
	db, err := engine.Open(path, nil)
	must(t, err)
	defer db.Close()
	var edges []string
	for i := range 200 {
		edges = append(edges, fmt.Sprintf("member(person:%d, club:%d), knows(person:%[1]d, person:%[3]d, 0.%[1]d1)", i, i%5, (i*6+5)%200))
	}
	_, err = db.Exec(t.Context(), "INSERT "+strings.Join(edges, ", ")+`;
		CREATE MODEL clubs USING PRA FOR member WITH (depth = 2);
		CREATE MODEL circles USING BLOCKLDA FOR knows WITH (topics = 3, sweeps = 20);
		INSERT knows(person:1, person:new); DELETE member(person:7, club:2)`)
	must(t, err)
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func damage(random *rand.Rand, data []byte) (what string, result []byte) {
	page := random.IntN(len(data)/pageSize) * pageSize
	at := page + random.IntN(pageSize)
	switch kind := random.IntN(10); {
	case kind < 1:
		return fmt.Sprint("a cut at ", at+1), data[:at+1]
	case kind < 3:
		clear(data[page:][:pageSize])
		return fmt.Sprint("zeros at ", page), data
	case kind < 7: // page headers, offsets and keys
		at = page + random.IntN(16<<random.IntN(4))
	}
	bit := random.IntN(8)
	data[at] ^= 1 << bit
	return fmt.Sprint("bit ", bit, " of byte ", at), data
}

// answers returns the answer to each question, or nil where it met damage, and whether CHECK passed.
func answers(t *testing.T, what, path string) (all [][]string, intact bool) {
	failed := func(err error) bool {
		if err != nil && !errors.Is(err, engine.ErrCorrupt) && !errors.Is(err, engine.ErrNotDatabase) {
			t.Fatalf("%s: %v", what, err)
		}
		return err != nil
	}
	db, err := engine.Open(path, nil)
	if failed(err) {
		return nil, false
	}
	defer db.Close()
	for _, question := range questions {
		answer, err := ask(t.Context(), db, question, 9)
		if answer = append(answer, "end"); failed(err) {
			answer = nil
		}
		all = append(all, answer)
	}
	_, err = db.Exec(t.Context(), "CHECK")
	intact = !failed(err)
	if _, err = db.Exec(t.Context(), "INSERT likes(person:1, person:2)"); failed(err) && intact {
		t.Fatalf("%s: CHECK missed what INSERT met", what)
	}
	return all, intact
}

// A damaged file gives the right answer or says that it is damaged, and CHECK
// passes only if every answer is right.
func TestDamagedFiles(t *testing.T) {
	sample, path := sampleFile(t), filepath.Join(t.TempDir(), "damaged.kgdb")
	must(t, os.WriteFile(path, sample, 0o600))
	want, intact := answers(t, "no damage", path)
	if !intact {
		t.Fatal("the sample is damaged")
	}
	random, outcomes := rand.New(rand.NewPCG(*seed, 1)), map[string]int{}
	for range trials(*damaged) {
		what, data := damage(random, bytes.Clone(sample))
		must(t, os.WriteFile(path, data, 0o600))
		got, intact := answers(t, what, path)
		for i, answer := range got {
			if (intact || answer != nil) && !slices.Equal(answer, want[i]) {
				t.Fatalf("%s: %s gave %d rows that are not the right ones", what, questions[i], len(answer))
			}
		}
		switch {
		case intact:
			outcomes["harmless"]++
		case got == nil:
			outcomes["refused at opening"]++
		default:
			outcomes["reported later"]++
		}
	}
	t.Log(outcomes)
}
