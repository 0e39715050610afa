package engine_test

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/storage"
)

// releasedQuestions has, for each released format from 1, the questions about what it added to the
// graph, its declarations and its models. A file is asked those of all formats up to its own.
// No question may train.
var releasedQuestions = [][]string{{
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
}, {
	"DESCRIBE user:u0",
	"FIND label(user:u0), count(*) WHERE joined(_, club)",
	"SEARCH 'moors'",
	"DESCRIBE MODEL tastes",
	askTastes + " USING tastes LIMIT 3",
	"WHY likes(user:u0, item:i30) USING tastes",
	"RANK t WHERE IsA(Charlotte, t) USING rules LIMIT 2",
	"RANK t WHERE IsA(Charlotte, t) USING imported LIMIT 2",
	"SHOW TOPICS USING members",
}}

const askTastes = "RANK t WHERE likes(user:u0, t)"

// TestReleasedFormats opens a database written by each released format. Those
// files never change: -update only adds one for a new format number.
func TestReleasedFormats(t *testing.T) {
	for format := 1; format <= len(releasedQuestions); format++ {
		base := fmt.Sprintf("../testdata/formats/%d", format)
		questions := slices.Concat(releasedQuestions[:format]...)
		if _, err := os.Stat(base + ".kgdb"); *update && format == storage.Format && errors.Is(err, fs.ErrNotExist) {
			writeReleased(t, base, questions)
		}
		want, err := os.ReadFile(base + ".txt")
		must(t, err)
		path := copyOfFile(t, base+".kgdb")
		db := openAt(t, path, &engine.Options{NoTraining: true, ReadOnly: true})
		wantNearly(t, answersTo(t, db, questions), string(want))
		must(t, db.Close())

		db = openAt(t, path, &engine.Options{NoTraining: true})
		wantNearly(t, answersTo(t, db, questions), string(want))
		run(t, db, "CREATE RELATION converts; DROP RELATION converts")
		must(t, db.Close())

		db = openAt(t, path, &engine.Options{NoTraining: true})
		wantNearly(t, answersTo(t, db, questions), string(want))
		run(t, db, "INSERT IsA(Charlotte, writer); REFRESH MODEL walker; COMPACT")
	}
}

// TestReleasedModelFile imports the file that format 2's model tastes was exported to.
func TestReleasedModelFile(t *testing.T) {
	const dir = "../testdata/formats"
	db := openAt(t, copyOfFile(t, dir+"/2.kgdb"), &engine.Options{NoTraining: true, Files: engine.Files{Dir: dir}})
	run(t, db, "IMPORT MODEL again FROM '2.kgm'")
	wantRows(t, run(t, db, askTastes+" USING again"), run(t, db, askTastes+" USING tastes")...)
}

// TestReleasedObligation imports a model of format 2 that takes league for an obligatory
// attribute. Without that, the score would be all but 0.
func TestReleasedObligation(t *testing.T) {
	db := open(t, &engine.Options{NoTraining: true, Files: engine.Files{Dir: "../testdata/formats"}})
	run(t, db, `INSERT team(player:a, team:7), team(player:b, team:7), stadium(player:a, stadium:7), league(player:a, league:1);
		IMPORT MODEL m FROM '2-obligation.kgm'`)
	wantNearly(t, run(t, db, "SCORE league(b, 1) USING m")[0], "0.9177 false team/^team/league")
}

func copyOfFile(t *testing.T, path string) string {
	to := filepath.Join(t.TempDir(), "copy.kgdb")
	copyFile(t, path, to)
	return to
}

func copyFile(t *testing.T, from, to string) {
	data, err := os.ReadFile(from)
	must(t, err)
	must(t, os.WriteFile(to, data, 0o644))
}

func answersTo(t *testing.T, db *engine.DB, questions []string) string {
	var text strings.Builder
	for _, question := range questions {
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
func writeReleased(t *testing.T, base string, questions []string) {
	dir := t.TempDir()
	path := filepath.Join(dir, "new.kgdb")
	db := openAt(t, path, &engine.Options{Files: engine.Files{Dir: dir}})
	loadDemo(t, db)
	insertTastes(t, db)
	run(t, db, `CREATE RELATION called(_, text) LABEL; INSERT called(user:u0, 'The first user');
		CREATE RELATION review(user, text) FULLTEXT; INSERT review(u0, 'Wind on the moors', stars = 4, draft = yes);
		CREATE MODEL walker USING RWR FOR IsA WITH (restart = 0.2, ignore = (BornIn), refresh = manual);
		CREATE MODEL tastes USING PRA FOR likes WITH (effort = 0.2, constants = false); EXPORT MODEL tastes TO 'tastes.kgm'`)
	run(t, db, askWriter+";"+askTopics+"; INSERT PREDICT IsA WITH (min_score = 0.5) INTO maybe_IsA")
	run(t, db, `CREATE MODEL rules USING FOIL FOR IsA; EXPORT MODEL rules TO 'rules.kgm'; IMPORT MODEL imported FROM 'rules.kgm';
		CREATE MODEL members USING MMSB FOR likes WITH (topics = 3); RENAME TOPIC 1 TO 'first' USING members`)
	must(t, db.Close())
	db = openAt(t, path, nil)
	run(t, db, `COMPACT; INSERT Wrote(Emily, book:Gondal, 0.25); DELETE HasSibling(Emily, Branwell);
		INSERT joined(user:u0, club, since = 1846, guest = NULL)`)
	copyFile(t, path, base+".kgdb")
	copyFile(t, filepath.Join(dir, "tastes.kgm"), base+".kgm")
	must(t, os.WriteFile(base+".txt", []byte(answersTo(t, db, questions)), 0o644))
}

// insertTastes adds enough ratings for PRA's second stage, and a hub whose degree is stored.
func insertTastes(t *testing.T, db *engine.DB) {
	const users, genres, itemsInGenre = 300, 10, 30
	random := rand.New(rand.NewPCG(1, 2))
	var edges []string
	for user := range users {
		edges = append(edges, fmt.Sprintf("joined(user:u%d, club, guest = yes)", user))
		tastes := [2]int{user % genres, random.IntN(genres)}
		for range 16 {
			item := random.IntN(1+random.IntN(itemsInGenre))*genres + tastes[random.IntN(2)]
			edges = append(edges, fmt.Sprintf("likes(user:u%d, item:i%d)", user, item))
		}
	}
	run(t, db, "INSERT "+strings.Join(edges, ", "))
}
