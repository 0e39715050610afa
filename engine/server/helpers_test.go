package server_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/engine/client"
	"github.com/kgdb/kgdb/engine/server"
)

const token = "test-token"

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantKind(t *testing.T, err, kind error) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("got the error %v, want %v", err, kind)
	}
}

// service is a served temporary database, on loopback. Its clean-up waits for
// every request, so a statement that is not cancelled hangs the test.
type service struct {
	*httptest.Server
	t       *testing.T
	db      *engine.DB
	handler *server.Handler
}

func serve(t *testing.T, options server.Options, setup string) *service {
	t.Helper()
	db, err := engine.Open("", &engine.Options{Files: engine.Files{Anywhere: true}})
	must(t, err)
	_, err = db.Exec(t.Context(), setup)
	must(t, err)
	return serveDB(t, db, options)
}

func serveDB(t *testing.T, db *engine.DB, options server.Options) *service {
	t.Helper()
	options.Token = token
	handler, err := server.New(db, options)
	must(t, err)
	s := &service{Server: httptest.NewServer(handler), t: t, db: db, handler: handler}
	t.Cleanup(func() {
		s.Close()
		must(t, db.Close())
	})
	return s
}

func (s *service) connect() *client.Conn {
	s.t.Helper()
	conn, err := client.Open(s.t.Context(), s.URL, token)
	must(s.t, err)
	s.t.Cleanup(conn.Close)
	return conn
}

// request returns one that has the token.
func (s *service) request(path string, body io.Reader) *http.Request {
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.URL+path, body)
	must(s.t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	return request
}

func (s *service) do(request *http.Request) (status int, answer string) {
	s.t.Helper()
	response, err := s.Client().Do(request)
	must(s.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(s.t, err)
	return response.StatusCode, string(text)
}

func (s *service) post(path, body string) (status int, answer string) {
	s.t.Helper()
	return s.do(s.request(path, strings.NewReader(body)))
}

// stored returns the targets of r, once the writer's turn is free.
func (s *service) stored() string {
	s.t.Helper()
	var out strings.Builder
	must(s.t, s.db.Update(s.t.Context(), func(tx *engine.Tx) error {
		rows, err := tx.Query(s.t.Context(), "FIND x WHERE r(_, x) ORDER BY x")
		if err != nil {
			return err
		}
		return rows.Write(s.t.Context(), &out, engine.TSV)
	}))
	return strings.Join(strings.Fields(out.String())[1:], " ")
}

// ask runs a request to its end, and returns its rows as TSV.
func ask(t *testing.T, conn *client.Conn, request client.Request) (string, error) {
	rows, err := conn.Query(t.Context(), request)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	var out strings.Builder
	err = rows.Write(t.Context(), &out, engine.TSV)
	return out.String(), err
}

func run(t *testing.T, conn *client.Conn, text string) error {
	_, err := ask(t, conn, client.Request{Text: text})
	return err
}

// star inserts n(hub, 0) to n(hub, count-1).
func star(count int) string {
	edges := make([]string, count)
	for i := range edges {
		edges[i] = fmt.Sprintf("n(hub, %d)", i)
	}
	return "INSERT " + strings.Join(edges, ", ")
}

// On star(1000), the first streams for hours, and the second is silent for as long.
const (
	endlessRows  = "FIND a, b, c, d WHERE n(hub, a), n(hub, b), n(hub, c), n(hub, d)"
	endlessCount = "FIND count(*) WHERE n(hub, ?a), n(hub, ?b), n(hub, ?c), n(hub, ?d), ?a + ?b + ?c + ?d < 0"
)
