// Package server serves a database over HTTP, so that other programs and the
// shell can use it while this process holds its file. docs/server.md gives the
// protocol.
//
// Each request runs on an engine.Conn of its own and under its own context, so
// a client that leaves cancels its statement. The only state between requests
// is open transactions. The request that begins one stays open and owns it;
// later requests name it by a random id. It is rolled back when the owner's
// client leaves, or when no request has used it for the idle timeout.
//
// The handler does no TLS. Listen on loopback, or put it behind a server that does.
package server

import (
	"cmp"
	"context"
	"crypto/subtle"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/engine/internal/wire"
	"github.com/kgdb/kgdb/internal/osfile"
)

// The defaults of Options.
const (
	DefaultMaxRequestBytes = 16 << 20
	DefaultMaxTransactions = 64
	DefaultIdleTimeout     = 5 * time.Minute
)

// Options configure New. All but Token have defaults.
type Options struct {
	// Token is what every request must give as "Authorization: Bearer TOKEN".
	// crypto/rand.Text makes a good one.
	Token string
	// Dir is the directory whose files statements may reach. The default is none,
	// whatever the database's own engine.Options.Files allows.
	Dir string
	// MaxRequestBytes bounds a request, apart from its upload.
	MaxRequestBytes int64
	// MaxTransactions bounds the transactions that are open between requests.
	MaxTransactions int
	// IdleTimeout bounds each wait for a client: for the next statement of its
	// transaction, for more of its request, or for it to read more of the answer.
	IdleTimeout time.Duration
	// Timeout bounds the statements of one request. The default is no bound.
	Timeout time.Duration
}

// Handler answers requests on one database. To mount it under a path, wrap it in http.StripPrefix.
type Handler struct {
	db           *engine.DB
	options      Options
	origins      http.CrossOriginProtection
	transactions transactions
	// running ends at Close.
	running context.Context
	stop    context.CancelFunc
}

// New returns a handler for db, which stays the caller's to use and to close.
func New(db *engine.DB, o Options) (*Handler, error) {
	switch {
	case o.Token == "" || strings.ContainsFunc(o.Token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return nil, failure(engine.ErrInvalid, "the token must be one or more ASCII letters, digits or signs, without spaces")
	case o.MaxRequestBytes < 0 || o.MaxTransactions < 0 || o.IdleTimeout < 0 || o.Timeout < 0:
		return nil, failure(engine.ErrInvalid, "a server's limits cannot be negative")
	}
	o.Dir = osfile.Anchor(o.Dir)
	o.MaxRequestBytes = cmp.Or(o.MaxRequestBytes, DefaultMaxRequestBytes)
	o.MaxTransactions = cmp.Or(o.MaxTransactions, DefaultMaxTransactions)
	o.IdleTimeout = cmp.Or(o.IdleTimeout, DefaultIdleTimeout)
	h := &Handler{db: db, options: o}
	h.transactions.limit = o.MaxTransactions
	h.running, h.stop = context.WithCancel(context.Background())
	return h, nil
}

// Close cancels the running statements, rolls back the open transactions and
// refuses further requests. It does not wait. Call it before
// http.Server.Shutdown, which would wait for all of those.
func (h *Handler) Close() { h.stop() }

var errClosing = failure(engine.ErrClosed, "the server is shutting down")

// ServeHTTP implements http.Handler.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancelCause(r.Context())
	defer cancel(nil)
	defer context.AfterFunc(h.running, func() { cancel(errClosing) })()

	out := newAnswer(w, h.options.IdleTimeout, cancel)
	defer out.release()
	if err := h.admit(r); err != nil {
		out.refuse(err)
		return
	}
	in := newBody(w, r, &h.options)
	defer in.close()
	t, err := h.read(r.URL.Path, in)
	if err != nil {
		out.refuse(err)
		return
	}
	if in.upload != nil {
		w.Header().Set("Connection", "close") // since closing the upload may spoil the connection
		defer context.AfterFunc(ctx, in.close)()
	}
	h.serve(ctx, t, out)
	if in.upload != nil {
		// A client may send all before it reads, and would lose the answer to a reset connection.
		out.flush()
		in.discard()
	}
}

// admit decides on a request by its header alone.
func (h *Handler) admit(r *http.Request) error {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	switch {
	case !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(token), []byte(h.options.Token)) != 1:
		return failure(wire.ErrUnauthorized, "the token is missing or wrong").
			WithHint("set KGDB_TOKEN to the server's token, or send it as Authorization: Bearer TOKEN")
	case r.Method != http.MethodPost:
		return failure(engine.ErrInvalid, "the method must be POST, not %s", r.Method)
	case h.origins.Check(r) != nil:
		return failure(engine.ErrDenied, "a web page of another origin may not use this server")
	case h.running.Err() != nil:
		return errClosing
	}
	return nil
}

// serve runs a task in its transaction, or else on a new connection.
func (h *Handler) serve(ctx context.Context, t task, out *answer) {
	if t.transaction != "" {
		h.resume(ctx, t, out)
		return
	}
	conn := h.db.Conn()
	defer conn.Close()
	result, err := h.run(ctx, t, conn, out)
	if !conn.InTransaction() {
		out.finish(result, err, nil)
		return
	}
	if !t.hold {
		conn.Close()
		leftOpen := failure(engine.ErrAborted, "a transaction was left open, and is rolled back").
			WithHint(`end it with COMMIT, or keep it open with "hold": true`)
		out.finish(result, cmp.Or(err, error(leftOpen)), nil)
		return
	}
	tx, refused := h.transactions.add(conn)
	if refused != nil {
		out.finish(result, refused, nil)
		return
	}
	defer h.transactions.remove(tx)
	out.finish(result, err, &tx.id)
	out.flush()
	tx.await(ctx, h.options.IdleTimeout)
	out.flush() // renews the deadline, so that the answer can end cleanly
}

// resume runs a task in the transaction that it names.
func (h *Handler) resume(ctx context.Context, t task, out *answer) {
	tx := h.transactions.acquire(ctx, t.transaction)
	if tx == nil {
		change, err := h.answerEnded(t)
		out.finish(engine.Result{}, cmp.Or(context.Cause(ctx), err), change)
		return
	}
	defer tx.release()
	stop := context.AfterFunc(tx.open, func() { out.cancel(h.ended()) })
	defer stop()
	result, err := h.run(ctx, t, tx.conn, out)
	// A rollback that the client did not ask for is left to answerEnded.
	if tx.conn.InTransaction() || err != nil && tx.open.Err() != nil {
		out.finish(result, err, nil)
		return
	}
	out.finish(result, err, noTransaction)
	stop()
	h.transactions.remove(tx)
}

// run gives a task its files, its observer and its time.
func (h *Handler) run(ctx context.Context, t task, conn *engine.Conn, out *answer) (engine.Result, error) {
	if limit := h.options.Timeout; limit > 0 {
		late := failure(context.DeadlineExceeded, "the statement timed out after %v", limit).
			WithHint("ask for less, or raise the server's timeout")
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, late)
		defer cancel()
	}
	conn.SetFiles(engine.Files{Dir: h.options.Dir, Stdin: t.input})
	result, err := t.run(engine.WithObserver(ctx, out.notice, out.progress), conn, out)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return result, err
}

func failure(kind error, format string, args ...any) *engine.Error {
	return &engine.Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}
