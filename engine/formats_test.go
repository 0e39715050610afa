package engine_test

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/storage"
)

// releasedQuestions covers the graph, its declarations and a model of each
// method. No question may train.
var releasedQuestions = []string{
	"CHECK",
	"SHOW RELATIONS",
	"SHOW TYPES",
	"SHOW MODELS",
	"FIND s, ?r, t, ?w WHERE ?r(s, t, ?w), s IN (Charlotte, Emily, protein:YAL001C) ORDER BY s",
	"DESCRIBE MODEL walker",
	askWriter + " LIMIT 2",
	"SHOW PATHS FOR IsA LIMIT 3",
	"RANK t WHERE IsA(Charlotte, t) USING walker LIMIT 2",
	askTopics + " LIMIT 1",
	"SHOW TOPICS",
}

// releasedFormat is the newest format that a release writes. Later ones may still change.
const releasedFormat = 1

// TestReleasedFormats opens a database written by each released format. Those
// files never change: -update only adds one for a new format number.
func TestReleasedFormats(t *testing.T) {
	for format := 1; format <= releasedFormat; format++ {
		base := fmt.Sprintf("../testdata/formats/%d", format)
		if _, err := os.Stat(base + ".kgdb"); *update && format == storage.Format && errors.Is(err, fs.ErrNotExist) {
			writeReleased(t, base)
		}
		want, err := os.ReadFile(base + ".txt")
		must(t, err)
		path := copyOfFile(t, base+".kgdb")
		db := openAt(t, path, &engine.Options{NoTraining: true, ReadOnly: true})
		wantNearly(t, releasedAnswers(t, db), string(want))
		must(t, db.Close())

		db = openAt(t, path, &engine.Options{NoTraining: true})
		wantNearly(t, releasedAnswers(t, db), string(want))
		run(t, db, "CREATE RELATION converts; DROP RELATION converts")
		must(t, db.Close())

		db = openAt(t, path, &engine.Options{NoTraining: true})
		wantNearly(t, releasedAnswers(t, db), string(want))
		run(t, db, "INSERT IsA(Charlotte, writer); REFRESH MODEL walker; COMPACT")
	}
}

func copyOfFile(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	must(t, err)
	path = filepath.Join(t.TempDir(), "copy.kgdb")
	must(t, os.WriteFile(path, data, 0o644))
	return path
}

func releasedAnswers(t *testing.T, db *engine.DB) string {
	var text strings.Builder
	for _, question := range releasedQuestions {
		fmt.Fprintf(&text, "%s\n%s\n\n", question, strings.Join(run(t, db, question), "\n"))
	}
	return text.String()
}

// wantNearly lets numbers differ in their last digits, as processors round differently.
func wantNearly(t *testing.T, got, want string) {
	gotWords, wantWords := strings.Fields(got), strings.Fields(want)
	same := len(gotWords) == len(wantWords)
	for i := 0; same && i < len(gotWords); i++ {
		a, errA := strconv.ParseFloat(gotWords[i], 64)
		b, errB := strconv.ParseFloat(wantWords[i], 64)
		same = gotWords[i] == wantWords[i] || errA == nil && errB == nil && math.Abs(a-b) < 0.002
	}
	if !same {
		t.Errorf("--- got\n%s--- want\n%s", got, want)
	}
}

// writeReleased copies the file while it is open, so that its journal is not empty.
func writeReleased(t *testing.T, base string) {
	path := filepath.Join(t.TempDir(), "new.kgdb")
	db := openAt(t, path, nil)
	loadDemo(t, db)
	run(t, db, "CREATE MODEL walker USING RWR FOR IsA WITH (restart = 0.2, ignore = (BornIn), refresh = manual)")
	run(t, db, askWriter+";"+askTopics+"; INSERT PREDICT IsA WITH (min_score = 0.5) INTO maybe_IsA")
	must(t, db.Close())
	db = openAt(t, path, nil)
	run(t, db, "COMPACT; INSERT Wrote(Emily, book:Gondal, 0.25); DELETE HasSibling(Emily, Branwell)")
	data, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(base+".kgdb", data, 0o644))
	must(t, os.WriteFile(base+".txt", []byte(releasedAnswers(t, db)), 0o644))
}
