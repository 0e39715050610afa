// Package sqldriver registers kgdb with database/sql under the name "kgdb".
//
// The data source is a file's path, or "" for a temporary database, with
// options after a question mark:
//
//	kb.kgdb?read_only=true&dir=data&threads=2&memory_limit=1000000000&no_training=true
//
// They are the fields of [engine.Options]; dir is Files.Dir. All connections of
// one sql.DB share one [engine.DB].
package sqldriver

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/internal/osfile"
)

func init() { sql.Register("kgdb", kgdbDriver{}) }

// OpenDB returns a sql.DB over a database that is already open, for programs
// that use both interfaces or need callbacks. Closing it leaves db open.
func OpenDB(db *engine.DB) *sql.DB { return sql.OpenDB(borrowed{db}) }

type kgdbDriver struct{}

// Open is never called by database/sql, which prefers OpenConnector.
func (kgdbDriver) Open(string) (driver.Conn, error) {
	return nil, errors.New("kgdb: connections share one open file, so use sql.Open")
}

func (kgdbDriver) OpenConnector(source string) (driver.Connector, error) {
	path, text, _ := strings.Cut(source, "?")
	if path != ":memory:" {
		path = osfile.Anchor(path) // it is opened later, perhaps after os.Chdir
	}
	c := &connector{path: path}
	settings, err := url.ParseQuery(text)
	for name := range settings {
		err = errors.Join(err, c.set(name, settings.Get(name)))
	}
	if err != nil {
		return nil, fmt.Errorf("kgdb: data source %q: %w", source, err)
	}
	return c, nil
}

// connector opens its database for the first connection, and closes it with the sql.DB.
type connector struct {
	path    string
	options engine.Options
	mu      sync.Mutex
	db      *engine.DB
}

func (c *connector) set(name, text string) (err error) {
	switch name {
	case "read_only":
		c.options.ReadOnly, err = strconv.ParseBool(text)
	case "no_training":
		c.options.NoTraining, err = strconv.ParseBool(text)
	case "threads":
		c.options.Threads, err = strconv.Atoi(text)
	case "memory_limit":
		c.options.MemoryLimit, err = strconv.ParseInt(text, 10, 64)
	case "dir":
		c.options.Files.Dir = osfile.Anchor(text)
	default:
		return fmt.Errorf("unknown option %s; choose from read_only, no_training, threads, memory_limit or dir", name)
	}
	if err != nil {
		return fmt.Errorf("%s cannot be %q", name, text)
	}
	return nil
}

func (c *connector) Connect(context.Context) (driver.Conn, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.db == nil {
		db, err := engine.Open(c.path, &c.options)
		if err != nil {
			return nil, err
		}
		c.db = db
	}
	return &conn{db: c.db}, nil
}

func (c *connector) Driver() driver.Driver { return kgdbDriver{} }

func (c *connector) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.db == nil {
		return nil
	}
	return c.db.Close()
}

// borrowed is a connector that does not own its database.
type borrowed struct{ db *engine.DB }

func (b borrowed) Connect(context.Context) (driver.Conn, error) { return &conn{db: b.db}, nil }
func (b borrowed) Driver() driver.Driver                        { return kgdbDriver{} }
