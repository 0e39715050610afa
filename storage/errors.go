package storage

import (
	"errors"
	"fmt"
)

// Errors that callers can tell apart with errors.Is.
var (
	ErrCorrupt     = errors.New("the database file is damaged")
	ErrNotDatabase = errors.New("the file is not a kgdb database")
	ErrNewerFormat = errors.New("the database was written by a newer kgdb")
	ErrLocked      = errors.New("the database is locked by another process")
	ErrBusy        = errors.New("the database is busy with another writer")
	ErrReadOnly    = errors.New("the database is read-only")
	ErrClosed      = errors.New("the database or transaction is closed")
	ErrLimit       = errors.New("a limit was passed")
	ErrInvalid     = errors.New("invalid value")
)

// failure is the panic by which a method without an error result gives up.
type failure struct{ error }

func fail(err error) { panic(failure{err}) }

func must(err error) {
	if err != nil {
		fail(err)
	}
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrCorrupt, fmt.Sprintf(format, args...))
}

func expect(holds bool, problem string) {
	if !holds {
		fail(damaged("%s", problem))
	}
}

// Guard runs fn and returns its error, or the error that stopped a Tx method
// inside it, such as ErrCorrupt. Any other panic goes on. Each goroutine that
// uses a Tx needs its own Guard.
func Guard(fn func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	return fn()
}
