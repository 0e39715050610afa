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
	// Keywords, Functions and Slot say what the word can be, whatever its Prefix.
	Keywords, Functions []string
	Slot                Slot
	// Statement is the first keyword, in upper case, of the innermost statement
	// that is still open, and Model is the name after its USING or EVALUATE. They
	// say which options there are.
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
	open := g.openStatement(tokens)
	if g.allows(tokens, anyName) {
		expected.Keywords = append(expected.Keywords, g.contextualKeywordsAfter(tokens)...)
		expected.Slot = slotAfter(open)
		if expected.Slot == NoSlot && g.allows(tokens, string(Lower), "(", anyName, ")") {
			expected.Functions = functionNames()
		}
	}
	for i := range open {
		if i == 0 {
			expected.Statement = strings.ToUpper(open[0].Value)
		} else if is(&open[i-1], "USING") || i == 1 && expected.Statement == "EVALUATE" {
			expected.Model = textOf(&open[i])
		}
	}
	return expected
}

// openStatement returns the tokens of the innermost statement that is still
// open, without what stands in the brackets that it has closed.
func (g *grammar) openStatement(tokens []lexer.Token) (open []lexer.Token) {
	type bracket struct {
		// inTokens and inOpen are the index after it.
		inTokens, inOpen int
	}
	var brackets []bracket
	for i, token := range tokens {
		switch last := len(brackets) - 1; {
		case is(&token, "("), is(&token, "{"):
			brackets = append(brackets, bracket{inTokens: i + 1, inOpen: len(open) + 1})
		case last >= 0 && (is(&token, ")") || is(&token, "}")):
			open = open[:brackets[last].inOpen]
			brackets = brackets[:last]
		}
		open = append(open, token)
	}
	for _, b := range slices.Backward(brackets) {
		inside := tokens[b.inTokens:]
		if len(inside) > 0 && g.allows(inside) && g.allowsSubquery(tokens[:b.inTokens]) {
			return open[b.inOpen:]
		}
	}
	return open
}

func (g *grammar) allowsSubquery(tokens []lexer.Token) bool {
	return len(tokens) > 0 && g.allows(tokens, "FIND", anyName, "WHERE")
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

// contextualKeywordsAfter returns the unreserved keywords that mean something
// after the tokens, where any name could stand as well.
func (g *grammar) contextualKeywordsAfter(tokens []lexer.Token) (next []string) {
	if g.allowsSubquery(tokens) {
		for _, rule := range g.rules {
			if keyword := rule.firstKeyword(); rule.returnsRows && !slices.Contains(next, keyword) {
				next = append(next, keyword)
			}
		}
	}
	// Two names in a row parse only if the first is a keyword, or a node's type.
	if !g.allows(tokens, anyName, anyName) {
		for _, keyword := range []string{"MODEL", "NODE", "PREDICT", "OPTIONAL", "DISTINCT"} {
			if !slices.Contains(next, keyword) && g.allows(tokens, keyword, anyName) {
				next = append(next, keyword)
			}
		}
	}
	for _, test := range [][]string{{"IS"}, {"IS", "NOT"}} {
		if start := len(tokens) - len(test); start >= 0 && startsWithWords(tokens[start:], test) {
			next = append(next, "NULL")
		}
	}
	return next
}

// slotAfter goes back from the end of an open statement to the nearest keyword,
// comparison or open bracket, which decides.
func slotAfter(open []lexer.Token) Slot {
	words := make([]string, len(open))
	for i, token := range open {
		words[i] = strings.ToUpper(token.Value)
	}
	for i, word := range slices.Backward(words) {
		isLast := i == len(words)-1
		inLastItem := !slices.Contains(words[i:], ",")
		switch {
		case i == 0:
			return slotOfStatement[word]
		case !isLast && slices.Contains([]string{"()", "{}"}, word+words[i+1]):
		case word == "{":
			return NodeSlot
		case word == "(":
			return slotInside(words[:i])
		case strings.ContainsAny(word[:1], "=<>!") && inLastItem:
			if isLast && !slices.Contains(words, "WITH") {
				return NodeSlot
			}
			return NoSlot
		case word == "IS" && inLastItem:
			return TypeSlot
		default:
			if slot, decides := slotOfClause(word, words[0]); decides {
				return slot
			}
		}
	}
	return NoSlot
}

// slotInside returns the slot in the brackets that open after the words.
func slotInside(words []string) Slot {
	before := func(n int) string { return words[max(0, len(words)-n)] }
	inColumns := (words[0] == "RANK" || slices.Contains(words, "FIND")) && !slices.Contains(words, "WHERE")
	if inColumns || slices.Contains(words, "ORDER") {
		return NoSlot
	}
	switch before(1) {
	case "WITH":
		return OptionSlot
	case "IS":
		return TypeSlot
	case "AS":
		return NoSlot
	case "=", "FROM", "WHERE", "AND", "OR", "NOT", "OPTIONAL", "VIA", "/", "|", "^", ",", "(":
		return RelationSlot
	}
	if slices.Contains([]string{"INTO", "RELATION", "EXISTS"}, before(2)) {
		return TypeSlot
	}
	return NodeSlot
}

// slotOfStatement is the slot that follows a statement's first keyword.
var slotOfStatement = map[string]Slot{
	"INSERT": RelationSlot, "SET": RelationSlot, "DELETE": RelationSlot,
	"WHY": RelationSlot, "SCORE": RelationSlot, "PREDICT": RelationSlot, "AUDIT": RelationSlot,
	"DESCRIBE": NodeSlot, "SIMILAR": NodeSlot,
	"CLASSIFY": TypeSlot,
	"EVALUATE": ModelSlot,
	"LOAD":     FileSlot, "READ": FileSlot, "BACKUP": FileSlot,
}

// slotOfClause returns the slot that follows a later keyword of the statement that starts with first.
func slotOfClause(keyword, first string) (slot Slot, decides bool) {
	switch keyword {
	case "WHERE", "AND", "OR":
		return RelationSlot, true
	case "USING":
		return ModelSlot, true
	case "ORDER":
		return NoSlot, true
	}
	if first == "FIND" || first == "RANK" || first == "EXPLAIN" {
		return NoSlot, false // Any other keyword is a variable here, as node often is.
	}
	switch {
	case keyword == "INTO" && first == "MERGE":
		return NodeSlot, true
	case keyword == "TO" && first == "EXPORT", keyword == "FROM" && first == "IMPORT":
		return FileSlot, true
	case keyword == "TO" && first == "RENAME":
		return NoSlot, true
	case keyword == "AS" && first == "LOAD":
		return TypeSlot, true
	}
	switch keyword {
	case "FOR", "VIA", "INTO", "BY", "AGAINST", "RELATION":
		return RelationSlot, true
	case "OF", "FROM", "NODE":
		return NodeSlot, true
	case "MODEL":
		return ModelSlot, true
	case "ON":
		return FileSlot, true
	case "FORMAT":
		return NoSlot, true
	}
	return NoSlot, false
}
