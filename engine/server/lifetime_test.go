package server_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/engine/client"
	"github.com/kgdb/kgdb/engine/server"
)

func (s *service) wantStored(want string) {
	s.t.Helper()
	if got := s.stored(); got != want {
		s.t.Errorf("stored: %q, want %q", got, want)
	}
}

func TestTransactionsSpanRequests(t *testing.T) {
	s := serve(t, server.Options{}, "INSERT r(a, old)")
	conn, other := s.connect(), s.connect()
	must(t, run(t, conn, "BEGIN; INSERT r(a, kept)"))
	wantKind(t, run(t, conn, "FIND"), engine.ErrSyntax)
	_, err := ask(t, conn, client.Request{Text: "FIND x WHERE r($x, x)", Params: map[string]any{"x": struct{}{}}})
	wantKind(t, err, engine.ErrInvalid)
	for c, want := range map[*client.Conn]int{conn: 1, other: 0} {
		if names, err := c.Complete(t.Context(), engine.NodeNames, "ke", 5); len(names) != want || c.InTransaction() != (want == 1) {
			t.Errorf("got %v and %v, want %d names", names, err, want)
		}
	}
	must(t, run(t, conn, "COMMIT; BEGIN; INSERT r(a, undone)"))
	must(t, run(t, conn, "ROLLBACK"))
	if conn.InTransaction() {
		t.Error("the transaction is still open")
	}
	s.wantStored("kept old")
}

func TestLeavingRollsBack(t *testing.T) {
	s := serve(t, server.Options{}, "INSERT r(a, old)")
	conn := s.connect()
	must(t, run(t, conn, "BEGIN; INSERT r(a, lost)"))
	conn.Close()
	s.wantStored("old")

	if status, answer := s.post("/query", `{"query": "BEGIN; INSERT r(a, lost)"}`); status != http.StatusConflict {
		t.Errorf("got %d and %s", status, answer)
	}
	s.wantStored("old")
}

func TestHalfOfAnIdleTransactionNeverCommits(t *testing.T) {
	s := serve(t, server.Options{IdleTimeout: 500 * time.Millisecond}, "INSERT r(a, old)")
	conn := s.connect()
	for ending, want := range map[string]error{"COMMIT;": engine.ErrAborted, "rollback; -- again": nil} {
		must(t, run(t, conn, "BEGIN; INSERT r(a, first)"))
		s.wantStored("old") // which waits for the timeout
		for range 2 {
			wantKind(t, run(t, conn, "INSERT r(a, second)"), engine.ErrAborted)
		}
		wantKind(t, run(t, conn, ending), want)
		s.wantStored("old")
		if conn.InTransaction() {
			t.Errorf("%s left the transaction open", ending)
		}
	}
}

func TestIdleTransactionEndsItsAnswer(t *testing.T) {
	s := serve(t, server.Options{IdleTimeout: 200 * time.Millisecond}, "INSERT r(a, old)")
	s.post("/query", `{"query": "BEGIN; INSERT r(a, lost)", "hold": true}`) // which fails if the answer is cut off
	s.wantStored("old")
}

func TestPing(t *testing.T) {
	db, err := engine.Open("", nil)
	must(t, err)
	s := serveDB(t, db, server.Options{})
	for _, want := range []int{http.StatusOK, http.StatusServiceUnavailable} {
		if status, answer := s.post("/ping", "{}"); status != want {
			t.Errorf("got %d and %s, want %d", status, answer, want)
		}
		must(t, db.Close())
	}
}

func TestTransactionsAreLimited(t *testing.T) {
	file := filepath.Join(t.TempDir(), "test.kgdb")
	db, err := engine.Open(file, nil)
	must(t, err)
	must(t, db.Close())
	db, err = engine.Open(file, &engine.Options{ReadOnly: true})
	must(t, err)
	s := serveDB(t, db, server.Options{MaxTransactions: 1})
	first, second := s.connect(), s.connect()
	must(t, run(t, first, "BEGIN"))
	wantKind(t, run(t, second, "BEGIN"), engine.ErrLimit)
	wantKind(t, run(t, second, "INSERT r(a, b)"), engine.ErrReadOnly)
	must(t, run(t, first, "COMMIT"))
	must(t, run(t, second, "BEGIN"))
}

func TestCancellingEndsOnlyTheStatement(t *testing.T) {
	s := serve(t, server.Options{}, star(1000))
	conn := s.connect()
	must(t, run(t, conn, "BEGIN; INSERT r(a, kept)"))

	rows, err := conn.Query(t.Context(), client.Request{Text: endlessRows})
	must(t, err)
	if !rows.Next() {
		t.Fatal(rows.Err())
	}
	must(t, rows.Close())

	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err = conn.Query(ctx, client.Request{Text: endlessCount})
	wantKind(t, err, context.DeadlineExceeded)

	must(t, run(t, conn, "COMMIT"))
	s.wantStored("kept")
}

