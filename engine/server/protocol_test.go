package server_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/engine/client"
	"github.com/kgdb/kgdb/engine/server"
)

const family = `INSERT r(a, b), r(a, c, 0.5), r(9007199254740993123456, 'tab	"quote"');
	CREATE RELATION name(_, text) LABEL; INSERT name(b, Bea)`

func TestAnswers(t *testing.T) {
	s := serve(t, server.Options{}, family)
	const done = `{"done":{"changed":0}}`
	for _, c := range []struct {
		path, request string
		status        int
		lines         []string
	}{
		{"/query", `{"query": "FIND x, ?w WHERE r($who, x, ?w) ORDER BY x", "params": {"who": "a"}}`, 200,
			[]string{`{"columns":["x","w"]}`, `["b",1.0]`, `["c",0.5]`, done}},
		{"/query", `{"query": "FIND x, ?w WHERE r(a, x, ?w) ORDER BY x", "batches": true, "labels": true}`, 200,
			[]string{`{"columns":["x","w"]}`, `{"batch":{"0":[{"text":"b","display":"Bea (b)"},"c"],"1":[1.0,0.5]}}`, done}},
		{"/query", `{"query": "FIND x WHERE r($1, x)", "params": {"1": 9007199254740993123456}}`, 200,
			[]string{`{"columns":["x"]}`, `["tab\t\"quote\""]`, done}},
		{"/query", `{"query": "FIND count(*) AS n WHERE r(a, ?x), ?x IN ($xs)", "params": {"xs": ["b", 2, true]}}`, 200,
			[]string{`{"columns":["n"]}`, `[1]`, done}},
		{"/query", `{"query": ""}`, 200, []string{done}},
		{"/complete", `{"kind": "relation", "prefix": "n"}`, 200, []string{`{"columns":["name"]}`, `["name"]`, done}},
		{"/query", `{"query": "\nFIND x WHERE nme(a, x)"}`, 400,
			[]string{`{"error":{"kind":"not_found","message":"unknown relation nme","hint":"did you mean name?","line":2,"column":14}}`}},
	} {
		status, answer := s.post(c.path, c.request)
		if want := strings.Join(c.lines, "\n") + "\n"; status != c.status || answer != want {
			t.Errorf("%s gave %d and\n%swant %d and\n%s", c.request, status, answer, c.status, want)
		}
	}
}

func TestBadRequests(t *testing.T) {
	s := serve(t, server.Options{MaxRequestBytes: 100}, family)
	for _, c := range []struct{ path, request, want string }{
		{"/query", ``, "not JSON"},
		{"/query", `SHOW RELATIONS`, "not JSON"},
		{"/query", "{\"query\": \"\xff\"}", "not JSON"},
		{"/query", `[]`, "not an object"},
		{"/query", `{"sql": ""}`, `unknown member \"sql\"`},
		{"/query", `{"query": 1}`, `\"query\" has the wrong type`},
		{"/query", `{"params": {"x": {}}}`, "$x must be"},
		{"/query", `{"params": {"x": [[1]]}}`, "$x must be"},
		{"/query", `{"query": "INSERT r(a, ` + strings.Repeat("x", 100) + `)"}`, "longer than 100 bytes"},
		{"/complete", `{"kind": "edge"}`, "unknown kind"},
		{"/report", `{"model": "m' TO 'x"}`, "model"},
		{"/", `{}`, "nothing at"},
	} {
		if status, answer := s.post(c.path, c.request); status != http.StatusBadRequest || !strings.Contains(answer, c.want) {
			t.Errorf("%s gave %d and %s, want %s", c.request, status, answer, c.want)
		}
	}
}

func TestOnlyTheTokenAdmits(t *testing.T) {
	s := serve(t, server.Options{}, "INSERT r(a, b)")
	for _, c := range []struct {
		method, header, value string
		status                int
	}{
		{"POST", "Authorization", "", 401},
		{"POST", "Authorization", "Bearer ", 401},
		{"POST", "Authorization", "Bearer " + token + "x", 401},
		{"POST", "Authorization", "Basic " + token, 401},
		{"OPTIONS", "Authorization", "", 401},
		{"GET", "Accept", "*/*", 400},
		{"POST", "Origin", "http://page.invalid", 403},
		{"POST", "Origin", "null", 403},
		{"POST", "Sec-Fetch-Site", "same-site", 403},
	} {
		request := s.request("/query", strings.NewReader(`{"query": "INSERT r(a, intruder)"}`))
		request.Method = c.method
		request.Header.Set(c.header, c.value)
		if status, answer := s.do(request); status != c.status {
			t.Errorf("%v gave %d and %s", c, status, answer)
		}
	}
	if got := s.stored(); got != "b" {
		t.Errorf("stored: %s", got)
	}
	_, err := client.Open(t.Context(), s.URL, "wrong")
	wantKind(t, err, client.ErrUnauthorized)
	_, err = server.New(s.db, server.Options{})
	wantKind(t, err, engine.ErrInvalid)
}

