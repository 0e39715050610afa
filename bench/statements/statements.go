package main

import (
	"strings"
	"time"
)

// A statement is timed between before and after, which are not. See database.fill and database.arguments
// for the placeholders and parameters.
type statement struct {
	text          string
	cost          cost
	before, after string
	// fails marks a statement whose error is what is being timed.
	fails bool
	// needsLinks leaves the statement out on a graph of documents alone.
	needsLinks bool
}

func (s statement) suits(g graph) bool {
	return (!s.needsLinks || g.next != "") && (!g.oneSource || !strings.HasPrefix(s.text, "CLASSIFY"))
}

// A cost is what work should take on one ordinary core. These are estimates from the memory that the work
// must touch, not measurements: they serve to sort the statements, and to tell point statements from the rest.
type cost struct{ fixed, perNode, perEdge, perMainEdge, perRelation time.Duration }

const (
	ns, us, ms = time.Nanosecond, time.Microsecond, time.Millisecond
	// perRow is added for each row returned.
	perRow = 300 * ns
)

var (
	lookup      = cost{fixed: 20 * us}
	catalog     = cost{fixed: 20 * us, perRelation: us}
	search      = cost{fixed: 2 * ms}
	commit      = cost{fixed: ms}
	scan        = cost{fixed: 50 * us, perMainEdge: 30 * ns}
	join        = cost{fixed: 100 * us, perMainEdge: 200 * ns}
	allNodes    = cost{fixed: 50 * us, perNode: 100 * ns}
	allEdges    = cost{fixed: 2 * ms, perEdge: 100 * ns}
	rewrite     = cost{fixed: 2 * ms, perMainEdge: 500 * ns}
	transfer    = cost{fixed: 2 * ms, perEdge: 500 * ns}
	training    = cost{fixed: 500 * ms, perEdge: 500 * ns}
	sampling    = cost{fixed: 100 * ms, perEdge: 500 * ns, perMainEdge: 10 * us}
	classifying = cost{fixed: 50 * ms, perEdge: us}
	sweeping    = cost{fixed: 10 * ms, perEdge: 100 * ns, perMainEdge: 50 * us}
)

func (c cost) isPoint() bool { return c == cost{fixed: c.fixed, perRelation: c.perRelation} }

func (c cost) of(s size, rows int) time.Duration {
	times := func(n int, each time.Duration) time.Duration { return time.Duration(n) * each }
	return c.fixed + times(s.nodes, c.perNode) + times(s.edges, c.perEdge) + times(s.mainEdges, c.perMainEdge) +
		times(s.relations, c.perRelation) + times(rows, perRow)
}

const (
	paths   = "CREATE MODEL IF NOT EXISTS paths USING PRA FOR <main> WITH (refresh = manual)"
	walks   = "CREATE MODEL IF NOT EXISTS walks USING RWR FOR <main> WITH (refresh = manual)"
	themes  = "CREATE MODEL IF NOT EXISTS themes USING BLOCKLDA <topics> WITH (refresh = manual)"
	copied  = "INSERT copy(?x, ?y) WHERE <main>(?x, ?y)"
	noCopy  = "DROP RELATION IF EXISTS copy"
	replace = " WITH (overwrite = true)"
)

