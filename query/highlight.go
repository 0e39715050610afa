package query

import (
	"slices"
	"strings"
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

// Highlight returns text with each token that has a class replaced by what style
// makes of it. Text from the first fault on, such as an open quote, is left alone.
func Highlight(text string, style func(class Class, token string) string) string {
	var out strings.Builder
	known, done := strings.Fields(keywords), 0
	for tokens := newTokenizer(text); ; {
		token, err := tokens.Next()
		if err != nil || token.EOF() {
			return out.String() + text[done:]
		}
		class, end := KeywordClass, token.Pos.Offset+len(token.Value)
		switch token.Type {
		case quotedToken:
			class = QuotedClass
		case variableToken, parameterToken:
			class = PlaceholderClass
		default:
			if strings.HasPrefix(text[end:], "(") || !slices.Contains(known, strings.ToUpper(token.Value)) {
				continue
			}
		}
		out.WriteString(text[done:token.Pos.Offset])
		out.WriteString(style(class, token.Value))
		done = end
	}
}
