package query

import (
	"slices"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"
)

// Class is the kind of a token that an editor shows in a style of its own.
type Class uint8

// The classes.
const (
	KeywordClass Class = iota
	QuotedClass
	// PlaceholderClass is ?name and $name.
	PlaceholderClass
)

// maxHighlightProbed is the most tokens that Highlight parses again for each
// keyword. It is low because an editor highlights after every key.
const maxHighlightProbed = 200

// Highlight returns text with each token that has a class replaced by what style
// makes of it. Text from the first invalid token on, such as an open quote, is left alone.
func Highlight(text string, style func(class Class, token string) string) string {
	h := highlighter{tokens: validTokens(text), keywords: strings.Fields(keywords)}
	if len(h.tokens) <= maxHighlightProbed {
		h.viable = language().viableUntil(h.tokens)
	}
	var out strings.Builder
	done := 0
	for i, token := range h.tokens {
		if class, ok := h.classOf(i); ok {
			out.WriteString(text[done:token.Pos.Offset])
			out.WriteString(style(class, token.Value))
			done = endOf(&token)
		}
	}
	return out.String() + text[done:]
}

type highlighter struct {
	tokens   []lexer.Token
	keywords []string
	// viable is the offset up to which the parser has accepted the tokens.
	viable int
}

func (h *highlighter) classOf(i int) (class Class, ok bool) {
	switch h.tokens[i].Type {
	case quotedToken:
		return QuotedClass, true
	case variableToken, parameterToken:
		return PlaceholderClass, true
	case reservedToken:
		return KeywordClass, true
	}
	return KeywordClass, h.isKeyword(i)
}

// isKeyword tells SCORE the statement from score the column: a word is a name
// if the parser gets as far with another name in its place. Where the parser
// did not reach, only a word that a parenthesis touches counts as a name.
func (h *highlighter) isKeyword(i int) bool {
	token := &h.tokens[i]
	switch {
	case !slices.Contains(h.keywords, strings.ToUpper(token.Value)):
		return false
	case token.Pos.Offset >= h.viable, is(token, "NULL"):
		return i+1 == len(h.tokens) || !is(&h.tokens[i+1], "(") || h.tokens[i+1].Pos.Offset > endOf(token)
	}
	replaced := slices.Clone(h.tokens)
	replaced[i].Value = strings.Repeat(anyName, len(token.Value))
	return language().viableUntil(replaced) < h.viable
}
