package load

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/kgdb/kgdb/engine/internal/formats"
	"github.com/kgdb/kgdb/engine/internal/options"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/words"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
)

var (
	headerOption    = models.Option{Name: "header", Kind: models.BoolOption}
	skipOption      = models.Option{Name: "skip", Kind: models.IntegerOption, Max: math.MaxInt32}
	minWeightOption = models.Option{Name: "min_weight", Kind: models.NumberOption, Max: math.MaxFloat64}
	tokensOption    = models.Option{Name: "tokens", Kind: models.ChoiceOption, Choices: []string{"words", "whitespace"}}
	onErrorOption   = models.Option{Name: "on_error", Kind: models.ChoiceOption, Choices: []string{"stop", "skip"}}

	formatNames   = []string{"tsv", "csv", "jsonl", "nt", "nq", "nell", "lines"}
	recordOptions = []string{"id", "fields", "lists", "text", "stopwords", "tokens"}
	// proseOptions are those of recordOptions that also apply to lines.
	proseOptions = []string{"stopwords", "tokens"}
)

// ReadingOptions names the options that say how to read a file of triples.
func ReadingOptions() []string {
	return []string{headerOption.Name, skipOption.Name, "delimiter", "encoding", minWeightOption.Name, onErrorOption.Name}
}

// readingOptions picks FORMAT and the options of ReadingOptions.
func readingOptions(env *stmt.Env, format query.Name, with []query.Option) (o formats.Options, err error) {
	if o.Format = formats.Format(strings.ToLower(format.Text)); format.Given() && !slices.Contains(formatNames, string(o.Format)) {
		return o, value.Errorf(value.ErrNotFound, format.Pos, "unknown format %s", query.QuoteName(format.Text)).
			WithHint("choose from %s", phrase.Or(formatNames))
	}
	settings, err := options.Pick(env, with, headerOption, skipOption, minWeightOption, onErrorOption)
	if err != nil {
		return o, err
	}
	o.Skip, o.MinWeight, o.SkipErrors = settings.Int(skipOption), settings.Number(minWeightOption), settings.Choice(onErrorOption) == "skip"
	if settings.Bool(headerOption) {
		o.Header = formats.WithHeader
	} else if settings.Has(headerOption) {
		o.Header = formats.WithoutHeader
	}
	for _, option := range with {
		switch option.Name {
		case "delimiter":
			err = cmp.Or(err, setDelimiter(env, option, &o))
		case "encoding":
			err = cmp.Or(err, setEncoding(env, option, &o))
		}
	}
	return o, err
}

func setDelimiter(env *stmt.Env, option query.Option, o *formats.Options) error {
	text, err := options.Text(env, option)
	if err != nil {
		return err
	}
	if text == `\t` || strings.EqualFold(text, "tab") {
		text = "\t"
	}
	if len(text) != 1 || strings.ContainsAny(text, "\"\r\n\x00") {
		return value.Errorf(value.ErrInvalid, option.Items[0].Pos, "delimiter must be tab or one ASCII character, other than a quote or a line's end")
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

// statementOptions reads all that a LOAD says about its file.
func statementOptions(env *stmt.Env, s *query.Load) (o formats.Options, err error) {
	if err := options.Check(s.With, slices.Concat(ReadingOptions(), recordOptions)...); err != nil {
		return o, err
	}
	if o, err = readingOptions(env, s.Format, s.With); err != nil {
		return o, err
	}
	if s.Into != nil {
		o.Into = s.Into.Name.Text
	}
	isRecords := s.As.Given() || o.Format == formats.Lines
	for _, option := range s.With {
		switch forRecords := slices.Contains(recordOptions, option.Name); {
		case forRecords && !isRecords:
			return o, value.Errorf(value.ErrInvalid, option.Pos, "%s applies only to records", option.Name).WithHint("add AS and the records' type")
		case isRecords && option.Name == minWeightOption.Name:
			return o, value.Errorf(value.ErrInvalid, option.Pos, "min_weight does not apply to records, which have no weights")
		case forRecords && o.Format == formats.Lines && !slices.Contains(proseOptions, option.Name):
			return o, value.Errorf(value.ErrInvalid, option.Pos, "%s does not apply to lines, which have no fields", option.Name)
		}
	}
	if isRecords {
		o.Records, err = records(env, s.With)
	}
	return o, err
}

func records(env *stmt.Env, with []query.Option) (r *formats.Records, err error) {
	r = new(formats.Records)
	if r.Words, err = wordRules(env, with); err != nil {
		return nil, err
	}
	for _, option := range with {
		switch option.Name {
		case "id":
			r.ID, err = options.Text(env, option)
		case "fields":
			r.Fields, err = fields(env, option)
		case "lists":
			r.Lists, err = options.Texts(env, option)
		case "text":
			r.Text, err = options.Texts(env, option)
			r.Text = append([]string{}, r.Text...) // text = () is not the default
		}
		if err != nil {
			return nil, err
		}
	}
	return r, nil
}

func fields(env *stmt.Env, option query.Option) ([]formats.Field, error) {
	chosen := []formats.Field{}
	for _, item := range option.Items {
		relation := item.As.Text
		item.As = query.Name{}
		names, err := options.Texts(env, query.Option{Name: option.Name, Items: []query.Item{item}})
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if slices.ContainsFunc(chosen, func(f formats.Field) bool { return strings.EqualFold(f.Name, name) }) {
				return nil, value.Errorf(value.ErrInvalid, item.Pos, "the field %s is listed twice", query.QuoteName(name))
			}
			chosen = append(chosen, formats.Field{Name: name, Relation: cmp.Or(relation, name)})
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