func TestTimeout(t *testing.T) {
	conn := serve(t, server.Options{Timeout: 300 * time.Millisecond}, star(1000)).connect()
	wantKind(t, run(t, conn, endlessCount), context.DeadlineExceeded)
	wantKind(t, run(t, conn, endlessRows), context.DeadlineExceeded)
}

func TestClientThatStopsReadingIsDropped(t *testing.T) {
	s := serve(t, server.Options{IdleTimeout: 500 * time.Millisecond}, star(1000))
	rows, err := s.connect().Query(t.Context(), client.Request{Text: endlessRows})
	must(t, err)
	defer rows.Close()
	s.Close() // which waits for the request
	for rows.Next() {
		continue
	}
	wantKind(t, rows.Err(), engine.ErrClosed)
}

func TestCloseEndsEverything(t *testing.T) {
	s := serve(t, server.Options{}, star(1000)+"; INSERT r(a, old)")
	writer, reader := s.connect(), s.connect()
	must(t, run(t, writer, "BEGIN; INSERT r(a, lost)"))
	rows, err := reader.Query(t.Context(), client.Request{Text: endlessRows})
	must(t, err)
	defer rows.Close()
	s.handler.Close()
	wantKind(t, rows.Write(t.Context(), io.Discard, engine.TSV), engine.ErrClosed)
	wantKind(t, run(t, writer, "COMMIT"), engine.ErrClosed)
	s.wantStored("old")
}

func TestUploads(t *testing.T) {
	s := serve(t, server.Options{MaxRequestBytes: 200}, "INSERT r(a, old)")
	conn := s.connect()
	load := func(input io.Reader) error {
		_, err := ask(t, conn, client.Request{Text: "LOAD '-'", Input: input})
		return err
	}
	many := strings.Repeat("a\tr\tlost\n", 200_000)

	err := load(strings.NewReader("a\tr\tlost\na\tr\tb\tx\ty\n" + many))
	if e, ok := errors.AsType[*engine.Error](err); !ok || !errors.Is(e, engine.ErrBadInput) || e.Input.Line != 2 {
		t.Errorf("a bad row gave %v", err)
	}
	if load(io.MultiReader(strings.NewReader(many), iotest.ErrReader(io.ErrClosedPipe))) == nil {
		t.Error("an input that failed was loaded")
	}
	s.wantStored("old")

	must(t, run(t, conn, "BEGIN"))
	must(t, load(strings.NewReader(strings.ReplaceAll(many, "lost", "kept"))))
	must(t, run(t, conn, "COMMIT"))
	s.wantStored("kept old")
}

func TestUnfinishedUploadsLoadNothing(t *testing.T) {
	s := serve(t, server.Options{IdleTimeout: 500 * time.Millisecond}, "INSERT r(a, old)")
	start := strings.ReplaceAll(`--B
Content-Disposition: form-data; name="request"

{"query": "LOAD '-'"}
--B
Content-Disposition: form-data; name="input"

`, "\n", "\r\n") + "a\tr\tlost\n"
	stalled, silent := io.Pipe()
	defer silent.Close()
	for _, body := range []io.Reader{strings.NewReader(start), io.MultiReader(strings.NewReader(start), stalled)} {
		request := s.request("/query", body)
		request.Header.Set("Content-Type", "multipart/form-data; boundary=B")
		if _, answer := s.do(request); !strings.Contains(answer, `{"error":`) {
			t.Errorf("got %s", answer)
		}
		s.wantStored("old")
	}
}

func TestClientNoticesAnAnswerThatIsNotWhole(t *testing.T) {
	for contentType, answer := range map[string]string{"application/jsonl": `{"columns":["name"]}` + "\n[\"a\"]\n", "text/html": `{"done":{}}`} {
		mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", contentType)
			_, _ = io.WriteString(w, answer)
		}))
		_, err := client.Open(t.Context(), mock.URL, token)
		mock.Close()
		wantKind(t, err, engine.ErrClosed)
	}
}

func TestManyClientsLoseNothing(t *testing.T) {
	const clients, rounds = 64, 4
	s := serve(t, server.Options{}, "INSERT r(a, old)")
	var group sync.WaitGroup
	for i := range clients {
		conn := s.connect()
		group.Go(func() {
			for round := range rounds {
				params := map[string]any{"me": fmt.Sprint("client", i), "x": fmt.Sprint("x", i, "_", round)}
				steps := []string{"BEGIN; INSERT r($me, $x)", []string{"COMMIT", "ROLLBACK"}[round%2], "FIND count(*) AS n WHERE r($me, ?x)"}
				var got string
				for _, text := range steps {
					var err error
					if got, err = ask(t, conn, client.Request{Text: text, Params: params}); err != nil {
						t.Errorf("%s: %v", text, err)
						return
					}
				}
				if want := fmt.Sprintf("n\n%d\n", round/2+1); got != want {
					t.Errorf("client %d got %q, want %q", i, got, want)
				}
			}
		})
	}
	group.Wait()
	if got := len(strings.Fields(s.stored())); got != 1+clients*rounds/2 {
		t.Errorf("%d edges are stored", got)
	}
}
