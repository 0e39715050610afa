package repl

import (
	"context"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/query"
)

const (
	// mostListed is as many choices as fit on a screen.
	mostListed = 40
	// mostNodes bounds the nodes that one Tab looks at.
	mostNodes = 1000
	// longestChoice, in bytes, leaves out prose.
	longestChoice = 200
)

// completion is what may replace the word being typed.
type completion struct {
	typed   string
	choices []string
	// partial says that there are more choices than these.
	partial bool
}

// completer answers the Tab key.
type completer struct {
	ctx     context.Context
	session *Session
	screen  screen

	mu sync.Mutex
	// earlier is the entry's finished lines.
	earlier string
	// edit may change what was typed, by quoting it or by mending its case.
	// Readline can only append, so rewrite applies it.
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
	found := c.complete(c.earlier + current)
	if len(found.choices) == 0 || !strings.HasSuffix(current, found.typed) {
		return nil, 0
	}
	if certain := found.certain(); certain != found.typed {
		c.edit.typed = found.typed
		c.edit.replacement = certain
		return nil, 0
	}
	for _, choice := range found.choices {
		// Readline divides by zero on a list with a choice wider than the screen.
		fits := text.StringWidth(choice) < c.screen.widthOr(defaultWidth)-1
		if ending, extends := strings.CutPrefix(choice, found.typed); extends && fits && len(endings) < mostListed {
			endings = append(endings, []rune(ending))
		}
	}
	if found.partial || len(endings) < len(found.choices) {
		// An empty choice stops readline from adding what only these few share.
		endings = append(endings, nil)
	}
	return endings, utf8.RuneCountInString(found.typed)
}

// certain returns as much of the word as all the choices agree on.
func (c completion) certain() string {
	shared := sharedPrefix(c.choices)
	switch {
	case len(shared) < len(c.typed), c.partial && strings.HasPrefix(shared, c.typed):
		return c.typed
	case c.partial:
		return shared[:min(len(shared), len(c.typed)+len(`"`))]
	}
	return shared
}

// rewrite applies the edit that Do has left, if any.
func (c *completer) rewrite(line []rune, pos int) (newLine []rune, newPos int, changed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	start := pos - utf8.RuneCountInString(c.edit.typed)
	replacement := []rune(c.edit.replacement)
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

// complete returns the completion of the word that ends the entry.
func (c *completer) complete(entry string) (found completion) {
	var open query.Source
	for open = range query.Split(entry) {
	}
	switch {
	case strings.HasPrefix(open.Text, "."):
		found.typed, found.choices = commandChoices(open.Text)
	case open.Complete:
		found = c.completeStatement(query.Expect(""))
	default:
		found = c.completeStatement(query.Expect(open.Text))
	}
	found.choices = slices.DeleteFunc(found.choices, func(choice string) bool {
		return len(choice) > longestChoice || engine.Printable(choice) != choice
	})
	return found
}

func (c *completer) completeStatement(expected query.Expected) completion {
	found := completion{typed: expected.Partial, choices: keywordChoices(expected)}
	if expected.Slot != query.NodeSlot {
		found.choices = append(found.choices, c.nameChoices(expected)...)
		return found
	}
	nodes, _ := c.session.conn.Complete(c.ctx, engine.NodeNames, expected.Prefix, mostNodes)          // A failure leaves nothing to offer.
	if !slices.Contains([]string{"INSERT", "SET", "DELETE", "RENAME", "MERGE"}, expected.Statement) { // A write takes no label.
		labels, _ := c.session.conn.Complete(c.ctx, engine.LabelNames, expected.Prefix, mostNodes)
		nodes = append(nodes, labels...)
	}
	found.partial = len(nodes) >= mostNodes
	found.choices = append(found.choices, nodeChoices(expected, c.catalogued(engine.TypeNames, expected.Prefix), nodes)...)
	return found
}
