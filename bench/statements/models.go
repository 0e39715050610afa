package main

const (
	paths   = "CREATE MODEL IF NOT EXISTS paths USING PRA FOR <main> WITH (refresh = manual)"
	walks   = "CREATE MODEL IF NOT EXISTS walks USING RWR FOR <main> WITH (refresh = manual)"
	themes  = "CREATE MODEL IF NOT EXISTS themes USING BLOCKLDA <topics> WITH (refresh = manual)"
	clauses = "CREATE MODEL IF NOT EXISTS clauses USING FOIL FOR <main> WITH (refresh = manual)"
	every   = "CREATE MODEL IF NOT EXISTS every USING PRA FOR * WITH (refresh = manual)"
	// few is a relation small enough for MMSB.
	few      = "INSERT few(?s, ?t) WHERE (FIND s, t WHERE <main>(s, t) LIMIT 1000)"
	exported = "EXPORT MODEL paths TO 'paths.kgm'" + replace
)

// questions ask a stored model about a few nodes.
var questions = []statement{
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
	{text: "RANK t WHERE <main>($a, t) USING walks", cost: cost{fixed: 20 * ms}, before: walks},
	{text: "RANK t WHERE <main>($a, t), <next>(t, _) OR <main>(t, _) USING paths", cost: search, before: paths},
	{text: "RANK t WHERE <main>($a, t) USING clauses", cost: search, before: clauses},
	{text: "SCORE <main>($a, $c) USING paths", cost: search, before: paths},
	{text: "FIND s, t, score, why WHERE " + sources + ", (RANK t WHERE <main>(s, t) USING paths LIMIT 3)", cost: search.times(inputs), before: paths},
	{text: "FIND s, t, score WHERE (FIND s, t WHERE <main>(s, t) LIMIT 100), (SCORE <main>(s, t) USING paths)", cost: search.times(inputs), before: paths},
	{text: exported, cost: cost{fixed: 10 * ms}, before: paths},
	{text: "IMPORT MODEL moved FROM 'paths.kgm'", cost: cost{fixed: 20 * ms}, before: paths + "; " + exported, after: "DROP MODEL IF EXISTS moved"},
}

var trainings = []statement{
	{text: "CREATE OR REPLACE MODEL paths USING PRA FOR <main> WITH (refresh = manual)", cost: training},
	{text: "REFRESH MODEL paths", cost: training, before: paths},
	{text: "CREATE OR REPLACE MODEL walks USING RWR FOR <main> WITH (refresh = manual)", cost: training},
	{text: "CREATE OR REPLACE MODEL clauses USING FOIL FOR <main> WITH (refresh = manual)", cost: training},
}

// sweeps ask a model about every node.
var sweeps = []statement{
	{text: "PREDICT <main> USING paths LIMIT 100", cost: sweeping, before: paths},
	{text: "AUDIT <main> USING paths LIMIT 100", cost: sweeping, before: paths},
	{text: "CLASSIFY <kind> BY <main> USING paths", cost: sweeping, before: paths, needsSources: true},
	{text: "CLASSIFY <kind> BY <main>", cost: classifying, needsSources: true},
	{text: "CLASSIFY <kind> BY <main> USING RWR", cost: classifying, needsSources: true},
	{text: "INSERT PREDICT <main> USING paths WITH (min_score = 0.5, top = 1) INTO copy", cost: sweeping, before: paths, after: noCopy},
	{text: "EVALUATE paths WITH (holdout = 0.1)", cost: cost{fixed: 500 * ms, perEdge: us, perMainEdge: 50 * us}, before: paths},
	{text: "EVALUATE paths ON 'test.tsv'", cost: cost{fixed: 50 * ms, perEdge: 100 * ns}, before: paths, needsLinks: true},
	{text: "PREDICT <main> USING paths WITH (shard = 2, shards = 16) LIMIT 100", cost: cost{fixed: 10 * ms, perEdge: 100 * ns, perMainEdge: 3 * us}, before: paths},
	{text: "PREDICT <main> USING clauses LIMIT 100", cost: sweeping, before: clauses},
}

var everyRelation = []statement{
	{text: "CREATE OR REPLACE MODEL every USING PRA FOR * WITH (refresh = manual)", cost: trainingAll},
	{text: "RANK t WHERE <main>($a, t) USING every", cost: search, before: every},
	{text: "RANK ?r WHERE ?r($a, $b) USING every", cost: cost{fixed: 2 * ms, perRelation: 100 * us}, before: every},
	{text: "DESCRIBE MODEL every", cost: catalog, before: every},
	{text: "EXPORT MODEL every TO 'every.kgm'" + replace, cost: cost{fixed: 10 * ms, perRelation: 100 * us}, before: every},
	{text: "PREDICT * USING every LIMIT 100", cost: cost{fixed: 100 * ms, perEdge: 50 * us}, before: every},
}

var topics = []statement{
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
	{text: "FIND topic, avg(?probability) WHERE <main>(?s, _), (TOPICS OF ?s USING themes)", cost: cost{fixed: ms, perMainEdge: 2 * us}, before: themes},
	{text: "RENAME TOPIC 1 TO 'first' USING themes", cost: commit, before: themes},
	{text: "CREATE MODEL members USING MMSB FOR few WITH (topics = 5)", cost: cost{fixed: 1000 * ms}, before: few, after: "DROP MODEL IF EXISTS members; DROP RELATION few"},
}
