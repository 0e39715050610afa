// Package query turns the text of statements into syntax trees with positions.
package query

import "github.com/alecthomas/participle/v2/lexer"

// Position is a place in a statement's text. Line and Column count from 1.
type Position = lexer.Position
