package engine_test

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kgdb/kgdb/engine"
)

var fencedBlock = regexp.MustCompile("(?ms)^```([^\n]*)\n(.*?)^```$")

// eachPage runs check on the README, the changelog and each page of the manual.
func eachPage(t *testing.T, check func(t *testing.T, path, text string)) {
	pages, err := filepath.Glob("../docs/*.md")
	must(t, err)
	for _, path := range append(pages, "../README.md", "../CHANGELOG.md") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(path)
			must(t, err)
			check(t, path, string(text))
		})
	}
}

func blocks(page, language string) (found []string) {
	for _, match := range fencedBlock.FindAllStringSubmatch(page, -1) {
		if match[1] == language {
			found = append(found, match[2])
		}
	}
	return found
}

func runBlocks(t *testing.T, db *engine.DB, texts []string) {
	conn := db.Conn()
	defer conn.Close()
	for _, text := range texts {
		if _, err := conn.Exec(t.Context(), text); err != nil {
			t.Fatalf("%s\n%v", text, err)
		}
	}
}

// TestDocs runs each page's sql blocks in order, on the demo's sample.
func TestDocs(t *testing.T) {
	skipIfShort(t)
	eachPage(t, func(t *testing.T, _, page string) {
		dir := t.TempDir()
		must(t, os.CopyFS(dir, os.DirFS("../testdata/docs")))
		db := open(t, &engine.Options{Files: engine.Files{Dir: dir}})
		loadDemo(t, db)
		runBlocks(t, db, blocks(page, "sql"))
	})
}

// TestDocsOnRealData runs the blocks marked "sql real" on an empty database,
// in a directory of links to the data sets.
func TestDocsOnRealData(t *testing.T) {
	data := os.Getenv("KGDB_DATA")
	if data == "" {
		t.Skip("KGDB_DATA is not set")
	}
	sets, err := filepath.Glob(filepath.Join(data, "*"))
	must(t, err)
	eachPage(t, func(t *testing.T, _, page string) {
		dir := t.TempDir()
		for _, set := range sets {
			must(t, os.Symlink(set, filepath.Join(dir, filepath.Base(set))))
		}
		runBlocks(t, open(t, &engine.Options{Files: engine.Files{Dir: dir, Anywhere: true}}), blocks(page, "sql real"))
	})
}

// TestDocsQuoteRunnableGo checks that each go block is an excerpt of the
// examples that go test runs.
func TestDocsQuoteRunnableGo(t *testing.T) {
	var examples []byte
	for _, path := range []string{"example_test.go", "sqldriver/driver_test.go", "server/example_test.go", "parquet/example_test.go"} {
		source, err := os.ReadFile(path)
		must(t, err)
		examples = append(examples, source...)
	}
	squeeze := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	eachPage(t, func(t *testing.T, _, page string) {
		for _, code := range blocks(page, "go") {
			if !strings.Contains(squeeze(string(examples)), squeeze(code)) {
				t.Errorf("no example holds this code:\n%s", code)
			}
		}
	})
}

var (
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

// hasAnchor reports whether a heading of the page has this anchor on GitHub.
func hasAnchor(page, anchor string) bool {
	return slices.ContainsFunc(heading.FindAllStringSubmatch(page, -1), func(match []string) bool {
		words := punctuation.ReplaceAllString(strings.ToLower(match[1]), "")
		return strings.ReplaceAll(words, " ", "-") == anchor
	})
}

func TestDocsLinkToHeadingsThatExist(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	eachPage(t, func(t *testing.T, path, page string) {
		for _, match := range link.FindAllStringSubmatch(fencedBlock.ReplaceAllString(page, ""), -1) {
			file := cmp.Or(match[1], filepath.Base(path))
			anchor := match[2]
			target, err := os.ReadFile(filepath.Join(filepath.Dir(path), file))
			if err != nil || anchor != "" && !hasAnchor(string(target), anchor) {
				t.Errorf("the link %s is broken", match[0])
			}
		}
	})
}

func TestReadmeShowsWhatTheDemoAnswers(t *testing.T) {
	skipIfShort(t)
	readme, err := os.ReadFile("../README.md")
	must(t, err)
	db := open(t, nil)
	loadDemo(t, db)
	best := strings.Split(run(t, db, askWriter)[0], "\t")
	firstTerm, _, _ := strings.Cut(strings.Split(run(t, db, askTopics)[0], "\t")[2], ",")
	for _, row := range []string{best[0] + ` +[\d.]+ +false +` + regexp.QuoteMeta(best[3]), `\d +[\d.]+ +` + firstTerm} {
		if !regexp.MustCompile("(?m)^" + row).Match(readme) {
			t.Errorf("the README has no row like %s", row)
		}
	}
}