// statements has the reads first, since writes leave the file and the models a little changed.
var statements = []statement{
	{text: "FIND t WHERE <main>($a, t)", cost: lookup},
	{text: "FIND s WHERE <main>(s, $b)", cost: lookup},
	{text: "FIND ?w WHERE <main>($a, $b, ?w)", cost: lookup},
	{text: "FIND ?r, t WHERE ?r($a, t)", cost: lookup},
	{text: "FIND t WHERE <main>($a, ?m), <next>(?m, t)", cost: lookup},
	{text: "FIND t WHERE <main>($a, t), NOT <next>(t, _) LIMIT 10", cost: lookup},
	{text: "FIND t WHERE (<main>|^<main>)/<next>($a, t) LIMIT 10", cost: lookup},
	{text: "FIND s, t WHERE <main>(s, t), s IN ($a, $c) LIMIT 10", cost: lookup},
	{text: "FIND s, t WHERE <main>(s, ?m), <next>(?m, t) LIMIT 10", cost: lookup},
	{text: "FIND t WHERE <main>+($a, t) LIMIT 10", cost: lookup},
	{text: "FIND count(*) WHERE <main>(_, _)", cost: lookup},
	{text: "FIND t WHERE <main>(<typo>, t)", cost: search, fails: true},
	{text: "FIND count(*) WHERE <main>+($a, _)", cost: scan},
	{text: "FIND s, t WHERE <main>(s, t)", cost: scan},
	{text: "FIND t, count(*) AS n WHERE <main>(_, t) ORDER BY n DESC LIMIT 5 OFFSET 5", cost: scan},
	{text: "FIND count(DISTINCT ?t), sum(?w), avg(?w), min(?w), max(?w) WHERE <main>(_, ?t, ?w)", cost: scan},
	{text: "FIND s, t WHERE <main>(s, t) ORDER BY s, t LIMIT 10", cost: join},
	{text: "FIND count(*) WHERE <main>(?s, ?t), NOT <main>(?t, ?s)", cost: join},
	{text: "FIND count(*) WHERE <main>(_, ?t), ?t >= 1995", cost: join},
	{text: "FIND count(*) WHERE <main>(_, ?m), <next>(?m, _)", cost: scan},
	{text: "FIND count(*) WHERE <main>(?x, ?y), <main>(?y, ?z), <main>(?x, ?z)", cost: join},
	{text: "FIND ?r, count(*) WHERE ?r(_, _)", cost: catalog},
	{text: "FIND name(x), type(x) WHERE x IS <kind>, x LIKE '%kob%'", cost: allNodes},
	{text: "EXPLAIN FIND t WHERE <main>($a, ?m), <next>(?m, t)", cost: lookup},
	{text: "EXPLAIN ANALYZE FIND t WHERE <main>($a, ?m), <next>(?m, t)", cost: lookup},
	{text: "PATH FROM $a TO $c", cost: search},
	{text: "PATH FROM $a TO $c VIA <main>|^<main>", cost: search},
	{text: "WALK FROM $a VIA <main>/^<main>", cost: search},
	{text: "WALK FROM $a WITH (restart = 0.15)", cost: cost{fixed: 20 * ms}},
	{text: "PATH FROM $a TO $c WITH (cost = weight)", cost: search},
	{text: "WALK", cost: allEdges},
	{text: "WALK WITH (relations = <main>)", cost: join},
	{text: "COMPONENTS LIMIT 10", cost: allEdges},
	{text: "COMPONENTS VIA <main>/^<main> LIMIT 10", cost: join},
	{text: "DESCRIBE $a", cost: lookup},
	{text: "SHOW RELATIONS", cost: catalog},
	{text: "SHOW TYPES", cost: catalog},

	{text: "CREATE OR REPLACE MODEL paths USING PRA FOR <main> WITH (refresh = manual)", cost: training},
	{text: "RANK t WHERE <main>($a, t) USING paths", cost: search, before: paths},
	{text: "RANK s WHERE <main>(s, $b), NOT <main>(s, $b), s IS <kind> USING paths", cost: search, before: paths},
	{text: "RANK t WHERE <main>({$b, $c}, t) USING paths", cost: search, before: paths},
	{text: "RANK t WHERE <main>($a, t) USING PRA", cost: search, before: "RANK t WHERE <main>($a, t) USING PRA"},
	{text: "WHY <main>($a, $b) USING paths", cost: search, before: paths},
	{text: "EXPORT (WHY <main>($a, $b) USING paths) TO 'why.dot'" + replace, cost: search, before: paths},
	{text: "SHOW PATHS FOR <main> USING paths", cost: cost{fixed: 200 * us}, before: paths},
	{text: "SHOW MODELS", cost: catalog, before: paths},
	{text: "DESCRIBE MODEL paths", cost: catalog, before: paths},
	{text: "EXPORT MODEL paths TO 'paths.html'" + replace, cost: cost{fixed: 100 * ms, perMainEdge: 30 * ns}, before: paths},
	{text: "PREDICT <main> USING paths LIMIT 100", cost: sweeping, before: paths},
	{text: "AUDIT <main> USING paths LIMIT 100", cost: sweeping, before: paths},
	{text: "CLASSIFY <kind> BY <main> USING paths", cost: sweeping, before: paths},
	{text: "CLASSIFY <kind> BY <main>", cost: classifying},
	{text: "CLASSIFY <kind> BY <main> USING RWR", cost: classifying},
	{text: "INSERT PREDICT <main> USING paths WITH (min_score = 0.5, top = 1) INTO copy", cost: sweeping, before: paths, after: noCopy},
	{text: "EVALUATE paths WITH (holdout = 0.1)", cost: cost{fixed: 500 * ms, perEdge: us, perMainEdge: 50 * us}, before: paths},
	{text: "EVALUATE paths ON 'test.tsv'", cost: cost{fixed: 50 * ms, perEdge: 100 * ns}, before: paths},
	{text: "REFRESH MODEL paths", cost: training, before: paths},
	{text: "CREATE OR REPLACE MODEL walks USING RWR FOR <main> WITH (refresh = manual)", cost: training},
	{text: "RANK t WHERE <main>($a, t) USING walks", cost: cost{fixed: 20 * ms}, before: walks},

	{text: "CREATE OR REPLACE MODEL themes USING BLOCKLDA <topics> WITH (refresh = manual)", cost: sampling},
	{text: "TOPICS OF $a USING themes", cost: cost{fixed: 200 * us}, before: themes},
	{text: "TOPICS IN '<word>' USING themes", cost: cost{fixed: 200 * us}, before: themes},
	{text: "SIMILAR TO $a USING themes", cost: allNodes, before: themes},
	{text: "SHOW TOPICS USING themes", cost: search, before: themes},
	{text: "SHOW TOPIC 1 USING themes", cost: cost{fixed: 200 * us}, before: themes},
	{text: "SHOW BLOCKS USING themes", needsLinks: true, cost: lookup, before: themes},
	{text: "RANK t WHERE <main>($a, t) USING themes", needsLinks: true, cost: allNodes, before: themes},
	{text: "EXPORT MODEL themes TO 'themes.html'" + replace, cost: cost{fixed: 20 * ms, perMainEdge: 200 * ns}, before: themes},
	{text: "EVALUATE themes WITH (holdout = 0.1)", cost: sampling, before: themes},
	{text: "EVALUATE themes AGAINST <next> WITH (labelled = 0.1)", cost: sampling, before: themes},

	{text: "EXPORT (FIND s, t WHERE <main>(s, t)) TO 'rows.csv'" + replace, cost: rewrite},
	{text: "EXPORT TO 'graph.jsonl'" + replace, cost: transfer},
	{text: "CHECK", cost: allEdges},
	{text: "BACKUP TO 'copy.kgdb'" + replace, cost: allEdges},
	{text: "<load>", cost: transfer},
	{text: "INSERT <main>($a, $a)", cost: commit, after: "DELETE <main>($a, $a)"},
	{text: "DELETE <main>($a, $a)", cost: commit, before: "INSERT <main>($a, $a)"},
	{text: "BEGIN; INSERT <main>($a, $a); COMMIT", cost: commit, after: "DELETE <main>($a, $a)"},
	{text: "BEGIN; INSERT <main>($a, $a); ROLLBACK", cost: cost{fixed: 50 * us}},
	{text: "DELETE NODE guest:1", cost: commit, before: "INSERT copy(guest:1, $a), copy($b, guest:1)", after: noCopy},
	{text: "CREATE RELATION copy(<kind>, <kind>) SYMMETRIC", cost: commit, after: noCopy},
	{text: "DROP MODEL spare", cost: commit, before: "CREATE OR REPLACE MODEL spare USING RWR FOR <main> WITH (trained = false)"},
	{text: copied, cost: rewrite, after: noCopy},
	{text: "DELETE copy(?x, ?y) WHERE copy(?x, ?y, ?w), ?w < 2", cost: rewrite, before: copied, after: noCopy},
	{text: "DROP RELATION copy", cost: rewrite, before: copied, after: noCopy},
	{text: "COMPACT", cost: allEdges},
}
