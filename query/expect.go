package query

import (
	"slices"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"
)

// Slot is the kind of name that a place in a statement takes.
type Slot uint8

// The slots. NoSlot takes no name, or one that cannot be known beforehand.
const (
	NoSlot Slot = iota
	RelationSlot
	NodeSlot
	TypeSlot
	ModelSlot
	OptionSlot
	FileSlot
)

// Expected is what can be written at the end of an unfinished statement.
type Expected struct {
	// Partial is the end of the text that belongs to the word being written, and
	// Prefix is the same without its quotes.
	Partial, Prefix string
	// Keywords and Slot say what the word can be, whatever its Prefix.
	Keywords []string
	Slot     Slot
	// Statement is the first keyword, in upper case, and Model is the name after
	// USING or EVALUATE. They say which options there are.
	Statement, Model string
}

// Expect says how the text of an unfinished statement can go on.
func Expect(text string) Expected {
	tokens, start, ok := finishedTokens(text)
	if !ok || len(tokens) > maxProbed {
		return Expected{}
	}
	g := language()
	expected := Expected{Partial: text[start:], Prefix: unquotePartial(text[start:]), Keywords: g.keywordsAfter(tokens)}
	if g.allows(tokens, "name") {
		expected.Keywords = append(expected.Keywords, g.headsAfter(tokens)...)
		expected.Slot = slotAfter(tokens)
	}
	for i := range tokens {
		if i == 0 {
			expected.Statement = strings.ToUpper(tokens[0].Value)
		} else if is(&tokens[i-1], "USING") || i == 1 && expected.Statement == "EVALUATE" {
			expected.Model = textOf(&tokens[i])
		}
	}
	return expected
}

// finishedTokens returns the tokens before the word that ends text, and where
// that word starts. It fails inside a comment.
func finishedTokens(text string) (tokens []lexer.Token, start int, ok bool) {
	// The added letter ends the word, be it empty or cut after a colon, and the
	// added quote closes any that is open.
	for _, ending := range []string{"x", "x'", `x"`} {
		tokens, err := lexer.ConsumeAll(newTokenizer(text + ending))
		if last := len(tokens) - 2; err == nil && last >= 0 && tokens[last+1].Pos.Offset > len(text) {
			return tokens[:last], tokens[last].Pos.Offset, true
		}
	}
	return nil, 0, false
}

func unquotePartial(partial string) string {
	if open := strings.IndexAny(partial, `'"`); open >= 0 {
		return textOf(&lexer.Token{Type: quotedToken, Value: partial + partial[open:open+1]})
	}
	return partial
}

// headsAfter returns the keywords that make a longer head, as MODEL does after
// DESCRIBE.
func (g *grammar) headsAfter(tokens []lexer.Token) (next []string) {
	for _, rule := range g.rules {
		if head := strings.Fields(rule.head); len(head) == 2 && len(tokens) == 1 && is(&tokens[0], head[0]) {
			next = append(next, head[1])
		}
	}
	return next
}

// slotAfter goes back to the nearest keyword or open bracket, which decides.
func slotAfter(tokens []lexer.Token) Slot {
	words := make([]string, len(tokens))
	for i, token := range tokens {
		words[i] = strings.ToUpper(token.Value)
	}
	if last := len(words) - 1; last >= 0 && strings.ContainsAny(words[last][:1], "=<>!") {
		if slices.Contains(words, "WITH") {
			return NoSlot
		}
		return NodeSlot
	}
	depth := 0
	for i, word := range slices.Backward(words) {
		switch {
		case word == ")" || word == "}":
			depth++
		case depth > 0 && (word == "(" || word == "{"):
			depth--
		case depth > 0:
		case word == "{":
			return NodeSlot
		case word == "(":
			return slotInside(words[:i])
		case word == "IS" && slices.Contains(words[i:], ","):
		default:
			if slot, decides := slotOfKeyword(word, words[0]); decides {
				return slot
			}
		}
	}
	return NoSlot
}

// slotInside returns the slot in the brackets that open after the words.
func slotInside(words []string) Slot {
	before := func(n int) string { return words[max(0, len(words)-n)] }
	switch before(1) {
	case "WITH":
		return OptionSlot
	case "IS":
		return TypeSlot
	case "=", "FROM", "WHERE", "AND", "NOT", "VIA", "/", "|", "^":
		return RelationSlot
	}
	switch {
	case slices.Contains([]string{"INTO", "RELATION", "EXISTS"}, before(2)):
		return TypeSlot
	case slices.Contains(words, "FIND") && !slices.Contains(words, "WHERE"):
		return NoSlot
	case before(1) == "," || before(1) == "(":
		return RelationSlot
	}
	return NodeSlot
}

func slotOfKeyword(keyword, first string) (slot Slot, decides bool) {
	switch keyword {
	case "WHERE", "AND", "INSERT", "DELETE", "WHY", "PREDICT", "AUDIT", "FOR", "VIA", "INTO", "AGAINST", "RELATION":
		return RelationSlot, true
	case "OF", "FROM", "NODE", "DESCRIBE", "SIMILAR":
		return NodeSlot, true
	case "IS", "CLASSIFY":
		return TypeSlot, true
	case "USING", "MODEL", "EVALUATE":
		return ModelSlot, true
	case "LOAD", "ON", "BACKUP":
		return FileSlot, true
	case "FIND", "RANK", "FORMAT", "ORDER":
		return NoSlot, true
	case "TO":
		return FileSlot, first == "EXPORT"
	case "AS":
		return TypeSlot, first == "LOAD"
	case "BY":
		return RelationSlot, first == "CLASSIFY"
	}
	return NoSlot, false
}
