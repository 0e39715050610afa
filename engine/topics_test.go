package engine_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kgdb/kgdb/engine"
)

// The first question reads such a model from the file in parts, and the second loads it.
func TestALargeModelAnswersAlikeInANewProcess(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	var links []byte
	for n := range 20_000 {
		links = fmt.Appendf(links, "n%d\tr\tn%d\n", n, random.IntN(1+n/100))
	}
	must(t, os.WriteFile(filepath.Join(dir, "links.tsv"), links, 0o600))
	path := filepath.Join(dir, "test.kgdb")
	db := openAt(t, path, &engine.Options{Files: engine.Files{Dir: dir}})
	run(t, db, "LOAD 'links.tsv'; CREATE MODEL m USING BLOCKLDA FOR r WITH (topics = 4, sweeps = 5); INSERT r(new, n7)")
	answers := map[string][]string{}
	for _, question := range []string{"TOPICS OF n77", "TOPICS OF new", "SIMILAR TO n5", "SHOW TOPIC 2", "RANK t WHERE r(n9999, t)", "WHY r(n5, n19999)"} {
		answers[question] = run(t, db, question+" USING m")
	}
	for question, want := range answers {
		must(t, db.Close())
		db = openAt(t, path, nil)
		for range 2 {
			if got := run(t, db, question+" USING m"); len(got) == 0 || !slices.Equal(got, want) {
				t.Errorf("%s gave %q, want %q", question, got, want)
			}
		}
	}
}

// The words come from the descriptions alone, so they must be tied to the proteins whether or not those are papers.
// Which of them lead depends on the other topics, since relevance lowers the words that several share.
func TestTheFirstTopicOfTfc3IsAboutPolymeraseIII(t *testing.T) {
	expected := []string{"rna", "polymerase", "iii", "transcription", "tfiiic", "trna", "promoter"}
	for _, typ := range []string{"paper", "description"} {
		db := open(t, &engine.Options{Files: engine.Files{Dir: filepath.Join(dataFolder(t), "yeast")}})
		run(t, db, "LOAD 'links.tsv' INTO interacts(protein, protein) SYMMETRIC; LOAD 'papers.jsonl.gz' AS paper; LOAD 'descriptions.jsonl' AS "+typ)
		first := run(t, db, "TOPICS OF protein YAL001C USING BLOCKLDA WITH (topics = 56)")[0]
		terms := strings.Split(strings.Split(first, "\t")[2], ", ")
		if found := slices.DeleteFunc(terms, func(term string) bool { return !slices.Contains(expected, term) }); len(found) < 3 {
			t.Errorf("with descriptions as %s, the first topic is %s", typ, first)
		}
	}
}
