package load

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kgdb/kgdb/engine/internal/formats"
	"github.com/kgdb/kgdb/engine/internal/formats/clauses"
	"github.com/kgdb/kgdb/engine/internal/formats/layout"
	"github.com/kgdb/kgdb/engine/internal/options"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/words"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
)

var (
	tokensOption  = models.Option{Name: "tokens", Kind: models.ChoiceOption, Choices: []string{"words", "whitespace"}}
	phrasesOption = models.Option{Name: "phrases", Kind: models.BoolOption}
	replaceOption = models.Option{Name: "replace", Kind: models.BoolOption}
	joinOption    = models.Option{Name: "join", Kind: models.BoolOption}

	edgeOptions = append(clauses.EdgeOptions(), "properties")
	// recordOptions apply to all records, and fieldOptions to those that are not just prose.
	recordOptions = []string{"stopwords", "tokens", "phrases", "replace"}
	fieldOptions  = []string{"id", "fields", "lists", "list_separator", "position", "text"}
)

// ReadingOptions names the options that say how to read a file of triples.
func ReadingOptions() []string { return slices.Concat(clauses.TableOptions(), clauses.EdgeOptions()) }

// readOptions reads all that the statement says about its file.
func (l *loading) readOptions() (err error) {
	env := l.env
	with := l.statement.With
	o := &l.options
	if err := options.Check(with, slices.Concat(clauses.TableOptions(), edgeOptions, recordOptions, fieldOptions, []string{joinOption.Name})...); err != nil {
		return err
	}
	if *o, err = l.statement.Options(env); err != nil {
		return err
	}
	if l.statement.As.Given() {
		o.Purpose = layout.AsRecords
	}
	settings, err := options.Pick(env, with, phrasesOption, replaceOption, joinOption)
	if err != nil {
		return err
	}
	l.phrases = settings.Bool(phrasesOption)
	l.replace = settings.Bool(replaceOption)
	l.join = clauses.Switch(settings, joinOption)
	for _, option := range with {
		switch records := &o.Records; option.Name {
		case "properties":
			o.Properties, err = fields(env, option)
		case "id":
			o.ID, err = options.Text(env, option)
		case "fields":
			records.Fields, err = fields(env, option)
		case "lists":
			records.Lists, err = options.Texts(env, option)
		case "list_separator":
			records.ListSeparator, err = options.Text(env, option)
		case "position":
			records.Position, err = options.Text(env, option)
		case "text":
			records.Text, err = options.Texts(env, option)
			records.Text = append([]string{}, records.Text...) // text = () is not the default
		}
		if err != nil {
			return err
		}
	}
	o.Records.Words, err = wordRules(env, with)
	return err
}

// checkOptions refuses those that the rows, being edges or records, would ignore.
func (l *loading) checkOptions() error {
	format := l.file.Format()
	for _, option := range l.statement.With {
		isForFields := slices.Contains(fieldOptions, option.Name)
		switch {
		case l.record == "" && (isForFields || slices.Contains(recordOptions, option.Name)):
			return value.Errorf(value.ErrInvalid, option.Pos, "%s applies only to records", option.Name).WithHint("add AS and the records' type")
		case l.record != "" && slices.Contains(edgeOptions, option.Name):
			return value.Errorf(value.ErrInvalid, option.Pos, "%s applies only to edges, and these rows are records", option.Name)
		case isForFields && (format == formats.Lines || format == formats.Text):
			return value.Errorf(value.ErrInvalid, option.Pos, "%s does not apply to the format %s, which has no fields", option.Name, format)
		}
	}
	return nil
}

// fields reads a list such as (year, authors AS author).
func fields(env *stmt.Env, option query.Option) ([]layout.Field, error) {
	chosen := []layout.Field{}
	for _, item := range option.Items {
		as := item.As.Text
		item.As = query.Name{}
		names, err := options.Texts(env, query.Option{Name: option.Name, Items: []query.Item{item}})
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if slices.ContainsFunc(chosen, func(f layout.Field) bool { return strings.EqualFold(f.Name, name) }) {
				return nil, value.Errorf(value.ErrInvalid, item.Pos, "the field %s is listed twice", query.QuoteName(name))
			}
			chosen = append(chosen, layout.Field{Name: name, As: cmp.Or(as, name)})
		}
	}
	return chosen, nil
}

func wordRules(env *stmt.Env, with []query.Option) (rules words.Rules, err error) {
	settings, err := options.Pick(env, with, tokensOption)
	if err != nil {
		return rules, err
	}
	rules.Whitespace = settings.Choice(tokensOption) == "whitespace"
	option := options.Find(with, "stopwords")
	if option == nil {
		rules.AddStopWords(words.EnglishText)
		return rules, nil
	}
	lists, err := options.Texts(env, *option)
	for i := 0; i < len(lists) && err == nil; i++ {
		var text string
		text, err = stopWords(env, lists[i], option.Pos)
		rules.AddStopWords(text)
	}
	return rules, err
}

// stopWords returns the text of a list that has a name, or else of a file.
func stopWords(env *stmt.Env, name string, at query.Position) (string, error) {
	const mostBytes = 1 << 20
	switch strings.ToLower(name) {
	case "none":
		return "", nil
	case "english":
		return words.EnglishText, nil
	}
	file, err := env.Files.Open(env.Ctx, name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, mostBytes+1))
	if err == nil && (len(text) > mostBytes || !utf8.Valid(text)) {
		return "", value.Errorf(value.ErrBadInput, at, "a file of stop words must be UTF-8 text of at most 1 MiB")
	}
	return string(text), err
}
