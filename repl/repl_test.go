package repl

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/query"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open returns a session on a temporary database after running setup.
func open(t *testing.T, setup string) *Session {
	t.Helper()
	s, err := Open(Config{Stdout: io.Discard, Stderr: io.Discard})
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	must(t, s.RunText(t.Context(), "setup", setup))
	return s
}

func terminal(width int) screen {
	return screen{Writer: io.Discard, width: func() int { return width }}
}

func TestEveryStatementHasHelp(t *testing.T) {
	for _, form := range query.Forms() {
		if found := helpFor(form.Name); len(found) != 1 || found[0].name != form.Name {
			t.Errorf("%s has no entry of its own", form.Name)
		}
	}
	for _, entry := range helpEntries() {
		examples := 0
		for line := range strings.Lines(entry.body) {
			if !strings.HasPrefix(line, "  ") {
				continue
			}
			for source := range query.Split(line) {
				examples++
				if _, err := query.Parse(source.Text); err != nil {
					t.Errorf("%s: %v", source.Text, err)
				}
			}
		}
		if examples == 0 {
			t.Errorf("%s has no example", entry.name)
		}
	}
}

func TestHelpNamesEveryOption(t *testing.T) {
	words := strings.FieldsFunc(helpFor("options")[0].body, func(r rune) bool { return strings.ContainsRune(" \n,.()", r) })
	for _, option := range engine.MethodOptions("") {
		if !slices.Contains(words, option) {
			t.Errorf("%s is missing", option)
		}
	}
}

func TestTablesFitTheTerminal(t *testing.T) {
	s := open(t, "INSERT r('東京 😀', 'a\x1b[2Jb\n', 0.5), r(b, '"+strings.Repeat("長い文 long text ", 1000)+"')")
	for width := 16; width < 130; width += 3 {
		rows, err := s.conn.query(t.Context(), statement{text: "FIND x, y, ?score, name(x) WHERE r(x, y, ?score)"})
		must(t, err)
		table := newTable(t.Context(), rows, screen{}, width, false)
		lines := strings.Split(table.render(), "\n")
		for _, line := range lines {
			if got := text.StringWidth(line); got > width || !table.byField && got != text.StringWidth(lines[0]) || strings.Contains(line, "\x1b") {
				t.Fatalf("at width %d:\n%s", width, strings.Join(lines, "\n"))
			}
		}
		if caption, cut := table.caption(); !cut {
			t.Errorf("at width %d the caption hides the cut: %s", width, caption)
		}
	}
}

func TestCrampedTablesGiveEachFieldALine(t *testing.T) {
	const long = "transcription, polymerase, promoter, initiation"
	s := open(t, "INSERT r('"+long+"', '"+long+"'), r(a, b)")
	render := func(width int, byField bool) string {
		rows, err := s.conn.query(t.Context(), statement{text: "FIND x, y, name(x) AS name WHERE r(x, y) ORDER BY x"})
		must(t, err)
		return newTable(t.Context(), rows, screen{}, width, byField).render()
	}
	const wrapped = "transcription, polymerase, promoter,\n      initiation"
	want := "x     a\ny     b\nname  a\n\nx     " + wrapped + "\ny     " + wrapped + "\nname  " + wrapped
	if got := render(50, false); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if got := render(0, true); got != strings.ReplaceAll(want, wrapped, long) {
		t.Errorf("without a width, got\n%s", got)
	}
	if got := render(100, false); !strings.Contains(got, "│") {
		t.Errorf("with room for a table, got\n%s", got)
	}
}

func TestLongTablesAreCutOnlyOnATerminal(t *testing.T) {
	var edges []string
	for i := range 500 {
		edges = append(edges, "r(a, "+strconv.Itoa(i)+")")
	}
	s := open(t, "INSERT "+strings.Join(edges, ", "))
	for want, out := range map[string]screen{"500 rows": {}, "500 rows (40 shown; the tsv format shows all)": terminal(80)} {
		rows, err := s.conn.query(t.Context(), statement{text: "FIND x WHERE r(a, x)"})
		must(t, err)
		table := newTable(t.Context(), rows, out, out.widthOr(0), false)
		whole := strings.Count(table.render(), "\n") > 500
		if caption, _ := table.caption(); caption != want || whole == out.isTerminal() {
			t.Errorf("got %q and whole = %v, want %q", caption, whole, want)
		}
	}
}

