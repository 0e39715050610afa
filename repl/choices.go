package repl

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/query"
)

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
	for _, function := range expected.Functions {
		choices = append(choices, function+"(")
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
		if IsURL(c.session.file) { // Statements reach the server's files, not these.
			break
		}
		quote := "'"
		if strings.HasPrefix(expected.Partial, `"`) {
			quote = `"`
		}
		choices = fileChoices(prefix, quote)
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

// nodeChoices offers the types that match, in place of their nodes.
func nodeChoices(expected query.Expected, types, nodes []string) (choices []string) {
	for _, typ := range types {
		if rest, matches := strings.CutPrefix(typ, expected.Prefix); matches {
			choices = append(choices, expected.Partial+rest+":")
		}
	}
	var names []string
	for _, node := range nodes {
		switch typ, name, typed := strings.Cut(node, ":"); {
		case typed && slices.Contains(types, typ) && strings.HasPrefix(typ, expected.Prefix):
		case strings.HasPrefix(node, expected.Prefix):
			names = append(names, node)
		case strings.HasPrefix(name, expected.Prefix):
			names = append(names, name) // A read needs no type.
		}
	}
	slices.Sort(names)
	return append(choices, quoteNodes(slices.Compact(names), expected.Partial)...)
}

// quoteNodes opens quotes where the typed text does, or else after its type.
// Once a name is begun, all get quotes if any needs them, so that they agree.
func quoteNodes(nodes []string, typed string) []string {
	needsQuotes := func(node string) bool { return query.QuoteNode(node) != node }
	open := strings.IndexAny(typed, `'"`)
	quote := `"`
	all := true
	if open >= 0 {
		quote = typed[open : open+1]
	} else {
		open = strings.LastIndex(typed, ":") + 1
		all = open < len(typed) && slices.ContainsFunc(nodes, needsQuotes)
	}
	for i, node := range nodes {
		if open <= len(node) && (all || needsQuotes(node)) {
			nodes[i] = node[:open] + quote + strings.ReplaceAll(node[open:], quote, quote+quote) + quote
		}
	}
	return nodes
}

// optionNames returns the options of the statement and of its method. A test holds them to the engine's.
func optionNames(expected query.Expected) []string {
	const (
		table   = "header skip delimiter quoted comment columns null encoding sheet base on_error"
		reading = table + " source relation target weight min_weight"
		cutting = "min_score top"
	)
	own := map[string]string{
		"LOAD": reading + " properties stopwords tokens phrases replace id fields lists list_separator position text join", "READ": table,
		"EXPORT": "overwrite drop", "BACKUP": "overwrite",
		"WALK": "restart error relations", "PATH": "cost", "IMPORT": "overwrite",
		"PREDICT": cutting + " shard shards", "INSERT": cutting + " shard shards",
		"CLASSIFY": cutting, "EVALUATE": reading + " known negatives direction holdout labelled links documents",
	}
	names := strings.Fields(own[expected.Statement])
	if slices.Contains([]string{"LOAD", "READ", "EXPORT", "BACKUP", "WALK", "PATH", "IMPORT"}, expected.Statement) {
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
