// Package client runs statements on a database that another process serves,
// through package server or "kgdb serve". Errors are those of package engine.
//
// A [Conn] keeps nothing on the server except while a transaction is open. It
// then holds the answer to its BEGIN open, so that the server rolls the
// transaction back if this process dies.
package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/engine/internal/wire"
	"github.com/kgdb/kgdb/internal/interrupt"
)

// ErrUnauthorized means that the server refused the token.
var ErrUnauthorized = wire.ErrUnauthorized

// Conn is engine.Conn for a served database. It is for one goroutine, which
// closes each Rows before the next statement.
type Conn struct {
	base      *url.URL
	token     string
	transport *http.Transport
	// transaction is the id of the open one, and hangUp closes the answer that holds it.
	transaction string
	hangUp      func()
}

// Open checks that a server at a URL such as http://127.0.0.1:7432 takes the token.
func Open(ctx context.Context, address, token string) (*Conn, error) {
	base, err := url.Parse(address)
	if err != nil {
		return nil, &engine.Error{Kind: engine.ErrInvalid, Message: err.Error()}
	}
	// A bare Transport follows no redirect and uses no proxy, so the token goes nowhere else.
	c := &Conn{base: base, token: token, transport: &http.Transport{DisableCompression: true}}
	if _, err := c.Complete(ctx, engine.MethodNames, "", 0); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Close rolls back an open transaction and ends the connection.
func (c *Conn) Close() {
	c.leaveTransaction()
	c.transport.CloseIdleConnections()
}

func (c *Conn) leaveTransaction() {
	if c.transaction != "" {
		c.hangUp()
		c.transaction = ""
	}
}

// InTransaction reports whether a BEGIN awaits its COMMIT or ROLLBACK.
func (c *Conn) InTransaction() bool { return c.transaction != "" }

// Request is some statements, and how to run them.
type Request struct {
	Text string
	// Params holds strings, numbers, bools and slices of them, by name or number.
	Params map[string]any
	// Input is uploaded, for the name '-' to read. Such a request can run in a
	// transaction, but cannot leave a new one open.
	Input io.Reader
	// Labels is engine.WithLabels.
	Labels bool
	// OnNotice and OnProgress run inside Query and Rows.Next. Either may be nil.
	OnNotice   func(string)
	OnProgress func(engine.Progress)
}

// Query runs the statements, and returns the rows of the last. They stream
// until ctx ends, which cancels the statement.
func (c *Conn) Query(ctx context.Context, r Request) (*Rows, error) {
	q := wire.Query{Query: r.Text, Params: map[string]jsontext.Value{}, Labels: r.Labels, Hold: r.Input == nil, Transaction: c.transaction}
	for name, param := range r.Params {
		encoded, err := json.Marshal(param)
		if err != nil {
			return nil, &engine.Error{Kind: engine.ErrInvalid, Message: fmt.Sprintf("the parameter $%s: %v", name, err)}
		}
		q.Params[name] = encoded
	}
	return c.post(ctx, wire.QueryPath, q, r)
}

// Complete is engine.Conn.Complete.
func (c *Conn) Complete(ctx context.Context, kind engine.NameKind, prefix string, limit int) (names []string, err error) {
	request := wire.Complete{Kind: wire.NameKinds[kind], Prefix: prefix, Limit: limit, Transaction: c.transaction}
	rows, err := c.post(ctx, wire.CompletePath, request, Request{})
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		names = append(names, rows.Values()[0].String())
	}
	return names, rows.Err()
}

// post sends a request, and reads the answer up to its columns or its end.
func (c *Conn) post(ctx context.Context, path string, request any, r Request) (*Rows, error) {
	encoded, err := json.Marshal(request)
	if err != nil {
		return nil, &engine.Error{Kind: engine.ErrInvalid, Message: "the text is not UTF-8"}
	}
	// The answer to a BEGIN outlives ctx.
	detached, cancel := context.WithCancel(context.WithoutCancel(ctx))
	body, contentType := withInput(detached, encoded, r.Input)
	rows := &Rows{conn: c, ctx: ctx, request: r, hangUp: cancel, detach: context.AfterFunc(ctx, cancel)}
	err = c.send(detached, path, contentType, body, rows)
	for err == nil && rows.columns == nil && !rows.ended {
		rows.read()
		err = rows.err
	}
	if err != nil {
		_ = rows.Close()
		return nil, err
	}
	return rows, nil
}

func (c *Conn) send(ctx context.Context, path, contentType string, body io.Reader, rows *Rows) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.base.JoinPath(path).String(), body)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", contentType)
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return rows.broken(err)
	}
	rows.body = response.Body
	if response.Header.Get("Content-Type") != wire.ContentType {
		return rows.broken(errors.New("it is no kgdb server, and answered " + response.Status))
	}
	rows.lines = jsontext.NewDecoder(response.Body)
	return nil
}

// withInput returns the body of a request. An input makes it multipart, and is never held in memory.
func withInput(ctx context.Context, request []byte, input io.Reader) (body io.Reader, contentType string) {
	if input == nil {
		return bytes.NewReader(request), "application/json"
	}
	var frame bytes.Buffer // which cannot fail
	parts := multipart.NewWriter(&frame)
	_ = parts.WriteField(wire.RequestPart, string(request))
	_, _ = parts.CreateFormField(wire.InputPart)
	start := frame.Len()
	_ = parts.Close()
	before := frame.Bytes()[:start]
	after := frame.Bytes()[start:]
	input = interrupt.Reader(ctx, input) // A cancelled RoundTrip waits for its Read.
	return io.MultiReader(bytes.NewReader(before), input, bytes.NewReader(after)), parts.FormDataContentType()
}