func TestCaretStaysUnderTheFault(t *testing.T) {
	s := open(t, "")
	for _, before := range []string{"", "r('東京\x1b',\tb), ", strings.Repeat("r(a, b), ", 100)} {
		err := s.RunText(t.Context(), "script", "INSERT "+before+"r(a @, b)"+strings.Repeat(", r(a, b)", 100))
		lines := strings.Split(describe(terminal(80), err), "\n")
		shown, _, _ := strings.Cut(lines[1], "@")
		if text.StringWidth(shown) != strings.Index(lines[2], "^") || text.StringWidth(lines[1]) > 80 || strings.Contains(shown, "\x1b") {
			t.Errorf("got\n%s", strings.Join(lines, "\n"))
		}
	}
}

func TestProgressLine(t *testing.T) {
	got := progressLine(engine.Progress{Task: "loading", Done: 25, Total: 100, Detail: "a\nb"}, 25, 2*time.Second)
	if want := `loading  ▕████            ▏ 25%  6s left  a\nb`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// tab returns the line after the Tab key, and the choices that are listed.
func tab(c *completer, typed string) (line string, listed []string) {
	runes := []rune(typed)
	endings, _ := c.Do(runes, len(runes))
	if rewritten, _, changed := c.rewrite(runes, len(runes)); changed {
		return string(rewritten), nil
	}
	for _, ending := range endings {
		listed = append(listed, string(ending))
	}
	if len(listed) > 0 {
		typed += sharedPrefix(listed)
	}
	return typed, listed
}

func TestCompletion(t *testing.T) {
	s := open(t, `INSERT HasFather(Charlotte, Patrick), Wrote(Charlotte, book:"Jane Eyre"), Wrote(Anne, book:Agnes), Wrote("Anne Ritchie", book:Old), "/film/genre"(film:Jaws, thriller)`)
	c := &completer{ctx: t.Context(), session: s, screen: terminal(80)}
	for typed, want := range map[string]string{
		"DESCRIBE An":                         `DESCRIBE "Anne`,
		"ra":                                  "rank ",
		"CHECK; SHOW REL":                     "CHECK; SHOW RELATIONS ",
		"FIND x WHERE hasf":                   "FIND x WHERE HasFather",
		"FIND x WHERE Wrote(Ch":               "FIND x WHERE Wrote(Charlotte",
		"FIND x WHERE Wrote(x, bo":            "FIND x WHERE Wrote(x, book:",
		"FIND x WHERE Wrote(x, book:J":        `FIND x WHERE Wrote(x, book:"Jane Eyre"`,
		"FIND x WHERE Wrote(x, 'Jan":          "FIND x WHERE Wrote(x, 'Jane Eyre'",
		"FIND x WHERE x IS f":                 "FIND x WHERE x IS film",
		"FIND x, string_":                     "FIND x, string_agg(",
		"FIND x WHERE Wrote(x, _), opt":       "FIND x WHERE Wrote(x, _), optional ",
		"FIND x WHERE (RANK x WHERE Wr":       "FIND x WHERE (RANK x WHERE Wrote",
		"FIND x WHERE (READ 'help.t":          "FIND x WHERE (READ 'help.txt'",
		"PREDICT '/f":                         `PREDICT "/film/genre"`,
		"PREDICT Wrote USING p":               "PREDICT Wrote USING PRA",
		"PREDICT Wrote USING PRA WITH (dep":   "PREDICT Wrote USING PRA WITH (depth = ",
		"PREDICT Wrote USING RWR WITH (dep":   "PREDICT Wrote USING RWR WITH (dep",
		"LOAD 'help.t":                        "LOAD 'help.txt'",
		".form":                               ".format ",
		".help show rel":                      ".help show relations",
		"FIND x WHERE Wrote(x, y) -- and Cha": "FIND x WHERE Wrote(x, y) -- and Cha",
	} {
		if got, listed := tab(c, typed); got != want {
			t.Errorf("%q became %q, with the choices %q", typed, got, listed)
		}
	}
	c.setEarlier("FIND x\n")
	if got, _ := tab(c, "WH"); got != "WHERE " {
		t.Errorf("on a second line, got %q", got)
	}
}

func TestCompletionAddsOnlyWhatAllNamesShare(t *testing.T) {
	edges := []string{"r(nz, x)"}
	for i := range mostNodes + 1 {
		edges = append(edges, "r(name"+strconv.Itoa(i)+", x)")
	}
	c := &completer{ctx: t.Context(), session: open(t, "INSERT "+strings.Join(edges, ", ")), screen: terminal(80)}
	if got, listed := tab(c, "DESCRIBE n"); got != "DESCRIBE n" || len(listed) < mostListed {
		t.Errorf("got %q and %d choices", got, len(listed))
	}
}

func TestCompletionListsOnlyWhatFitsALine(t *testing.T) {
	c := &completer{ctx: t.Context(), session: open(t, "INSERT r(na, n"+strings.Repeat("b", 50)+")"), screen: terminal(40)}
	if got, listed := tab(c, "DESCRIBE n"); got != "DESCRIBE n" || !slices.Equal(listed, []string{"a", ""}) {
		t.Errorf("got %q and the choices %q", got, listed)
	}
}

func TestKeys(t *testing.T) {
	for keys, want := range map[string]string{
		"a\r\nb": "a\rb", "\t": "\t", "FI\t": "FI\t", "a\r\t\tb\r": "a\r" + tabMark + tabMark + "b\r", "\x1b[3~": string(deleteMark),
	} {
		if got := markKeys(keys); got != want {
			t.Errorf("%q: got %q, want %q", keys, got, want)
		}
	}
	for _, test := range [][2]string{{"‸", ""}, {"a‸bc", "ac"}} {
		line := []rune(strings.Replace(test[0], "‸", string(deleteMark), 1))
		if got, _, _ := new(editor).OnChange(line, slices.Index(line, deleteMark)+1, deleteMark); string(got) != test[1] {
			t.Errorf("Delete in %q left %q", test[0], string(got))
		}
	}
}

func TestPaintShowsMarksAndKeepsTheLineEnd(t *testing.T) {
	if got := string(new(editor).Paint([]rune(mark("FIND\n\tx")+"\n"), 0)); got != "FIND↵ x\n" {
		t.Errorf("got %q", got)
	}
}

func TestHistoryIsPrivateWholeAndBounded(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	const last = "FIND x -- a\n\tWHERE r(x, '\\n');"
	reopen := func(add int) []string {
		var h history
		defer h.close()
		entries, err := h.open()
		must(t, err)
		for range add {
			h.add(last)
		}
		return entries
	}
	reopen(2*historySize + 1)
	if entries := reopen(0); len(entries) != historySize || entries[0] != last {
		t.Errorf("got %d entries, the first %q", len(entries), entries[0])
	}
	info, err := os.Stat(filepath.Join(home, ".kgdb_history"))
	must(t, err)
	if info.Size() != int64(historySize*(len(strconv.Quote(last))+1)) || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the file has %d bytes and the mode %v", info.Size(), info.Mode())
	}
}

