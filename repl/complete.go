package repl

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/query"
)

// mostChoices is as many as fit on a screen.
const mostChoices = 40

// completer answers the Tab key.
type completer struct {
	ctx     context.Context
	session *Session

	mu sync.Mutex
	// earlier is the entry's finished lines.
	earlier string
	// edit is a completion that changes what was typed, by quoting it or by
	// mending its case. Readline can only append, so rewrite applies it.
	edit struct{ typed, replacement string }
}

func (c *completer) setEarlier(lines string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.earlier = lines
}

// Do implements readline.AutoCompleter.
func (c *completer) Do(line []rune, pos int) (endings [][]rune, typedLength int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	current := unmark(string(line[:pos]))
	typed, choices, more := c.choices(c.earlier + current)
	if len(choices) == 0 || !strings.HasSuffix(current, typed) {
		return nil, 0
	}
	if shared := sharedPrefix(choices); !more && !strings.HasPrefix(shared, typed) && len(shared) >= len(typed) {
		c.edit.typed, c.edit.replacement = typed, shared
		return nil, 0
	}
	for _, choice := range choices {
		if ending, extends := strings.CutPrefix(choice, typed); extends {
			endings = append(endings, []rune(ending))
		}
	}
	if more {
		// An empty choice stops readline from adding what only these few share.
		endings = append(endings, nil)
	}
	return endings, utf8.RuneCountInString(typed)
}

// rewrite applies the edit that Do has left, if any.
func (c *completer) rewrite(line []rune, pos int) (newLine []rune, newPos int, changed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	start, replacement := pos-utf8.RuneCountInString(c.edit.typed), []rune(c.edit.replacement)
	c.edit.typed, c.edit.replacement = "", ""
	return slices.Replace(line, start, pos, replacement...), start + len(replacement), len(replacement) > 0
}

func sharedPrefix(choices []string) string {
	shared := choices[0]
	for _, choice := range choices[1:] {
		for !strings.HasPrefix(choice, shared) {
			_, size := utf8.DecodeLastRuneInString(shared)
			shared = shared[:len(shared)-size]
		}
	}
	return shared
}

// choices returns the word that ends the entry, and what may replace it. more
// says that there are too many to list.
func (c *completer) choices(entry string) (typed string, choices []string, more bool) {
	var open query.Source
	for open = range query.Split(entry) {
	}
	if strings.HasPrefix(open.Text, ".") {
		typed, choices = commandChoices(open.Text)
	} else {
		if open.Complete {
			open.Text = ""
		}
		expected := query.Expect(open.Text)
		typed, choices = expected.Partial, append(keywordChoices(expected), c.nameChoices(expected)...)
	}
	more = len(choices) > mostChoices
	choices = slices.DeleteFunc(choices, func(choice string) bool { return engine.Printable(choice) != choice || len(choice) > 200 })
	return typed, choices[:min(len(choices), mostChoices)], more
}

func commandChoices(line string) (typed string, choices []string) {
	name, argument, hasArgument := strings.Cut(line, " ")
	switch {
	case !hasArgument:
		for _, c := range commands() {
			choices = append(choices, c.name+" ")
		}
		return name, startingWith(name, choices)
	case name == ".format":
		choices = Formats()
	case name == ".timer":
		choices = []string{"on", "off"}
	case name == ".read":
		choices = fileChoices(argument, "")
	case name == ".help":
		for _, entry := range helpEntries() {
			choices = append(choices, inCaseOf(argument, entry.name))
		}
	}
	return argument, startingWith(argument, choices)
}

// startingWith keeps the choices that start with prefix, in any case.
func startingWith(prefix string, choices []string) []string {
	return slices.DeleteFunc(choices, func(choice string) bool {
		return !strings.HasPrefix(strings.ToLower(choice), strings.ToLower(prefix))
	})
}

// inCaseOf returns a keyword in lower case for those who type so.
func inCaseOf(typed, keyword string) string {
	if typed != strings.ToUpper(typed) {
		return strings.ToLower(keyword)
	}
	return keyword
}

