package engine_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kgdb/kgdb/engine"
)

// manyRows returns some megabytes of triples, in which every edge comes with the weights 1 to 4 in turn.
func manyRows(edges int) string {
	var text strings.Builder
	for i := range 4 * edges {
		fmt.Fprintf(&text, "%s%d\tr\ttarget\t%d\n", strings.Repeat("source", 40), i%edges, 1+i/edges)
	}
	return text.String()
}

func TestLoadKeepsTheLastWeightAndTheFirstFaultWithManyThreads(t *testing.T) {
	db, text := open(t, &engine.Options{Threads: 4}), manyRows(4000)
	bad := strings.ReplaceAll(text, "\t3\n", "\tthree\n")
	if _, err := db.Load(t.Context(), strings.NewReader(bad), ""); err == nil || !strings.Contains(err.Error(), "stdin:8001:") {
		t.Fatalf("got %v", err)
	}
	result, err := db.Load(t.Context(), strings.NewReader(text), "")
	must(t, err)
	if got := run(t, db, "FIND ?w, count(*) WHERE r(_, _, ?w)"); result.Changed != 4000 || !slices.Equal(got, []string{"4\t4000"}) {
		t.Errorf("got %+v and %q", result, got)
	}
}

func TestLoadThatIsCancelledOrOverBudgetChangesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for kind, options := range map[error]*engine.Options{
		context.Canceled: {OnProgress: func(engine.Progress) { cancel() }},
		engine.ErrLimit:  {MemoryLimit: 1 << 19},
	} {
		db, loadContext := open(t, options), t.Context()
		if options.OnProgress != nil {
			loadContext = ctx
		}
		_, err := db.Load(loadContext, strings.NewReader(manyRows(2000)), "")
		if wantKind(t, err, kind); run(t, db, "SHOW RELATIONS") != nil {
			t.Errorf("%v left a relation", kind)
		}
	}
}

func dataFolder(t *testing.T) string {
	data := os.Getenv("KGDB_DATA")
	if data == "" {
		t.Skip("KGDB_DATA is not set")
	}
	return data
}

func TestLoadRealFiles(t *testing.T) {
	data := dataFolder(t)
	for statement, edges := range map[string]int64{
		"LOAD 'nell-dump/NELL.08m.1110.cesv.head.csv'":                      4,
		"LOAD 'nell-dump/NELL.08m.1115.esv.head.csv'":                       4,
		"LOAD 'nell-dump/NELL.08m.995.esv.10lines-noheader.csv'":            10,
		"LOAD 'nell-dump/NELL.08m.995.esv.head200.csv'":                     200,
		"LOAD 'nell-995/train.tsv.gz'":                                      149_678,
		"LOAD 'umls/train.tsv.gz'":                                          5216,
		"LOAD 'yeast/links.tsv' INTO interacts(protein, protein) SYMMETRIC": 7390,
		"LOAD 'yeast/papers.jsonl.gz' AS paper":                             115_503,
		"LOAD 'rdf/schemaorg.nt.gz'":                                        17_823,
	} {
		db := open(t, &engine.Options{Files: engine.Files{Dir: data}})
		for _, want := range []int64{edges, 0} {
			if result, err := db.Exec(t.Context(), statement); err != nil || result.Changed != want {
				t.Errorf("%s gave %+v, %v; want %d edges", statement, result, err, want)
			}
		}
	}
}

// Each file that the W3C's manifests accept must also come back from an export.
func TestLoadGivesTheVerdictsOfTheW3C(t *testing.T) {
	manifests, err := filepath.Glob(filepath.Join(dataFolder(t), "rdf/w3c/*/manifest.ttl"))
	must(t, err)
	entry := regexp.MustCompile(`(?s)rdft:TestN\w+?(Positive|Negative)Syntax.*?mf:action\s+<([^>]+)>`)
	options, tests := &engine.Options{Files: engine.Files{Dir: t.TempDir(), Anywhere: true}}, 0
	for _, manifest := range manifests {
		text, err := os.ReadFile(manifest)
		must(t, err)
		for _, match := range entry.FindAllStringSubmatch(string(text), -1) {
			tests++
			t.Run(match[2], func(t *testing.T) {
				db := openAt(t, "", options)
				_, err := db.Exec(t.Context(), "LOAD $1", filepath.Join(filepath.Dir(manifest), match[2]))
				if match[1] == "Negative" {
					wantKind(t, err, engine.ErrBadInput)
					return
				}
				must(t, err)
				copied := openAt(t, "", options)
				run(t, db, "EXPORT TO 'copy.nt' WITH (overwrite = true)")
				run(t, copied, "LOAD 'copy.nt'")
				if got, want := withoutBlankSuffixes(t, copied), withoutBlankSuffixes(t, db); got != want {
					t.Errorf("got\n%s\nwant\n%s", got, want)
				}
			})
		}
	}
	if tests != 157 {
		t.Errorf("found %d tests, want 157", tests)
	}
}

func withoutBlankSuffixes(t *testing.T, db *engine.DB) string {
	return regexp.MustCompile(`_[0-9a-f]{12}`).ReplaceAllString(strings.Join(run(t, db, everyEdge+" ORDER BY 1, 2, 3"), "\n"), "")
}

func TestLoadKnowsEncodingsByTheirUsualNames(t *testing.T) {
	for name, text := range map[string]string{
		"UTF-8": "é", "latin1": "\xe9", "Windows-1252": "\xe9", "cp1250": "\xe9", "ISO-8859-15": "\xe9", "cp437": "\x82", "macintosh": "\x8e",
	} {
		db := openAt(t, "", nil)
		_, err := db.Load(t.Context(), strings.NewReader("a\tr\t"+text), "WITH (encoding = $1)", name)
		if got, _ := try(t.Context(), db, "FIND t WHERE r(a, t)"); err != nil || !slices.Equal(got, []string{"é"}) {
			t.Errorf("%s gave %q, %v", name, got, err)
		}
	}
}

func TestTransactionsAndDropsKeepToTheBudget(t *testing.T) {
	path := filepath.Join(t.TempDir(), "test.kgdb")
	db := openAt(t, path, nil)
	var pairs strings.Builder
	for i := range 40_000 {
		fmt.Fprintf(&pairs, "%d\t%d\n", i%200, i/200)
	}
	_, err := db.Load(t.Context(), strings.NewReader(pairs.String()), "INTO r")
	must(t, errors.Join(err, db.Close()))

	db = openAt(t, path, &engine.Options{MemoryLimit: 1 << 20})
	insert := func(count int) error {
		return db.Update(t.Context(), func(tx *engine.Tx) (err error) {
			for i := 0; i < count && err == nil; i++ {
				_, err = tx.Exec(t.Context(), "INSERT r(a, $1)", fmt.Sprint(i, strings.Repeat("x", 10_000)))
			}
			return err
		})
	}
	wantKind(t, insert(200), engine.ErrLimit)
	must(t, insert(50)) // the failure has given its memory back
	if got := run(t, db, "FIND count(*) WHERE r(_, _)"); got[0] != "40050" {
		t.Errorf("%s edges are stored", got)
	}
	if got := run(t, db, "DROP RELATION r; FIND count(*) WHERE ?r(_, _)"); got[0] != "0" {
		t.Errorf("%s edges are left", got)
	}
}
