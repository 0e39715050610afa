package main

// A statement is timed between before and after, which are not. See database.fill and database.arguments
// for the placeholders and parameters.
type statement struct {
	text          string
	cost          cost
	before, after string
	// fails marks a statement whose error is what is being timed.
	fails bool
	// needsLinks leaves the statement out on a graph of documents alone, and needsSources on a graph
	// whose main relation has one source.
	needsLinks, needsSources bool
}

func (s statement) suits(g graph) bool {
	return (!s.needsLinks || g.next != "") && (!s.needsSources || !g.oneSource)
}

// A group is some statements that the flag -only can choose, with what they all need.
type group struct {
	name            string
	statements      []statement
	setUp, tearDown string
}

// groups has the reads first, since writes leave the file and the models a little changed.
var groups = []group{
	{name: "patterns", statements: patterns},
	{name: "compound", statements: compound},
	{name: "algorithms", statements: algorithms},
	{name: "properties", statements: properties, setUp: noCopy + "; " + annotated, tearDown: noCopy},
	{name: "labels", statements: labels, setUp: noLabels + "; " + labelled, tearDown: noLabels},
	{name: "questions", statements: questions},
	{name: "training", statements: trainings},
	{name: "sweeps", statements: sweeps},
	{name: "every", statements: everyRelation},
	{name: "topics", statements: topics},
	{name: "files", statements: fileStatements()},
	{name: "writes", statements: writes},
}

const (
	replace = " WITH (overwrite = true)"
	// sources gives ?s up to a hundred values.
	sources = "(FIND s WHERE <main>(s, _) LIMIT 100) AS (?s)"
	inputs  = 100
)

// undone runs a statement in a transaction that is rolled back.
func undone(text string) string { return "BEGIN; " + text + "; ROLLBACK" }
