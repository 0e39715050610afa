package engine_test

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/kgdb/kgdb/engine"
)

func TestErrorsHaveKindsAndPlaces(t *testing.T) {
	db := open(t, &engine.Options{NoTraining: true})
	run(t, db, "INSERT r(a:x, b:x)")
	for _, c := range []struct {
		text         string
		kind         error
		line, column int
	}{
		{"FIND x WHERE r(x, _);\n  FIND x WERE", engine.ErrSyntax, 2, 10},
		{"FIND x WHERE r(x, _); FIND x WHERE s(x, _)", engine.ErrNotFound, 1, 36},
		{"DESCRIBE x", engine.ErrAmbiguous, 1, 10},
		{"FIND x WHERE r(x, $1)", engine.ErrInvalid, 1, 19},
		{"RANK t WHERE r(a:x, t) USING PRA", engine.ErrNoModel, 1, 30},
		{"\nBEGIN", engine.ErrInvalid, 2, 1},
	} {
		_, err := db.Exec(t.Context(), c.text)
		if e, ok := errors.AsType[*engine.Error](err); !ok || !errors.Is(err, c.kind) || e.Line != c.line || e.Column != c.column {
			t.Errorf("%s: got %v, want %v at %d:%d", c.text, err, c.kind, c.line, c.column)
		}
	}
}

func TestArguments(t *testing.T) {
	db := open(t, nil)
	type id int
	const hostile = `x'); DELETE NODE a; --`
	run(t, db, "INSERT r($1, $who, $2), r($3, $4)", "a", engine.Named("who", hostile), 0.5, id(7), []byte("Bronte\u0308"))
	wantRows(t, run(t, db, "FIND s, t, ?w WHERE r(s, t, ?w), s IN ($1) ORDER BY s", []any{"a", 7}), "7\tBrontë\t1", "a\t"+hostile+"\t0.5")
	wantRows(t, run(t, db, "FIND t WHERE r($1, t)", "nobody"))
	for _, args := range [][]any{{"\xff"}, {struct{}{}}, {"a", "surplus"}, {[]string{"a"}}, {}} {
		_, err := db.Query(t.Context(), "FIND t WHERE r($1, t)", args...)
		wantKind(t, err, engine.ErrInvalid)
	}
}

func TestNullArguments(t *testing.T) {
	db := open(t, nil)
	run(t, db, "INSERT r(a, b, note = kept, since = 2020)")
	run(t, db, "INSERT r(a, b, since = $1)", sql.NullString{})
	wantRows(t, run(t, db, "FIND n, s WHERE r(a, b, note = n), OPTIONAL r(a, b, since = s)"), "kept\t")
	wantRows(t, run(t, db, "FIND t WHERE r(a, t), $1 IS NULL OR t = $1", nil), "b")
	for _, test := range []string{"r($1, t)", "t != $1", "t NOT IN ($1)", "t < $1", "t LIKE $1", "r(a, t, note = $1)"} {
		wantRows(t, run(t, db, "FIND t WHERE r(a, t), "+test, nil))
	}
	run(t, db, "DELETE r(a, $1); INSERT r(a, $1), r($1, a), r(c, d)", nil)
	for _, text := range []string{"SET r(a, $1)", "INSERT r(a, c, $1)", "FIND t WHERE $1(a, t)", "FIND t WHERE r(a, t) LIMIT $1", "DESCRIBE $1"} {
		_, err := db.Exec(t.Context(), text, nil)
		wantKind(t, err, engine.ErrInvalid)
	}
	wantRows(t, run(t, db, "FIND t WHERE r(_, t) ORDER BY t"), "b", "d")
}

func TestTimeScansAsItWasGiven(t *testing.T) {
	db := open(t, nil)
	given := time.Date(2020, 1, 2, 3, 4, 5, 600, time.FixedZone("", 3600))
	run(t, db, "INSERT r(a, b, since = $1)", given)
	rows, err := db.Query(t.Context(), "FIND s, t WHERE r(a, t, since = s)")
	must(t, err)
	rows.Next()
	var scanned time.Time
	must(t, rows.Scan(&scanned, new(string)))
	if !scanned.Equal(given) {
		t.Errorf("scanned %v, want %v", scanned, given)
	}
	wantKind(t, rows.Scan(&scanned, &scanned), engine.ErrInvalid)
}

