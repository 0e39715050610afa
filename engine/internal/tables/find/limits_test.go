package find_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/kgdb/kgdb/engine"
)

func exec(t *testing.T, conn *engine.Conn, text string, args ...any) {
	t.Helper()
	if _, err := conn.Exec(t.Context(), text, args...); err != nil {
		t.Fatalf("%.80s: %v", text, err)
	}
}

func wantRows(t *testing.T, conn *engine.Conn, text string, want ...string) {
	t.Helper()
	var got []string
	for _, row := range (&trial{t: t, conn: conn}).query(text) {
		got = append(got, strings.Join(row, " "))
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %q, want %q", text, got, want)
	}
}

// awkwardGraph has a chain next(n0, n1), … of that length, a hub that all its
// nodes point to by in, and a clique of 100 nodes in k.
func awkwardGraph(t *testing.T, length int, options *engine.Options) *engine.Conn {
	conn := connect(t, options)
	exec(t, conn, "BEGIN")
	for i := range length {
		exec(t, conn, "INSERT next($1, $2), in($1, hub)", fmt.Sprint("n", i), fmt.Sprint("n", i+1))
	}
	for i := range 100 {
		exec(t, conn, "INSERT member($1, clique)", fmt.Sprint("k", i))
	}
	exec(t, conn, "INSERT k(?a, ?b) WHERE member(?a, _), member(?b, _); INSERT out(hub, n0), back(hub, n7, 2); COMMIT")
	return conn
}

// chainOf returns k(?v0, ?v1), k(?v1, ?v2), … with that many edges.
func chainOf(edges int) string {
	atoms := make([]string, edges)
	for i := range atoms {
		atoms[i] = fmt.Sprintf("k(?v%d, ?v%d)", i, i+1)
	}
	return strings.Join(atoms, ", ")
}

// runaways would take minutes or hours.
var runaways = []string{
	"FIND count(*) WHERE k(?a, ?b), k(?b, ?c), k(?c, ?d), k(?d, ?e), k(?a, ?c), k(?a, ?d), k(?a, ?e), k(?b, ?d), k(?b, ?e), k(?c, ?e), k(?e, ?f), k(?a, ?f), k(?b, ?f), k(?c, ?f), k(?d, ?f)",
	"FIND count(*) WHERE next+(?a, ?b), next+(?b, ?c), ?a != ?c",
	"FIND a, b, c WHERE in(a, _), in(b, _), in(c, _) ORDER BY c DESC LIMIT 1",
	"DELETE k(?a, ?b) WHERE k(?a, ?b), in(?c, _), in(?d, _), ?c < ?d, ?d < ?c, ?c > ?a, ?d > ?b",
}

// impatient is a context that is cancelled once it has been asked often enough,
// which needs no clock.
type impatient struct {
	context.Context
	asked atomic.Int64
}

func (c *impatient) Err() error {
	if c.asked.Add(1) > 150 {
		return context.Canceled
	}
	return nil
}

func TestRunawaysStopWhenCancelled(t *testing.T) {
	conn := awkwardGraph(t, 2000, &engine.Options{Threads: 2})
	for _, text := range runaways {
		if _, err := conn.Exec(&impatient{Context: t.Context()}, text); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v, want cancellation", text, err)
		}
	}
}

func TestLimitsAreRefused(t *testing.T) {
	conn := awkwardGraph(t, 2000, &engine.Options{MemoryLimit: 8 << 20})
	for _, text := range []string{
		"FIND a, b WHERE next+(a, b) ORDER BY a",
		"FIND a, b WHERE in(a, _), in(b, _) ORDER BY b",
		"INSERT all(?a, ?b) WHERE in(?a, _), in(?b, _)",
		"FIND count(*) WHERE " + chainOf(10),
		"FIND ?v0 WHERE " + chainOf(64),
		"FIND x WHERE k(x, _)" + strings.Repeat(", x != k0", 256),
		"FIND x WHERE (k" + strings.Repeat("/k", 63) + ")(k0, x)",
	} {
		if _, err := conn.Exec(t.Context(), text); !errors.Is(err, engine.ErrLimit) {
			t.Errorf("%.80s: got %v, want ErrLimit", text, err)
		}
	}
	// The best rows fit the budget, whichever way the others come.
	const pairs = "FIND a, b WHERE member(a, _), in(b, _) ORDER BY "
	wantRows(t, conn, pairs+"a DESC, b DESC LIMIT 1", "k99 n999")
	wantRows(t, conn, pairs+"a, b LIMIT 1", "k0 n0")
}

