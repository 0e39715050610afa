package query

import (
	"strconv"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"
	"github.com/kgdb/kgdb/internal/halt"
	"golang.org/x/text/unicode/norm"
)

// cursor is the state of the recursive-descent parser: its place in the tokens.
// Its methods halt with an *Error.
type cursor struct{ *lexer.PeekingLexer }

// is reports whether token is this keyword or symbol.
func is(token *lexer.Token, word string) bool {
	return len(token.Value) == len(word) && strings.EqualFold(token.Value, word)
}

func (c cursor) at(word string) bool { return is(c.Peek(), word) }

// ahead returns the token n places after the next one.
func (c cursor) ahead(n int) *lexer.Token {
	defer c.LoadCheckpoint(c.MakeCheckpoint())
	for range n {
		c.Next()
	}
	return c.Peek()
}

// previous returns the token that was passed last, of which there must be one.
func (c cursor) previous() *lexer.Token { return &c.Range(0, c.RawCursor())[c.RawCursor()-1] }

// accept passes word if it comes next.
func (c cursor) accept(word string) bool {
	found := c.at(word)
	if found {
		c.Next()
	}
	return found
}

// expect passes symbol, which must come next.
func (c cursor) expect(symbol string) {
	if !c.accept(symbol) {
		halt.With(unexpected(c.Peek(), `"`+symbol+`"`))
	}
}

// list reads items with commas between them, and then the closing symbol.
func (c cursor) list(closing string, item func()) {
	for more := true; more; more = c.accept(",") {
		item()
	}
	if !c.accept(closing) {
		halt.With(c.unexpectedAfterName(`"," or "` + closing + `"`))
	}
}

const spacedNameHint = `put a name with spaces in quotes, as in "Jane Eyre", a colon after a type, and commas between names`

// unexpectedAfterName allows for a name with a space in it.
func (c cursor) unexpectedAfterName(wanted string) *Error {
	err := unexpected(c.Peek(), wanted)
	if isName(c.Peek()) {
		err.Hint = spacedNameHint
	}
	return err
}

// unexpectedForName allows for a reserved word that is meant as a name.
func (c cursor) unexpectedForName(wanted string) *Error {
	err := unexpected(c.Peek(), wanted)
	if after := c.ahead(1); c.Peek().Type == reservedToken && (after.EOF() || after.Type == symbolToken) {
		err.Hint = "the word is reserved; as a name, write '" + c.Peek().Value + "'"
	}
	return err
}

func isName(token *lexer.Token) bool { return token.Type == wordToken || token.Type == quotedToken }

func isTerm(token *lexer.Token) bool {
	return isName(token) || token.Type == variableToken || token.Type == parameterToken
}

func (c cursor) term(wanted string) Term {
	if !isTerm(c.Peek()) {
		halt.With(c.unexpectedForName(wanted))
	}
	return termOf(c.Next())
}

func (c cursor) name(wanted string) Name {
	if !isName(c.Peek()) {
		halt.With(c.unexpectedForName(wanted))
	}
	token := c.Next()
	name := Name{Pos: token.Pos, Text: textOf(token)}
	if !name.Given() {
		halt.With(errorAt(token.Pos, "found an empty name, wanted %s", wanted))
	}
	return name
}

// textOf returns a token's text without quotes and in NFC.
func textOf(token *lexer.Token) string {
	text := token.Value
	if token.Type == quotedToken {
		open := strings.IndexAny(text, `'"`)
		quote := text[open : open+1]
		text = text[:open] + strings.ReplaceAll(text[open+1:len(text)-1], quote+quote, quote)
	}
	return norm.NFC.String(text)
}

func termOf(token *lexer.Token) Term {
	term := Term{Pos: token.Pos, Kind: Literal, Text: textOf(token), Quoted: token.Type == quotedToken}
	switch token.Value[0] {
	case '?':
		term.Kind = Variable
		term.Text = term.Text[1:]
	case '$':
		term.Kind = Parameter
		term.Text = term.Text[1:]
		term.Index = parameterIndex(term)
	case ':':
		term.Untyped = true
		term.Text = term.Text[1:]
	}
	if token.Value == "_" {
		term.Kind = Blank
	}
	return term
}

func parameterIndex(parameter Term) int {
	if digitsSize(parameter.Text) == 0 {
		return 0
	}
	index, err := strconv.ParseUint(parameter.Text, 10, 16)
	if err != nil || index == 0 {
		halt.With(errorAt(parameter.Pos, "%s is no parameter", parameter).
			withHint("number parameters from $1 to $65535, or name them as in $who"))
	}
	return int(index)
}
