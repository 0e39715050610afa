package find_test

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kgdb/kgdb/engine"
)

// trial runs random statements on a database and on the naive evaluator.
type trial struct {
	generator
	t    *testing.T
	conn *engine.Conn
	// compared counts the queries whose answer was not empty.
	compared int
}

func TestRandomStatementsOnSmallGraphs(t *testing.T) {
	seeds := 40
	if testing.Short() {
		seeds = 12
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			newTrial(t, seed, 6+seed%12, 10+seed%50).run(150, 20_000)
		})
	}
}

// Larger graphs have lists of several chunks, and joins that change to arrays or use all cores.
func TestRandomStatementsOnGraphsWithHubs(t *testing.T) {
	seeds := 2
	if testing.Short() {
		seeds = 1
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := newTrial(t, seed, 3000, 9000)
			r.countShapes()
			r.run(75*seeds, 100_000)
		})
	}
}

func connect(t *testing.T, options *engine.Options) *engine.Conn {
	db, err := engine.Open("", options)
	if err != nil {
		t.Fatal(err)
	}
	conn := db.Conn()
	t.Cleanup(func() {
		conn.Close()
		if _, err := db.Exec(context.Background(), "CHECK"); err != nil {
			t.Error(err)
		}
		db.Close()
	})
	return conn
}

func newTrial(t *testing.T, seed, nodes, edges int) *trial {
	r := &trial{t: t, conn: connect(t, &engine.Options{Threads: 3})}
	r.generator = generator{world: &world{weights: map[edge]float64{}, marks: map[edge]string{}}, Rand: rand.New(rand.NewPCG(uint64(seed), 1)), size: nodes}
	r.query("CREATE RELATION s SYMMETRIC; INSERT p(a:0, b:0), q(m0, c:x0), r(m0, m0); DELETE NODE a:0, m0; BEGIN")
	for range edges {
		r.insert()
	}
	r.args = nil
	r.query("COMMIT; BEGIN")
	r.index()
	return r
}

func (r *trial) run(statements, effort int) {
	committed := r.stored()
	for range statements {
		r.effort, r.args = effort, nil
		switch r.IntN(40) {
		case 0:
			r.query("COMMIT; BEGIN")
			committed = r.stored()
		case 1:
			r.query("ROLLBACK; BEGIN")
			*r.world = committed.stored()
			r.index()
		case 2, 3:
			r.update()
		case 4, 5, 6, 7:
			r.shortestPath()
		case 8, 9:
			r.pathBetweenNodes()
		default:
			r.find()
		}
	}
	if r.compared < statements/20 {
		r.t.Errorf("only %d queries had an answer", r.compared)
	}
}

func (r *trial) query(text string) (rows [][]string) {
	r.t.Helper()
	result, err := r.conn.Query(r.t.Context(), text, r.args...)
	if err != nil {
		r.t.Fatalf("%s %v: %v", text, r.args, err)
	}
	for result.Next() {
		var row []string
		for _, v := range result.Values() {
			row = append(row, v.String())
		}
		rows = append(rows, row)
	}
	return rows
}

func (r *trial) expect(text string, got, want [][]string) {
	r.t.Helper()
	if !slices.EqualFunc(got, want, slices.Equal) {
		r.t.Fatalf("%s %v\ngot %d rows: %.400s\nwant %d rows: %.400s\nplan: %q", text, r.args, len(got), fmt.Sprint(got), len(want), fmt.Sprint(want), r.query("EXPLAIN "+text))
	}
}

func (r *trial) mayHaveTooManyVariables(where string) bool {
	return strings.Count(where, "_")+len(r.bound) > 60
}

func compareRows(a, b []string) int { return slices.CompareFunc(a, b, compareCells) }

func (r *trial) find() {
	where, bindings := pick(&r.generator, r.where, r.compoundWhere)()
	columns := r.columns()
	if r.effort <= 0 || r.mayHaveTooManyVariables(where) {
		return
	}
	r.compared += min(1, len(bindings))
	var texts []string
	for _, c := range columns {
		texts = append(texts, c.String())
	}
	text := "FIND " + strings.Join(texts, ", ") + " WHERE " + where
	want := slices.SortedFunc(slices.Values(project(bindings, columns)), compareRows)
	switch r.IntN(5) {
	case 0:
		r.findInOrder(text, columns, want)
	case 1:
		r.findSome(text, want)
	default:
		for range 2 { // the second run reuses the plan
			r.expect(text, slices.SortedFunc(slices.Values(r.query(text)), compareRows), want)
		}
	}
}

