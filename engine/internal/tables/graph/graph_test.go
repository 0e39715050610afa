package graph_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kgdb/kgdb/engine"
)

type edge struct{ source, relation, target string }

// world is a database beside a plain list of its edges. The relation s is symmetric.
type world struct {
	*rand.Rand
	t       *testing.T
	conn    *engine.Conn
	nodes   int
	weights map[edge]float64
}

var relations = []string{"p", "q", "s"}

func newWorld(t *testing.T, seed, nodes, edges int, options *engine.Options) *world {
	db, err := engine.Open("", options)
	if err != nil {
		t.Fatal(err)
	}
	w := &world{rand.New(rand.NewPCG(uint64(seed), 0)), t, db.Conn(), nodes, map[edge]float64{}}
	t.Cleanup(func() {
		w.conn.Close()
		db.Close()
	})
	w.query("CREATE RELATION p; CREATE RELATION q; CREATE RELATION s SYMMETRIC; BEGIN")
	for range edges {
		w.put(edge{w.node(), relations[w.IntN(len(relations))], w.node()}, float64(1+w.IntN(9)))
	}
	w.query("COMMIT")
	return w
}

func eachSmallWorld(t *testing.T, check func(*world)) {
	for seed := range 25 {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { check(newWorld(t, seed, 4+seed, 3+seed*(1+seed%3), nil)) })
	}
}

func (w *world) node() string { return fmt.Sprint("n", w.IntN(w.nodes)) }

func (w *world) put(e edge, weight float64) {
	w.query(fmt.Sprintf("INSERT %s($1, $2, $3)", e.relation), e.source, e.target, weight)
	w.weights[e] = weight
	if e.relation == "s" {
		w.weights[edge{e.target, "s", e.source}] = weight
	}
}

func (w *world) query(text string, args ...any) (table [][]engine.Value) {
	w.t.Helper()
	rows, err := w.conn.Query(w.t.Context(), text, args...)
	if err != nil {
		w.t.Fatalf("%s: %v", text, err)
	}
	for rows.Next() {
		table = append(table, slices.Clone(rows.Values()))
	}
	if err := rows.Err(); err != nil {
		w.t.Fatalf("%s: %v", text, err)
	}
	return table
}

func (w *world) liveNodes() []string {
	live := map[string]bool{}
	for e := range w.weights {
		live[e.source] = true
		live[e.target] = true
	}
	return slices.Sorted(maps.Keys(live))
}

// checkRanking holds rows of a node and a score to the scores, and to their order.
func (w *world) checkRanking(statement string, want map[string]float64) {
	w.t.Helper()
	rows := w.query(statement + " LIMIT ALL")
	missing := maps.Clone(want)
	for i, row := range rows {
		node, score := row[0].String(), row[1].Float()
		if math.Abs(score-want[node]) > 1e-9 {
			w.t.Fatalf("%s: %s has %v, want %v", statement, node, score, want[node])
		}
		if before := rows[max(i-1, 0)]; before[1].Float() < score || before[1].Float() == score && before[0].String() > node {
			w.t.Fatalf("%s: %v comes before %v", statement, before, row)
		}
		delete(missing, node)
	}
	for node, score := range missing {
		if score > 1e-9 {
			w.t.Fatalf("%s: %s is missing, with %v", statement, node, score)
		}
	}
	count, offset := w.IntN(4), w.IntN(4)
	page := w.query(fmt.Sprintf("%s LIMIT %d OFFSET %d", statement, count, offset))
	if want := rows[min(offset, len(rows)):min(offset+count, len(rows))]; !slices.EqualFunc(page, want, slices.Equal) {
		w.t.Fatalf("%s LIMIT %d OFFSET %d gives %v, want %v", statement, count, offset, page, want)
	}
}

// costs holds the cost of the cheapest match of a path, for each pair that it matches.
type costs map[[2]string]float64

