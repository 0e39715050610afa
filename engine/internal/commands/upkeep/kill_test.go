package upkeep_test

import (
	"bufio"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/kgdb/kgdb/engine"
)

// step is one statement of an endless workload, with its effect.
type step struct {
	kind, statement string
	adds            [][3]string // source, relation, target
	deletes         string      // a relation
	model           string
}

var cycle = []string{"LOAD", "INSERT", "INSERT", "training", "INSERT", "COMPACT", "INSERT", "DELETE"}

func stepNumber(n int) step {
	s := step{kind: cycle[n%len(cycle)]}
	switch s.kind {
	case "LOAD":
		for i := range 600 {
			s.adds = append(s.adds, [3]string{fmt.Sprint("n", i%90), fmt.Sprint("r", i%7%2), fmt.Sprint("n", (i*i+n)%211)})
		}
		s.statement = fmt.Sprintf("LOAD 'step%d.tsv'", n)
	case "INSERT":
		name := fmt.Sprint("step", n)
		s.adds = [][3]string{{name, "r0", "n1"}, {"n2", "r1", name}}
		s.statement = fmt.Sprintf("INSERT r0(%s, n1), r1(n2, %[1]s)", name)
	case "training":
		s.model = fmt.Sprint("m", n)
		s.statement = "CREATE MODEL " + s.model + " USING BLOCKLDA FOR r0 WITH (topics = 3, sweeps = 20)"
	case "DELETE":
		s.deletes, s.statement = "r1", "DELETE r1(?s, ?t) WHERE r1(?s, ?t)"
	default:
		s.statement = s.kind
	}
	return s
}

// stateAfter lists the edges and models that the first steps leave.
func stateAfter(steps int) []string {
	state := map[string]string{}
	for n := range steps {
		s := stepNumber(n)
		for _, edge := range s.adds {
			state[fmt.Sprint(edge)] = edge[1]
		}
		if s.model != "" {
			state["["+s.model+"]"] = "model"
		}
		maps.DeleteFunc(state, func(_, relation string) bool { return relation == s.deletes })
	}
	return slices.Sorted(maps.Keys(state))
}

// writeUntilKilled prints the number of each step before it runs, which
// acknowledges the one before. Opening the file counts as step -1.
func writeUntilKilled(path string, from int) error {
	dir := filepath.Dir(path)
	fmt.Println(-1)
	db, err := engine.Open(path, &engine.Options{Files: engine.Files{Dir: dir}})
	for n := from; err == nil; n++ {
		s := stepNumber(n)
		if s.kind == "LOAD" {
			var rows strings.Builder
			for _, edge := range s.adds {
				rows.WriteString(strings.Join(edge[:], "\t") + "\n")
			}
			if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("step%d.tsv", n)), []byte(rows.String()), 0o600); err != nil {
				return err
			}
		}
		fmt.Println(n)
		_, err = db.Exec(context.Background(), s.statement)
	}
	return err
}

// killWriter kills a writer a moment after it begins a given step, and returns the last that it began.
func killWriter(t *testing.T, path string, from, at int, moment time.Duration) int {
	writer := exec.Command(os.Args[0], "-victim", strconv.Itoa(from), path)
	writer.Stderr = os.Stderr
	out, err := writer.StdoutPipe()
	must(t, err)
	must(t, writer.Start())
	defer func() { _ = writer.Process.Kill(); _ = writer.Wait() }()
	began := -2
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if began, err = strconv.Atoi(lines.Text()); err != nil {
			t.Fatalf("the writer failed: %s", lines.Text())
		}
		if began == at {
			time.Sleep(moment)
			must(t, writer.Process.Kill())
		}
	}
	if began < at {
		t.Fatal("the writer died by itself")
	}
	return began
}

func readState(t *testing.T, path string) []string {
	if _, err := os.Stat(path); os.IsNotExist(err) {
		return nil
	}
	db, err := engine.Open(path, &engine.Options{ReadOnly: true}) // the next writer finds the file as it was left
	must(t, err)
	defer db.Close()
	_, err = db.Exec(t.Context(), "CHECK")
	must(t, err)
	edges, err := ask(t.Context(), db, "FIND ?s, ?r, ?t WHERE ?r(?s, ?t)", 3)
	must(t, err)
	models, err := ask(t.Context(), db, "SHOW MODELS", 1)
	must(t, err)
	return slices.Sorted(slices.Values(append(edges, models...)))
}

// After kill -9 every acknowledged statement is there, and the one under way is whole or absent.
func TestKills(t *testing.T) {
	random, during := rand.New(rand.NewPCG(*seed, 0)), map[string]int{}
	var path string
	var done int
	for kill := range trials(*kills) {
		at := done + random.IntN(len(cycle))
		if kill%6 == 0 {
			path, done, at = filepath.Join(t.TempDir(), "test.kgdb"), 0, -1
		}
		began := killWriter(t, path, done, at, time.Duration(random.IntN(100<<random.IntN(8)))*time.Microsecond)
		if began < 0 {
			during["creation"]++
		} else {
			done = began
			during[stepNumber(began).kind]++
		}
		if state := readState(t, path); !slices.Equal(state, stateAfter(done)) {
			if done++; began < 0 || !slices.Equal(state, stateAfter(done)) {
				t.Fatalf("kill %d, in step %d, left %d edges and models that no whole steps give", kill, began, len(state))
			}
		}
	}
	t.Log("killed during", during)
}
