package harness

// Rows is what the rows of the Go API and of database/sql have in common.
type Rows interface {
	Next() bool
	Scan(dest ...any) error
	Err() error
	Close() error
}