func (c costs) offer(from, to string, cost float64) bool {
	old, known := c[[2]string{from, to}]
	if known && old <= cost {
		return false
	}
	c[[2]string{from, to}] = cost
	return true
}

func (c costs) add(more costs) (changed bool) {
	for pair, cost := range more {
		changed = c.offer(pair[0], pair[1], cost) || changed
	}
	return changed
}

func (c costs) then(next costs) costs {
	both := costs{}
	for a, first := range c {
		for b, second := range next {
			if a[1] == b[0] {
				both.offer(a[0], b[1], first+second)
			}
		}
	}
	return both
}

func (c costs) reversed() costs {
	back := costs{}
	for pair, cost := range c {
		back.offer(pair[1], pair[0], cost)
	}
	return back
}

func (c costs) repeated() costs {
	all := maps.Clone(c)
	for all.add(all.then(c)) {
	}
	return all
}

func (w *world) edgesOf(relations ...string) costs {
	c := costs{}
	for e, weight := range w.weights {
		if slices.Contains(relations, e.relation) {
			c.offer(e.source, e.target, weight)
		}
	}
	return c
}

func (w *world) anyEdge() costs {
	c := w.edgesOf(relations...)
	c.add(c.reversed())
	return c
}

// path returns a random path expression and its matches.
func (w *world) path(depth int) (string, costs) {
	if depth == 0 || w.IntN(6) == 0 {
		r := relations[w.IntN(len(relations))]
		return r, w.edgesOf(r)
	}
	text, matches := w.path(depth - 1)
	switch w.IntN(7) {
	case 0:
		return "(^" + text + ")", matches.reversed()
	case 1:
		return "(" + text + "+)", matches.repeated()
	case 2:
		matches = matches.repeated()
		for _, n := range w.liveNodes() {
			matches.offer(n, n, 0)
		}
		return "(" + text + "*)", matches
	case 3:
		other, more := w.path(depth - 1)
		matches.add(more)
		return "(" + text + "|" + other + ")", matches
	}
	next, more := w.path(depth - 1)
	return "(" + text + "/" + next + ")", matches.then(more)
}

// via returns a VIA clause with its matches, or at first no clause and all edges.
func (w *world) via(round int) (string, costs) {
	if round == 0 {
		return "", w.anyEdge()
	}
	text, matches := w.path(1 + w.IntN(3))
	return " VIA " + text, matches
}

// componentsOf numbers the components by spreading the first name until nothing changes.
func componentsOf(pairs costs) map[string]int64 {
	first := map[string]string{}
	for pair := range pairs {
		first[pair[0]] = pair[0]
		first[pair[1]] = pair[1]
	}
	for range len(first) {
		for pair := range pairs {
			first[pair[0]] = min(first[pair[0]], first[pair[1]])
			first[pair[1]] = first[pair[0]]
		}
	}
	sizes := map[string]int{}
	for _, name := range first {
		sizes[name]++
	}
	order := slices.Sorted(maps.Keys(sizes))
	slices.SortStableFunc(order, func(a, b string) int { return sizes[b] - sizes[a] })
	numbers := map[string]int64{}
	for node, name := range first {
		numbers[node] = int64(1 + slices.Index(order, name))
	}
	return numbers
}

func TestComponentsAreThoseOfTheMatchedPairs(t *testing.T) {
	eachSmallWorld(t, func(w *world) {
		for round := range 25 {
			via, matches := w.via(round)
			rows := w.query("COMPONENTS" + via)
			got := map[string]int64{}
			for _, row := range rows {
				got[row[0].String()] = row[1].Int()
			}
			if want := componentsOf(matches); len(rows) != len(want) || !maps.Equal(got, want) {
				w.t.Fatalf("COMPONENTS%s gives %v, want %v", via, got, want)
			}
			if !slices.IsSortedFunc(rows, func(a, b []engine.Value) int { return int(a[1].Int() - b[1].Int()) }) {
				w.t.Fatalf("COMPONENTS%s is out of order: %v", via, rows)
			}
		}
	})
}