func TestScan(t *testing.T) {
	db := open(t, nil)
	run(t, db, "INSERT year(p, 1847, 0.25)")
	rows, err := db.Query(t.Context(), "FIND s, y, ?w, count(*) WHERE year(s, y, ?w)")
	must(t, err)
	var (
		source sql.NullString
		year   int
		weight float32
		count  any
	)
	wantKind(t, rows.Scan(&source, &year, &weight, &count), engine.ErrInvalid)
	rows.Next()
	must(t, rows.Scan(&source, &year, &weight, &count))
	if source.String != "p" || year != 1847 || weight != 0.25 || count != int64(1) {
		t.Errorf("scanned %v %v %v %v", source, year, weight, count)
	}
	wantKind(t, rows.Scan(&year, &year, &weight, &count), engine.ErrInvalid)
	wantKind(t, rows.Scan(&source), engine.ErrInvalid)
	if rows.Next() || rows.Err() != nil {
		t.Error("want the end of the rows")
	}
}

func TestUpdateRollsBackOnErrorPanicAndCancellation(t *testing.T) {
	db := open(t, nil)
	run(t, db, "INSERT r(a, b)")
	refused := errors.New("refused")
	ctx, cancel := context.WithCancel(t.Context())
	for _, end := range []func() error{func() error { return refused }, func() error { panic(refused) }, func() error { cancel(); return nil }} {
		func() {
			defer func() { _ = recover() }()
			if db.Update(ctx, func(tx *engine.Tx) error { run(t, tx, "INSERT r(a, c)"); return end() }) == nil {
				t.Error("Update succeeded")
			}
		}()
		wantRows(t, run(t, db, "FIND t WHERE r(a, t)"), "b")
	}
	cancel()
}

func TestEndedThingsAreClosed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "test.kgdb")
	db := openAt(t, path, nil)
	var kept *engine.Tx
	must(t, db.View(t.Context(), func(tx *engine.Tx) error {
		kept = tx
		_, err := tx.Exec(t.Context(), "INSERT r(a, b)")
		wantKind(t, err, engine.ErrReadOnly)
		return nil
	}))
	conn := db.Conn()
	_, err := kept.Exec(t.Context(), "SHOW RELATIONS")
	wantKind(t, err, engine.ErrClosed)
	run(t, conn, "BEGIN; INSERT r(a, b)")
	must(t, db.Close())
	_, err = conn.Exec(t.Context(), "COMMIT")
	wantKind(t, err, engine.ErrClosed)
	wantRows(t, run(t, openAt(t, path, nil), "SHOW RELATIONS"))
}

func TestAWriterWaitsOnlyAsLongAsItsContext(t *testing.T) {
	db := open(t, nil)
	must(t, db.Update(t.Context(), func(*engine.Tx) error {
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		_, err := db.Exec(ctx, "INSERT r(a, b)")
		wantKind(t, err, context.DeadlineExceeded)
		return nil
	}))
}

func TestRowsHoldNothingUp(t *testing.T) {
	db := open(t, nil)
	loadDemo(t, db)
	rows, err := db.Query(t.Context(), "FIND x WHERE IsA(x, writer) LIMIT 3")
	must(t, err)
	for rows.Next() {
		run(t, db, "INSERT seen($1, yes); RANK t WHERE IsA($1, t)", rows.Values()[0])
	}
	wantRows(t, run(t, db, "FIND count(*) WHERE seen(_, yes)"), "3")
}

func TestStatementsReachOnlyTheAllowedDirectory(t *testing.T) {
	outside := t.TempDir()
	inside := filepath.Join(outside, "inside")
	must(t, os.Mkdir(inside, 0o755))
	for _, dir := range []string{outside, inside} {
		must(t, os.WriteFile(filepath.Join(dir, "a.tsv"), []byte("a\tr\tb\n"), 0o644))
	}
	nowhere, confined := open(t, nil), open(t, &engine.Options{Files: engine.Files{Dir: inside}})
	run(t, confined, "LOAD 'a.tsv'")
	for _, text := range []string{"LOAD $1", "EXPORT TO $1 WITH (overwrite = true)", "BACKUP TO $1 WITH (overwrite = true)"} {
		for _, db := range []*engine.DB{nowhere, confined} {
			for _, name := range []string{"../a.tsv", filepath.Join(outside, "a.tsv")} {
				_, err := db.Exec(t.Context(), text, name)
				wantKind(t, err, engine.ErrDenied)
			}
		}
	}
}

