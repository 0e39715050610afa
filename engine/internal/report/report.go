// Package report draws pictures: a model as one self-contained web page, and
// the evidence of WHY and PATH for Graphviz.
//
// A page is one file that needs no network. Go computes everything and page.html
// lays it out; only the topic explorer is drawn in the browser, by explorer.js from
// JSON in the page. Stored text stays text in three ways: html/template escapes
// it, the script adds it only as text nodes, and the page's content security
// policy allows no script but that one, by its hash.
package report

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/options"
	"github.com/kgdb/kgdb/engine/internal/render"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/views"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/ranking"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
	//go:embed explorer.js
	explorerScript string
)

// Handlers lists the package's statements.
func Handlers(catalog *views.Catalog) []stmt.Handler {
	return []stmt.Handler{stmt.Handle(exporter{catalog}.exportModel)}
}

type exporter struct{ catalog *views.Catalog }

// page is all that page.html shows.
type page struct {
	Name, Method string
	Facts        []models.Fact
	Topics       *topicsPart
	Rules        *rulesPart
	Style        template.CSS
	Script       template.JS
	ScriptHash   string
}

func (e exporter) exportModel(env *stmt.Env, s *query.ExportModel) (value.Result, error) {
	settings, err := options.Parse(env, s.With, options.Overwrite)
	if err != nil {
		return value.Result{}, err
	}
	file, err := env.Text(s.File)
	if err != nil {
		return value.Result{}, err
	}
	switch strings.ToLower(filepath.Ext(file)) {
	case ".html", ".htm":
	case views.FileExtension:
		err = env.Files.Write(file, settings.Bool(options.Overwrite), func(f *os.File) error { return e.catalog.Export(env, s.Name, f) })
		return value.Result{Summary: fmt.Sprintf("exported model %s to %s", query.QuoteName(s.Name.Text), file)}, err
	default:
		return value.Result{}, value.Errorf(value.ErrInvalid, s.File.Pos, "a model is exported as a web page or as a model file").
			WithHint("name a file that ends in .html or %s", views.FileExtension)
	}
	err = env.Files.Write(file, settings.Bool(options.Overwrite), func(f *os.File) error {
		p, err := e.newPage(env, s.Name)
		if err != nil {
			return err
		}
		return p.write(f)
	})
	return value.Result{Summary: fmt.Sprintf("wrote a report on model %s to %s", query.QuoteName(s.Name.Text), file)}, err
}

func (e exporter) newPage(env *stmt.Env, name query.Name) (*page, error) {
	hash := sha256.Sum256([]byte(explorerScript))
	p := &page{Style: template.CSS(pageStyle), Script: template.JS(explorerScript), ScriptHash: base64.StdEncoding.EncodeToString(hash[:])}
	return p, env.Read(func(tx *storage.Tx) error {
		facts, err := e.catalog.Describe(env, tx, name)
		if err != nil {
			return err
		}
		p.Facts = headerFacts(facts)
		view, err := e.catalog.Stored(env, tx, name)
		if err != nil {
			return err
		}
		p.Name = label(view.Name)
		p.Method = view.Method.Name()
		if model, ok := ranking.Unwrap(view.Model).(models.TopicModel); ok {
			if p.Topics, err = describeTopics(env, tx, view, model); err != nil {
				return err
			}
		}
		if model, ok := view.Model.(*ranking.Model); ok {
			p.Rules, err = describeRules(env, tx, model)
		}
		return err
	})
}

// headerFacts keeps the rows of DESCRIBE MODEL that the title and the definition do not repeat.
func headerFacts(description []models.Fact) (facts []models.Fact) {
	const maxFacts = 40
	const maxRunes = 300
	for _, fact := range description[:min(len(description), maxFacts)] {
		switch name := fact.Name; name {
		case "name", "method", "target":
		case "changed":
			var share float64
			_, _ = fmt.Sscan(fact.Value, &share)
			facts = append(facts, models.Fact{Name: name, Value: fmt.Sprintf("%.1f%%", 100*share)})
		default:
			facts = append(facts, models.Fact{Name: name, Value: shorten(fact.Value, maxRunes)})
		}
	}
	return facts
}

// write parses the template at each use, so that no other statement pays for it.
func (p *page) write(w io.Writer) error {
	buffered := bufio.NewWriter(w)
	if err := template.Must(template.New("page").Parse(pageTemplate)).Execute(buffered, p); err != nil {
		return err
	}
	return buffered.Flush()
}

// label makes a stored name fit to be drawn.
func label(name string) string { return shorten(name, 80) }

// shorten cuts text to a number of runes and writes out its control characters.
func shorten(text string, runes int) string {
	for at := range text {
		runes--
		if runes < 0 {
			text = text[:at] + "…"
			break
		}
	}
	return render.EscapeControls(text)
}

// percent is the length of a bar for part, where the longest stands for most.
func percent(part, most float64) float64 {
	if most == 0 {
		return 0
	}
	return tenths(100 * part / most)
}
