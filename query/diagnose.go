package query

import (
	"slices"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"
	"github.com/kgdb/kgdb/internal/phrase"
)

// diagnose completes a syntax error, which is at one of the tokens or at the EOF
// that ends them. If it has only a place, its message lists what was expected.
func (g *grammar) diagnose(err *Error, tokens []lexer.Token) *Error {
	at := indexAt(tokens, err.Pos.Offset)
	if found := &tokens[at]; err.Message == "" {
		expected := g.expectedAfter(tokens[:at])
		switch {
		case slices.Contains(expected, `";"`) && g.startsStatement(found):
			err.Hint = "end each statement with ;"
		case is(found, "/"), is(found, "-"):
			err.Hint = "put a name or a file's path with " + found.Value + " in quotes"
		}
		err.Message = unexpected(found, phrase.Or(expected)).Message
	}
	if hint := foreignHint(err, tokens); hint != "" {
		err.Hint = hint
	}
	return err
}

// diagnoseLexical returns the error for a text that has an invalid token. That
// is the token's own error, unless the text before it is in another language:
// Cypher's brackets matter less than the MATCH before them.
func (g *grammar) diagnoseLexical(err *Error, text string) *Error {
	if err.TooLarge {
		return err
	}
	tokens := validTokens(text)
	end, earlier := g.try(tokens)
	if earlier == nil || earlier.Pos.Offset == end || foreignHint(earlier, tokens) == "" {
		return err
	}
	return g.diagnose(earlier, tokens)
}

// indexAt returns the index of the first token from offset on, or else of the last.
func indexAt(tokens []lexer.Token, offset int) int {
	at, _ := slices.BinarySearchFunc(tokens, offset, func(token lexer.Token, offset int) int { return token.Pos.Offset - offset })
	return min(at, len(tokens)-1)
}

func (g *grammar) expectedAfter(tokens []lexer.Token) (expected []string) {
	if len(tokens) > maxProbed {
		return []string{`"," or the next part of the statement`}
	}
	addSymbols := func(candidates ...string) {
		for _, symbol := range candidates {
			if g.allows(tokens, symbol) {
				expected = append(expected, `"`+symbol+`"`)
			}
		}
	}
	addSymbols(",", "(", ")")
	expected = append(expected, g.keywordsAfter(tokens)...)
	addSymbols(";")
	if expected == nil {
		return []string{"something else"}
	}
	return expected
}

// filterGroupsHint shows how to test an aggregate, which SQL does with HAVING.
const filterGroupsHint = "test an aggregate outside a subquery: FIND x, n WHERE (FIND x, count(*) AS n WHERE knows(x, _)), n > 1"

// foreignSyntax holds what people bring from SQL, Cypher and SPARQL, each with
// the way to say it here. A pattern is a row of tokens, with ‸ where the parser
// stops and … for any one token.
var foreignSyntax = [...]struct {
	patterns []string
	hint     string
}{
	{
		[]string{"‸ HAVING", ", HAVING ‸", "AND HAVING ‸"},
		filterGroupsHint,
	},
	{
		[]string{"‸ GROUP BY", ", GROUP ‸ BY"},
		"leave GROUP BY out: the columns beside an aggregate form the groups",
	},
	{
		[]string{"FIND DISTINCT ‸ …", "RANK DISTINCT ‸ …", "FIND ‸ DISTINCT ("},
		"leave DISTINCT out: rows are always distinct",
	},
	{
		[]string{"‸ UNION"},
		"join the alternatives with OR: FIND x WHERE likes(x, tea) OR (knows(x, ?y), likes(?y, tea))",
	},
	{
		[]string{"‸ EXCEPT", "‸ MINUS", "EXISTS ( … ‸", "EXISTS { … ‸"},
		"a condition asks whether a match exists, and NOT whether none does: FIND x WHERE knows(x, _), NOT likes(x, tea)",
	},
	{
		[]string{"‸ LEFT JOIN", "‸ LEFT OUTER", "LEFT ‸ JOIN", "LEFT ‸ OUTER", "‸ OPTIONAL", "OPTIONAL ‸ {", "OPTIONAL MATCH ( … ‸"},
		"OPTIONAL, after a comma, keeps rows without a match: FIND x, age WHERE knows(x, _), OPTIONAL aged(x, age)",
	},
	{
		[]string{"‸ JOIN", "‸ INNER JOIN", ", JOIN ‸", "INNER ‸ JOIN", "‸ INTERSECT"},
		"conditions that share a variable are joined: FIND x, z WHERE knows(x, ?y), knows(?y, z)",
	},
	{
		[]string{"IN ( FIND ‸", "IN ( SELECT ‸", "IN ( RANK ‸"},
		"a subquery is a condition of its own: FIND x WHERE knows(Ann, x), (FIND x WHERE likes(x, tea))",
	},
	{
		[]string{"‸ BETWEEN"},
		"write two comparisons: ?year >= 1990, ?year <= 1999",
	},
	{
		[]string{") ‸ OVER"},
		"a subquery runs for each value of its inputs: FIND x, y WHERE x IS person, (FIND y WHERE knows(x, y) ORDER BY y LIMIT 3)",
	},
	{
		[]string{"‸ MATCH", "MATCH ( … ‸", "‸ RETURN"},
		"MATCH (a)-[:knows]->(b) RETURN b is written FIND b WHERE knows(?a, b)",
	},
	{
		[]string{"‸ SELECT", "( SELECT ‸", "FIND … ‸ FROM", "FIND … , … ‸ FROM", "‸ PREFIX", "WHERE ‸ {"},
		"a query lists its columns, and then the edges to match: FIND x, y WHERE knows(x, y)",
	},
	{
		[]string{"‸ UPDATE", "SET … ‸ ="},
		"SET title(p1, 'New title') replaces a node's edges of one relation, and RENAME NODE a TO b changes a name",
	},
	{
		[]string{"INSERT INTO ‸", "INSERT DATA ‸", "CREATE ‸ (", "MERGE ‸ ("},
		"INSERT stores edges, and with them their nodes: INSERT knows(Ann, Bob, since = 2020)",
	},
	{
		[]string{"DELETE FROM ‸", "‸ DETACH"},
		"DELETE knows(Ann, _) removes edges, and DELETE NODE Ann a node with all its edges",
	},
	{
		[]string{"‸ TABLE", "‸ TABLES", "‸ ALTER"},
		"edges belong to relations: use SHOW RELATIONS, or CREATE, RENAME or DROP RELATION",
	},
}

// foreignHint returns the hint of the first pattern that fits err, if any does.
func foreignHint(err *Error, tokens []lexer.Token) string {
	at := indexAt(tokens, err.Pos.Offset)
	for _, entry := range foreignSyntax {
		for _, pattern := range entry.patterns {
			before, after, _ := strings.Cut(pattern, "‸")
			if before == "" && err.Hint == spacedNameHint {
				continue // The word is part of a name, as in r(Soviet Union, x).
			}
			start := at - len(strings.Fields(before))
			if start >= 0 && startsWithWords(tokens[start:], strings.Fields(before+after)) {
				return entry.hint
			}
		}
	}
	return ""
}

func startsWithWords(tokens []lexer.Token, words []string) bool {
	return len(tokens) >= len(words) && slices.EqualFunc(tokens[:len(words)], words, func(token lexer.Token, word string) bool {
		return word == "…" && !token.EOF() || is(&token, word)
	})
}