// countShapes counts the patterns that have ways of their own: stars, and a cycle on all cores.
func (r *trial) countShapes() {
	for step, atoms := range map[string][][3]string{
		"count by degrees":  {{"p", "?a", "?b"}, {symmetric, "?c", "?b"}},
		"count in parallel": {{"p", "?a", "?b"}, {symmetric, "?b", "?c"}, {"q", "?c", "?a"}},
	} {
		var conditions []string
		for _, a := range atoms {
			conditions = append(conditions, fmt.Sprintf("%s(%s, %s)", a[0], a[1], a[2]))
		}
		text := "FIND count(*) WHERE " + strings.Join(conditions, ", ")
		if plan := r.query("EXPLAIN " + text); plan[0][0] != step {
			r.t.Errorf("%s: the plan starts with %q, want %q", text, plan[0][0], step)
		}
		r.effort = math.MaxInt
		r.expect(text, r.query(text), [][]string{{fmt.Sprint(r.count(binding{}, atoms))}})
	}
}

func page(rows [][]string, limit, offset int) [][]string {
	return rows[min(offset, len(rows)):min(offset+limit, len(rows))]
}

func (r *trial) findInOrder(text string, columns []column, all [][]string) {
	by, sign, limit, offset := r.IntN(len(columns)), pick(&r.generator, 1, -1), r.IntN(30), r.IntN(3)
	slices.SortStableFunc(all, func(a, b []string) int { return sign * compareCells(a[by], b[by]) })
	text += fmt.Sprintf(" ORDER BY %s %s LIMIT %d OFFSET %d", columns[by], map[int]string{1: "ASC", -1: "DESC"}[sign], limit, offset)
	r.expect(text, r.query(text), page(all, limit, offset))
}

// findSome checks that LIMIT without ORDER BY gives enough distinct rows of the whole answer.
func (r *trial) findSome(text string, all [][]string) {
	limit, offset := r.IntN(300)/pick(&r.generator, 1, 60), r.IntN(3)
	text += fmt.Sprintf(" LIMIT %d OFFSET %d", limit, offset)
	got := slices.SortedFunc(slices.Values(r.query(text)), compareRows)
	among := slices.DeleteFunc(slices.Clone(all), func(row []string) bool {
		_, found := slices.BinarySearchFunc(got, row, compareRows)
		return !found
	})
	r.expect(text, got, among)
	if want := len(page(all, limit, offset)); len(got) != want {
		r.t.Fatalf("%s %v: got %d rows, want %d", text, r.args, len(got), want)
	}
}

// shortestPath checks PATH over single steps against a search from one end.
func (r *trial) shortestPath() {
	if len(r.nodes) == 0 {
		return
	}
	from, to := pick(&r.generator, r.nodes...), pick(&r.generator, r.nodes...)
	via, length := r.step(pick(&r.generator, relations...)), 1
	switch other := inverse(r.step(pick(&r.generator, relations...))); r.IntN(3) {
	case 0:
		via = either(via, other)
	case 1:
		via, length = sequence(via, other), 2
	}
	text := fmt.Sprintf("PATH FROM %s TO %s VIA %s", from, to, via.text)
	if r.oneIn(3) {
		text, via, length = fmt.Sprintf("PATH FROM %s TO %s", from, to), r.step(symmetric), 1
		for _, relation := range relations {
			via = either(via, either(r.step(relation), inverse(r.step(relation))))
		}
	}
	want := length * distance(via, from, to)
	if r.effort <= 0 {
		return
	}
	rows, at := r.query(text), from
	for _, row := range rows {
		if r.weights[edge{row[0], row[1], row[2]}.stored()] == 0 || at != row[0] && at != row[2] {
			r.t.Fatalf("%s: %v is no chain of stored edges", text, rows)
		}
		at = map[bool]string{true: row[2], false: row[0]}[at == row[0]]
	}
	if len(rows) != want || want > 0 && at != to {
		r.t.Fatalf("%s: got %v, want %d edges", text, rows, want)
	}
}

// pathBetweenNodes checks a path with both ends given, which is searched from both.
func (r *trial) pathBetweenNodes() {
	if len(r.nodes) == 0 {
		return
	}
	from, to, p := pick(&r.generator, r.nodes...), pick(&r.generator, r.nodes...), r.path(1+r.IntN(3))
	want := "0"
	if p.image(nodeSet{from: true}, false)[to] {
		want = "1"
	}
	if text := fmt.Sprintf("FIND count(*) WHERE %s(%s, %s)", p.text, from, to); r.effort > 0 {
		r.expect(text, r.query(text), [][]string{{want}})
	}
}

