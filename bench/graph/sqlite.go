package main

import (
	"database/sql"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	_ "github.com/mattn/go-sqlite3" // registers the driver sqlite3
	"github.com/kgdb/kgdb/bench/internal/harness"
)

// A schema is one way to keep a graph in SQLite. Neither wins everywhere, so each job meets the better one.
type schema struct {
	name string
	// create makes the tables and fill moves the table raw into them. The backward index is built last.
	create, fill    string
	oneHop, twoHops string
	// insert runs in order, each statement with the source and the target.
	insert []string
	// count counts the edges of the relation inserted into.
	count string
}

const backwardIndex = "CREATE INDEX backward ON edge(o, r, s);"

var schemas = []schema{{
	name:    "names",
	create:  "CREATE TABLE edge(s TEXT, r TEXT, o TEXT, PRIMARY KEY (s, r, o)) WITHOUT ROWID;",
	fill:    "INSERT OR IGNORE INTO edge SELECT * FROM raw ORDER BY s, r, o;",
	oneHop:  "SELECT r, o FROM edge WHERE s = ?1",
	twoHops: fmt.Sprintf("SELECT DISTINCT b.o FROM edge a CROSS JOIN edge b WHERE a.s = ?1 AND a.r = '%s' AND b.s = a.o AND b.r = '%s'", first, second),
	insert:  []string{fmt.Sprintf("INSERT OR IGNORE INTO edge VALUES (?1, '%s', ?2)", first)},
	count:   fmt.Sprintf("SELECT count(*) FROM edge WHERE r = '%s'", first),
}, {
	name: "ids",
	create: fmt.Sprintf(`CREATE TABLE node(id INTEGER PRIMARY KEY, name TEXT UNIQUE);
		CREATE TABLE relation(id INTEGER PRIMARY KEY, name TEXT UNIQUE);
		CREATE TABLE edge(s INTEGER, r INTEGER, o INTEGER, PRIMARY KEY (s, r, o)) WITHOUT ROWID;
		INSERT INTO relation VALUES (1, '%s'), (2, '%s');`, first, second),
	fill: `INSERT INTO node(name) SELECT s FROM raw UNION SELECT o FROM raw;
		INSERT OR IGNORE INTO relation(name) SELECT DISTINCT r FROM raw;
		INSERT OR IGNORE INTO edge SELECT s.id, r.id, o.id FROM raw CROSS JOIN node s CROSS JOIN relation r CROSS JOIN node o
			WHERE s.name = raw.s AND r.name = raw.r AND o.name = raw.o ORDER BY 1, 2, 3;`,
	oneHop: `SELECT r.name, o.name FROM node s CROSS JOIN edge CROSS JOIN relation r CROSS JOIN node o
		WHERE s.name = ?1 AND edge.s = s.id AND r.id = edge.r AND o.id = edge.o`,
	twoHops: `SELECT name FROM node WHERE id IN (SELECT b.o FROM node s CROSS JOIN edge a CROSS JOIN edge b
		WHERE s.name = ?1 AND a.s = s.id AND a.r = 1 AND b.s = a.o AND b.r = 2)`,
	insert: []string{
		"INSERT OR IGNORE INTO node(name) VALUES (?1), (?2)",
		"INSERT OR IGNORE INTO edge VALUES ((SELECT id FROM node WHERE name = ?1), 1, (SELECT id FROM node WHERE name = ?2))",
	},
	count: "SELECT count(*) FROM edge WHERE r = 1",
}}

func (sc schema) peer() string { return "SQLite from Go, by " + sc.name }

func (s *suite) sqliteShell(args ...string) (harness.Usage, error) {
	program, err := harness.Peer("sqlite3", install)
	if err != nil {
		return harness.Usage{}, err
	}
	cmd := exec.Command(program, append([]string{"-bail", "-tabs"}, args...)...)
	cmd.Dir = s.dir
	return harness.Run(cmd)
}

// sqliteScript runs statements and dot commands with the file mapped and a large cache. It prints cells between bars.
func (s *suite) sqliteScript(file, script string) (harness.Usage, error) {
	const tuning = ".output /dev/null\nPRAGMA mmap_size = 2000000000; PRAGMA cache_size = -1000000; PRAGMA temp_store = MEMORY;\n.output\n"
	program, err := harness.Peer("sqlite3", install)
	if err != nil {
		return harness.Usage{}, err
	}
	cmd := exec.Command(program, "-bail", "-list", file)
	cmd.Stdin = strings.NewReader(tuning + script)
	return harness.Run(cmd)
}

func (s *suite) sqliteFile(sc schema) (string, error) {
	return s.keep(sc.name+".sqlite", func(path string) error {
		_, err := s.sqliteShell(path, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -1000000; PRAGMA temp_store = MEMORY",
			"CREATE TEMP TABLE raw(s TEXT, r TEXT, o TEXT)", ".import --schema temp graph.tsv raw", sc.create, sc.fill, backwardIndex, "ANALYZE main")
		return err
	})
}

// openSQLite tunes SQLite as far as it goes while commits stay durable. Like kgdb, it maps the file and
// holds its lock throughout, which saves system calls in every statement.
func openSQLite(path string) (*sql.DB, error) {
	db, err := sql.Open("sqlite3", path+"?_mutex=no&_locking_mode=EXCLUSIVE&_synchronous=FULL&_cache_size=-1000000")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	if _, err := db.Exec("PRAGMA mmap_size = 2000000000; PRAGMA temp_store = MEMORY"); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// withName puts a node in the place of a query's parameter, for the shell.
func withName(query, name string) string { return strings.ReplaceAll(query, "?1", "'"+name+"'") }
