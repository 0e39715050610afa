// Package clauses stands between a statement that reads files and package
// formats. It turns FORMAT and WITH into options, and writes the statement out
// again with changes, so that a hint can offer one that is ready to run.
package clauses

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/kgdb/kgdb/engine/internal/formats"
	"github.com/kgdb/kgdb/engine/internal/formats/layout"
	"github.com/kgdb/kgdb/engine/internal/formats/rdf"
	"github.com/kgdb/kgdb/engine/internal/formats/rows"
	"github.com/kgdb/kgdb/engine/internal/options"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
)

var (
	headerOption    = models.Option{Name: "header", Kind: models.BoolOption}
	quotedOption    = models.Option{Name: "quoted", Kind: models.BoolOption}
	skipOption      = models.Option{Name: "skip", Kind: models.IntegerOption, Max: math.MaxInt32}
	minWeightOption = models.Option{Name: "min_weight", Kind: models.NumberOption, Max: math.MaxFloat64}
	onErrorOption   = models.Option{Name: "on_error", Kind: models.ChoiceOption, Choices: []string{"stop", "skip"}}
)

// TableOptions names those that say how to read any file.
func TableOptions() []string {
	return []string{"header", "skip", "delimiter", "quoted", "comment", "columns", "null", "encoding", "sheet", "base", "on_error"}
}

// EdgeOptions names those that make edges of its rows.
func EdgeOptions() []string { return []string{"source", "relation", "target", "weight", "min_weight"} }

// Statement is the parts of one that say how to read a file.
type Statement struct {
	// Keyword is LOAD or READ. It is empty for a statement of which a hint gives only FORMAT and WITH.
	Keyword    string
	File       query.Term
	Format, As query.Name
	Into       *query.Declaration
	With       []query.Option
}

// Options reads FORMAT, INTO, and those options that TableOptions and EdgeOptions name.
func (s Statement) Options(env *stmt.Env) (o formats.Options, err error) {
	o = formats.Options{Added: env.Formats, Restate: s.Restate}
	if o.Format, err = s.format(); err != nil {
		return o, err
	}
	if s.Into != nil {
		o.Into = s.Into.Name.Text
		o.IntoTypes = [2]string{s.Into.Source.Text, s.Into.Target.Text}
	}
	settings, err := options.Pick(env, s.With, headerOption, quotedOption, skipOption, minWeightOption, onErrorOption)
	if err != nil {
		return o, err
	}
	o.Header = Switch(settings, headerOption)
	o.Quoted = Switch(settings, quotedOption)
	o.Skip = settings.Int(skipOption)
	o.MinWeight = settings.Number(minWeightOption)
	o.SkipErrors = settings.Choice(onErrorOption) == "skip"
	for _, option := range s.With {
		if err := set(env, option, &o); err != nil {
			return o, err
		}
	}
	return o, nil
}

// Switch returns a truth value that may not have been given.
func Switch(settings models.Settings, option models.Option) layout.Switch {
	switch {
	case !settings.Has(option):
		return layout.Detect
	case settings.Bool(option):
		return layout.On
	}
	return layout.Off
}

func (s Statement) format() (formats.Format, error) {
	format := formats.Format(strings.ToLower(s.Format.Text))
	if !s.Format.Given() || slices.Contains(formats.All, format) {
		return format, nil
	}
	var names []string
	for _, known := range formats.All {
		names = append(names, string(known))
	}
	return "", value.Errorf(value.ErrNotFound, s.Format.Pos, "unknown format %s", query.QuoteName(s.Format.Text)).WithHint("choose from %s", phrase.Or(names))
}

func set(env *stmt.Env, option query.Option, o *formats.Options) (err error) {
	refuse := func(message string) error {
		return cmp.Or[error](err, value.Errorf(value.ErrInvalid, option.Pos, "%s", message))
	}
	switch option.Name {
	case "delimiter":
		return setDelimiter(env, option, o)
	case "encoding":
		return setEncoding(env, option, o)
	case "sheet":
		o.Sheet, err = options.Text(env, option)
	case "null":
		o.Nulls, err = options.Texts(env, option)
	case "columns":
		if o.Columns, err = options.Texts(env, option); len(o.Columns) == 0 || len(o.Columns) > rows.MaxColumns {
			return refuse(fmt.Sprintf("columns takes from 1 to %d names", rows.MaxColumns))
		}
	case "base":
		if o.Base, err = options.Text(env, option); !rdf.IsAbsolute(o.Base) {
			return refuse("base must be a whole IRI, such as 'http://example.org/'")
		}
	case "comment":
		var marker string
		if marker, err = options.Text(env, option); strings.EqualFold(marker, layout.None) {
			marker = ""
		}
		o.Comment = &marker
	}
	for role := range layout.Direction {
		if option.Name != role.String() {
			continue
		}
		if o.Chosen[role], err = options.Text(env, option); strings.EqualFold(o.Chosen[role], layout.None) {
			o.Chosen[role] = layout.None
		}
		switch chosen := o.Chosen[role]; {
		case chosen == "" || chosen == layout.None && (role == layout.Source || role == layout.Target):
			return refuse(option.Name + " takes a column's name, or its number from 1")
		case role == layout.Relation && chosen != layout.None && o.Into != "":
			return refuse("INTO and the option relation both give the relation")
		}
	}
	return err
}

