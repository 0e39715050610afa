// Package engine is kgdb's Go API: an embedded graph database in one file that
// also tells you what is missing from the graph.
//
// Open a [DB], then run statements with Exec and Query. Each statement is its
// own transaction, unless it runs in a [Tx] or after BEGIN on a [Conn].
//
// # Arguments
//
// A statement's $1, $2, … take the arguments in order, and $who takes
// [Named]("who", value). An argument is a string, a number, a bool or a
// time.Time, or a slice of them where the statement takes a list. It is never
// parsed as query text.
package engine

import (
	"errors"
	"io"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/kgdb/kgdb/engine/internal/budget"
	"github.com/kgdb/kgdb/engine/internal/files"
	"github.com/kgdb/kgdb/engine/internal/formats/rows"
	"github.com/kgdb/kgdb/engine/internal/graphs"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/views"
	"github.com/kgdb/kgdb/internal/osfile"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/storage"
)

// Options configure Open. The zero value is usable.
type Options struct {
	// ReadOnly opens an existing file for reading, shared with other readers.
	ReadOnly bool
	// Threads bounds the goroutines of one statement. The default is GOMAXPROCS.
	Threads int
	// MemoryLimit bounds, in bytes, what results, writes, models, training and
	// caches hold together. Caches give way, and beyond that passing it is ErrLimit.
	// The default is a quarter of the memory that the process may use, and at most
	// 4 GiB; LOAD and transactions may then use half.
	MemoryLimit int64
	// NoTraining forbids a query to train a model: it fails with ErrNoModel, or
	// answers from a stale one. CREATE MODEL and REFRESH MODEL still train.
	NoTraining bool
	// Methods are further ones for USING, each with a name of its own. A file that
	// holds a model of one needs the method again to use or check that model.
	Methods []models.Method
	// Formats are further ones for LOAD, READ, EVALUATE and EXPORT. The packages
	// engine/parquet and engine/xlsx have one each, and only a program that imports
	// them links their code.
	Formats []FileFormat
	// Files says which files statements may reach. The default is none.
	Files Files
	// OnNotice receives what a statement has to say besides its result, and
	// OnProgress up to ten reports a second on a long one. They are called one
	// at a time, from any goroutine, and must not use the database. WithObserver
	// gives a statement callbacks of its own.
	OnNotice   func(string)
	OnProgress func(Progress)
}

// FileFormat is a format of files that a program can add through Options.
type FileFormat = rows.Format

// Files says which files LOAD, EXPORT, BACKUP and EVALUATE may reach.
type Files struct {
	// Dir is where relative names start. No name or symbolic link can lead out
	// of it, unless Anywhere is set.
	Dir string
	// Anywhere lets statements reach every file that the process can. Set it
	// only if you trust their text and their arguments.
	Anywhere bool
	// Stdin is what the name '-' reads.
	Stdin io.Reader
}

// DB is an open database. It is safe for concurrent use.
type DB struct {
	session
	file    files.Database
	shared  stmt.Database
	catalog *views.Catalog
	scripts *scriptCache
	// running is held for reading by each statement, and for ever by Close.
	running sync.RWMutex
	closed  atomic.Bool
	writer  atomic.Pointer[transaction] // the user's open write transaction
	streams streams
}

// Open opens the database at path, creating it if need be. The path "", or
// ":memory:" as in SQLite, gives a temporary one. options may be nil.
func Open(path string, options *Options) (*DB, error) {
	var added []models.Method
	if options != nil {
		added = options.Methods
	}
	if err := checkMethodNames(added); err != nil {
		return nil, err
	}
	return open(path, options, methods(added...))
}

func open(path string, options *Options, methods []models.Method) (*DB, error) {
	if path == ":memory:" {
		path = ""
	}
	var o Options
	if options != nil {
		o = *options
	}
	if o.Threads < 0 || o.MemoryLimit < 0 {
		return nil, &Error{Kind: ErrInvalid, Message: "Threads and MemoryLimit cannot be negative"}
	}
	memory := budget.New(o.MemoryLimit)
	scripts, err := newScriptCache(memory)
	if err != nil {
		return nil, err
	}
	caches := budget.Storage{Budget: memory}
	store, err := storage.Open(path, storage.Options{ReadOnly: o.ReadOnly, Memory: caches})
	if err != nil {
		return nil, openError(path, err)
	}
	caches.ShedWith(func() {
		store.Shed()
		scripts.shed()
	})
	db := &DB{file: files.Database{Path: osfile.Anchor(path), Stat: store.Stat}, scripts: scripts}
	db.session = session{db: db, files: db.access(o.Files)}
	db.share(store, memory, o, methods)
	return db, nil
}

func (db *DB) share(store *storage.DB, memory *budget.Budget, o Options, methods []models.Method) {
	const mostThreads = 256
	if o.Threads == 0 {
		o.Threads = runtime.GOMAXPROCS(0)
	}
	db.shared = stmt.Database{
		Store: store, Budget: memory, Graphs: graphs.NewCache(memory),
		Threads: min(o.Threads, mostThreads), NoTraining: o.NoTraining, Formats: o.Formats,
		Observer: stmt.Observer{OnNotice: o.OnNotice, OnProgress: o.OnProgress},
	}
	db.catalog = views.NewCatalog(&db.shared, methods)
	db.shared.Handlers = handlers(db.catalog)
}

func (db *DB) access(f Files) files.Access {
	return files.Access{Dir: osfile.Anchor(f.Dir), Anywhere: f.Anywhere, Stdin: f.Stdin, Database: db.file}
}

// Ping returns the error that would stop a statement from reading the file or,
// unless the database is read-only, from committing to it.
func (db *DB) Ping() error {
	if err := db.enter(); err != nil {
		return err
	}
	defer db.leave()
	if err := db.shared.Store.Ping(); err != nil {
		return new(asError(err))
	}
	return nil
}

// Close waits for running statements, rolls back an open transaction, stores
// the models that queries have trained, and closes the file. Rows that still
// stream end with ErrClosed.
func (db *DB) Close() error {
	if db.closed.Swap(true) {
		return nil
	}
	db.running.Lock()
	db.streams.abort(ErrClosed)
	if t := db.writer.Load(); t != nil {
		t.store.Rollback()
	}
	return errors.Join(db.catalog.Close(), db.shared.Store.Close())
}

// enter keeps the database open until leave.
func (db *DB) enter() error {
	if !db.running.TryRLock() {
		return ErrClosed
	}
	return nil
}

func (db *DB) leave() { db.running.RUnlock() }
