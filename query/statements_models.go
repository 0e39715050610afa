package query

// Rank is RANK. Its columns are plain variables, which in Where are already of
// kind Variable. Where[0] is the question: an Atom, without NOT.
type Rank struct {
	statement
	Columns []Column    `parser:"@@ (',' @@)*"`
	Where   []Condition `parser:"'WHERE' @@"`
	Using   Using       `parser:"@@"`
	Limit   Limit       `parser:"@@?"`
}

// Score is SCORE.
type Score struct {
	statement
	Edge  Atom  `parser:"@@"`
	Using Using `parser:"@@"`
}

// Why is WHY.
type Why struct {
	statement
	Edge  Atom  `parser:"@@"`
	Using Using `parser:"@@"`
	Limit Limit `parser:"@@?"`
}

// Predict is PREDICT. All stands for *, and Relation is then not given.
type Predict struct {
	statement
	All      bool  `parser:"(@'*'"`
	Relation Name  `parser:"| @@)"`
	Using    Using `parser:"@@"`
	Limit    Limit `parser:"@@?"`
}

// Audit is AUDIT.
type Audit struct {
	statement
	Relation Name  `parser:"@@"`
	Using    Using `parser:"@@"`
	Limit    Limit `parser:"@@?"`
}

// InsertPredict is INSERT PREDICT.
type InsertPredict struct {
	statement
	Relation Name  `parser:"@@"`
	Using    Using `parser:"@@"`
	Limit    Limit `parser:"@@?"`
	Into     Name  `parser:"'INTO' @@"`
}

// Classify is CLASSIFY type BY relation.
type Classify struct {
	statement
	Type  Name  `parser:"@@"`
	By    Name  `parser:"'BY' @@"`
	Using Using `parser:"@@"`
	Limit Limit `parser:"@@?"`
}

// TopicsOf is TOPICS OF.
type TopicsOf struct {
	statement
	Subject Subject `parser:"@@"`
	Using   Using   `parser:"@@"`
	Limit   Limit   `parser:"@@?"`
}

// TopicsIn is TOPICS IN.
type TopicsIn struct {
	statement
	Text  Term  `parser:"@@"`
	Using Using `parser:"@@"`
	Limit Limit `parser:"@@?"`
}

// Similar is SIMILAR TO.
type Similar struct {
	statement
	Subject Subject `parser:"@@"`
	Using   Using   `parser:"@@"`
	Limit   Limit   `parser:"@@?"`
}

// ShowTopics is SHOW TOPICS.
type ShowTopics struct {
	statement
	Using Using `parser:"@@"`
	Limit Limit `parser:"@@?"`
}

// ShowTopic is SHOW TOPIC.
type ShowTopic struct {
	statement
	Topic Term  `parser:"@@"`
	Using Using `parser:"@@"`
	Limit Limit `parser:"@@?"`
}

// RenameTopic is RENAME TOPIC … TO. Its terms are literals or parameters.
type RenameTopic struct {
	statement
	Topic Term  `parser:"@@"`
	To    Term  `parser:"'TO' @@"`
	Using Using `parser:"@@"`
}

// ShowBlocks is SHOW BLOCKS.
type ShowBlocks struct {
	statement
	Using Using `parser:"@@"`
	Limit Limit `parser:"@@?"`
}

// ShowPaths is SHOW PATHS FOR.
type ShowPaths struct {
	statement
	Relation Name  `parser:"@@"`
	Using    Using `parser:"@@"`
	Limit    Limit `parser:"@@?"`
}

// CreateModel is CREATE MODEL.
type CreateModel struct {
	statement
	OrReplace   bool     `parser:"@('OR' 'REPLACE')? 'MODEL'"`
	IfNotExists bool     `parser:"((?= 'IF' 'NOT') @('IF' 'NOT' 'EXISTS'))?"`
	Name        Name     `parser:"@@"`
	Method      Name     `parser:"'USING' @@"`
	Inputs      Inputs   `parser:"@@"`
	With        []Option `parser:"('WITH' '(' @@ (',' @@)* ')')?"`
}

// ShowModels is SHOW MODELS.
type ShowModels struct{ statement }

// DescribeModel is DESCRIBE MODEL.
type DescribeModel struct {
	statement
	Name Name `parser:"@@"`
}

// RefreshModel is REFRESH MODEL.
type RefreshModel struct {
	statement
	Name Name `parser:"@@"`
}

// DropModel is DROP MODEL.
type DropModel struct {
	statement
	IfExists bool `parser:"((?= 'IF' 'EXISTS') @('IF' 'EXISTS'))?"`
	Name     Name `parser:"@@"`
}

// ExportModel is EXPORT MODEL.
type ExportModel struct {
	statement
	Name Name     `parser:"@@"`
	File Term     `parser:"'TO' @@"`
	With []Option `parser:"('WITH' '(' @@ (',' @@)* ')')?"`
}

// ImportModel is IMPORT MODEL.
type ImportModel struct {
	statement
	Name  Name     `parser:"@@"`
	Files []Term   `parser:"'FROM' @@ (',' @@)*"`
	With  []Option `parser:"('WITH' '(' @@ (',' @@)* ')')?"`
}

// Evaluate is EVALUATE. Model is a model or a method, and Inputs are for a
// method. It has at most one of On, a file, and Against, a relation.
type Evaluate struct {
	statement
	Model   Name     `parser:"@@"`
	Inputs  Inputs   `parser:"@@"`
	On      Term     `parser:"('ON' @@"`
	Format  Name     `parser:"('FORMAT' @@)?"`
	Against Name     `parser:"| 'AGAINST' @@)?"`
	With    []Option `parser:"('WITH' '(' @@ (',' @@)* ')')?"`
}
