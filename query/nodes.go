package query

// TermKind says what a Term stands for.
type TermKind uint8

// The kinds of term. The zero Term is Absent.
const (
	// Absent is the kind of an optional term that was left out.
	Absent TermKind = iota
	// Literal is a node, a word, a number or quoted text.
	Literal
	// Variable is ?name, or a bare name that FIND or RANK lists.
	Variable
	// Blank is _, a variable that differs from every other.
	Blank
	// Parameter is $1 or $name.
	Parameter
	// Set is {…}, a new node given by its neighbours.
	Set
)

// Term is a node, a number, a piece of text, or something that stands for one.
type Term struct {
	Pos Position
	// Text is a literal without its quotes and in NFC (book:"Jane Eyre" gives
	// book:Jane Eyre), or a variable's or parameter's name without its sign.
	Text string
	// Members are the members of a Set.
	Members []Member
	// Index is n, from 1, for the parameter $n, and 0 for a named one.
	Index int
	Kind  TermKind
	// Quoted says that a literal, or its name, was in quotes.
	Quoted bool
	// Untyped says that a literal was written :name. Text lacks the colon.
	Untyped bool
}

// Given reports whether the term was written.
func (t Term) Given() bool { return t.Kind != Absent }

// Member is one member of a Set: a literal or a parameter.
type Member struct {
	Term
	// Prose says that the member was written TEXT '…'.
	Prose bool
}

// Name is the name of a relation, type, model, method, format or column,
// without its quotes and in NFC. Its case is as written.
type Name struct {
	Pos  Position
	Text string
}

// Given reports whether the name was written.
func (n Name) Given() bool { return n.Text != "" }

// PathOp is the operator at the root of a Path.
type PathOp uint8

// The operators of a path.
const (
	// Step is one relation, read forwards.
	Step PathOp = iota
	// Inverse is ^a.
	Inverse
	// Sequence is a/b/…
	Sequence
	// Alternative is a|b|…
	Alternative
	// OneOrMore is a+.
	OneOrMore
	// ZeroOrMore is a*.
	ZeroOrMore
)

// Path is a path expression. Parentheses leave no trace.
type Path struct {
	Pos Position
	Op  PathOp
	// Relation is the relation of a Step.
	Relation string
	// Parts has two or more operands for Sequence and Alternative, none for
	// Step, and otherwise one.
	Parts []*Path
}

// Atom is relation(source, target[, weight]).
type Atom struct {
	Pos Position
	// Path is the relation or path. It is nil if Relation is given.
	Path *Path
	// Relation is a Variable or a Parameter in the relation's place.
	Relation Term
	// Source and Target are always given, and Weight may be. Only in the first
	// condition of RANK can Source or Target be a Set.
	Source, Target, Weight Term
}

// Condition is one condition after WHERE: an atom, or a test of a term.
// Exactly one of its pointers is set.
type Condition struct {
	Pos Position
	// Not is set by a leading NOT, and by IS NOT, NOT IN and NOT LIKE.
	Not     bool
	Atom    *Atom
	Compare *Compare
	In      *In
	Is      *Is
	Like    *Like
}

// Operator is a comparison, as it is written. <> is read as NotEqual.
type Operator string

// The comparisons.
const (
	Equal          Operator = "="
	NotEqual       Operator = "!="
	Less           Operator = "<"
	LessOrEqual    Operator = "<="
	Greater        Operator = ">"
	GreaterOrEqual Operator = ">="
)

// Compare is left < right, or another comparison.
type Compare struct {
	Left  Term
	Op    Operator
	Right Term
}

// In is term IN (a, b, …).
type In struct {
	Term Term
	List []Term
}

// Is is term IS type, or term IS (a|b|…).
type Is struct {
	Term  Term
	Types []Name
}

// Like is term LIKE pattern.
type Like struct {
	Term    Term
	Pattern Term
}

// Function is what an Expr applies to its variable, in lower case.
type Function string

// The functions. Plain is the variable itself.
const (
	Plain  Function = ""
	NameOf Function = "name"
	TypeOf Function = "type"
	Count  Function = "count"
	Sum    Function = "sum"
	Avg    Function = "avg"
	Min    Function = "min"
	Max    Function = "max"
)

// Aggregates reports whether f makes one value of many rows.
func (f Function) Aggregates() bool { return f != Plain && f != NameOf && f != TypeOf }

// Expr is a variable, or a function of one.
type Expr struct {
	Pos      Position
	Function Function
	Distinct bool
	// Variable has no question mark, and is empty for count(*). After ORDER BY
	// it may be a column's alias.
	Variable string
}

// String returns the heading of e's column: t, name(x), count(DISTINCT x).
func (e Expr) String() string {
	switch {
	case e.Function == Plain:
		return e.Variable
	case e.Variable == "":
		return string(e.Function) + "(*)"
	case e.Distinct:
		return string(e.Function) + "(DISTINCT " + e.Variable + ")"
	}
	return string(e.Function) + "(" + e.Variable + ")"
}

// Column is an item listed after FIND or RANK.
type Column struct {
	Expr Expr `parser:"@@"`
	As   Name `parser:"('AS' @@)?"`
}

// Heading returns the column's name in the result.
func (c Column) Heading() string {
	if c.As.Given() {
		return c.As.Text
	}
	return c.Expr.String()
}

// Order is an item after ORDER BY.
type Order struct {
	Expr       Expr `parser:"@@"`
	Descending bool `parser:"(@'DESC' | 'ASC')?"`
}

// Limit is [LIMIT n | LIMIT ALL] [OFFSET n]. Count and Offset are each absent,
// a parameter, or a literal that strconv.Atoi reads as 0 or more.
type Limit struct {
	All           bool
	Count, Offset Term
}

// Option is name = value, or name = (value, …), after WITH. No two options of
// a list have the same name.
type Option struct {
	Pos Position
	// Name is in lower case.
	Name string
	// List says that the value was in parentheses. If not, there is one item.
	List  bool
	Items []Item
}

// Item is an option's value, or one member of it.
type Item struct {
	Pos Position
	// Term is a literal or a parameter, and absent for a path with operators.
	Term Term
	// Path is the item read as a path: a literal is one Step. It is nil for a
	// parameter.
	Path *Path
	// As is the second name in "authors AS author".
	As Name
}

// Using is [USING model] [WITH (…)]. Either part may stand without the other.
type Using struct {
	// Model is a model or a method.
	Model Name     `parser:"('USING' @@)?"`
	With  []Option `parser:"('WITH' '(' @@ (',' @@)* ')')?"`
}

// Subject is a node that may follow its type, as in "protein YAL001C".
type Subject struct {
	Type Name
	// Node is a literal or a parameter.
	Node Term
}

// Declaration is relation [(source type, target type)] [SYMMETRIC].
type Declaration struct {
	Name      Name `parser:"@@"`
	Source    Name `parser:"('(' @@"`
	Target    Name `parser:"',' @@ ')')?"`
	Symmetric bool `parser:"@'SYMMETRIC'?"`
}

// Inputs is [FOR relation, … | FOR *] [FROM (relation, …)].
type Inputs struct {
	ForAll bool   `parser:"('FOR' (@'*'"`
	For    []Name `parser:"| @@ (',' @@)*))?"`
	From   []Name `parser:"('FROM' '(' @@ (',' @@)* ')')?"`
}

// Given reports whether either clause was written.
func (in Inputs) Given() bool { return in.ForAll || len(in.For)+len(in.From) > 0 }
