package main

import (
	"context"
	"crypto/rand"
	"database/sql"
	_ "embed"
	"encoding/json"
	"errors"
	"io"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/kgdb/kgdb/bench/internal/harness"
	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/engine/client"
	"github.com/kgdb/kgdb/engine/server"
)

// served is a database behind a server on loopback. It runs in this process, so that its processor time counts.
type served struct {
	db     *engine.DB
	server *httptest.Server
	token  string
}

func serve(s *settings, d *database) (served, error) {
	db, err := d.open()
	if err != nil {
		return served{}, err
	}
	token := rand.Text()
	handler, err := server.New(db, server.Options{Token: token, Dir: d.dir, Timeout: s.limit})
	if err != nil {
		return served{}, errors.Join(err, db.Close())
	}
	return served{db, httptest.NewServer(handler), token}, nil
}

func (s served) stop() error {
	s.server.Close()
	return s.db.Close()
}

func parameters(args []sql.NamedArg) map[string]any {
	params := map[string]any{}
	for _, arg := range args {
		params[arg.Name] = arg.Value
	}
	return params
}

// serverRoute asks through the Go client.
type serverRoute struct {
	served
	conn *client.Conn
}

func openServer(s *settings, d *database) (route, error) {
	at, err := serve(s, d)
	if err != nil {
		return nil, err
	}
	conn, err := client.Open(context.Background(), at.server.URL, at.token)
	if err != nil {
		return nil, errors.Join(err, at.stop())
	}
	return serverRoute{at, conn}, nil
}

func (r serverRoute) run(ctx context.Context, text string, args []sql.NamedArg) (count int, err error) {
	rows, err := r.conn.Query(ctx, client.Request{Text: text, Params: parameters(args)})
	if err != nil {
		return 0, err
	}
	for rows.Next() {
		count++
	}
	return count, errors.Join(rows.Err(), rows.Close())
}

func (r serverRoute) close() error {
	r.conn.Close()
	return r.stop()
}

//go:embed relay.py
var relay string

// pythonRoute asks through the Python package, in a process that runs relay.py.
type pythonRoute struct {
	served
	process  *exec.Cmd
	requests io.WriteCloser
	replies  *json.Decoder
	// used is Python's own processor time for the latest statement.
	used time.Duration
}

func openPython(s *settings, d *database) (route, error) {
	root, err := harness.Root()
	if err != nil {
		return nil, err
	}
	at, err := serve(s, d)
	if err != nil {
		return nil, err
	}
	r := &pythonRoute{served: at, process: exec.Command("python", "-c", relay, at.server.URL)}
	r.process.Env = append(os.Environ(), "KGDB_TOKEN="+at.token, "PYTHONPATH="+filepath.Join(root, "python", "src"))
	r.process.Stderr = os.Stderr
	requests, inErr := r.process.StdinPipe()
	replies, outErr := r.process.StdoutPipe()
	if err := errors.Join(inErr, outErr, r.process.Start()); err != nil {
		return nil, errors.Join(err, at.stop())
	}
	r.requests = requests
	r.replies = json.NewDecoder(replies)
	return r, nil
}

// run leaves the time limit to the server.
func (r *pythonRoute) run(_ context.Context, text string, args []sql.NamedArg) (int, error) {
	var reply struct {
		Rows  int
		Used  time.Duration
		Error string
	}
	if err := json.NewEncoder(r.requests).Encode([]any{text, parameters(args)}); err != nil {
		return 0, err
	}
	if err := r.replies.Decode(&reply); err != nil {
		return 0, err
	}
	if r.used = reply.Used; reply.Error != "" {
		return 0, errors.New(reply.Error)
	}
	return reply.Rows, nil
}

func (r *pythonRoute) close() error {
	return errors.Join(r.requests.Close(), r.process.Wait(), r.stop())
}
