package value

import (
	"errors"
	"fmt"
	"strings"

	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// The kinds of error. Package engine exports and documents them.
var (
	ErrSyntax    = errors.New("syntax error")
	ErrNotFound  = errors.New("not found")
	ErrAmbiguous = errors.New("ambiguous name")
	ErrExists    = errors.New("already exists")
	ErrInvalid   = storage.ErrInvalid
	ErrBadInput  = errors.New("bad input file")
	ErrNoData    = errors.New("too little data")
	ErrNoModel   = errors.New("no trained model")
	ErrLimit     = storage.ErrLimit
	ErrDenied    = errors.New("file access denied")
	ErrAborted   = errors.New("transaction aborted")
)

// Error is a failure with its place, its cause and the way out.
type Error struct {
	// Kind is what errors.Is matches: one of the sentinel errors, or an error
	// from the system.
	Kind error
	// Line and Column, from 1, are the place in the statement's text, or 0.
	Line, Column int
	// Input is the place in a data file, if the fault is there.
	Input InputPlace
	// Message is the cause.
	Message string
	// Hint is the way out, if one is known.
	Hint string
}

// InputPlace is a place in a data file. Line and Column count from 1; 0 means
// that the fault has none.
type InputPlace struct {
	File         string
	Line, Column int
}

// String returns file:line:column, without the parts that are unknown.
func (p InputPlace) String() string {
	switch {
	case p.Column > 0:
		return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
	case p.Line > 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return p.File
}

// Errorf returns an error of the given kind at a place in the statement. With
// the zero position, the engine points at the statement's start.
func Errorf(kind error, at query.Position, format string, args ...any) *Error {
	return &Error{Kind: kind, Line: at.Line, Column: at.Column, Message: fmt.Sprintf(format, args...)}
}

// At gives err a place in the statement, if it is an Error that has none, and returns it.
func At(at query.Position, err error) error {
	if e, ok := errors.AsType[*Error](err); ok && e.Line == 0 {
		e.Line, e.Column = at.Line, at.Column
	}
	return err
}

// WithHint sets the way out and returns e.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// Error returns the places, the cause and the way out on one line.
func (e *Error) Error() string {
	var text strings.Builder
	if e.Line > 0 {
		fmt.Fprintf(&text, "%d:%d: ", e.Line, e.Column)
	}
	if e.Input.File != "" {
		fmt.Fprintf(&text, "%s: ", e.Input)
	}
	text.WriteString(e.Message)
	if e.Hint != "" {
		fmt.Fprintf(&text, "; %s", e.Hint)
	}
	return text.String()
}

// Unwrap returns the error's kind.
func (e *Error) Unwrap() error { return e.Kind }
