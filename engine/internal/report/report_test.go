package report_test

import (
	"errors"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/query"
)

// markup is a name that would change the page, or a Graphviz label, if it were not escaped.
const markup = `</b></svg><marquee>"A&amp;B" \N</marquee>`

// fixture is a database of families, in which each child takes after its father. All names hold markup.
type fixture struct {
	*testing.T
	db  *engine.DB
	dir string
}

func newFixture(t *testing.T) fixture {
	f := fixture{T: t, dir: t.TempDir()}
	db, err := engine.Open("", &engine.Options{Files: engine.Files{Dir: f.dir}})
	f.must(err)
	t.Cleanup(func() { f.must(db.Close()) })
	f.db = db
	var triples strings.Builder
	for i := range 60 {
		father, child, trade := person("father", i), person("child", i), fmt.Sprint("trade:", markup, i%6)
		fmt.Fprintf(&triples, "%s\tfather%s\t%s\n", child, markup, father)
		fmt.Fprintf(&triples, "%s\ttrade\t%s\n%s\ttrade\t%s\n", father, trade, child, trade)
		fmt.Fprintf(&triples, "%s\tknows\t%s\n%[1]s\tknows\t%[3]s\n", child, person("child", (i+6)%60), person("child", (i+18)%60))
	}
	_, err = db.Load(t.Context(), strings.NewReader(triples.String()), "")
	f.must(err)
	return f
}

func person(role string, i int) string { return fmt.Sprint("person:", role, i, markup) }

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// export runs statements and returns the file that they wrote.
func (f fixture) export(file, statements string, args ...any) string {
	f.Helper()
	_, err := f.db.Exec(f.Context(), statements, args...)
	f.must(err)
	data, err := os.ReadFile(filepath.Join(f.dir, file))
	f.must(err)
	return string(data)
}

func (f fixture) report(definition string) string {
	f.Helper()
	return f.export("report.html", fmt.Sprintf("CREATE OR REPLACE MODEL %s USING %s; EXPORT MODEL %[1]s TO 'report.html' WITH (overwrite = true)",
		query.QuoteName(markup), definition))
}

func (f fixture) wantAll(text string, parts ...string) {
	f.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			f.Errorf("%q is missing from the page for %s", part, regexp.MustCompile(`USING [^<]*|digraph`).FindString(text))
		}
	}
}

var pages = map[string][]string{
	"PRA FOR trade WITH (depth = 2)":                    {`class="chain"`, `class="arrow back"`, `class="calibration"`, "<circle", "person:father"},
	"RWR FOR trade":                                     {"Given the source", "Given the target"},
	"BLOCKLDA FOR knows FROM (trade) WITH (topics = 6)": {`id="blocks"`, `id="links"`, `id="likelihood"`, "Topic 6", "<h4>trade</h4>", "from 6 to 6"},
	"BLOCKLDA FROM (trade) WITH (topics = 2)":           {`id="likelihood"`, "Topic 2"},
}

func TestPagesAreWholeEscapedAndSelfContained(t *testing.T) {
	f := newFixture(t)
	forbidden := regexp.MustCompile(`<marquee|<script|<link|\bsrc=|url\(|href="[^#]|https?:|NaN|\bInf\b|ZgotmplZ`)
	for definition, parts := range pages {
		page := f.report(definition)
		f.wantAll(page, parts...)
		f.wantAll(html.UnescapeString(page), "<h1>"+markup+"</h1>")
		if found := forbidden.FindString(page); found != "" {
			t.Errorf("the page for %s holds %q", definition, found)
		}
	}
}

func TestChromiumShowsNamesAsText(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil || testing.Short() {
		t.Skip("needs chromium on PATH, and a full run")
	}
	f := newFixture(t)
	for _, definition := range []string{"PRA FOR trade WITH (depth = 2)", "BLOCKLDA FOR knows FROM (trade) WITH (topics = 6)"} {
		f.report(definition)
		args := []string{
			"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
			"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(), "--dump-dom",
		}
		if os.Geteuid() == 0 {
			args = append(args, "--no-sandbox") // Chromium does not start as root with it
		}
		dom, err := exec.CommandContext(t.Context(), chromium, append(args, filepath.Join(f.dir, "report.html"))...).Output()
		f.must(err)
		f.wantAll(string(dom), pages[definition]...)
		f.wantAll(string(dom), `<h1>&lt;/b&gt;&lt;/svg&gt;&lt;marquee&gt;"A&amp;amp;B" \N&lt;/marquee&gt;</h1>`)
	}
}

