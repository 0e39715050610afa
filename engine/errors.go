package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// Error is the failure of a statement, for errors.As. Its Kind is what
// errors.Is matches. Line and Column, from 1, give the place in the text that
// was run, and Input (File, Line, Column) the place in a data file, if the fault
// is there. Message is the cause, and Hint the way out, if one is known.
type Error = value.Error

// The kinds of error, for errors.Is. A statement whose context ends returns
// the context's error.
var (
	// ErrSyntax means that the text is no statement.
	ErrSyntax = value.ErrSyntax
	// ErrNotFound means an unknown node, relation, type, model or option.
	ErrNotFound = value.ErrNotFound
	// ErrAmbiguous means that a name could stand for several things.
	ErrAmbiguous = value.ErrAmbiguous
	// ErrExists means that a model or a file is already there.
	ErrExists = value.ErrExists
	// ErrInvalid means that a statement or a value makes no sense as given.
	ErrInvalid = value.ErrInvalid
	// ErrBadInput means a fault in a data file.
	ErrBadInput = value.ErrBadInput
	// ErrNoData means that the graph holds too little for a model to learn or answer.
	ErrNoData = value.ErrNoData
	// ErrNoModel means that a query needs training, which Options.NoTraining forbids.
	ErrNoModel = value.ErrNoModel
	// ErrLimit means that a stated limit or the memory budget was passed.
	ErrLimit = value.ErrLimit
	// ErrDenied means that a file is outside what Options.Files allows.
	ErrDenied = value.ErrDenied
	// ErrAborted means that an earlier statement failed half way, so its
	// transaction was rolled back.
	ErrAborted = value.ErrAborted
	// ErrReadOnly means a write to a read-only database or transaction.
	ErrReadOnly = storage.ErrReadOnly
	// ErrBusy means that another writer held the database for five seconds, or
	// declared a relation while a stream was being loaded into it.
	ErrBusy = storage.ErrBusy
	// ErrLocked means that another process has the file open.
	ErrLocked = storage.ErrLocked
	// ErrMoved means that the open file was renamed, removed or replaced, so that a commit could be lost.
	ErrMoved = storage.ErrMoved
	// ErrClosed means that the database, connection or transaction has ended.
	ErrClosed = storage.ErrClosed
	// ErrCorrupt means that the file is damaged.
	ErrCorrupt = storage.ErrCorrupt
	// ErrNotDatabase means that the file is not a kgdb database.
	ErrNotDatabase = storage.ErrNotDatabase
	// ErrNewerFormat means that a later version of kgdb wrote the file.
	ErrNewerFormat = storage.ErrNewerFormat
)

// locate returns err as an Error that points into the whole text of which
// source is a part: at the statement's start, if it has no better place.
func locate(err error, source query.Source, start query.Position) error {
	for _, ended := range []error{context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, ended) {
			return ended
		}
	}
	e := asError(err)
	if e.Line == 0 {
		e.Line, e.Column = start.Line, start.Column
	}
	e.Line, e.Column = source.Locate(e.Line, e.Column)
	return &e
}

// asError returns a copy, since all who waited for one training share its error.
func asError(err error) Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return *e
	}
	if e, ok := errors.AsType[*query.Error](err); ok {
		kind := ErrSyntax
		if e.TooLarge {
			kind = ErrLimit
		}
		return *value.Errorf(kind, e.Pos, "%s", e.Message).WithHint("%s", e.Hint)
	}
	if errors.Is(err, models.ErrMalformed) && !errors.Is(err, ErrCorrupt) {
		err = fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	return Error{Kind: err, Message: err.Error(), Hint: storageHint(err)}
}

func storageHint(err error) string {
	switch {
	case errors.Is(err, ErrCorrupt):
		return "restore it from a backup"
	case errors.Is(err, ErrLocked):
		return "close it there; only read-only processes share a file"
	case errors.Is(err, ErrMoved):
		return "move it back, or save its contents with BACKUP"
	case errors.Is(err, ErrNewerFormat):
		return "upgrade kgdb"
	case errors.Is(err, ErrNotDatabase):
		return "to read a data file, open a database and LOAD it"
	case errors.Is(err, ErrBusy):
		return "try again when its transaction has ended"
	}
	return ""
}

// openError names the file that could not be opened.
func openError(path string, err error) error {
	e := asError(err)
	if _, named := errors.AsType[*fs.PathError](err); !named {
		e.Input.File = path
	}
	return &e
}

// nameRelation words a method's complaint, which knows its relation only by id.
func nameRelation(env *stmt.Env, err error) error {
	data, ok := errors.AsType[*models.DataError](err)
	if !ok {
		return err
	}
	worded := &Error{Kind: ErrNoData, Message: data.Error(), Hint: data.Hint}
	if data.Relation != models.NoRelation {
		_ = env.Read(func(tx *storage.Tx) error { // without a name the message still reads
			worded.Message = query.QuoteName(names.RelationName(tx, data.Relation)) + " " + data.Message
			return nil
		})
	}
	return worded
}