func TestFilesNeedADirectory(t *testing.T) {
	outer := t.TempDir()
	dir := filepath.Join(outer, "served")
	must(t, os.Mkdir(dir, 0o700))
	for _, path := range []string{filepath.Join(outer, "out.tsv"), filepath.Join(dir, "in.tsv")} {
		must(t, os.WriteFile(path, []byte("a\tr\tb\n"), 0o600))
	}
	t.Chdir(dir)
	without := serve(t, server.Options{}, "").connect()
	for _, text := range []string{"LOAD 'in.tsv'", "LOAD '-'", "EXPORT TO 'new.jsonl'", "BACKUP TO 'new.kgdb'"} {
		wantKind(t, run(t, without, text), engine.ErrDenied)
	}
	with := serve(t, server.Options{Dir: "."}, "").connect()
	must(t, run(t, with, "LOAD 'in.tsv'; EXPORT TO 'new.jsonl'"))
	wantKind(t, run(t, with, "LOAD '../out.tsv'"), engine.ErrDenied)
}

// The client gives the cells, summaries and errors that the engine does.
func TestClientEqualsEngine(t *testing.T) {
	s := serve(t, server.Options{}, family+";"+star(600)+"; CREATE MODEL m USING RWR FOR r")
	conn := s.connect()
	for _, text := range []string{
		"FIND s, t, ?w, ?w / 1e9 WHERE r(s, t, ?w)", "DESCRIBE a", "SHOW RELATIONS", "RANK t WHERE r(a, t) USING m", "WHY r(a, b) USING m",
		"FIND t, l WHERE r(a, t), OPTIONAL name(t, l)", "FIND a, b WHERE n(hub, a), n(hub, b) ORDER BY a, b", "FIND x WHERE r(b, x)",
		"SHOW TYPES;\n FIND x WHERE", "RANK t WHERE r(aa, t)",
	} {
		want, wantErr := s.db.Query(engine.WithLabels(t.Context()), text)
		got, err := conn.Query(t.Context(), client.Request{Text: text, Labels: true})
		if e, failed := errors.AsType[*engine.Error](wantErr); failed {
			if wantKind(t, err, e.Kind); err.Error() != e.Error() {
				t.Errorf("got %v, want %v", err, e)
			}
			continue
		}
		must(t, err)
		for more := true; more; {
			more = want.Next()
			if got.Next() != more || !slices.Equal(got.Values(), want.Values()) {
				t.Fatalf("%s: got %v, want %v", text, got.Values(), want.Values())
			}
		}
		must(t, errors.Join(got.Err(), got.Close()))
		if !slices.Equal(got.Columns(), want.Columns()) || got.Result() != want.Result() {
			t.Errorf("%s: got %v and %v", text, got.Columns(), got.Result())
		}
	}
}

func TestBatchesHoldEveryRow(t *testing.T) {
	_, answer := serve(t, server.Options{}, star(200)).post("/query", `{"query": "FIND a, b WHERE n(hub, a), n(hub, b)", "batches": true}`)
	pairs := map[[2]string]bool{}
	batches := 0
	for line := range strings.Lines(answer) {
		var event struct{ Batch map[string][]string }
		must(t, json.Unmarshal([]byte(line), &event))
		if event.Batch != nil {
			batches++
			for i, a := range event.Batch["0"] {
				pairs[[2]string{a, event.Batch["1"][i]}] = true
			}
		}
	}
	if len(pairs) != 200*200 || batches < 2 {
		t.Errorf("got %d pairs in %d batches", len(pairs), batches)
	}
}

func TestNoticesAndProgressArrive(t *testing.T) {
	var notices, reports int
	_, err := ask(t, serve(t, server.Options{}, star(100)).connect(), client.Request{
		Text:       "RANK t WHERE n(hub, t)",
		OnNotice:   func(string) { notices++ },
		OnProgress: func(engine.Progress) { reports++ },
	})
	if err != nil || notices == 0 || reports == 0 {
		t.Errorf("got %d notices, %d reports and %v", notices, reports, err)
	}
}

func TestReportNeedsNoDirectory(t *testing.T) {
	s := serve(t, server.Options{}, family+`; CREATE MODEL "my model" USING RWR FOR r`)
	if status, answer := s.post("/report", `{"model": "my model"}`); status != http.StatusOK || !strings.Contains(answer, "</html>") {
		t.Errorf("got %d and %.300s", status, answer)
	}
}

func TestEngineDoesNotLinkHTTP(t *testing.T) {
	packages, err := exec.Command("go", "list", "-deps", "..", "../sqldriver").Output()
	must(t, err)
	if slices.Contains(strings.Fields(string(packages)), "net/http") {
		t.Error("a program that embeds the engine links net/http")
	}
}
