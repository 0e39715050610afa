package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strings"
	"time"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/engine/server"
)

const (
	defaultAddress = "127.0.0.1:7432"
	// headerTimeout is short because the token comes in the header.
	headerTimeout = 10 * time.Second
	// shutdownGrace is how long clients get to read why their statements ended.
	shutdownGrace = 2 * time.Second
)

// serveArguments holds the flags that only "kgdb serve" takes.
type serveArguments struct {
	server.Options
	address netip.AddrPort
	// child says that a program has started the server, and holds its standard input.
	child bool
}

func (s *serveArguments) setAddress(address string) (err error) {
	if port, isLocal := strings.CutPrefix(address, "localhost:"); isLocal {
		address = "127.0.0.1:" + port
	}
	if s.address, err = netip.ParseAddrPort(address); err != nil || !s.address.Addr().IsLoopback() {
		return errors.New("write a loopback address such as " + defaultAddress + "; other machines can use an SSH tunnel or a proxy with TLS")
	}
	return nil
}

// setDir fails now, and not at the first LOAD, if there is no such directory.
func (s *serveArguments) setDir(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	s.Dir = dir
	return root.Close()
}

// runServer serves until ctx ends. Standard output gets the URL, and then the
// token if the server had to make one.
func (a *arguments) runServer(ctx context.Context) (err error) {
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(a.serve.address))
	if err != nil {
		return &engine.Error{Kind: err, Message: err.Error(), Hint: "choose another port with --listen; port 0 takes a free one"}
	}
	defer listener.Close()
	logger := log.New(a.Stderr, "", log.LstdFlags)
	options := a.Options
	if !a.Quiet {
		options.OnNotice = func(notice string) { logger.Print(engine.Printable(notice)) }
	}
	db, err := engine.Open(a.File, &options)
	if err != nil {
		if a.serve.child {
			_, _ = a.Stdout.Write(server.ErrorLine(err)) // Standard error gets it too.
		}
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	a.serve.Timeout = a.Timeout
	a.serve.Token = cmp.Or(a.Token, rand.Text())
	handler, err := server.New(db, a.serve.Options)
	if err != nil {
		return err
	}
	greeting := fmt.Sprintf("http://%v\n", listener.Addr())
	if a.Token == "" {
		greeting += tokenVariable + "=" + a.serve.Token + "\n"
	}
	if _, err := io.WriteString(a.Stdout, greeting); err != nil {
		return err
	}
	if a.serve.child {
		ctx = untilEnd(ctx, a.Stdin)
	}
	// Idle connections are not timed out: a client could not tell whether a
	// request that crossed the closing had run. Refused ones are closed at once.
	web := &http.Server{Handler: handler, ReadHeaderTimeout: headerTimeout, DisableGeneralOptionsHandler: true, ErrorLog: logger}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	handler.Close()
	shutDown(web)
	return err
}

func shutDown(web *http.Server) {
	ctx, cancel := context.WithTimeout(context.Background(), shutdownGrace)
	defer cancel()
	if web.Shutdown(ctx) != nil {
		_ = web.Close() // Only closing the listener can fail, and Shutdown has done that.
	}
}

// untilEnd returns a context that also ends when r does. A parent's pipe ends
// however the parent dies.
func untilEnd(ctx context.Context, r io.Reader) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		_, _ = io.Copy(io.Discard, r)
	}()
	return ctx
}
