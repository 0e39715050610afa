package main

import (
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/kgdb/kgdb/bench/internal/harness"
)

// duckLoad gives DuckDB what a LOAD gives kgdb: ids, each edge once, and an index on the names and on both ends.
const duckLoad = `
CREATE TEMP TABLE raw AS FROM read_csv('graph.tsv', delim = '\t', header = false, quote = '', escape = '',
	columns = {s: 'VARCHAR', r: 'VARCHAR', o: 'VARCHAR'});
CREATE TABLE node AS SELECT row_number() OVER ()::INTEGER AS id, name FROM (SELECT s AS name FROM raw UNION SELECT o FROM raw);
CREATE TABLE relation AS SELECT row_number() OVER ()::SMALLINT AS id, name FROM (SELECT DISTINCT r AS name FROM raw);
CREATE TABLE edge AS SELECT DISTINCT r.id AS r, s.id AS s, o.id AS o
	FROM raw JOIN relation r ON r.name = raw.r JOIN node s ON s.name = raw.s JOIN node o ON o.name = raw.o ORDER BY r, s;
DROP TABLE raw;
CREATE UNIQUE INDEX node_name ON node(name);
CREATE INDEX edge_s ON edge(s);
CREATE INDEX edge_o ON edge(o);
CHECKPOINT;`

func (s *suite) duckdb(file, script string) (harness.Usage, error) {
	program, err := harness.Peer("duckdb", install)
	if err != nil {
		return harness.Usage{}, err
	}
	cmd := exec.Command(program, "-bail", "-list", "-noheader", file)
	cmd.Dir, cmd.Stdin = s.dir, strings.NewReader(script)
	return harness.Run(cmd)
}

func (s *suite) duckFile() (string, error) {
	return s.keep("graph.duckdb", func(path string) error {
		_, err := s.duckdb(path, duckLoad)
		return err
	})
}

// duckCount runs a counting query several times in one process, timed by DuckDB itself.
func (s *suite) duckCount(query string) (counted, error) {
	file, err := s.duckFile()
	if err != nil {
		return counted{}, err
	}
	usage, err := s.duckdb(file, ".timer on\n"+strings.Repeat(query+";\n", countRuns))
	if err != nil {
		return counted{}, err
	}
	var result counted
	output := strings.NewReader(usage.Stdout)
	for range countRuns {
		var wall, user, system float64
		if _, err := fmt.Fscanf(output, "%d\nRun Time (s): real %f user %f sys %f\n", &result.Count, &wall, &user, &system); err != nil {
			return counted{}, fmt.Errorf("reading DuckDB's output %q: %w", usage.Stdout, err)
		}
		result.Times = append(result.Times, time.Duration(wall*float64(time.Second)))
	}
	return result, nil
}
