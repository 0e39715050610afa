package query

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2/lexer"
	"github.com/kgdb/kgdb/internal/halt"
)

// Error says why a text is no statement.
type Error struct {
	Pos Position
	// Message is what was found and what was wanted.
	Message string
	// Hint is the way out, if one is known.
	Hint string
	// TooLarge says that the text passed one of this package's limits.
	TooLarge bool
	// isFinal stops the parser from backtracking, since the text has no other reading.
	isFinal bool
}

// Error returns the place, the message and the hint on one line.
func (e *Error) Error() string {
	text := fmt.Sprintf("%d:%d: %s", e.Pos.Line, e.Pos.Column, e.Message)
	if e.Hint != "" {
		text += "; " + e.Hint
	}
	return text
}

// errorAt returns an error without a hint.
func errorAt(pos Position, format string, args ...any) *Error {
	return &Error{Pos: pos, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) withHint(hint string) *Error {
	e.Hint = hint
	return e
}

func (e *Error) final() *Error {
	e.isFinal = true
	return e
}

// tooLarge returns the error for a statement with more than limit of something.
func tooLarge(pos Position, limit int, unit string) *Error {
	err := errorAt(pos, "the statement has more than %d %s", limit, unit)
	err.TooLarge = true
	return err.withHint("split it into several statements, or use LOAD").final()
}

// unexpected returns the error for finding one thing and wanting another.
func unexpected(found *lexer.Token, wanted string) *Error {
	err := errorAt(found.Pos, "found %s, wanted %s", describe(found), wanted)
	if is(found, "-") {
		err.Hint = "put the whole name in quotes"
	}
	return err
}

// describe names a token for a message.
func describe(token *lexer.Token) string {
	const longest = 40
	switch {
	case token.EOF():
		return "the end of the statement"
	case token.Type == symbolToken:
		return `"` + token.Value + `"`
	case utf8.RuneCountInString(token.Value) > longest:
		return fmt.Sprintf("%.*s…", longest, token.Value)
	}
	return token.Value
}

// catch returns the *Error with which parse halts, if it does. The rules
// written in Go halt, since participle takes a returned error for a reason to
// try something else.
func catch(parse func()) *Error {
	err, _ := errors.AsType[*Error](halt.Guard(func() error {
		parse()
		return nil
	}))
	return err
}
