package value

// Result is what a command returns.
type Result struct {
	// Changed counts the edges that it added, altered or removed.
	Changed int64
	// Summary says in a line what it did.
	Summary string
}

// Evidence is the chains of stored edges behind a result.
type Evidence struct {
	// Claim is the edge that WHY was asked about. PATH has none.
	Claim  *Hop
	Chains []Chain
}

// Chain is one piece of evidence.
type Chain struct {
	// Label is the feature that the chain is an example of, and Weight its
	// contribution. PATH has neither.
	Label  string
	Weight float64
	Hops   []Hop
}

// Hop is one edge as a chain crosses it.
type Hop struct {
	From, Relation, To string
	// Backward says that the stored edge is Relation(To, From).
	Backward bool
}

// Progress says how far a long statement has come.
type Progress struct {
	// Task is what is being done, such as "loading train.tsv".
	Task string
	// Done and Total count steps of about equal cost. Total is 0 if unknown.
	Done, Total int64
	// Detail is a short note, such as the sweep and the likelihood.
	Detail string
}
