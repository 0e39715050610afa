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
	"BLOCKLDA FOR knows FROM (trade) WITH (topics = 6)": {`id="blocks"`, `id="links"`, `id="inferred"`, `id="likelihood"`, "from 6 to 6"},
	"BLOCKLDA FROM (trade) WITH (topics = 2)":           {`id="likelihood"`, `id="map"`},
	"MMSB FOR knows WITH (topics = 3)":                  {`id="blocks"`, `id="inferred"`},
}

func TestPagesAreWholeEscapedAndSelfContained(t *testing.T) {
	f := newFixture(t)
	forbidden := regexp.MustCompile(`<marquee|<link|\bsrc=|url\(|href="[^#]|https?:|NaN|\bInf\b|ZgotmplZ`)
	for definition, parts := range pages {
		page := f.report(definition)
		f.wantAll(page, parts...)
		f.wantAll(html.UnescapeString(page), "<h1>"+markup+"</h1>")
		if found := forbidden.FindString(page); found != "" {
			t.Errorf("the page for %s holds %q", definition, found)
		}
	}
}

// browse returns a page's document after Chromium has run its scripts.
func (f fixture) browse(page string) string {
	f.Helper()
	chromium, err := exec.LookPath("chromium")
	if err != nil || testing.Short() {
		f.Skip("needs chromium on PATH, and a full run")
	}
	file := filepath.Join(f.dir, "browsed.html")
	f.must(os.WriteFile(file, []byte(page), 0o600))
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + f.TempDir(), "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium does not start as root with it
	}
	dom, err := exec.CommandContext(f.Context(), chromium, append(args, file)...).Output()
	f.must(err)
	return regexp.MustCompile(`(?s)<script.*?</script>`).ReplaceAllString(string(dom), "")
}

func TestChromiumShowsNamesAsText(t *testing.T) {
	const escaped = `&lt;/b&gt;&lt;/svg&gt;&lt;marquee&gt;"A&amp;amp;B" \N&lt;/marquee&gt;`
	f := newFixture(t)
	rules := "PRA FOR trade WITH (depth = 2)"
	f.wantAll(f.browse(f.report(rules)), append(pages[rules], "<h1>"+escaped+"</h1>")...)

	f.report("BLOCKLDA FOR knows FROM (trade) WITH (topics = 6)")
	dom := f.browse(f.export("named.html", fmt.Sprintf("RENAME TOPIC 1 TO $1; EXPORT MODEL %s TO 'named.html'", query.QuoteName(markup)), "</script>"+markup))
	f.wantAll(dom, "<h3>1. &lt;/script&gt;"+escaped, "Topic 6", "<h4>trade</h4>", "<span>"+escaped, "Best documents")
}

func TestExplorerAnswersItsControls(t *testing.T) {
	f := newFixture(t)
	var notes strings.Builder
	for i := range 40 {
		text := "loaf loaf loaf crust"
		if i%4 > i/10 {
			text = "broth broth broth leek"
		}
		fmt.Fprintf(&notes, `{"id": "n%d", "title": "On\n\n%s %[1]d", "year": %[3]d, "text": "good good good good good %[4]s"}`+"\n", i, text[:5], 2020+i/10, text)
	}
	_, err := f.db.Load(t.Context(), strings.NewReader(notes.String()), "FORMAT jsonl AS note")
	f.must(err)
	page := f.report("BLOCKLDA FROM (word) WITH (topics = 2, alpha = 0.01)")
	// The page's policy would refuse the test's script.
	page = regexp.MustCompile(`<meta http-equiv[^>]*>`).ReplaceAllString(page, "")
	dom := f.browse(strings.Replace(page, "</body>", `<script>
		const say = id => document.body.append("[" + document.querySelector(id).textContent + "]");
		const type = (id, text) => { byId(id).value = text; byId(id).dispatchEvent(new Event("input")); };
		type("lambda", 1); say("#detail li span");
		type("lambda", 0.3); say("#detail li span");
		type("search", "LEEK"); say("#found"); say("#detail li span"); say("#timeline circle:last-of-type");
		type("search", ""); document.querySelector("#map g").dispatchEvent(new Event("click")); say("#detail li span");
	</script></body>`, 1))
	want := regexp.MustCompile(`^\[good]\[loaf]\[1 of 2 topics]\[broth]\[2023: 0\.\d% of 10 documents]\[loaf]$`)
	if got := regexp.MustCompile(`\[.*\]`).FindAllString(dom, -1); !want.MatchString(got[len(got)-1]) {
		t.Errorf("the controls gave %s, want %s", got[len(got)-1], want)
	}
	f.wantAll(dom, "Prevalence by year", ">On loaf ")
}

func TestPageOutlivesWhatItsModelRead(t *testing.T) {
	f := newFixture(t)
	page := f.export("topics.html", `CREATE MODEL paths USING PRA FOR trade, knows WITH (depth = 2);
		CREATE MODEL topics USING BLOCKLDA FOR knows FROM (trade) WITH (topics = 3);
		DROP RELATION knows; DELETE NODE $1;
		EXPORT MODEL paths TO 'paths.html'; EXPORT MODEL topics TO 'topics.html'`, person("child", 7))
	f.wantAll(page, "stale", `id="map"`, "child8")
	if strings.Contains(page, `child7\u003c`) {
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
	f.wantAll(page, "The last 100 topics are left out", `viewBox="0 0 140 140"`)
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
