package query

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
	"github.com/kgdb/kgdb/internal/halt"
)

// Form is how one statement is written.
type Form struct {
	// Name is the keywords by which the statement is known.
	Name string
	// Usage is its outline, with optional parts in brackets.
	Usage string
}

// Forms returns the form of every statement.
func Forms() []Form {
	var forms []Form
	for _, rule := range language().rules {
		forms = append(forms, rule.Form)
	}
	return forms
}

// rule parses one statement.
type rule struct {
	Form
	// head is the opening keywords, and body parses what follows them.
	head        string
	body        func(*lexer.PeekingLexer) Statement
	returnsRows bool
}

func newRule[P Statement](head, usage string, body func(*lexer.PeekingLexer) P) rule {
	var kind P
	return rule{
		Form:        Form{Name: head, Usage: head + usage},
		head:        head,
		body:        func(tokens *lexer.PeekingLexer) Statement { return body(tokens) },
		returnsRows: returnsRows(kind),
	}
}

func (r *rule) firstKeyword() string {
	keyword, _, _ := strings.Cut(r.head, " ")
	return keyword
}

// grammar holds a rule for every statement. Of the rules whose head matches,
// the first that parses wins, so INSERT predict(a, b) is an INSERT.
type grammar struct{ rules []rule }

var shared struct {
	sync.Once
	*grammar
}

// language returns the grammar. It cannot be a sync.OnceValue, since the rule
// for a subquery refers back to it, and Go refuses such a cycle in an initializer.
func language() *grammar {
	shared.Do(func() { shared.grammar = newGrammar() })
	return shared.grammar
}

func newGrammar() *grammar {
	const using = " [USING model] [WITH (…)] [LIMIT n]"
	const storedEdges = " relation(source, target[, weight][, property = value, …]), … [WHERE condition, …]"
	g := new(grammar)
	createModel := tagged[CreateModel]("CREATE MODEL", "")
	createModel.head = "CREATE"
	createModel.Usage = "CREATE [OR REPLACE] MODEL [IF NOT EXISTS] name USING method [FOR relation, … | FOR *] [FROM (relation, …)] [WITH (…)]"
	g.rules = []rule{
		tagged[Find]("FIND", " column, … WHERE condition, … [ORDER BY column [DESC], …] [LIMIT n] [OFFSET n]"),
		tagged[Explain]("EXPLAIN", " [ANALYZE] FIND …"),
		tagged[ShortestPath]("PATH FROM", " node TO node [VIA path] [WITH (…)]"),
		tagged[Walk]("WALK", " [FROM node, … [VIA path]] [WITH (…)] [LIMIT n]"),
		tagged[Components]("COMPONENTS", " [VIA path] [LIMIT n]"),
		tagged[Search]("SEARCH", " 'text' [LIMIT n]"),
		tagged[InsertPredict]("INSERT PREDICT", " relation"+using+" INTO relation"),
		edgeList[Insert]("INSERT", storedEdges),
		edgeList[SetEdges]("SET", storedEdges),
		tagged[DeleteNode]("DELETE NODE", " node, … [WHERE condition, …]"),
		edgeList[Delete]("DELETE", " relation(source, target), … [WHERE condition, …]"),
		tagged[RenameNode]("RENAME NODE", " node TO node"),
		tagged[MergeNode]("MERGE NODE", " node INTO node"),
		tagged[CreateRelation]("CREATE RELATION", " [IF NOT EXISTS] name[(type, type)] [SYMMETRIC] [LABEL] [FULLTEXT]"),
		tagged[RenameRelation]("RENAME RELATION", " name TO name"),
		tagged[DropRelation]("DROP RELATION", " [IF EXISTS] name"),
		bare[Begin]("BEGIN"),
		bare[Commit]("COMMIT"),
		bare[Rollback]("ROLLBACK"),
		tagged[Load]("LOAD", " 'file' [FORMAT format] [INTO relation[(type, type)] [SYMMETRIC] [LABEL] | AS type] [WITH (…)]"),
		tagged[Read]("READ", " 'file' [FORMAT format] [WITH (…)] [LIMIT n]"),
		tagged[ExportModel]("EXPORT MODEL", " name TO 'file' [WITH (…)]"),
		tagged[ImportModel]("IMPORT MODEL", " name FROM 'file', … [WITH (…)]"),
		tagged[Export]("EXPORT", " [(statement)] TO 'file' [FORMAT format] [WITH (…)]", participle.ParseTypeWith(g.exported)),
		tagged[Rank]("RANK", " variable, … WHERE relation(source, target), condition, …"+using),
		tagged[Score]("SCORE", " relation(source, target) [USING model] [WITH (…)]"),
		tagged[Why]("WHY", " relation(source, target)"+using),
		tagged[Predict]("PREDICT", " relation | *"+using),
		tagged[Audit]("AUDIT", " relation"+using),
		tagged[Classify]("CLASSIFY", " type BY relation"+using),
		tagged[TopicsOf]("TOPICS OF", " [type] node"+using),
		tagged[TopicsIn]("TOPICS IN", " 'text'"+using),
		tagged[Similar]("SIMILAR TO", " [type] node"+using),
		createModel,
		tagged[DescribeModel]("DESCRIBE MODEL", " name"),
		tagged[RefreshModel]("REFRESH MODEL", " name"),
		tagged[DropModel]("DROP MODEL", " [IF EXISTS] name"),
		tagged[Evaluate]("EVALUATE", " model [FOR relation, …] [FROM (relation, …)] [ON 'file' [FORMAT format] | AGAINST relation] [WITH (…)]"),
		bare[ShowRelations]("SHOW RELATIONS"),
		bare[ShowTypes]("SHOW TYPES"),
		bare[ShowModels]("SHOW MODELS"),
		tagged[ShowPaths]("SHOW PATHS FOR", " relation"+using),
		tagged[ShowTopics]("SHOW TOPICS", using),
		tagged[ShowTopic]("SHOW TOPIC", " n"+using),
		tagged[RenameTopic]("RENAME TOPIC", " n TO 'name' [USING model]"),
		tagged[ShowBlocks]("SHOW BLOCKS", using),
		tagged[Describe]("DESCRIBE", " node [LIMIT n]"),
		bare[Check]("CHECK"),
		tagged[Backup]("BACKUP TO", " 'file' [WITH (…)]"),
		bare[Compact]("COMPACT"),
	}
	return g
}

