package pager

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
	ErrMoved       = errors.New("the database file was renamed, removed or replaced while it was open")
	ErrClosed      = errors.New("the database or transaction is closed")
)

var errChanged = errors.New("the database file has changed, through another program or a commit that failed " +
	"half way: close the database and open it again")

// Damaged returns an ErrCorrupt that says what is wrong.
func Damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrCorrupt, fmt.Sprintf(format, args...))
}