func TestJoinGoesOnWithoutArraysThatDoNotFit(t *testing.T) {
	var edges []byte
	for i := range 8000 {
		edges = fmt.Appendf(edges, "n%d\tin\thub\nn%[1]d\tnext\tn%d\n", i, i+1)
	}
	conn := reopened(t, edges, &engine.Options{MemoryLimit: 100 << 10}).Conn()
	wantRows(t, conn, "FIND count(*) WHERE in(?x, hub), next(_, ?x), ?x LIKE 'n%'", "7999")
}

// Each of these would never end if its matches were listed one by one.
func TestShortcuts(t *testing.T) {
	conn := awkwardGraph(t, 2000, nil)
	wantRows(t, conn, "FIND count(*) WHERE "+chainOf(8), "1000000000000000000")
	wantRows(t, conn, "FIND ?v63 WHERE "+chainOf(63)+" ORDER BY ?v63 LIMIT 1", "k0")
	wantRows(t, conn, "FIND count(DISTINCT ?v20) WHERE ?v0 = k0, "+chainOf(20), "100")
	wantRows(t, conn, "FIND a, b, c, d WHERE in(a, _), in(b, _), in(c, _), in(d, _) LIMIT 1", "n0 n0 n0 n0")
	wantRows(t, conn, "FIND count(*) WHERE (k"+strings.Repeat("/k", 62)+")(k0, _)", "100")
}

func TestHubsAndChains(t *testing.T) {
	const length = 5000
	conn := awkwardGraph(t, length, nil)
	// The hub's row starts with more unwanted edges than a search passes over.
	wantRows(t, conn, "FIND ?r, t, w WHERE ?r(hub, t, w) ORDER BY t", "out n0 1", "back n7 2")
	wantRows(t, conn, "FIND ?r, w WHERE ?r(hub, n7, w)", "back 2")
	wantRows(t, conn, "FIND x WHERE in(x, hub), next(n4321, x)", "n4322")
	wantRows(t, conn, "FIND count(*) WHERE next*(n0, _)", fmt.Sprint(length+1))
	if rows := (&trial{t: t, conn: conn}).query(fmt.Sprint("PATH FROM n0 TO n", length, " VIA next")); len(rows) != length {
		t.Errorf("the path has %d edges, want %d", len(rows), length)
	}
}

// largeHub opens a graph of a hub with 110,000 spokes, and a short way on from one of them.
func largeHub(t *testing.T, options *engine.Options) *engine.DB {
	edges := []byte("spoke99999\thas\trim\nrim\thas\ttyre\n")
	for i := range 110_000 {
		edges = fmt.Appendf(edges, "hub\thas\tspoke%d\n", i)
	}
	return reopened(t, edges, options)
}

