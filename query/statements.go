package query

// Statement is a pointer to one of this package's statement structs. A tree
// may be cached and shared, so those who run it must not change it.
//
// The tags of a struct are the grammar of what follows the statement's opening
// keywords. A file's name is a Term: a literal or a parameter.
type Statement interface {
	// Position returns the place of the statement's first word.
	Position() Position
	// Parameters returns every use of a parameter, in the order of the text,
	// those in subqueries included.
	Parameters() []Term
	base() *statement
	// check enforces what the grammar cannot say, and completes the tree.
	check()
	eachTerm(visit func(*Term))
}

// statement is what every statement has.
type statement struct {
	start Position
	// end is the offset of the token after the statement.
	end        int
	parameters []Term
	isSubquery bool
}

func (s *statement) Position() Position { return s.start }
func (s *statement) Parameters() []Term { return s.parameters }
func (s *statement) base() *statement   { return s }
func (s *statement) check()             {}

// CreateRelation is CREATE RELATION.
type CreateRelation struct {
	statement
	IfNotExists bool        `parser:"((?= 'IF' 'NOT') @('IF' 'NOT' 'EXISTS'))?"`
	Relation    Declaration `parser:"@@"`
	FullText    bool        `parser:"@'FULLTEXT'?"`
}

// DropRelation is DROP RELATION.
type DropRelation struct {
	statement
	IfExists bool `parser:"((?= 'IF' 'EXISTS') @('IF' 'EXISTS'))?"`
	Name     Name `parser:"@@"`
}

// Insert is INSERT with a list of edges. An edge's Path is nil or one Step.
type Insert struct {
	statement
	Edges []Atom
	Where []Condition
}

// SetEdges is SET with a list of edges. An edge's Path is nil or one Step.
type SetEdges struct {
	statement
	Edges []Atom
	Where []Condition
}

// Delete is DELETE with a list of edges. An edge's Path is nil or one Step.
type Delete struct {
	statement
	Edges []Atom
	Where []Condition
}

// DeleteNode is DELETE NODE.
type DeleteNode struct {
	statement
	Nodes []Term      `parser:"@@ (',' @@)*"`
	Where []Condition `parser:"('WHERE' @@)?"`
}

// RenameNode is RENAME NODE … TO. Its terms are literals or parameters.
type RenameNode struct {
	statement
	Node Term `parser:"@@"`
	To   Term `parser:"'TO' @@"`
}

// MergeNode is MERGE NODE … INTO. Its terms are literals or parameters.
type MergeNode struct {
	statement
	Node Term `parser:"@@"`
	Into Term `parser:"'INTO' @@"`
}

// RenameRelation is RENAME RELATION … TO.
type RenameRelation struct {
	statement
	Name Name `parser:"@@"`
	To   Name `parser:"'TO' @@"`
}

// Begin is BEGIN.
type Begin struct{ statement }

// Commit is COMMIT.
type Commit struct{ statement }

// Rollback is ROLLBACK.
type Rollback struct{ statement }

// Find is FIND. In Where, the names that it lists are already of kind Variable.
type Find struct {
	statement
	Columns []Column    `parser:"@@ (',' @@)*"`
	Where   []Condition `parser:"'WHERE' @@"`
	OrderBy []Order     `parser:"('ORDER' 'BY' @@ (',' @@)*)?"`
	Limit   Limit       `parser:"@@?"`
}

// Explain is EXPLAIN [ANALYZE] FIND.
type Explain struct {
	statement
	Analyze bool  `parser:"@'ANALYZE'?"`
	Find    *Find `parser:"'FIND' @@"`
}

// ShortestPath is PATH FROM … TO. Via may be nil.
type ShortestPath struct {
	statement
	From Term     `parser:"@@"`
	To   Term     `parser:"'TO' @@"`
	Via  *Path    `parser:"('VIA' @@)?"`
	With []Option `parser:"('WITH' '(' @@ (',' @@)* ')')?"`
}

// Walk is WALK. Via may be nil, and is if From is.
type Walk struct {
	statement
	From  []Term   `parser:"('FROM' @@ (',' @@)*)?"`
	Via   *Path    `parser:"('VIA' @@)?"`
	With  []Option `parser:"('WITH' '(' @@ (',' @@)* ')')?"`
	Limit Limit    `parser:"@@?"`
}

// Components is COMPONENTS. Via may be nil.
type Components struct {
	statement
	Via   *Path `parser:"('VIA' @@)?"`
	Limit Limit `parser:"@@?"`
}

// Search is SEARCH.
type Search struct {
	statement
	Text  Term  `parser:"@@"`
	Limit Limit `parser:"@@?"`
}

// ShowRelations is SHOW RELATIONS.
type ShowRelations struct{ statement }

// ShowTypes is SHOW TYPES.
type ShowTypes struct{ statement }

// Describe is DESCRIBE with a node.
type Describe struct {
	statement
	Node  Term  `parser:"@@"`
	Limit Limit `parser:"@@?"`
}

// Check is CHECK.
type Check struct{ statement }

// Backup is BACKUP TO.
type Backup struct {
	statement
	File Term     `parser:"@@"`
	With []Option `parser:"('WITH' '(' @@ (',' @@)* ')')?"`
}

// Compact is COMPACT.
type Compact struct{ statement }

// Load is LOAD. It has at most one of Into and As.
type Load struct {
	statement
	File   Term         `parser:"@@"`
	Format Name         `parser:"('FORMAT' @@)?"`
	Into   *Declaration `parser:"('INTO' @@"`
	As     Name         `parser:"| 'AS' @@)?"`
	With   []Option     `parser:"('WITH' '(' @@ (',' @@)* ')')?"`
}

// Read is READ.
type Read struct {
	statement
	File   Term     `parser:"@@"`
	Format Name     `parser:"('FORMAT' @@)?"`
	With   []Option `parser:"('WITH' '(' @@ (',' @@)* ')')?"`
	Limit  Limit    `parser:"@@?"`
	// Named is the number of columns that a subquery's AS names.
	Named int
}

// Export is EXPORT of a statement's rows, or of the graph if Query is nil.
// Query is a statement that returns rows and stores no edges.
type Export struct {
	statement
	Query  Statement `parser:"('(' @@ ')')?"`
	File   Term      `parser:"'TO' @@"`
	Format Name      `parser:"('FORMAT' @@)?"`
	With   []Option  `parser:"('WITH' '(' @@ (',' @@)* ')')?"`
}