// costOf checks that a PATH's rows are stored edges that lead from one node to another, and adds up their weights.
func (w *world) costOf(rows [][]engine.Value, from, to string) (cost float64) {
	w.t.Helper()
	for _, row := range rows {
		e := edge{row[0].String(), row[1].String(), row[2].String()}
		if w.weights[e] != row[3].Float() || from != e.source && from != e.target {
			w.t.Fatalf("%v is no edge at %s, in %v", row, from, rows)
		}
		if from == e.source {
			from = e.target
		} else {
			from = e.source
		}
		cost += row[3].Float()
	}
	if len(rows) > 0 && from != to {
		w.t.Fatalf("%v does not end at %s", rows, to)
	}
	return cost
}

func TestCheapestPathCostsTheLeastOfAllMatches(t *testing.T) {
	eachSmallWorld(t, func(w *world) {
		live := w.liveNodes()
		for round := range 8 {
			via, matches := w.via(round)
			matches = matches.repeated()
			statement := "PATH FROM $1 TO $2" + via + " WITH (cost = weight)"
			for range 25 {
				from, to := live[w.IntN(len(live))], live[w.IntN(len(live))]
				want := matches[[2]string{from, to}]
				if got := w.costOf(w.query(statement, from, to), from, to); got != want && from != to {
					w.t.Fatalf("%s from %s to %s costs %v, want %v", statement, from, to, got, want)
				}
			}
		}
	})
}

// A long search changes from point reads to arrays, and a subquery gives back each search's memory.
func TestManyLongPathsFitASmallBudget(t *testing.T) {
	const length = 1500
	w := newWorld(t, 0, 1, 0, &engine.Options{MemoryLimit: 4 << 20})
	w.query("BEGIN")
	for i := range length {
		w.put(edge{fmt.Sprint("n", i), "p", fmt.Sprint("n", i+1)}, 2)
		if i >= length-100 {
			w.put(edge{"goal", "q", fmt.Sprint("n", i+1)}, 1)
		}
	}
	w.query("COMMIT")
	for _, cost := range []string{"edges", "weight"} {
		rows := w.query("FIND sum(?weight) WHERE q(goal, ?end), (PATH FROM n0 TO ?end VIA p WITH (cost = " + cost + "))")
		if got, want := rows[0][0].Float(), 2*100*(length-49.5); got != want {
			t.Errorf("cost = %s: the paths add up to %v, want %v", cost, got, want)
		}
	}
}

// pageRank moves a distribution along some steps until it is sure to have settled.
func (w *world) pageRank(steps, seeds []string, restart float64) map[string]float64 {
	arcs := map[[2]string]float64{}
	degrees := map[string]float64{}
	add := func(from, to string, weight float64) {
		arcs[[2]string{from, to}] += weight
		degrees[from] += weight
		degrees[to] += 0
	}
	for e, weight := range w.weights {
		forward, backward := slices.Contains(steps, e.relation), slices.Contains(steps, "^"+e.relation)
		if forward || backward && e.relation == "s" {
			add(e.source, e.target, weight)
		}
		if backward && e.relation != "s" {
			add(e.target, e.source, weight)
		}
	}
	if seeds == nil {
		seeds = slices.Collect(maps.Keys(degrees))
	}
	var x map[string]float64
	for range 60 {
		next := map[string]float64{}
		restarting := 1.0
		for arc, weight := range arcs {
			moving := (1 - restart) * x[arc[0]] * weight / degrees[arc[0]]
			next[arc[1]] += moving
			restarting -= moving
		}
		for _, seed := range seeds {
			next[seed] += restarting / float64(len(seeds))
		}
		x = next
	}
	return x
}

