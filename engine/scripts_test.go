package engine_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/kgdb/kgdb/engine"
)

var update = flag.Bool("update", false, "rewrite the expected output of the statement scripts")

// TestScripts runs testdata/scripts. testdata/README.md gives their format.
func TestScripts(t *testing.T) {
	const root = "../testdata/scripts/"
	paths, err := filepath.Glob(root + "*/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scripts: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.ToSlash(path)[len(root):], ".txtar"), func(t *testing.T) {
			t.Parallel()
			runScript(t, path)
		})
	}
}

func runScript(t *testing.T, path string) {
	archive, err := txtar.ParseFile(path)
	must(t, err)
	r := &scriptRunner{t: t, dir: t.TempDir(), params: map[string]any{}}
	must(t, txtar.Write(archive, r.dir))
	r.open(nil)
	defer func() { must(t, r.db.Close()) }()
	steps, line := strings.Split(strings.TrimSpace(string(archive.Comment)), "\n\n"), 1
	for i, step := range steps {
		steps[i] = r.check(step, fmt.Sprintf("%s:%d", path, line))
		line += strings.Count(step, "\n") + 2
	}
	r.conn.Close()
	if _, err := r.db.Exec(t.Context(), "CHECK"); err != nil {
		t.Errorf("CHECK after the script: %v", err)
	}
	if *update {
		archive.Comment = []byte(strings.Join(steps, "\n\n") + "\n" + strings.Repeat("\n", min(1, len(archive.Files))))
		must(t, os.WriteFile(path, txtar.Format(archive), 0o644))
	}
}

type scriptRunner struct {
	t       *testing.T
	dir     string
	db      *engine.DB
	conn    *engine.Conn
	params  map[string]any
	notices []string
}

func (r *scriptRunner) open(flags []string) {
	options := &engine.Options{
		ReadOnly: slices.Contains(flags, "read-only"), NoTraining: slices.Contains(flags, "no-training"),
		Files:    engine.Files{Dir: r.dir},
		OnNotice: func(notice string) { r.notices = append(r.notices, "notice: "+notice) },
	}
	for _, flag := range flags {
		_, _ = fmt.Sscanf(flag, "memory=%d", &options.MemoryLimit)
	}
	var err error
	r.db, err = engine.Open(filepath.Join(r.dir, "test.kgdb"), options)
	must(r.t, err)
	r.conn = r.db.Conn()
}

// check runs one step and returns it with the output that it gave.
func (r *scriptRunner) check(step, place string) string {
	input, expected, compared := strings.Cut(step, "\n----")
	view, want, _ := strings.Cut(expected, "\n")
	lines := slices.DeleteFunc(strings.Split(input, "\n"), func(line string) bool { return strings.HasPrefix(line, "#") })
	got, err := r.run(strings.Join(lines, "\n"), strings.Fields(view))
	if !compared {
		if err != nil {
			r.t.Fatalf("%s: %s\n%v", place, input, err)
		}
		return step
	}
	if err != nil {
		got = append(got, "error "+err.Error())
	}
	output := seconds.ReplaceAllString(strings.ReplaceAll(strings.Join(got, "\n"), r.dir, "DIR"), "… s")
	output = strings.ReplaceAll(output, "\n\n", "\n(blank)\n")
	if output != want && !*update {
		r.t.Errorf("%s: %s\n--- got\n%s\n--- want\n%s", place, input, output, want)
	}
	return strings.TrimRight(input+"\n----"+view+"\n"+output, "\n")
}

var seconds = regexp.MustCompile(`\b\d+\.\d+ s\b`)

func (r *scriptRunner) run(text string, view []string) ([]string, error) {
	if strings.HasPrefix(text, ".") {
		return r.commands(text)
	}
	var args []any
	for name, value := range r.params {
		args = append(args, engine.Named(name, value))
	}
	r.notices = nil
	rows, err := r.conn.Query(r.t.Context(), text, args...)
	var output []string
	if !slices.Contains(view, "quiet") {
		output = r.notices
		if err == nil && rows.Result().Summary != "" {
			output = append(output, rows.Result().Summary)
		}
	}
	if err != nil || rows.Columns() == nil {
		return output, err
	}
	return append(output, r.table(rows, view)...), nil
}

func (r *scriptRunner) commands(text string) (output []string, err error) {
	for line := range strings.Lines(text) {
		switch words := strings.Fields(line); {
		case words[0] == ".param" && len(words) == 3:
			r.params[words[1]] = words[2]
		case words[0] == ".param":
			r.params[words[1]] = words[2:]
		case words[0] == ".reopen":
			must(r.t, r.db.Close())
			r.open(words[1:])
		case words[0] == ".cat":
			data, err := os.ReadFile(filepath.Join(r.dir, words[1]))
			return strings.Split(strings.TrimSuffix(string(data), "\n"), "\n"), err
		case words[0] == ".demo":
			loadDemo(r.t, r.db)
		default:
			r.t.Fatalf("unknown command %s", line)
		}
	}
	return nil, nil
}

func (r *scriptRunner) table(rows *engine.Rows, view []string) []string {
	all := rows.Columns()
	columns := slices.DeleteFunc(slices.Clone(view), func(word string) bool { return word == "sorted" || word == "quiet" })
	if len(columns) == 0 {
		columns = all
	}
	lines := []string{strings.Join(columns, "\t")}
	for rows.Next() {
		cells := slices.Clone(rows.Values())
		if !slices.Equal(columns, all) {
			cells = r.choose(cells, all, columns)
		}
		lines = append(lines, cmp.Or(rowText(cells), "(blank)"))
	}
	if slices.Contains(view, "sorted") {
		slices.Sort(lines[1:])
	}
	return lines
}

func (r *scriptRunner) choose(row []engine.Value, all, columns []string) (cells []engine.Value) {
	for _, column := range columns {
		at := slices.Index(all, column)
		if at < 0 {
			r.t.Fatalf("no column %s among %q", column, all)
		}
		cells = append(cells, row[at])
	}
	return cells
}

func rowText(row []engine.Value) string {
	cells := make([]string, len(row))
	for i, v := range row {
		if cells[i] = engine.Printable(v.String()); v.Kind() == engine.FloatKind {
			cells[i] = strconv.FormatFloat(v.Float(), 'g', 4, 64)
		}
	}
	return strings.Join(cells, "\t")
}