// reopened loads edges, and then opens them with options under which they might not load.
func reopened(t *testing.T, edges []byte, options *engine.Options) *engine.DB {
	path := filepath.Join(t.TempDir(), "graph.kgdb")
	db, err := engine.Open(path, nil)
	if err == nil {
		_, err = db.Load(t.Context(), bytes.NewReader(edges), "")
		err = errors.Join(err, db.Close())
	}
	if err == nil {
		db, err = engine.Open(path, options)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

func TestSearchesDoNotWaitForAHub(t *testing.T) {
	db := largeHub(t, &engine.Options{MemoryLimit: 1 << 20}) // too little to visit every spoke
	for text, want := range map[string]int{
		"FIND x WHERE (has/^has)(hub, x) LIMIT 1": 1,
		"FIND count(*) WHERE has+(hub, tyre)":     1,
		"PATH FROM spoke0 TO tyre":                4,
		"PATH FROM spoke0 TO tyre VIA has|^has":   4,
	} {
		if rows, err := db.Query(t.Context(), text); err != nil || rows.Len() != want {
			t.Errorf("%s: got %v, want %d rows", text, err, want)
		}
	}
}

func TestNearestNamesInALargeGraph(t *testing.T) {
	db := largeHub(t, nil)
	for typo, want := range map[string]string{"yre": "tyre", "HUB": "hub", "spok_e1000_00": "spoke100000", "Tyree": "tyre"} {
		if _, err := db.Exec(t.Context(), "DESCRIBE "+typo); err == nil || !strings.Contains(err.Error(), "did you mean "+want) {
			t.Errorf("%s: got %v, want %s suggested", typo, err, want)
		}
	}
}

func TestTooLongANameLeavesTheTransactionUsable(t *testing.T) {
	conn, long := connect(t, nil), strings.Repeat("x", 5000)
	exec(t, conn, "BEGIN")
	for _, text := range []string{"INSERT r(a, b), " + long + "(a, b)", "INSERT r(a, b), r(a, " + long + ":c)"} {
		if _, err := conn.Exec(t.Context(), text); !errors.Is(err, engine.ErrLimit) {
			t.Errorf("%.30s: got %v, want ErrLimit", text, err)
		}
	}
	exec(t, conn, "INSERT r(c, d); COMMIT")
	wantRows(t, conn, "FIND s WHERE r(s, _)", "c")
}

func TestTextsThatOutgrowTheCacheAreNamedInOrder(t *testing.T) {
	const nodes = 6000
	name := func(i int) string { return fmt.Sprint(strings.Repeat("x", 600), i%nodes) }
	var edges []byte
	for i := range nodes {
		edges = fmt.Appendf(edges, "%s\tr\t%s\n", name(i), name(i*4567))
	}
	rows := (&trial{t: t, conn: reopened(t, edges, &engine.Options{MemoryLimit: 12 << 20}).Conn()}).query("FIND s, t WHERE r(s, t)")
	for _, row := range rows {
		if i, _ := strconv.Atoi(strings.TrimLeft(row[0], "x")); row[1] != name(i*4567) {
			t.Fatalf("node %d has the wrong target", i)
		}
	}
	if len(rows) != nodes {
		t.Errorf("got %d rows, want %d", len(rows), nodes)
	}
}

func TestNodesOfARareTypeAreFoundAmongMany(t *testing.T) {
	var edges strings.Builder
	for i := range 6000 {
		fmt.Fprintf(&edges, "%s:%d\tin\thub\n", map[bool]string{true: "rare", false: "common"}[i%1500 == 0], i)
	}
	conn := connect(t, &engine.Options{Files: engine.Files{Stdin: strings.NewReader(edges.String())}})
	exec(t, conn, "LOAD '-' FORMAT tsv; INSERT in(rare:last, hub), in(rare:gone, hub), in(rare:new, hub); DELETE NODE rare:gone, rare:1500")
	wantRows(t, conn, "FIND name(x) AS n WHERE x IS rare ORDER BY n", "0", "3000", "4500", "last", "new")
	wantRows(t, conn, "FIND count(*) WHERE ?x IS (rare|common|rare)", "6001")
	wantRows(t, conn, "FIND type(?x) AS t, count(*) WHERE in(?x, _) ORDER BY t", "common 5996", "rare 5")
}

func TestAThresholdOnACountDropsOnlyWhatFailsIt(t *testing.T) {
	conn := connect(t, nil)
	exec(t, conn, "INSERT p(a, x), p(a, y), p(a, z), p(b, x), p(b, y), p(c, x)")
	const counted = "(FIND s, count(*) AS n WHERE p(s, _)"
	for where, want := range map[string][]string{
		counted + "), n >= 2":                             {"a 3", "b 2"},
		counted + "), n > 2":                              {"a 3"},
		counted + "), n > 1.5":                            {"a 3", "b 2"},
		counted + "), n >= -1":                            {"a 3", "b 2", "c 1"},
		counted + "), NOT n >= 2":                         {"c 1"},
		counted + "), n >= 3 OR s = c":                    {"a 3", "c 1"},
		counted + " ORDER BY n LIMIT 2), n >= 2":          {"b 2"},
		counted + " ORDER BY n LIMIT 9 OFFSET 1), n >= 2": {"a 3", "b 2"},

		"(FIND s, count(*) * 2 AS n WHERE p(s, _)), n >= 4":         {"a 6", "b 4"},
		"p(s, x), (FIND count(?t) AS n WHERE p(s, ?t)), n >= 2":     {"a 3", "b 2"},
		"(FIND s, max(length(?t) + 4) AS n WHERE p(s, ?t)), n >= 5": {"a 5", "b 5", "c 5"},
	} {
		wantRows(t, conn, "FIND s, n WHERE "+where+" ORDER BY s", want...)
	}
}
