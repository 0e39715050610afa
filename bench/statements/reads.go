package main

var patterns = []statement{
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
	{text: "DESCRIBE $a", cost: lookup},
	{text: "SHOW RELATIONS", cost: catalog},
	{text: "SHOW TYPES", cost: catalog},
	{text: "FIND x WHERE x LIKE 'kob%' LIMIT 10", cost: lookup.times(5)},
	{text: "FIND x WHERE x IS <kind> LIMIT 10", cost: lookup},
	{text: "FIND count(*) WHERE ?x IS <kind>", cost: allNodes},
	{text: "FIND ?r, count(DISTINCT ?s) WHERE ?r(?s, _)", cost: allEdges},
	{text: "FIND s, count(*) AS n WHERE ?r(s, _) ORDER BY n DESC LIMIT 10", cost: allEdges},
	{text: "FIND count(*) WHERE <main>(?s, ?t), ?r(?t, ?s)", cost: values},
	{text: "FIND count(*) WHERE <next>(?s, _), <main>+(?s, $b)", cost: join},
}

// compound has subqueries, OR, OPTIONAL, NOT over a group, and expressions.
var compound = []statement{
	{text: "FIND t WHERE <main>($a, t) OR <next>($a, t) LIMIT 10", cost: lookup},
	{text: "FIND m, t WHERE <main>($a, m), OPTIONAL <next>(m, t) LIMIT 10", cost: lookup},
	{text: "FIND m WHERE <main>($a, m), NOT (<next>(m, ?t), <main>(?t, _)) LIMIT 10", cost: lookup},
	{text: "FIND t, n WHERE <main>($a, t), (FIND count(*) AS n WHERE <next>(t, _)) LIMIT 10", cost: lookup.times(2)},
	{text: "FIND n WHERE (FIND t, count(*) AS n WHERE <next>(t, _)), ?t = $b", cost: lookup.times(2)},
	{text: "FIND t, n WHERE <main>($a, t), (FIND t, count(*) AS n WHERE <next>(t, _)) LIMIT 10", cost: lookup.times(2)},
	{text: "FIND s, t WHERE (FIND s, t WHERE <main>(s, t)) LIMIT 10", cost: lookup.times(2)},
	{text: "FIND s, t WHERE <main>(s, t) OR <next>(s, t) LIMIT 10", cost: lookup},
	{text: "FIND t, n WHERE (FIND t, count(*) AS n WHERE <main>(_, t)), n >= 20", cost: scan},
	{text: "FIND g, p, n WHERE <next>(_, g), (FIND p, count(*) AS n WHERE <next>(p, g), <main>(_, p) ORDER BY n DESC LIMIT 3)", cost: join},
	{text: "FIND s, count(?t) WHERE (FIND s WHERE <next>(s, _)), OPTIONAL <main>(s, ?t)", cost: scan},
	{text: "FIND s WHERE <main>(s, ?t), <main>(?t, _) OR <next>(?t, _)", cost: scan},
	{text: "FIND count(*) WHERE (FIND s, t WHERE <main>(s, t) OR <next>(s, t))", cost: join},
	{text: "FIND count(*) WHERE <main>(_, ?m), NOT (<next>(?m, ?t), <main>(?t, _))", cost: join},
	{text: "FIND count(?u) WHERE <main>(_, ?m), OPTIONAL (<next>(?m, ?t), <main>(?t, ?u))", cost: join},
	{text: "FIND count(*) WHERE <main>(?s, _), OPTIONAL <next>(?s, ?t), ?t IS NULL", cost: join},
	{text: "FIND count(*) WHERE <main>(_, ?m), NOT (FIND m WHERE <next>(m, _))", cost: join},
	{text: "FIND count(*) WHERE <next>(?s, _), NOT <main>+(?s, $b)", cost: join},
	{text: "FIND max(?n) WHERE <main>(_, ?t), (FIND count(*) AS n WHERE <main>(_, ?t))", cost: join},
	{text: "FIND count(*) WHERE <main>(?s, ?t), (FIND u WHERE <main>(?s, u) ORDER BY u LIMIT 1), ?u = ?t", cost: values},
	{text: "FIND count(*) WHERE <next>(?s, _), (FIND count(*) AS n WHERE <main>(?s, ?t), (FIND t WHERE <next>(t, _))), ?n > 0", cost: join},
	{text: "FIND count(*) WHERE <main>(_, ?x), <next>(?y, _), name(?x) = name(?y)", cost: values},
	{text: "FIND count(*) WHERE <main>(_, ?x), NOT (<next>(?y, _), lower(?y) = lower(?x))", cost: values},
	{text: "FIND count(*) WHERE <main>(_, ?x), <next>(?y, _), ?x = ?y", cost: join},
	{text: "FIND count(*) WHERE <main>(_, ?x), (FIND count(*) AS n WHERE <next>(?y, _), name(?y) = name(?x)), ?n > 0", cost: values},
	{text: "FIND count(*) WHERE <main>(?s, _), <next>(?x, ?y), ?x LIKE '%kobe%', ?y LIKE '%kobe%', ?s != ?x", cost: values},
	{text: "FIND count(*) WHERE ?x IS <kind>, NOT <main>(?x, ?t), ?t LIKE 'kob%'", cost: cost{perNode: 500 * ns}},
	{text: "FIND sum(?z) WHERE <main>(_, _, ?w), ?z = round(log(?w + 1) * 2, 1)", cost: join},
	{text: "FIND type(?t), length(?t), count(*) WHERE <main>(_, ?t)", cost: join},
	{text: "FIND t WHERE <main>(_, t) ORDER BY lower(t) LIMIT 10", cost: join},
	{text: "FIND s, string_agg(?t, ', ') WHERE <main>(s, ?t)", cost: values},
}

