package main

const (
	copied = "INSERT copy(?x, ?y) WHERE <main>(?x, ?y)"
	noCopy = "DROP RELATION IF EXISTS copy"
)

var writes = []statement{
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
	{text: "SET copy($a, $c)", cost: commit, before: "INSERT copy($a, $b)", after: noCopy},
	{text: undone("SET <main>(?s, $c) WHERE <main>(?s, _)"), cost: loading},
	{text: undone("INSERT copy(?t, ?t, ?n) WHERE (FIND t, count(*) AS n WHERE <main>(_, t))"), cost: rewrite},
	{text: undone("DELETE <main>(?s, ?t) WHERE <main>(?s, ?t), NOT <next>(?t, _) OR <next>(?s, _)"), cost: rewrite},
	{text: undone("DELETE NODE ?t WHERE <next>(_, ?t)"), cost: transfer},
	{text: undone("DELETE NODE $hub"), cost: rewriteHub},
	{text: undone("RENAME NODE $b TO renamed"), cost: lookup.times(5)},
	{text: undone("RENAME NODE $hub TO renamed"), cost: lookup.times(5)},
	{text: undone("MERGE NODE $b INTO $hub"), cost: commit, needsLinks: true},
	{text: undone("MERGE NODE $hub INTO $b"), cost: rewriteHub},
	{text: undone("RENAME RELATION <main> TO renamed"), cost: catalog},
	{text: "CHECK", cost: allEdges},
	{text: "BACKUP TO 'copy.kgdb'" + replace, cost: allEdges},
	{text: "COMPACT", cost: allEdges},
}
