package query

// Statement is a pointer to one of this package's statement structs. A tree
// may be cached and shared, so those who run it must not change it.
//
// The tags of a struct are the grammar of what follows the statement's opening
// keywords. A file's name is a Term: a literal or a parameter.
type Statement interface {
	// Position returns the place of the statement's first word.
	Position() Position
	// Parameters returns every use of a parameter, in the order of the text.
	Parameters() []Term
	base() *statement
	// check enforces what the grammar cannot say, and completes the tree.
	check()
}

// statement is what every statement has.
type statement struct {
	start      Position
	parameters []Term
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
	Where []Condition `parser:"('WHERE' @@ ((',' | 'AND') @@)*)?"`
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
	Where   []Condition `parser:"'WHERE' @@ ((',' | 'AND') @@)*"`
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
	From Term  `parser:"@@"`
	To   Term  `parser:"'TO' @@"`
	Via  *Path `parser:"('VIA' @@)?"`
}

// Walk is WALK FROM. Via may be nil.
type Walk struct {
	statement
	From  []Term   `parser:"@@ (',' @@)*"`
	Via   *Path    `parser:"('VIA' @@)?"`
	With  []Option `parser:"('WITH' '(' @@ (',' @@)* ')')?"`
	Limit Limit    `parser:"@@?"`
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

// Export is EXPORT of a statement's rows, or of the graph if Query is nil.
// Query is a statement that returns rows and stores no edges.
type Export struct {
	statement
	Query  Statement `parser:"('(' @@ ')')?"`
	File   Term      `parser:"'TO' @@"`
	Format Name      `parser:"('FORMAT' @@)?"`
	With   []Option  `parser:"('WITH' '(' @@ (',' @@)* ')')?"`
}
