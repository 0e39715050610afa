package value

// Result is all that a statement returns. It refers to no transaction.
type Result struct {
	// Columns is nil for a statement that returns no rows.
	Columns []string
	// Cells holds the rows end to end.
	Cells []Value
	// Changed counts the edges that the statement added, altered or removed.
	Changed int64
	// Summary says in a line what the statement did, if that is not its rows.
	Summary string
	// Evidence is what WHY or PATH found, in a form that can be drawn.
	Evidence *Evidence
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

// Table returns a result with these columns and no rows yet.
func Table(columns ...string) Result { return Result{Columns: columns} }

// Add appends a row, which has a cell for each column.
func (r *Result) Add(row ...Value) { r.Cells = append(r.Cells, row...) }

// Len is the number of rows.
func (r *Result) Len() int {
	if len(r.Columns) == 0 {
		return 0
	}
	return len(r.Cells) / len(r.Columns)
}

// Row returns row i.
func (r *Result) Row(i int) []Value {
	width := len(r.Columns)
	return r.Cells[i*width : (i+1)*width]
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
