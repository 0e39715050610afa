// Package query turns the text of statements into syntax trees with positions.
//
// The grammar of a statement is in the participle tags of its struct. The phrases
// that statements share (terms, paths, conditions, options) are written in Go,
// as participle.Parseable, since they need lookahead and word their own errors.
// INSERT and DELETE are only lists of such phrases, and need no tags.
package query

import "github.com/alecthomas/participle/v2/lexer"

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
	if err != nil {
		return nil, err
	}
	parsed, fault := language().parse(tokens)
	if fault != nil {
		return nil, language().explain(fault, tokens)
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
