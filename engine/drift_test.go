package engine_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/kgdb/kgdb/engine"
)

// changes happen after training. gone is a name that no later answer may hold.
var changes = []struct{ name, text, gone string }{
	{"new nodes", `INSERT interacts(protein:N1, protein:N2), interacts(protein:N1, protein:YAL001C), word(protein:N1, word:fresh), likes(protein:YAL001C, food:jam)`, ""},
	{"deleted node", `DELETE NODE protein:YBR123C`, "YBR123C"},
	{"deleted word", `DELETE NODE word:transcription, category:transcription; DELETE text(_, ?t) WHERE ?t LIKE '%transcription%'`, "transcription"},
	{"dropped bag", `DROP RELATION word`, "word:"},
	{"dropped target", `DROP RELATION interacts`, ""},
	{"target made again", `INSERT old(?a, ?b) WHERE interacts(?a, ?b); DROP RELATION interacts; INSERT interacts(?a, ?b) WHERE old(?a, ?b)`, ""},
	{"made symmetric", `CREATE RELATION pair(protein, protein) SYMMETRIC`, ""},
	{"all dropped", `DROP RELATION interacts; DROP RELATION word; DROP RELATION category; DROP RELATION pair`, "word:"},
}

var questions = []string{
	`RANK p WHERE interacts(YAL001C, p) USING m LIMIT ALL`,
	`RANK p WHERE interacts(N1, p) USING m`,
	`RANK p WHERE pair(p, YAL001C) USING m LIMIT ALL`,
	`RANK p WHERE interacts({TEXT 'rna polymerase fresh'}, p) USING m LIMIT ALL`,
	`WHY interacts(YAL001C, YDR362C) USING m`,
	`WHY pair(YDR362C, YAL001C) USING m`,
	`WHY interacts(N1, N2) USING m`,
	`PREDICT interacts USING m LIMIT 200`,
	`AUDIT interacts USING m LIMIT ALL`,
	`CLASSIFY protein BY category USING m`,
	`RANK c WHERE category(YAL001C, c) USING m`,
	`WHY category(YAL001C, category:transcription) USING m`,
	`SHOW PATHS FOR interacts USING m`,
	`SHOW PATHS FOR category USING m`,
	`TOPICS OF YAL001C USING m`,
	`TOPICS OF N1 USING m`,
	`TOPICS IN 'rna polymerase fresh' USING m`,
	`SIMILAR TO YAL001C USING m LIMIT ALL`,
	`SHOW TOPICS USING m`,
	`SHOW TOPIC 1 USING m LIMIT ALL`,
	`SHOW BLOCKS USING m`,
	`DESCRIBE MODEL m`,
	`EVALUATE m ON 'test.tsv'`,
	`EXPORT MODEL m TO 'm.html' WITH (overwrite = true)`,
	`CHECK`,
}

func TestModelsFollowTheGraph(t *testing.T) {
	skipIfShort(t)
	for _, model := range []string{
		`PRA FOR interacts, pair, category WITH (effort = 0.1,`,
		`PRA FOR interacts, pair FROM (word) WITH (effort = 0.1,`,
		`RWR FOR interacts, pair, category WITH (trained = false, restart = 0.5,`,
		`BLOCKLDA FOR interacts, pair FROM (word, category) WITH (topics = 3, sweeps = 10, min_count = 1,`,
	} {
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, "test.tsv"), []byte("protein:YAL001C\tinteracts\tprotein:YBL023C\n"), 0o600))
		db := open(t, &engine.Options{Files: engine.Files{Dir: dir}})
		loadDemo(t, db)
		run(t, db, `INSERT pair(?a, ?b) WHERE interacts(?a, ?b), ?a IS protein, ?b LIKE '%C'; CREATE MODEL m USING `+model+` refresh = manual)`)
		for _, change := range changes {
			t.Run(strings.Fields(model)[0]+"/"+change.name, func(t *testing.T) {
				tx, err := db.Begin(t.Context(), true)
				must(t, err)
				defer tx.Rollback()
				run(t, tx, change.text)
				askAll(t, tx, change.gone, dir)
			})
		}
	}
}

// askAll allows a refusal, since not every method answers every question.
func askAll(t *testing.T, q querier, gone, dir string) {
	refusals := []error{engine.ErrNotFound, engine.ErrNoData, engine.ErrInvalid, engine.ErrBadInput}
	answered := 0
	for _, question := range questions {
		lines, err := try(t.Context(), q, question)
		if err != nil {
			if !slices.ContainsFunc(refusals, func(kind error) bool { return errors.Is(err, kind) }) {
				t.Errorf("%s: %v", question, err)
			}
			continue
		}
		if answered++; strings.HasPrefix(question, "EXPORT") {
			page, err := os.ReadFile(filepath.Join(dir, "m.html"))
			must(t, err)
			lines = strings.Split(string(page), "\n")
		}
		for _, line := range lines {
			if gone != "" && strings.Contains(line, gone) || strings.Contains(line, "NaN") {
				t.Errorf("%s: %.200s", question, line)
			}
		}
	}
	if answered < 3 {
		t.Errorf("only %d questions were answered", answered)
	}
}

func TestALongTextCostsOnlyItsDistinctWords(t *testing.T) {
	db := open(t, nil)
	loadDemo(t, db)
	const question = `RANK c WHERE category({TEXT $1}, c) USING RWR WITH (trained = false) LIMIT 1`
	short, long := run(t, db, question, "rna polymerase"), strings.Repeat("rna polymerase ", 1<<16)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	wantRows(t, run(t, db, question, long), short...)
	runtime.ReadMemStats(&after)
	if spent := after.TotalAlloc - before.TotalAlloc; spent > 8*uint64(len(long)) {
		t.Errorf("%d bytes were allocated for a text of %d", spent, len(long))
	}
}
