package parquet_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	library "github.com/parquet-go/parquet-go"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/engine/parquet"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, dir string) *engine.DB {
	db, err := engine.Open("", &engine.Options{Files: engine.Files{Dir: dir}, Formats: []engine.FileFormat{parquet.Format()}})
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

// table returns a statement's columns and rows, with bars between the cells.
func table(t testing.TB, db *engine.DB, statement string) string {
	t.Helper()
	rows, err := db.Query(t.Context(), statement)
	must(t, err)
	lines := []string{strings.Join(rows.Columns(), "|")}
	for rows.Next() {
		var cells []string
		for _, cell := range rows.Values() {
			cells = append(cells, cell.String())
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	must(t, rows.Err())
	return strings.Join(lines, "\n")
}

type paper struct {
	ID      uint64    `parquet:"id"`
	Authors []string  `parquet:"authors,list"`
	Score   float32   `parquet:"score"`
	Price   int64     `parquet:"price,decimal(2:10)"`
	Day     int32     `parquet:"day,date"`
	Seen    time.Time `parquet:"seen,timestamp(millisecond)"`
	Venue   struct {
		Name *string `parquet:"name"`
	} `parquet:"venue"`
}

func papers(t testing.TB) []byte {
	var file bytes.Buffer
	first := paper{ID: math.MaxUint64, Authors: []string{`a;"b"`, "c"}, Score: 0.1, Price: -5, Day: 1, Seen: time.UnixMilli(1500)}
	first.Venue.Name = new("Haworth")
	must(t, library.Write(&file, []paper{first, {ID: 2, Score: float32(math.NaN()), Price: 1234, Seen: time.Unix(0, 0)}}))
	return file.Bytes()
}

func TestValuesBecomeText(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "f.parquet"), papers(t), 0o600))
	db := open(t, dir)
	const want = `id|authors|score|price|day|seen|venue.name
18446744073709551615|["a;\"b\"","c"]|0.1|-0.05|1970-01-02|1970-01-01T00:00:01.5Z|Haworth
2|||12.34|1970-01-01|1970-01-01T00:00:00Z|`
	if got := table(t, db, "READ 'f.parquet'"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	_, err := db.Load(t.Context(), bytes.NewReader(papers(t)), "AS paper WITH (position = at)")
	must(t, err)
	if got := table(t, db, "FIND a, n WHERE authors(_, a, at = n) ORDER BY n"); got != "a|n\nauthors:a;\"b\"|1\nauthors:c|2" {
		t.Errorf("a list gave\n%s", got)
	}
}

func TestTheGraphAndRowsComeBack(t *testing.T) {
	dir := t.TempDir()
	db, copied := open(t, dir), open(t, dir)
	const all = "FIND s, ?r, t, ?w, ?p WHERE ?r(s, t, ?w), OPTIONAL ?r(s, t, p = ?p) ORDER BY 1, 2, 3"
	table(t, db, `INSERT r(' a', 'two
lines', 0.25, p = 'x'), q('# b', 'NA'); EXPORT TO 'graph.parquet'; EXPORT (FIND t, count(*) AS n, max(?w) AS w WHERE ?r(_, t, ?w) ORDER BY t) TO 'rows.parquet.zst'`)
	table(t, copied, "LOAD 'graph.parquet'")
	if got, want := table(t, copied, all), table(t, db, all); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if got := table(t, db, "READ 'rows.parquet.zst'"); got != "t|n|w\nNA|1|1\ntwo\nlines|1|0.25" {
		t.Errorf("the rows came back as\n%s", got)
	}
}

// The columns that a load does not use are dropped after the first chunk, and lists cross pages.
func TestManyPagesAndRowGroups(t *testing.T) {
	type row struct {
		Extra []int32 `parquet:"extra,list"`
		To    string  `parquet:"to,dict"`
		From  int32   `parquet:"from"`
	}
	const count = 30_000
	rows := make([]row, count)
	for i := range rows {
		rows[i] = row{[]int32{1, 2, int32(i + 3)}, fmt.Sprint("a long name for target ", i%7), int32(i)}
	}
	var file bytes.Buffer
	must(t, library.Write(&file, rows, library.PageBufferSize(1000), library.MaxRowsPerRowGroup(7000)))
	for clauses, want := range map[string]int64{"INTO r": count, "AS x WITH (id = from, fields = (extra))": 3 * count} {
		if result, err := open(t, "").Load(t.Context(), bytes.NewReader(file.Bytes()), clauses); err != nil || result.Changed != want {
			t.Errorf("%s gave %+v, %v", clauses, result, err)
		}
	}
}

func TestACutFileIsRefused(t *testing.T) {
	db, whole := open(t, ""), papers(t)
	for length := 5; length < len(whole); length += 97 {
		if _, err := db.Load(t.Context(), bytes.NewReader(whole[:length]), "AS paper"); !errors.Is(err, engine.ErrBadInput) {
			t.Fatalf("the first %d bytes gave %v", length, err)
		}
	}
}
