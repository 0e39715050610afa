// Package query turns the text of statements into syntax trees with positions.
// It knows nothing of the graph: whether a name exists, or a variable is bound,
// is for the engine to say.
//
// # Stages
//
// A [Scanner] cuts a script into statements. [Parse] then takes each through
// three stages:
//
//  1. The tokenizer cuts the text into tokens, and enforces the limits on size
//     and nesting, so that no later recursion can overflow the stack.
//  2. The parser builds the tree. The grammar of a statement is in the participle
//     tags of its struct. What statements share (terms, paths, conditions,
//     expressions, options) is parsed by recursive descent in Go, as
//     participle.Parseable, since it needs lookahead and words its own errors.
//  3. The check methods resolve bare names to variables, and enforce the rules
//     that the grammar cannot express.
//
// Only seven words are reserved, so a text can start like several constructs.
// The parser takes the first alternative that fits, like the ordered choice of a
// parsing expression grammar. If none does, it reports the failure that got furthest.
//
// # Invariants of a tree
//
//   - Every node has a position, and all text is in Unicode NFC.
//   - A bare name is a [Variable] if it is listed: in a column of FIND or RANK,
//     or after the AS of a subquery. That holds in the statement that lists it and
//     in all its subqueries. Any other bare name in a condition is a [Literal].
//   - A tree does not change after Parse, so it can be cached and shared.
//
// # Adding a statement
//
// Give it a struct with tags, a line in newGrammar, and its new words in
// keywords. If it needs them, add a check method, an eachTerm method for terms
// that can be variables, and a case in returnsRows. Error messages, [Expect] and
// [Highlight] follow by themselves, since they probe the parser; only the kind
// of name that Expect offers is in a table, slotOfStatement.
package query

import (
	"errors"

	"github.com/alecthomas/participle/v2/lexer"
)

// Position is a place in a statement's text. Line and Column count from 1, and
// Column counts characters.
type Position = lexer.Position

// Limits on one statement.
const (
	// MaxStatementSize is in bytes.
	MaxStatementSize = 64 << 20
	// MaxTokens counts names and signs. It keeps every list below the million
	// items at which participle stops.
	MaxTokens = 2_000_000
	// MaxNesting is the depth of parentheses.
	MaxNesting = 100
	// MaxOperators counts the operators and functions in one expression.
	MaxOperators = 1000
)

// Parse parses one statement, whose semicolon is optional. Its error is an
// *Error.
func Parse(text string) (Statement, error) {
	tokens, err := lexer.Upgrade(newTokenizer(text))
	if fault, ok := errors.AsType[*Error](err); ok {
		return nil, language().diagnoseLexical(fault, text)
	}
	parsed, fault := language().parse(tokens)
	if fault != nil {
		for !tokens.Peek().EOF() {
			tokens.Next()
		}
		return nil, language().diagnose(fault, tokens.Range(0, tokens.RawCursor()+1))
	}
	parsed.base().parameters = parametersIn(tokens.Range(0, tokens.RawCursor()))
	if fault := catch(parsed.check); fault != nil {
		return nil, fault
	}
	return parsed, nil
}

// CountTokens returns the number of names and signs that Parse would hold for
// text, without holding them.
func CountTokens(text string) int {
	for t := newTokenizer(text); ; {
		if token, err := t.Next(); err != nil || token.EOF() {
			return t.count
		}
	}
}

func parametersIn(tokens []lexer.Token) (parameters []Term) {
	for i := range tokens {
		if tokens[i].Type == parameterToken {
			parameters = append(parameters, termOf(&tokens[i]))
		}
	}
	return parameters
}