// pointerTo is a statement whose struct is S.
type pointerTo[S any] interface {
	*S
	Statement
}

// bare returns the rule for a statement that is only its head.
func bare[S any, P pointerTo[S]](head string) rule {
	return newRule(head, "", func(*lexer.PeekingLexer) P { return new(S) })
}

// edgeList returns the rule for INSERT, SET or DELETE. Scripts hold these by the
// hundred thousand, and reflection would double the cost of parsing them.
func edgeList[S Insert | SetEdges | Delete, P pointerTo[S]](head, usage string) rule {
	return newRule(head, usage, func(tokens *lexer.PeekingLexer) P {
		c := cursor{tokens}
		parsed := S(Insert{Edges: c.edges(), Where: c.optionalWhere()})
		return &parsed
	})
}

// tagged returns the rule for a statement that continues as the tags of S say.
// Its parser is built on first use, so that a short process pays only for the
// statements it runs. With no lookahead, an error is at the first wrong token.
func tagged[S any, P pointerTo[S]](head, usage string, options ...participle.Option) rule {
	parser := sync.OnceValue(func() *participle.Parser[S] {
		return participle.MustBuild[S](append(options,
			participle.Lexer(lexerDefinition{}), participle.CaseInsensitive("Word", "Reserved"), participle.UseLookahead(0))...)
	})
	return newRule(head, usage, func(tokens *lexer.PeekingLexer) P {
		parsed, err := parser().ParseFromLexer(tokens, participle.AllowTrailing(true))
		if fault, ok := errors.AsType[participle.Error](err); ok {
			halt.With(&Error{Pos: fault.Position()})
		}
		return parsed
	})
}

// parse parses all the tokens as a statement. An error without a message is at
// a token that no rule allows; diagnose words it.
func (g *grammar) parse(tokens *lexer.PeekingLexer) (Statement, *Error) {
	c := cursor{tokens}
	parsed, err := g.statement(c)
	if err != nil {
		return nil, err
	}
	if !c.Peek().EOF() && !c.accept(";") {
		return nil, &Error{Pos: c.Peek().Pos}
	}
	if !c.Peek().EOF() {
		return nil, unexpected(c.Peek(), "only one statement").withHint("run the statements one at a time")
	}
	return parsed, nil
}

// statement returns the first rule's statement that parses, or else the error
// of the rule that got furthest, with that rule's usage as its hint.
func (g *grammar) statement(c cursor) (Statement, *Error) {
	start := c.MakeCheckpoint()
	first := c.Peek()
	var furthest *Error
	for i := range g.rules {
		rule := &g.rules[i]
		// Comparing the first letters, in upper case, rules out most statements cheaply.
		if first.Value == "" || first.Value[0]&^0x20 != rule.head[0] {
			continue
		}
		parsed, err := rule.parse(c)
		if parsed != nil {
			parsed.base().start = first.Pos
			parsed.base().end = c.Peek().Pos.Offset
			return parsed, nil
		}
		if err != nil && err.isFinal {
			return nil, err
		}
		if err != nil && (furthest == nil || err.outranks(furthest)) {
			furthest = err
		}
		c.LoadCheckpoint(start)
	}
	if furthest == nil {
		furthest = unexpected(first, "a statement").withHint("start with FIND, RANK, TOPICS, INSERT, LOAD, SHOW or another statement's keyword")
	}
	return nil, furthest
}

// startsStatement reports whether token is the first keyword of a statement.
func (g *grammar) startsStatement(token *lexer.Token) bool {
	return slices.ContainsFunc(g.rules, func(r rule) bool { return is(token, r.firstKeyword()) })
}

// outranks reports whether e is further on than other, or says more.
func (e *Error) outranks(other *Error) bool {
	return e.Pos.Offset > other.Pos.Offset || e.Pos.Offset == other.Pos.Offset && other.Hint == ""
}

// parse returns neither statement nor error if the first keyword differs.
func (r *rule) parse(c cursor) (parsed Statement, err *Error) {
	start := c.Cursor()
	for keyword := range strings.SplitSeq(r.head, " ") {
		if c.accept(keyword) {
			continue
		}
		if c.Cursor() > start {
			err = &Error{Pos: c.Peek().Pos}
		}
		return nil, err
	}
	err = catch(func() { parsed = r.body(c.PeekingLexer) })
	if err == nil && (c.Peek().EOF() || c.at(";") || c.at(")")) {
		return parsed, nil
	}
	if err == nil {
		err = &Error{Pos: c.Peek().Pos}
	}
	if err.Hint == "" {
		err.Hint = "write " + r.Usage
	}
	return nil, err
}

// exported parses the statement in the parentheses of EXPORT.
func (g *grammar) exported(tokens *lexer.PeekingLexer) (Statement, error) {
	parsed, err := g.statement(cursor{tokens})
	if err != nil {
		halt.With(err)
	}
	return parsed, nil
}