// distance is how often via must be taken, or 0 if that does not help.
func distance(via path, from, to string) int {
	seen := nodeSet{from: true}
	for rounds, next := 1, maps.Clone(seen); len(next) > 0; rounds++ {
		next = via.image(next, false)
		maps.DeleteFunc(next, func(n string, _ bool) bool { return seen[n] })
		if maps.Copy(seen, next); next[to] {
			return rounds
		}
	}
	return 0
}

func (r *trial) insert() {
	e, weight := edge{r.anyNode(), pick(&r.generator, relations...), r.anyNode()}, r.weight()
	r.args = nil
	mark := pick(&r.generator, "", "1", "2", "3", "NULL")
	property := ", mark = " + mark
	switch mark {
	case "":
		property = ""
	case "NULL":
		delete(r.marks, e.stored())
	default:
		r.marks[e.stored()] = mark
	}
	r.query(fmt.Sprintf("INSERT %s(%s, %s, %v%s)", e.relation, r.writeExactly(e.source), r.writeExactly(e.target), weight, property))
	r.weights[e.stored()] = weight
}

func (r *trial) update() {
	where, bindings := pick(&r.generator, r.where, r.compoundWhere)()
	if r.effort <= 0 || r.mayHaveTooManyVariables(where) {
		return
	}
	g := &r.generator
	source, target := pick(g, r.boundOf("n")...), pick(g, append(r.boundOf("n"), r.anyNode())...)
	relation, weight := pick(g, append(r.boundOf("r"), relations...)...), pick(g, append(r.boundOf("w"), "2")...)
	if strings.Contains(weight, "new") { // It may be a count of 0, which is no weight.
		weight = "2"
	}
	if nullable := slices.IndexFunc(r.nullable, func(v string) bool { return kindOf(v) == 'n' }); nullable >= 0 {
		target = r.nullable[nullable]
	}
	matched := map[edge]float64{}
	for _, b := range bindings {
		if b.of(target) == "" { // A write skips an edge with a null end.
			continue
		}
		e := edge{b.of(source), b.of(relation), b.of(target)}.stored()
		number, _ := nameAsNumber(b.of(weight))
		matched[e] = max(matched[e], number)
	}
	var text string
	before := maps.Clone(r.weights)
	switch {
	case r.oneIn(2):
		text = fmt.Sprintf("INSERT %s(%s, %s, %s)", relation, source, r.writeExactly(target), weight)
		maps.Copy(r.weights, matched)
	case len(bindings) < 4 && r.oneIn(2):
		text = "DELETE NODE " + source
		maps.DeleteFunc(r.weights, func(e edge, _ float64) bool {
			return slices.ContainsFunc(bindings, func(b binding) bool { return b[source] == e.source || b[source] == e.target })
		})
	default:
		if _, exists := slices.BinarySearch(g.nodes, target); exists {
			target = r.writeExactly(target)
		} else {
			target = r.write(target)
		}
		text = fmt.Sprintf("DELETE %s(%s, %s)", relation, source, target)
		maps.DeleteFunc(r.weights, func(e edge, _ float64) bool { return matched[e] > 0 })
	}
	if _, err := r.conn.Exec(r.t.Context(), text+" WHERE "+where, r.args...); err != nil {
		if !strings.Contains(err.Error(), "to what is deleted") {
			r.t.Fatalf("%s WHERE %s %v: %v", text, where, r.args, err)
		}
		r.weights = before
	}
	maps.DeleteFunc(r.marks, func(e edge, _ string) bool { return r.weights[e] == 0 })
	r.insert()
	r.index()
	r.compareEdges(text + " WHERE " + where)
}

func (r *trial) compareEdges(after string) {
	r.args = nil
	rows := r.query("FIND s, ?r, t, w WHERE ?r(s, t, w)")
	for _, row := range rows {
		if want := r.weights[edge{row[0], row[1], row[2]}.stored()]; row[3] != numberText(want) {
			r.t.Fatalf("after %s: %s should have the weight %v", after, strings.Join(row, " "), want)
		}
	}
	if len(rows) != len(r.edges) {
		r.t.Fatalf("after %s: %d edges, want %d", after, len(rows), len(r.edges))
	}
}