var algorithms = []statement{
	{text: "PATH FROM $a TO $c", cost: search},
	{text: "PATH FROM $a TO $c VIA <main>|^<main>", cost: search},
	{text: "WALK FROM $a VIA <main>/^<main>", cost: search},
	{text: "WALK FROM $a WITH (restart = 0.15)", cost: cost{fixed: 20 * ms}},
	{text: "PATH FROM $a TO $c WITH (cost = weight)", cost: search},
	{text: "WALK", cost: allEdges},
	{text: "WALK WITH (relations = <main>)", cost: join},
	{text: "COMPONENTS LIMIT 10", cost: allEdges},
	{text: "COMPONENTS VIA <main>/^<main> LIMIT 10", cost: join},
	{text: "FIND component, count(*) WHERE (COMPONENTS)", cost: allEdges},
	{text: "FIND t, score WHERE <main>($a, t), (WALK) AS (t, score) LIMIT 10", cost: allEdges},
	{text: "FIND count(*) WHERE " + sources + ", (PATH FROM ?s TO $c)", cost: search.times(inputs)},
	{text: "FIND count(*) WHERE " + sources + ", (WALK FROM ?s VIA <main>/^<main> LIMIT 3)", cost: search.times(inputs)},
	{text: "SEARCH '<word>'", cost: scan},
	{text: "FIND node, count(*) WHERE (SEARCH '<word>' LIMIT 100), word(node, _)", cost: scan},
}

const annotated = "INSERT copy(?s, ?t, size = ?n, name = ?k) WHERE <main>(?s, ?t), ?n = length(?t), ?k = name(?t)"

var properties = []statement{
	{text: "FIND t, n WHERE copy($a, t, size = n) LIMIT 10", cost: lookup},
	{text: "FIND s, t WHERE copy(s, t, size = 15) LIMIT 10", cost: lookup.times(5)},
	{text: "FIND count(*) WHERE copy(_, _, size = 15)", cost: join},
	{text: "FIND n, count(*) WHERE copy(_, _, size = n)", cost: join},
	{text: "FIND s, t WHERE copy(s, t, size = ?n, name = ?k) ORDER BY ?n, ?k LIMIT 10", cost: values},
	{text: "FIND count(DISTINCT ?x) WHERE copy(_, _, name = ?k), <next>(?x, _), name(?x) = ?k", cost: values},
	{text: undone("INSERT copy($a, $b, size = 0)"), cost: lookup.times(3)},
	{text: undone("INSERT copy(?s, ?t, seen = 1) WHERE copy(?s, ?t)"), cost: loading},
	{text: undone("DELETE copy(?s, ?t) WHERE copy(?s, ?t, size = ?n), ?n > 15"), cost: loading},
	{text: undone("MERGE NODE $hub INTO $c"), cost: rewriteHub},
}

const (
	labelled = "CREATE RELATION title(_, text) LABEL; INSERT title(?x, ?l) WHERE <main>(?x, _) OR <main>(_, ?x), ?l = name(?x)"
	noLabels = "DROP RELATION IF EXISTS title"
)

var labels = []statement{
	{text: "FIND label(t) WHERE <main>($a, t) LIMIT 10", cost: lookup},
	{text: "FIND label(s), label(t) WHERE <main>(s, t)", cost: values},
	{text: "FIND t WHERE <main>(_, t) ORDER BY label(t) LIMIT 10", cost: values},
	{text: "FIND x WHERE x IS <kind>, label(x) LIKE '%kob%'", cost: allNodes},
	{text: undone("SET title($a, 'A new title')"), cost: lookup.times(3)},
	{text: undone("SET title(?x, ?l) WHERE title(?x, _), ?l = type(?x)"), cost: loading.times(2)},
}
