package engine_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kgdb/kgdb/engine"
)

// townEdges returns people with employers, homes and friends, whose names start with prefix.
func townEdges(prefix string) (edges []string) {
	const people, firms = 60, 8
	random := rand.New(rand.NewPCG(1, 2))
	for f := range firms {
		edges = append(edges, fmt.Sprintf("based(firm:%s%d, city:%s%d)", prefix, f, prefix, f/2))
	}
	for p := range people {
		person := fmt.Sprintf("person:%s%d", prefix, p)
		edges = append(edges, fmt.Sprintf("works(%s, firm:%s%d)", person, prefix, p%firms))
		if p%5 > 0 {
			edges = append(edges, fmt.Sprintf("lives(%s, city:%s%d)", person, prefix, p%firms/2))
		}
		for range 2 {
			edges = append(edges, fmt.Sprintf("knows(%s, person:%s%d)", person, prefix, (p+firms*(1+random.IntN(5)))%people))
		}
	}
	return edges
}

func openTown(t testing.TB, dir string, edges []string) *engine.DB {
	db := open(t, &engine.Options{Files: engine.Files{Dir: dir}})
	run(t, db, "CREATE RELATION knows SYMMETRIC; INSERT "+strings.Join(edges, ", "))
	return db
}

func sorted(rows []string) []string { return slices.Sorted(slices.Values(rows)) }

func TestImportedModelAnswersAsBefore(t *testing.T) {
	skipIfShort(t)
	db := openTown(t, t.TempDir(), townEdges("a"))
	for i, definition := range []string{"PRA FOR *", "RWR FOR lives, knows", "FOIL FOR *", "PRA FOR lives FROM (works)"} {
		run(t, db, "CREATE OR REPLACE MODEL m USING "+definition)
		run(t, db, "EXPORT MODEL m TO $1", fmt.Sprint(i, ".kgm"))
		run(t, db, "IMPORT MODEL copy FROM $1 WITH (overwrite = true)", fmt.Sprint(i, ".kgm"))
		for _, question := range []string{"PREDICT * USING %s LIMIT 500", "SHOW PATHS FOR lives USING %s", "WHY lives(person:a0, city:a0) USING %s"} {
			want := run(t, db, fmt.Sprintf(question, "m"))
			if len(want) == 0 {
				t.Fatalf("%s: no rows from %s", definition, question)
			}
			wantRows(t, run(t, db, fmt.Sprintf(question, "copy")), want...)
		}
	}
}

func TestJoinedPartsAnswerAsEachAlone(t *testing.T) {
	skipIfShort(t)
	db := openTown(t, t.TempDir(), townEdges("a"))
	run(t, db, `CREATE MODEL lives USING PRA FOR lives; CREATE MODEL knows USING PRA FOR knows;
		EXPORT MODEL lives TO 'lives.kgm'; EXPORT MODEL knows TO 'knows.kgm'; IMPORT MODEL both FROM 'lives.kgm', 'knows.kgm'`)
	for _, r := range []string{"lives", "knows"} {
		for _, question := range []string{"PREDICT ", "SHOW PATHS FOR "} {
			wantRows(t, run(t, db, question+r+" USING both"), run(t, db, question+r+" USING "+r)...)
		}
	}
}

func TestImportedModelAnswersForNewNodes(t *testing.T) {
	skipIfShort(t)
	same := strings.NewReplacer()
	untyped := strings.NewReplacer("person:", "p_", "city:", "c_", "firm:", "f_")
	renamed := strings.NewReplacer("person:", "human:", "city:", "town:")
	spell := func(types *strings.Replacer, texts []string) []string {
		return strings.Split(types.Replace(strings.Join(texts, "\n")), "\n")
	}
	var homes []string
	for p := 0; p < 60; p += 5 {
		homes = append(homes, fmt.Sprintf("person:b%d\tcity:b%d", p, p%8/2))
	}
	for _, types := range [][2]*strings.Replacer{{same, same}, {same, untyped}, {untyped, same}, {same, renamed}} {
		dir := t.TempDir()
		run(t, openTown(t, dir, spell(types[0], townEdges("a"))), `CREATE MODEL m USING PRA FOR lives; EXPORT MODEL m TO 'm.kgm';
			CREATE MODEL w USING RWR FOR lives; EXPORT MODEL w TO 'w.kgm'`)
		edges := spell(types[1], townEdges("b"))
		slices.Reverse(edges)
		db := openTown(t, dir, edges)
		// The second import is of a model whose types were already made general.
		run(t, db, "IMPORT MODEL w FROM 'w.kgm'; IMPORT MODEL first FROM 'm.kgm'; EXPORT MODEL first TO 'again.kgm'; IMPORT MODEL m FROM 'again.kgm'")
		want := spell(types[1], homes)
		wantRows(t, sorted(run(t, db, "FIND s, t WHERE (PREDICT lives USING m LIMIT 12) AS (s, t)")), sorted(want)...)
		person, home, _ := strings.Cut(want[0], "\t")
		if got := run(t, db, "FIND t WHERE (RANK t WHERE lives($1, t) USING w)", person); !slices.Contains(got, home) {
			t.Errorf("RWR answers %v, without %s", got, home)
		}
	}
}

