package query

import "fmt"

// Error says why a text is no statement.
type Error struct {
	Pos Position
	// Message is what was found and what was wanted.
	Message string
	// Hint is the way out, if one is known.
	Hint string
	// TooLarge says that the text passed MaxStatementSize or MaxNesting.
	TooLarge bool
}

// Error returns the place, the message and the hint on one line.
func (e *Error) Error() string {
	text := fmt.Sprintf("%d:%d: %s", e.Pos.Line, e.Pos.Column, e.Message)
	if e.Hint != "" {
		text += "; " + e.Hint
	}
	return text
}
