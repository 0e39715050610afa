package main

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"os/exec"
	"strconv"

	"github.com/kgdb/kgdb/bench/internal/harness"
)

//go:embed kuzu.js
var kuzuScript string

// kuzuCount runs a query whose one column is n several times in one process.
func (s *suite) kuzuCount(query string) (counted, error) {
	file, err := s.keep("graph.kuzu", s.loadKuzu)
	if err != nil {
		return counted{}, err
	}
	usage, err := s.kuzu(file, query, countRuns)
	if err != nil {
		return counted{}, err
	}
	var result counted
	return result, json.Unmarshal([]byte(usage.Stdout), &result)
}

func (s *suite) loadKuzu(path string) error {
	duckFile, err := s.duckFile()
	if err != nil {
		return err
	}
	_, err = s.duckdb(duckFile, fmt.Sprintf(`COPY (SELECT name FROM node) TO 'nodes.csv' (HEADER false);
		COPY (SELECT s.name, o.name FROM edge JOIN node s ON s.id = edge.s JOIN node o ON o.id = edge.o
			WHERE r = (SELECT id FROM relation WHERE name = '%s')) TO 'edges.csv' (HEADER false);`, first))
	if err != nil {
		return err
	}
	_, err = s.kuzu(path, "", 0)
	return err
}

func (s *suite) kuzu(file, query string, runs int) (harness.Usage, error) {
	cmd := exec.Command("node", "-e", kuzuScript, file, query, strconv.Itoa(runs))
	cmd.Dir = s.dir
	usage, err := harness.Run(cmd)
	if err != nil {
		return usage, fmt.Errorf("%w\nKuzu needs Node.js and: npm install --prefix %s kuzu", err, s.work)
	}
	return usage, nil
}
