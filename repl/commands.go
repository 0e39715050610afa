package repl

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine"
)

// call is one use of a dot command.
type call struct {
	ctx  context.Context
	from script
	// argument is the rest of the line.
	argument string
}

// command is a dot command.
type command struct {
	name, arguments, purpose string
	run                      func(*Session, call) error
}

func commands() []command {
	return []command{
		{".help", "[TOPIC]", "list the statements, or explain one: .help RANK", (*Session).help},
		{".format", "[FORMAT]", "print rows as " + strings.Join(Formats(), ", "), (*Session).setFormat},
		{".timer", "on|off", "show the time that each statement takes", (*Session).setTimer},
		{".param", "[NAME VALUE]", "set the parameter $NAME, or list the parameters", (*Session).setParam},
		{".read", "FILE", "run a script", (*Session).read},
		{".quit", "", "leave; so does Ctrl-D", func(*Session, call) error { return ErrQuit }},
	}
}

// otherShells gives the way here for what sqlite3 and duckdb do by a dot command.
func otherShells(name string) string {
	switch name {
	case ".exit", ".q":
		return "leave with .quit"
	case ".mode":
		return "use .format"
	case ".tables", ".schema":
		return "use SHOW RELATIONS;"
	case ".import":
		return "use LOAD 'file';"
	case ".dump", ".output", ".once":
		return "use EXPORT; see .help EXPORT"
	}
	return ".help lists the commands"
}

func misuse(hint, format string, args ...any) error {
	return &engine.Error{Kind: engine.ErrInvalid, Message: fmt.Sprintf(format, args...), Hint: hint}
}

func (s *Session) runCommand(ctx context.Context, from script, line string) error {
	name, argument := cutWord(strings.TrimSuffix(strings.TrimSpace(line), ";"), " \t")
	for _, c := range commands() {
		if strings.EqualFold(c.name, name) {
			return c.run(s, call{ctx, from, argument})
		}
	}
	return misuse(otherShells(name), "unknown command %s", name)
}

// cutWord cuts text at the first of the separators, and drops those around it.
func cutWord(text, separators string) (word, rest string) {
	if end := strings.IndexAny(text, separators); end >= 0 {
		return text[:end], strings.TrimLeft(text[end:], separators)
	}
	return text, ""
}

// unquoted removes the quotes that may surround an argument.
func unquoted(argument string) string {
	if last := len(argument) - 1; last > 0 && strings.ContainsAny(argument[:1], `'"`) && argument[last] == argument[0] {
		quote := argument[:1]
		return strings.ReplaceAll(argument[1:last], quote+quote, quote)
	}
	return argument
}

func (s *Session) setFormat(c call) error {
	switch format := strings.ToLower(c.argument); {
	case format == "":
		s.messages.line(plain, s.format)
	case slices.Contains(Formats(), format):
		s.format = format
	default:
		return misuse("choose from "+strings.Join(Formats(), ", "), "unknown format %s", c.argument)
	}
	return nil
}

func (s *Session) setTimer(c call) error {
	setting := strings.ToLower(c.argument)
	if setting != "on" && setting != "off" {
		return misuse("write .timer on or .timer off", ".timer needs on or off")
	}
	s.timer = setting == "on"
	return nil
}

func (s *Session) setParam(c call) error {
	if c.argument == "" {
		for _, name := range slices.Sorted(maps.Keys(s.params)) {
			s.messages.line(plain, "$"+name+" = "+s.params[name])
		}
		return nil
	}
	name, value := cutWord(strings.TrimPrefix(c.argument, "$"), " \t=")
	if name == "" || value == "" {
		return misuse("write .param who Charlotte, then use $who", ".param needs a name and a value")
	}
	s.params[name] = unquoted(value)
	return nil
}

func (s *Session) read(c call) error {
	const deepest = 32
	path := unquoted(c.argument)
	switch {
	case path == "":
		return misuse("write .read script.kgq", ".read needs a file")
	case c.from.depth >= deepest:
		return misuse("see whether a script reads itself", "scripts are nested more than %d deep", deepest)
	case !filepath.IsAbs(path):
		path = filepath.Join(c.from.dir, path)
	}
	return s.runFile(c.ctx, c.from, path)
}
