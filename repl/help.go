package repl

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/query"
)

// helpText has an entry for each statement, and for a few other topics: a line
// "== NAME: purpose", then prose, with the examples indented.
//
//go:embed help.txt
var helpText string

type helpEntry struct{ name, purpose, body string }

func helpEntries() (entries []helpEntry) {
	for _, section := range strings.Split(helpText, "== ")[1:] {
		title, body, _ := strings.Cut(section, "\n")
		name, purpose, _ := strings.Cut(title, ": ")
		entries = append(entries, helpEntry{name, purpose, strings.TrimRight(body, "\r\n")})
	}
	return entries
}

// helpFor returns the entry of that name, or else those whose names start so.
func helpFor(topic string) []helpEntry {
	topic = strings.ToUpper(strings.Join(strings.Fields(topic), " "))
	entries := helpEntries()
	for _, c := range commands() {
		entries = append(entries, helpEntry{name: c.name + " " + c.arguments, purpose: c.purpose})
	}
	if exact := slices.IndexFunc(entries, func(e helpEntry) bool { return strings.EqualFold(e.name, topic) }); exact >= 0 {
		return entries[exact : exact+1]
	}
	return slices.DeleteFunc(entries, func(e helpEntry) bool {
		name := strings.ToUpper(e.name)
		return !strings.HasPrefix(name, topic) && !strings.HasPrefix(name, "."+topic)
	})
}

func (s *Session) help(c call) error {
	var page strings.Builder
	entries := helpFor(c.argument)
	for i, entry := range entries {
		switch {
		case c.argument == "":
			fmt.Fprintf(&page, "%s %s\n", s.out.paint(bold, fmt.Sprintf("%-19s", entry.name)), entry.purpose)
		case i > 0:
			page.WriteString("\n" + s.explain(entry))
		default:
			page.WriteString(s.explain(entry))
		}
	}
	if len(entries) == 0 {
		return misuse(".help lists the topics", "there is no help on %s", c.argument)
	}
	_, err := fmt.Fprint(s.out, page.String())
	return err
}

func (s *Session) explain(entry helpEntry) string {
	paragraphs := []string{s.out.paint(bold, entry.name) + ": " + entry.purpose}
	for _, form := range query.Forms() {
		if form.Name == entry.name {
			paragraphs = append(paragraphs, s.out.paint(cyan, indented(form.Usage)))
		}
	}
	if entry.body != "" {
		paragraphs = append(paragraphs, entry.body)
	}
	return strings.Join(paragraphs, "\n\n") + "\n"
}

func indented(words string) string {
	var lines []string
	for words != "" {
		var line string
		line, words = breakLine(words, defaultWidth-4)
		lines = append(lines, "  "+strings.TrimSpace(line))
	}
	return strings.Join(lines, "\n")
}
