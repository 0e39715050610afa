package query

// TermKind says what a Term stands for.
type TermKind uint8

// The kinds of term. The zero Term is Absent.
const (
	// Absent is the kind of an optional term that was left out.
	Absent TermKind = iota
	// Literal is a node, a word, a number or quoted text.
	Literal
	// Variable is ?name, or a bare name that is listed: after FIND or RANK, after
	// a subquery's AS, or in a statement around this one.
	Variable
	// Blank is _, a variable that differs from every other.
	Blank
	// Parameter is $1 or $name.
	Parameter
	// Set is {…}, a new node given by its neighbours.
	Set
	// Null is NULL as the value of a property.
	Null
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

// Member is one member of a Set: a literal, a parameter or a subquery's input.
type Member struct {
	Term
	// Prose says that the member was written TEXT '…', and Name that it was written NAME '…'.
	Prose, Name bool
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

// Column is an item listed after FIND or RANK.
type Column struct {
	Expr Expression `parser:"@@"`
	As   Name       `parser:"('AS' @@)?"`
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
	// Expr holds no headings: each is replaced by its column's expression.
	Expr       Expression `parser:"@@"`
	Descending bool       `parser:"(@'DESC' | 'ASC')?"`
	// Column is the number, from 1, of the column that the whole item names or
	// numbers, and otherwise 0.
	Column int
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
	// Node is a literal, a parameter or a subquery's input.
	Node Term
}

// Declaration is relation [(source type, target type)] [SYMMETRIC] [LABEL].
type Declaration struct {
	Name Name
	// Source and Target are not given for an end that is open or written _.
	Source, Target   Name
	Symmetric, Label bool
}

// Inputs is [FOR relation, … | FOR *] [FROM (relation, …)].
type Inputs struct {
	ForAll bool   `parser:"('FOR' (@'*'"`
	For    []Name `parser:"| @@ (',' @@)*))?"`
	From   []Name `parser:"('FROM' '(' @@ (',' @@)* ')')?"`
}

// Given reports whether either clause was written.
func (in Inputs) Given() bool { return in.ForAll || len(in.For)+len(in.From) > 0 }