func TestWalksWithRestartAreThoseOfPowerIteration(t *testing.T) {
	allSteps := []string{"p", "^p", "q", "^q", "s", "^s"}
	eachSmallWorld(t, func(w *world) {
		w.checkRanking("WALK WITH (restart = 0.4)", w.pageRank(allSteps, nil, 0.4))
		live := w.liveNodes()
		for range 8 {
			var steps, seeds []string
			for range 1 + w.IntN(6) {
				steps = append(steps, allSteps[w.IntN(len(allSteps))])
			}
			statement := "WALK"
			for _, i := range w.Perm(len(live))[:min(w.IntN(3), len(live))] {
				seeds = append(seeds, live[i])
				statement = "WALK FROM " + strings.Join(seeds, ", ")
			}
			w.checkRanking(statement+" WITH (restart = 0.4, relations = ("+strings.Join(steps, ", ")+"))", w.pageRank(steps, seeds, 0.4))
		}
	})
}

func (w *world) bm25(query []string) map[string]float64 {
	lengths := map[string]float64{}
	having := map[string]float64{}
	total := 0.0
	for e, count := range w.weights {
		lengths[e.source] += count
		having[e.target]++
		total += count
	}
	records := float64(len(lengths))
	scores := map[string]float64{}
	for record, length := range lengths {
		for _, word := range query {
			f, n := w.weights[edge{record, "word", "word:" + word}], having["word:"+word]
			scores[record] += max(math.Log((records-n+0.5)/(n+0.5)), 1e-6) * f * 2.2 / (f + 1.2*(0.25+0.75*length*records/total))
		}
	}
	return scores
}

// merge merges two records, if both exist.
func (w *world) merge(from, into string) {
	if live := w.liveNodes(); from == into || !slices.Contains(live, from) || !slices.Contains(live, into) {
		return
	}
	w.query("MERGE NODE $1 INTO $2", from, into)
	for e, weight := range maps.Clone(w.weights) {
		if e.source == from {
			delete(w.weights, e)
			e.source = into
			w.weights[e] = max(w.weights[e], weight)
		}
	}
}

func TestSearchFollowsEveryWrite(t *testing.T) {
	w := newWorld(t, 1, 25, 0, nil)
	w.query("CREATE RELATION word")
	word := func() string { return fmt.Sprint("w", w.IntN(1+w.IntN(40))) }
	var committed map[edge]float64 // nil outside a transaction
	for range 400 {
		switch choice := w.IntN(20); {
		case choice < 3 && committed == nil:
			w.query("BEGIN")
			committed = maps.Clone(w.weights)
		case choice < 2:
			w.query("ROLLBACK")
			w.weights = committed
			committed = nil
		case choice < 3:
			w.query("COMMIT")
			committed = nil
		case choice < 7:
			record := w.node()
			w.query("DELETE NODE $1", record)
			maps.DeleteFunc(w.weights, func(e edge, _ float64) bool { return e.source == record })
		case choice == 8:
			w.merge(w.node(), w.node())
		case choice == 7 && committed != nil: // more writes than a relation remembers
			for range 400 {
				w.put(edge{w.node(), "word", "word:" + word()}, float64(1+w.IntN(3)))
			}
		default:
			w.put(edge{w.node(), "word", "word:" + word()}, float64(1+w.IntN(3)))
		}
		if w.IntN(3) > 0 {
			query := []string{word(), word(), word()}[w.IntN(3):]
			w.checkRanking("SEARCH '"+strings.Join(query, " ")+"'", w.bm25(query))
		}
	}
}

func TestManyTiesAreListedByText(t *testing.T) {
	const spokes = 5000
	w := newWorld(t, 1, 1, 0, nil)
	var edges []string
	for _, spoke := range w.Perm(spokes) {
		edges = append(edges, fmt.Sprintf("p(hub, n%d)", spoke))
	}
	w.query("INSERT " + strings.Join(edges, ", "))
	// The hub gets its own restarts, and all who move from a spoke.
	hub := (0.15/(spokes+1) + 0.85) / 1.85
	want := map[string]float64{"hub": hub}
	for spoke := range spokes {
		want[fmt.Sprint("n", spoke)] = (1 - hub) / spokes
	}
	for range 4 {
		w.checkRanking("WALK", want)
	}
}