func TestLoadFromAReader(t *testing.T) {
	db := open(t, nil)
	result, err := db.Load(t.Context(), strings.NewReader("a,b\nb,c\n"), "FORMAT csv INTO r")
	must(t, err)
	if result.Changed != 2 {
		t.Errorf("changed %d edges, want 2", result.Changed)
	}
	_, err = db.Load(t.Context(), strings.NewReader("c\tr\td\nshort\n"), "")
	if e, ok := errors.AsType[*engine.Error](err); !ok || !errors.Is(err, engine.ErrBadInput) || e.Input.Line != 2 {
		t.Errorf("got %v, want bad input at line 2", err)
	}
	wantRows(t, run(t, db, "FIND count(*) WHERE r(_, _)"), "2")
}

func TestComplete(t *testing.T) {
	db := open(t, nil)
	run(t, db, "INSERT lives(person:ann, city:amsterdam), likes(anna, text:'an essay')")
	for _, c := range []struct {
		kind   engine.NameKind
		prefix string
		want   []string
	}{
		{engine.NodeNames, "an", []string{"anna", "person:ann"}},
		{engine.NodeNames, "city:", []string{"city:amsterdam"}},
		{engine.RelationNames, "li", []string{"likes", "lives"}},
		{engine.TypeNames, "p", []string{"person"}},
		{engine.MethodNames, "P", []string{"PRA"}},
	} {
		got, err := db.Complete(t.Context(), c.kind, c.prefix, 10)
		must(t, err)
		wantRows(t, got, c.want...)
	}
}

func TestLoadErrorsOutsideTheClausesHaveNoPlace(t *testing.T) {
	db := open(t, nil)
	for _, args := range [][]any{nil, {"surplus"}} {
		_, err := db.Load(t.Context(), strings.NewReader("short\n"), "", args...)
		if e, ok := errors.AsType[*engine.Error](err); !ok || e.Line != 0 || e.Column != 0 {
			t.Errorf("got %#v", err)
		}
	}
}

func TestNamedArgumentsTakeNoPosition(t *testing.T) {
	db := open(t, nil)
	run(t, db, "INSERT r($1, $z), r($2, $a)", engine.Named("z", "Z"), "one", engine.Named("a", "A"), "two")
	wantRows(t, run(t, db, "FIND s, t WHERE r(s, t) ORDER BY s"), "one\tZ", "two\tA")
}

func TestParsingStaysWithinTheBudget(t *testing.T) {
	db := open(t, &engine.Options{MemoryLimit: 1 << 20})
	for _, text := range []string{"INSERT " + strings.Repeat("r(a, b), ", 5000) + "r(a, b)", strings.Repeat("INSERT r(a, b);", 5000)} {
		_, err := db.Prepare(t.Context(), text)
		wantKind(t, err, engine.ErrLimit)
	}
	_, err := db.Prepare(t.Context(), "TOPICS IN '"+strings.Repeat("one token ", 50_000)+"'")
	must(t, err)
}

func TestAnEndedTransactionKeepsNoMemory(t *testing.T) {
	db := open(t, nil)
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // pools last one round
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before, undo := heap(), errors.New("undo")
	wantKind(t, db.Update(t.Context(), func(tx *engine.Tx) error {
		for i := range 2000 {
			run(t, tx, "INSERT r(a, $1)", strings.Repeat("x", 4000)+strconv.Itoa(i))
		}
		run(t, tx, "WALK FROM a VIA r LIMIT 1")
		return undo
	}), undo)
	if kept := heap() - before; kept > 4<<20 {
		t.Errorf("%d bytes are still held", kept)
	}
}

func TestValuesOutliveLaterResults(t *testing.T) {
	db, err := engine.Open("", nil)
	must(t, err)
	defer db.Close()
	run(t, db, "INSERT r(a, to_a), r(b, to_b)")
	var kept [][]engine.Value
	for i := range 40 { // The later runs are quick, and so share their memory.
		rows, err := db.Query(t.Context(), "FIND t WHERE r($1, t)", "ab"[i%2:][:1])
		if err != nil || !rows.Next() {
			t.Fatal("no row:", err)
		}
		if i%4 == 0 {
			kept = append(kept, rows.Values())
		}
		rows.Close()
		rows.Close()
	}
	for _, row := range kept {
		if row[0].String() != "to_a" {
			t.Fatalf("a row has become %v", row)
		}
	}
}