func TestPageOutlivesWhatItsModelRead(t *testing.T) {
	f := newFixture(t)
	page := f.export("topics.html", `CREATE MODEL paths USING PRA FOR trade, knows WITH (depth = 2);
		CREATE MODEL topics USING BLOCKLDA FOR knows FROM (trade) WITH (topics = 3);
		DROP RELATION knows; DELETE NODE $1;
		EXPORT MODEL paths TO 'paths.html'; EXPORT MODEL topics TO 'topics.html'`, person("child", 7))
	f.wantAll(page, "stale", "Topic 3")
	if strings.Contains(page, "child7&") {
		t.Error("the page lists a deleted node")
	}
}

func TestPagesShowLabels(t *testing.T) {
	f := newFixture(t)
	_, err := f.db.Exec(t.Context(), `CREATE RELATION name(_, text) LABEL; INSERT name(:trade, occupation);
		INSERT name(?p, Somebody) WHERE ?p IS person`)
	f.must(err)
	f.wantAll(f.report("PRA FOR trade"), "occupation (trade)", "/occupation", "Somebody")
	f.wantAll(f.report("BLOCKLDA FOR knows WITH (topics = 3)"), "Somebody")
}

func TestManyTopicsMakeABoundedPage(t *testing.T) {
	f := newFixture(t)
	page := f.report("BLOCKLDA FOR knows WITH (topics = 300, sweeps = 2)")
	f.wantAll(page, "The 100 smallest topics are left out", `viewBox="0 0 140 140"`)
	if len(page) > 1<<20 {
		t.Errorf("the page has %d bytes", len(page))
	}
}

func TestRefusalsWriteNothing(t *testing.T) {
	f := newFixture(t)
	f.export("kept.html", "CREATE MODEL m USING RWR FOR trade; EXPORT MODEL m TO 'kept.html'")
	for statement, want := range map[string]error{
		"EXPORT MODEL n TO 'a.html'":                        engine.ErrNotFound,
		"EXPORT MODEL m TO 'a.html' WITH (overwite = true)": engine.ErrNotFound,
		"EXPORT MODEL m TO 'a.csv'":                         engine.ErrInvalid,
		"EXPORT MODEL m TO 'kept.html'":                     engine.ErrExists,
		"EXPORT (FIND t WHERE trade(_, t)) TO 'a.dot'":      engine.ErrInvalid,
	} {
		if _, err := f.db.Exec(t.Context(), statement); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", statement, err, want)
		}
	}
	if files, _ := os.ReadDir(f.dir); len(files) != 1 {
		t.Errorf("the folder holds %v", files)
	}
}

func TestDrawings(t *testing.T) {
	f := newFixture(t)
	child, trade := person("child", 1), "trade:"+markup+"1"
	why := f.export("why.dot", "EXPORT (WHY trade($1, $2) USING PRA WITH (depth = 2)) TO 'why.dot'", child, trade)
	f.wantAll(why, `n0 -> n1 [label="trade?", style=dashed`, `label="person:father1`)
	path := f.export("path.dot", "EXPORT (PATH FROM $1 TO $2) TO 'path.dot'", trade, child)
	f.wantAll(path, `n0 -> n1 [label="trade"`, "dir=back")

	dot, err := exec.LookPath("dot")
	if err != nil {
		t.Skip("needs Graphviz's dot on PATH")
	}
	for _, file := range []string{"why.dot", "path.dot"} {
		svg, err := exec.CommandContext(t.Context(), dot, "-Tsvg", filepath.Join(f.dir, file)).Output()
		f.must(err)
		f.wantAll(html.UnescapeString(string(svg)), ">"+child+"</text>")
	}
}
