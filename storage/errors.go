package storage

import (
	"errors"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/storage/internal/pager"
)

// Errors that callers can tell apart with errors.Is.
var (
	ErrCorrupt     = pager.ErrCorrupt
	ErrNotDatabase = pager.ErrNotDatabase
	ErrNewerFormat = pager.ErrNewerFormat
	ErrLocked      = pager.ErrLocked
	ErrMoved       = pager.ErrMoved
	ErrBusy        = errors.New("the database is busy with another writer")
	ErrReadOnly    = errors.New("the database is read-only")
	ErrClosed      = pager.ErrClosed
	ErrLimit       = errors.New("a limit was passed")
	ErrInvalid     = errors.New("invalid value")
)

// Guard runs fn and returns its error, or the error that stopped a Tx method
// inside it, such as ErrCorrupt. Any other panic goes on. Each goroutine that
// uses a Tx needs its own Guard.
func Guard(fn func() error) error { return halt.Guard(fn) }
