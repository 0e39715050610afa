package wire

import (
	"context"
	"errors"
	"net/http"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/engine/internal/value"
)

// ErrUnauthorized is the kind of error for a request that may not use the server.
var ErrUnauthorized = errors.New("unauthorized")

// Error is engine.Error.
type Error struct {
	Kind    string     `json:"kind"`
	Message string     `json:"message"`
	Hint    string     `json:"hint,omitzero"`
	Line    int        `json:"line,omitzero"`
	Column  int        `json:"column,omitzero"`
	Input   InputPlace `json:"input,omitzero"`
}

// InputPlace is a place in a data file.
type InputPlace struct {
	File   string `json:"file"`
	Line   int    `json:"line,omitzero"`
	Column int    `json:"column,omitzero"`
}

// kinds gives each kind of error its name and its HTTP status.
var kinds = []struct {
	err    error
	name   string
	status int
}{
	{engine.ErrSyntax, "syntax", http.StatusBadRequest},
	{engine.ErrNotFound, "not_found", http.StatusBadRequest},
	{engine.ErrAmbiguous, "ambiguous", http.StatusBadRequest},
	{engine.ErrExists, "exists", http.StatusConflict},
	{engine.ErrInvalid, "invalid", http.StatusBadRequest},
	{engine.ErrBadInput, "bad_input", http.StatusBadRequest},
	{engine.ErrNoData, "no_data", http.StatusBadRequest},
	{engine.ErrNoModel, "no_model", http.StatusBadRequest},
	{engine.ErrLimit, "limit", http.StatusBadRequest},
	{engine.ErrDenied, "denied", http.StatusForbidden},
	{engine.ErrAborted, "aborted", http.StatusConflict},
	{engine.ErrReadOnly, "read_only", http.StatusForbidden},
	{engine.ErrBusy, "busy", http.StatusServiceUnavailable},
	{engine.ErrLocked, "locked", http.StatusConflict},
	{engine.ErrMoved, "moved", http.StatusInternalServerError},
	{engine.ErrClosed, "closed", http.StatusServiceUnavailable},
	{engine.ErrCorrupt, "corrupt", http.StatusInternalServerError},
	{engine.ErrNotDatabase, "not_database", http.StatusBadRequest},
	{engine.ErrNewerFormat, "newer_format", http.StatusBadRequest},
	{ErrUnauthorized, "unauthorized", http.StatusUnauthorized},
	{context.DeadlineExceeded, "timeout", http.StatusGatewayTimeout},
	{context.Canceled, "cancelled", http.StatusServiceUnavailable},
}

// EncodeError returns err as it is sent, and the status of an answer that starts with it.
func EncodeError(err error) (encoded *Error, status int) {
	e, ok := errors.AsType[*engine.Error](err)
	if !ok {
		e = &engine.Error{Message: err.Error()}
	}
	encoded = &Error{Kind: "system", Message: e.Message, Hint: e.Hint, Line: e.Line, Column: e.Column, Input: InputPlace(e.Input)}
	for _, kind := range kinds {
		if errors.Is(err, kind.err) {
			encoded.Kind = kind.name
			return encoded, kind.status
		}
	}
	return encoded, http.StatusInternalServerError
}

// Decode undoes EncodeError.
func (e *Error) Decode() *engine.Error {
	decoded := &engine.Error{Message: e.Message, Hint: e.Hint, Line: e.Line, Column: e.Column, Input: value.InputPlace(e.Input)}
	for _, kind := range kinds {
		if kind.name == e.Kind {
			decoded.Kind = kind.err
		}
	}
	return decoded
}