func TestShardsTogetherAreTheWhole(t *testing.T) {
	skipIfShort(t)
	db := openTown(t, "", townEdges("a"))
	for _, question := range []string{"PREDICT lives WITH (top = 2%s)", "PREDICT knows WITH (top = 3%s)", "PREDICT * WITH (min_score = 0.01%s)"} {
		var together []string
		for shard := 1; shard <= 3; shard++ {
			text := fmt.Sprintf(question, fmt.Sprintf(", shard = %d, shards = 3", shard))
			rows := run(t, db, text+" LIMIT ALL")
			if len(rows) < 3 {
				t.Fatalf("%s has only %d rows", text, len(rows))
			}
			wantRows(t, run(t, db, text+" LIMIT 3"), rows[:3]...)
			together = append(together, rows...)
		}
		wantRows(t, sorted(together), sorted(run(t, db, fmt.Sprintf(question, "")+" LIMIT ALL"))...)
	}
}

func TestShardsDoNotDependOnIDs(t *testing.T) {
	const sources = "FIND s WHERE (PREDICT lives WITH (top = 1, shard = 2, shards = 3)) AS (s) ORDER BY s"
	edges := townEdges("a")
	want := run(t, openTown(t, "", edges), sources)
	if len(want) == 0 {
		t.Fatal("the shard is empty")
	}
	slices.Reverse(edges)
	wantRows(t, run(t, openTown(t, "", edges), sources), want...)
}

// exportedFile returns a town, its directory, and the file of a model of it.
func exportedFile(t testing.TB, method string) (db *engine.DB, dir string, file []byte) {
	dir = t.TempDir()
	db = openTown(t, dir, townEdges("a"))
	run(t, db, "CREATE MODEL m USING "+method+" FOR lives WITH (seed = 10); EXPORT MODEL m TO 'm.kgm'")
	file, err := os.ReadFile(filepath.Join(dir, "m.kgm"))
	must(t, err)
	return db, dir, file
}

const modelFileHeader = 24

// withChecksum makes a changed file get past its checksum.
func withChecksum(file []byte) []byte {
	if len(file) >= modelFileHeader {
		binary.LittleEndian.PutUint32(file[20:], crc32.Checksum(file[modelFileHeader:], crc32.MakeTable(crc32.Castagnoli)))
	}
	return file
}

func TestBadModelFilesAreRefused(t *testing.T) {
	db, dir, file := exportedFile(t, "RWR")
	changed := func(at int, to byte) []byte { return slices.Replace(slices.Clone(file), at, at+1, to) }
	// The header is left out, because its checksum may hold any byte.
	replaced := func(from, to string) []byte {
		body := strings.Replace(string(file[modelFileHeader:]), from, to, 1)
		return withChecksum(slices.Concat(file[:modelFileHeader], []byte(body)))
	}
	modelStart := modelFileHeader + int(binary.LittleEndian.Uint32(file[12:]))
	for want, bad := range map[string][]byte{
		"not a model file":            nil,
		"has model format 2":          changed(8, 2),
		"may hold 256 MiB of names":   changed(15, 0xff),
		"cut short":                   file[:len(file)-1],
		"past its end":                append(slices.Clone(file), 0),
		"checksum":                    changed(len(file)-1, ^file[len(file)-1]),
		"manifest is malformed":       replaced("{", "["),
		"model is malformed":          withChecksum(changed(modelStart+7, 1)),
		"XYZ, is not part of":         replaced("RWR", "XYZ"),
		"has no option seed with the": replaced(`"number":10`, `"number":-1`),
	} {
		must(t, os.WriteFile(filepath.Join(dir, "bad.kgm"), bad, 0o600))
		if _, err := try(t.Context(), db, "IMPORT MODEL bad FROM 'bad.kgm'"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	wantRows(t, modelNames(t, db), "m")
}

// FuzzImportModel wants any file to be refused, or to give a model that answers.
func FuzzImportModel(f *testing.F) {
	var db *engine.DB
	var dir string
	for _, method := range []string{"RWR", "FOIL", "PRA"} {
		var file []byte
		db, dir, file = exportedFile(f, method)
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		must(t, os.WriteFile(filepath.Join(dir, "fuzz.kgm"), withChecksum(slices.Clone(file)), 0o600))
		for _, text := range []string{
			"IMPORT MODEL fuzz FROM 'fuzz.kgm' WITH (overwrite = true)", "DESCRIBE MODEL fuzz", "SHOW PATHS FOR lives USING fuzz",
			"PREDICT * USING fuzz", "WHY lives(person:a1, city:a0) USING fuzz",
		} {
			_, err := try(t.Context(), db, text)
			if _, worded := errors.AsType[*engine.Error](err); err != nil && (!worded || errors.Is(err, engine.ErrCorrupt)) {
				t.Fatalf("%s: %v", text, err)
			} else if err != nil {
				return
			}
		}
	})
}