func keywordChoices(expected query.Expected) (choices []string) {
	for _, keyword := range expected.Keywords {
		choices = append(choices, inCaseOf(expected.Partial, keyword)+" ")
	}
	return startingWith(expected.Partial, choices)
}

func (c *completer) nameChoices(expected query.Expected) (choices []string) {
	switch prefix := expected.Prefix; expected.Slot {
	case query.RelationSlot:
		choices = c.catalogued(engine.RelationNames, prefix)
	case query.TypeSlot:
		choices = c.catalogued(engine.TypeNames, prefix)
	case query.ModelSlot:
		choices = append(c.catalogued(engine.MethodNames, prefix), c.catalogued(engine.ModelNames, prefix)...)
	case query.OptionSlot:
		for _, name := range startingWith(prefix, optionNames(expected)) {
			choices = append(choices, name+" = ")
		}
	case query.FileSlot:
		quote := "'"
		if strings.HasPrefix(expected.Partial, `"`) {
			quote = `"`
		}
		choices = fileChoices(prefix, quote)
	case query.NodeSlot:
		choices = c.nodeChoices(expected)
	}
	return choices
}

// catalogued returns the names of a kind that has few, matched in any case.
func (c *completer) catalogued(kind engine.NameKind, prefix string) []string {
	names, _ := c.session.conn.Complete(c.ctx, kind, "", 1<<20) // A failure leaves nothing to offer.
	names = startingWith(prefix, names)
	for i, name := range names {
		names[i] = query.QuoteName(name)
	}
	return names
}

func (c *completer) nodeChoices(expected query.Expected) (choices []string) {
	prefix := expected.Prefix
	for _, typ := range c.catalogued(engine.TypeNames, prefix) {
		if strings.HasPrefix(typ, prefix) {
			choices = append(choices, typ+":")
		}
	}
	nodes, _ := c.session.conn.Complete(c.ctx, engine.NodeNames, prefix, mostChoices+1) // A failure leaves nothing to offer.
	types := len(choices)
	for _, node := range nodes {
		if !strings.HasPrefix(node, prefix) {
			_, node, _ = strings.Cut(node, ":") // It matched without its type, and a read needs none.
		}
		if !slices.ContainsFunc(choices[:types], func(typ string) bool { return strings.HasPrefix(node, typ) }) {
			choices = append(choices, writeNode(node, expected.Partial))
		}
	}
	slices.Sort(choices)
	return slices.Compact(choices)
}

// writeNode opens a node's quotes where the typed text does, or else after its
// type, if it needs any.
func writeNode(node, typed string) string {
	open, quote := strings.IndexAny(typed, `'"`), `"`
	switch {
	case open >= 0:
		quote = typed[open : open+1]
	case query.QuoteNode(node) == node:
		return node
	default:
		open = strings.LastIndex(typed, ":") + 1
	}
	return node[:open] + quote + strings.ReplaceAll(node[open:], quote, quote+quote) + quote
}

// optionNames returns the options of the statement and of its method.
func optionNames(expected query.Expected) []string {
	own := map[string]string{
		"LOAD":   "header skip delimiter encoding min_weight on_error id fields lists text stopwords",
		"EXPORT": "overwrite", "BACKUP": "overwrite", "WALK": "restart",
		"INSERT": "min_score top", "CLASSIFY": "top", "EVALUATE": "known holdout labelled links documents",
	}
	names := strings.Fields(own[expected.Statement])
	if slices.Contains([]string{"LOAD", "EXPORT", "BACKUP", "WALK"}, expected.Statement) {
		return names
	}
	return append(names, engine.MethodOptions(expected.Model)...)
}

// fileChoices leaves the quote open after a folder.
func fileChoices(prefix, quote string) (choices []string) {
	dir, start := filepath.Split(prefix)
	entries, _ := os.ReadDir(filepath.Clean(dir)) // A failure leaves nothing to offer.
	for _, entry := range entries {
		switch name := entry.Name(); {
		case !strings.HasPrefix(name, start), start == "" && name[0] == '.':
		case entry.IsDir():
			choices = append(choices, quote+dir+name+"/")
		default:
			choices = append(choices, quote+dir+name+quote)
		}
	}
	return choices
}
