package sqldriver_test

import (
	"database/sql"
	"errors"
	"fmt"
	"log"
	"path/filepath"
	"sync"
	"testing"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/engine/sqldriver"
)

func Example() {
	db, err := sql.Open("kgdb", "") // or a file, such as "kb.kgdb"
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	var father string
	_, err = db.Exec(`INSERT HasFather($1, $2)`, "Charlotte", "Patrick")
	if err == nil {
		err = db.QueryRow(`FIND f WHERE HasFather($who, f)`, sql.Named("who", "Charlotte")).Scan(&father)
	}
	fmt.Println(father, err)
	// Output: Patrick <nil>
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, source string) *sql.DB {
	db, err := sql.Open("kgdb", source)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

func wantEdges(t *testing.T, db *sql.DB, want int) {
	t.Helper()
	var got int
	must(t, db.QueryRow("FIND count(*) WHERE ?r(_, _)").Scan(&got))
	if got != want {
		t.Fatalf("%d edges, want %d", got, want)
	}
}

func TestPreparedStatementsFollowTheirTransaction(t *testing.T) {
	db := open(t, "")
	insert, err := db.Prepare("INSERT r($1, $2, $3)")
	must(t, err)
	defer insert.Close()
	for committed, end := range []func(*sql.Tx) error{(*sql.Tx).Rollback, (*sql.Tx).Commit} {
		tx, err := db.Begin()
		must(t, err)
		result, err := tx.Stmt(insert).Exec("a", 7, 0.5)
		must(t, err)
		if n, _ := result.RowsAffected(); n != 1 {
			t.Errorf("%d rows affected, want 1", n)
		}
		wantEdges(t, db, 0)
		must(t, end(tx))
		wantEdges(t, db, committed)
	}
	var weight float64
	must(t, db.QueryRow("FIND ?w WHERE r(?s, 7, ?w), ?s IN ($all)", sql.Named("all", []string{"a", "b"})).Scan(&weight))
	if weight != 0.5 {
		t.Errorf("weight %v, want 0.5", weight)
	}
}

func TestConnectionsShareOneFileAndCloseReleasesIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "test.kgdb")
	db := open(t, path)
	var writers sync.WaitGroup
	for i := range 8 {
		writers.Go(func() {
			if _, err := db.Exec("INSERT r(a, $1)", i); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	must(t, db.Close())
	db = open(t, path+"?read_only=true")
	wantEdges(t, db, 8)
	if _, err := db.Exec("INSERT r(a, b)"); !errors.Is(err, engine.ErrReadOnly) {
		t.Errorf("got %v, want ErrReadOnly", err)
	}
}

func TestRefusals(t *testing.T) {
	for _, source := range []string{"?readonly=true", "?threads=many"} {
		if _, err := sql.Open("kgdb", source); err == nil {
			t.Errorf("%s was accepted", source)
		}
	}
	for text, kind := range map[string]error{"BEGIN": engine.ErrInvalid, "LOAD 'a.tsv'": engine.ErrDenied} {
		if _, err := open(t, "").Exec(text); !errors.Is(err, kind) {
			t.Errorf("%s: got %v, want %v", text, err, kind)
		}
	}
}

func TestOpenDBLeavesTheDatabaseOpen(t *testing.T) {
	own, err := engine.Open("", nil)
	must(t, err)
	defer own.Close()
	must(t, sqldriver.OpenDB(own).Close())
	_, err = own.Exec(t.Context(), "INSERT r(a, b)")
	must(t, err)
	db := sqldriver.OpenDB(own)
	defer db.Close()
	wantEdges(t, db, 1)
}
