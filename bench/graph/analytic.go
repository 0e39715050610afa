package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/kgdb/kgdb/bench/internal/harness"
)

// An analytic query reads whole relations and returns many rows of names. In its texts,
// {a}, {b} and {c} stand for the three commonest relations.
type analytic struct {
	work    string
	columns int
	kgdb    string
	// sql serves DuckDB and SQLite alike. It works on ids, and looks up names as late as it can.
	sql string
}

var having = analytic{
	work: "HAVING", columns: 2,
	kgdb: "FIND t, n WHERE (FIND t, count(*) AS n WHERE {a}(_, t)), n >= 20",
	sql: `SELECT name, n FROM (SELECT o, count(*) AS n FROM edge WHERE r = {a} GROUP BY o HAVING count(*) >= 20)
		JOIN node ON id = o`,
}

var topThree = analytic{
	work: "the top three of each group", columns: 3,
	kgdb: "FIND g, p, n WHERE {b}(_, g), (FIND p, count(*) AS n WHERE {b}(p, g), {a}(_, p) ORDER BY n DESC LIMIT 3)",
	sql: `WITH counted AS (SELECT o AS p, count(*) AS n FROM edge WHERE r = {a} GROUP BY o),
		ranked AS (SELECT edge.o AS g, name AS member, n, row_number() OVER (PARTITION BY edge.o ORDER BY n DESC, name) AS place
			FROM edge JOIN counted ON p = edge.s JOIN node ON id = p WHERE r = {b})
		SELECT name, member, n FROM ranked JOIN node ON id = g WHERE place <= 3`,
}

var optionalCount = analytic{
	work: "OPTIONAL with a count", columns: 2,
	kgdb: "FIND s, count(?t) WHERE (FIND s WHERE {b}(s, _)), OPTIONAL {a}(s, ?t)",
	sql: `SELECT name, n FROM (SELECT sources.s, count(edge.o) AS n FROM (SELECT DISTINCT s FROM edge WHERE r = {b}) sources
		LEFT JOIN edge ON edge.s = sources.s AND r = {a} GROUP BY sources.s) JOIN node ON id = s`,
}

var either = analytic{
	work: "OR", columns: 1,
	kgdb: "FIND s WHERE {c}(s, ?t), {a}(?t, _) OR {b}(?t, _)",
	sql: `SELECT name FROM node WHERE id IN
		(SELECT s FROM edge WHERE r = {c} AND o IN (SELECT s FROM edge WHERE r IN ({a}, {b})))`,
}

// answered is a query's answer, and the times of its runs on a database just opened.
type answered struct {
	answer digest
	times  []time.Duration
}

// A sqlShell is a peer's command line on its database.
type sqlShell struct {
	name string
	run  func(script string) (harness.Usage, error)
}

// compare meets the better peer, in the first run and in the later ones.
func (a analytic) compare(s *suite) ([]harness.Ratio, error) {
	shells, err := s.sqlShells()
	if err != nil {
		return nil, err
	}
	ours, err := a.askKgdb(s)
	if err != nil {
		return nil, err
	}
	var firstRun, laterRuns harness.Ratio
	for i, shell := range shells {
		theirs, err := a.askPeer(shell)
		if err != nil {
			return nil, err
		}
		if err := agree(a.work+" in "+shell.name, ours.answer, theirs.answer); err != nil {
			return nil, err
		}
		work := fmt.Sprintf("%s (%d rows)", a.work, ours.answer.Rows)
		ratios := firstAndLater(work, shell.name, ours.times, theirs.times)
		if i == 0 || ratios[0].Factor < firstRun.Factor {
			firstRun = ratios[0]
		}
		if i == 0 || ratios[1].Factor < laterRuns.Factor {
			laterRuns = ratios[1]
		}
	}
	return []harness.Ratio{firstRun, laterRuns}, nil
}

func withRelations(query, a, b, c string) string {
	return strings.NewReplacer("{a}", a, "{b}", b, "{c}", c).Replace(query)
}

// askKgdb times the query together with the scanning of every row.
func (a analytic) askKgdb(s *suite) (result answered, err error) {
	db, err := s.openKgdb()
	if err != nil {
		return result, err
	}
	defer db.Close()
	query := withRelations(a.kgdb, first, second, third)
	result.times, err = timeRuns(countRuns, func() error {
		result.answer = digest{}
		rows, err := db.Query(context.Background(), query)
		if err != nil {
			return err
		}
		return result.answer.scan(rows, newCells(a.columns))
	})
	return result, err
}

var shellTime = regexp.MustCompile(`(?m)^Run Time.*?: real ([0-9.]+) .*\n`)

// askPeer has the shell time the filling of a table in memory, so that it does not pay for printing.
func (a analytic) askPeer(shell sqlShell) (result answered, err error) {
	var ids [3]string
	for i, name := range []string{first, second, third} {
		usage, err := shell.run(fmt.Sprintf("SELECT id FROM relation WHERE name = '%s';", name))
		if err != nil {
			return result, err
		}
		ids[i] = strings.TrimSpace(usage.Stdout)
	}
	query := strings.ReplaceAll(withRelations(a.sql, ids[0], ids[1], ids[2]), "\n", " ")
	run := "DROP TABLE IF EXISTS answer;\n.timer on\nCREATE TEMP TABLE answer AS " + query + ";\n.timer off\n"
	usage, err := shell.run(strings.Repeat(run, countRuns) + "SELECT * FROM answer;")
	if err != nil {
		return result, err
	}
	for _, match := range shellTime.FindAllStringSubmatch(usage.Stdout, -1) {
		seconds, _ := strconv.ParseFloat(match[1], 64)
		result.times = append(result.times, time.Duration(seconds*float64(time.Second)))
	}
	if len(result.times) != countRuns {
		return result, fmt.Errorf("%s printed %d times, not %d", shell.name, len(result.times), countRuns)
	}
	result.answer = digestLines(strings.ReplaceAll(shellTime.ReplaceAllString(usage.Stdout, ""), "|", "\t"))
	return result, nil
}

func (s *suite) sqlShells() ([]sqlShell, error) {
	duckFile, duckErr := s.duckFile()
	sqliteFile, sqliteErr := s.keep("relations.sqlite", s.indexByRelation)
	return []sqlShell{
		{"DuckDB", func(script string) (harness.Usage, error) { return s.duckdb(duckFile, script) }},
		{"SQLite", func(script string) (harness.Usage, error) { return s.sqliteScript(sqliteFile, script) }},
	}, errors.Join(duckErr, sqliteErr)
}

// indexByRelation copies SQLite's schema with ids, and adds the indexes that reading a whole relation needs.
func (s *suite) indexByRelation(path string) error {
	original, err := s.sqliteFile(schemas[1])
	if err != nil {
		return err
	}
	copied, err := s.scratchCopy(original, "relations.sqlite")
	if err != nil {
		return err
	}
	if _, err := s.sqliteScript(copied, "CREATE INDEX by_source ON edge(r, s, o); CREATE INDEX by_target ON edge(r, o, s); ANALYZE;"); err != nil {
		return err
	}
	return os.Rename(copied, path)
}