// The engine lists a statement's options when it refuses an unknown one.
func TestCompletionOffersTheOptionsThatStatementsTake(t *testing.T) {
	s := open(t, "INSERT r(t:a, t:b), c(t:a, x)")
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("x.tsv", []byte("t:b\tr\tt:a\n"), 0o600))
	for _, forms := range [][]string{
		{"LOAD 'x.tsv' AS t"}, {"READ 'x.tsv'"}, {"EXPORT TO 'y.tsv'"}, {"BACKUP TO 'x'"}, {"WALK FROM a", "WALK"}, {"PATH FROM a TO b"},
		{"INSERT PREDICT r USING RWR"}, {"PREDICT r USING RWR"}, {"CLASSIFY t BY c USING RWR"}, {"RANK x WHERE r(a, x) USING RWR"},
		{"EVALUATE RWR FOR r", "EVALUATE RWR FOR r ON 'x.tsv'", "EVALUATE BLOCKLDA FOR r", "EVALUATE BLOCKLDA FOR r AGAINST c"},
	} {
		var taken, offered []string
		for _, form := range forms {
			text := form + " WITH (zzzzzz = 1)"
			if strings.HasPrefix(form, "INSERT") {
				text += " INTO guess"
			}
			_, err := s.conn.query(t.Context(), statement{text: text})
			_, list, _ := strings.Cut(fmt.Sprint(err), "choose from ")
			taken = append(taken, strings.Split(strings.Replace(list, " or ", ", ", 1), ", ")...)
			offered = append(offered, optionNames(query.Expect(form+" WITH ("))...)
		}
		slices.Sort(taken)
		slices.Sort(offered)
		if taken, offered = slices.Compact(taken), slices.Compact(offered); !slices.Equal(taken, offered) {
			t.Errorf("%s takes %q, but Tab offers %q", forms[0], taken, offered)
		}
	}
}