func setDelimiter(env *stmt.Env, option query.Option, o *formats.Options) error {
	text, err := options.Text(env, option)
	if err != nil {
		return err
	}
	if text == `\t` || strings.EqualFold(text, "tab") {
		text = "\t"
	}
	if o.Doubled = len(text) == 2 && text[0] == text[1] && text[0] != ' '; o.Doubled {
		text = text[:1]
	}
	if len(text) != 1 || strings.ContainsAny(text, "\"\r\n\x00") {
		return value.Errorf(value.ErrInvalid, option.Items[0].Pos, "delimiter must be tab or one ASCII character, which may be doubled, other than a quote or a line's end")
	}
	o.Delimiter = text[0]
	return nil
}

// setEncoding knows Unicode and the encodings of one byte. The tables of the others
// would slow the start of every process.
func setEncoding(env *stmt.Env, option query.Option, o *formats.Options) error {
	name, err := options.Text(env, option)
	if err != nil {
		return err
	}
	plain := strings.NewReplacer("-", "", "_", "", " ", "", "ibm code page", "cp", "windows code page", "cp", "windows", "cp").Replace
	known := map[string]encoding.Encoding{
		"utf8":    nil, // whose decoder would hide bad bytes
		"utf16":   unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"utf16le": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"utf16be": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		"latin1":  charmap.ISO8859_1,
	}
	for _, e := range charmap.All {
		known[plain(strings.ToLower(fmt.Sprint(e)))] = e
	}
	var found bool
	if o.Encoding, found = known[plain(strings.ToLower(name))]; !found {
		return value.Errorf(value.ErrNotFound, option.Items[0].Pos, "unknown encoding %s", query.QuoteNode(name)).
			WithHint("use utf-16le, utf-16be or an encoding of one byte, such as latin1, windows-1252 or iso-8859-2; iconv converts the others")
	}
	return nil
}

// Open opens the files. It points errors at their name.
func (s Statement) Open(ctx context.Context, env *stmt.Env, o formats.Options) (*formats.Reader, error) {
	name, err := env.Text(s.File)
	if err != nil {
		return nil, err
	}
	reader, err := formats.Open(ctx, env.Files, name, o, env.Reserve)
	return reader, value.At(s.File.Pos, err)
}

// Read passes on the rows of the files, and gives the report's notices.
func (s Statement) Read(env *stmt.Env, reader *formats.Reader, sink formats.Sink) error {
	report, err := reader.Read(formats.Consumer{Threads: 1, Progress: env.Report, NewSink: func(int, int) formats.Sink { return sink }})
	for _, notice := range report.Notices {
		env.Notice("%s", notice)
	}
	return value.At(s.File.Pos, err)
}

// Restate writes the statement with some clauses changed. It returns "" if the statement cannot have them.
func (s Statement) Restate(changes []rows.Clause) string {
	clauses := s.clauses()
	for _, change := range changes {
		if (change.Name == "INTO" || change.Name == "AS") && s.Keyword != "LOAD" {
			return ""
		}
		clauses = slices.DeleteFunc(clauses, func(c rows.Clause) bool {
			return c.Name == change.Name || c.Name == "INTO" && change.Name == "AS"
		})
		if change.Value != "" {
			clauses = append(clauses, change)
		}
	}
	var words, with []string
	if s.Keyword != "" {
		words = []string{s.Keyword, termText(s.File)}
	}
	for _, keyword := range []string{"FORMAT", "INTO", "AS"} {
		if at := slices.IndexFunc(clauses, func(c rows.Clause) bool { return c.Name == keyword }); at >= 0 {
			words = append(words, keyword, clauses[at].Value)
			clauses = slices.Delete(clauses, at, at+1)
		}
	}
	for _, option := range clauses {
		with = append(with, option.Name+" = "+option.Value)
	}
	if with != nil {
		words = append(words, "WITH ("+strings.Join(with, ", ")+")")
	}
	return strings.Join(words, " ")
}

func (s Statement) clauses() (clauses []rows.Clause) {
	add := func(name, text string) { clauses = append(clauses, rows.Clause{Name: name, Value: text}) }
	if s.Format.Given() {
		add("FORMAT", s.Format.Text)
	}
	if s.Into != nil {
		add("INTO", declarationText(*s.Into))
	}
	if s.As.Given() {
		add("AS", query.QuoteName(s.As.Text))
	}
	for _, option := range s.With {
		var items []string
		for _, item := range option.Items {
			text := termText(item.Term)
			if !item.Term.Given() {
				text = item.Path.String()
			}
			if item.As.Given() {
				text += " AS " + query.QuoteName(item.As.Text)
			}
			items = append(items, text)
		}
		if text := strings.Join(items, ", "); option.List {
			add(option.Name, "("+text+")")
		} else {
			add(option.Name, text)
		}
	}
	return clauses
}

func termText(t query.Term) string {
	if t.Kind == query.Literal && t.Quoted {
		return "'" + strings.ReplaceAll(t.Text, "'", "''") + "'"
	}
	return t.String()
}

func declarationText(d query.Declaration) string {
	text := query.QuoteName(d.Name.Text)
	if d.Source.Given() || d.Target.Given() {
		text += "(" + cmp.Or(d.Source.Text, "_") + ", " + cmp.Or(d.Target.Text, "_") + ")"
	}
	if d.Symmetric {
		text += " SYMMETRIC"
	}
	if d.Label {
		text += " LABEL"
	}
	return text
}
