package query

import (
	"slices"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"
	"github.com/kgdb/kgdb/internal/phrase"
)

// keywords are all the words of the grammar, common ones first.
const keywords = `FIND RANK TOPICS INSERT DELETE LOAD EXPORT SHOW DESCRIBE WHY PREDICT AUDIT CLASSIFY SIMILAR PATH WALK
SCORE SEARCH READ COMPONENTS SET RENAME MERGE
EXPLAIN CREATE DROP REFRESH EVALUATE BEGIN COMMIT ROLLBACK CHECK BACKUP COMPACT
RELATION RELATIONS TYPES MODEL MODELS PATHS TOPIC BLOCKS NODE ANALYZE IF NOT EXISTS
WHERE AND OR REPLACE OPTIONAL IS NULL OF IN LIKE FOR FROM TO VIA ON AGAINST FORMAT INTO AS SYMMETRIC LABEL DESC ASC ORDER BY USING WITH LIMIT ALL OFFSET`

// maxProbed is the most tokens that are parsed again for each keyword.
const maxProbed = 2000

// replay is a lexer that hands out given tokens.
type replay []lexer.Token

func (r *replay) Next() (lexer.Token, error) {
	token := (*r)[0]
	*r = (*r)[1:]
	return token, nil
}

// try parses the tokens, and after them the given words.
func (g *grammar) try(tokens []lexer.Token, words ...string) (end int, err *Error) {
	extended := replay(slices.Clone(tokens))
	if len(tokens) > 0 {
		last := tokens[len(tokens)-1]
		end = last.Pos.Offset + len(last.Value)
	}
	for _, word := range words {
		typ, _ := measure(word)
		extended = append(extended, lexer.Token{Type: typ, Value: word, Pos: Position{Offset: end}})
		end += len(word)
	}
	extended = append(extended, lexer.EOFToken(Position{Offset: end}))
	peeking, _ := lexer.Upgrade(&extended) // A replay has no errors.
	_, err = g.parse(peeking)
	return end, err
}

// allows reports whether word can follow the tokens. Asking the parser keeps
// messages and completion true to the grammar.
func (g *grammar) allows(tokens []lexer.Token, word string) bool {
	end, err := g.try(tokens, word)
	return err == nil || err.Pos.Offset == end
}

// keywordsAfter returns the keywords that can follow the tokens. Where any name
// can, it leaves out those that would be read as names.
func (g *grammar) keywordsAfter(tokens []lexer.Token) (allowed []string) {
	anyName := g.allows(tokens, "name")
	for keyword := range strings.FieldsSeq(keywords) {
		if (!anyName || isReserved(keyword)) && g.allows(tokens, keyword) {
			allowed = append(allowed, keyword)
		}
	}
	return allowed
}

// explain gives a message to an error that has only a place.
func (g *grammar) explain(err *Error, all *lexer.PeekingLexer) *Error {
	if err.Message != "" {
		return err
	}
	all.LoadCheckpoint(lexer.Checkpoint{})
	for !all.Peek().EOF() && all.Peek().Pos.Offset < err.Pos.Offset {
		all.Next()
	}
	before, found := all.Range(0, all.RawCursor()), all.Peek()
	wanted := g.wantedAfter(before)
	switch {
	case slices.Contains(wanted, `";"`) && found.Type == wordToken && g.allows(nil, found.Value):
		err.Hint = "end each statement with ;"
	case found.Value == "/":
		err.Hint = "put a name or a file's path with / in quotes"
	case is(found, "GROUP"):
		err.Hint = "leave GROUP BY out: the columns beside an aggregate form the groups"
	case len(before) > 0 && is(&before[len(before)-1], "DISTINCT"):
		err.Hint = "leave DISTINCT out: rows are always distinct"
	}
	return unexpected(found, phrase.Or(wanted)).withHint(err.Hint)
}

func (g *grammar) wantedAfter(tokens []lexer.Token) (wanted []string) {
	if len(tokens) > maxProbed {
		return []string{`"," or the next part of the statement`}
	}
	symbols := func(candidates ...string) {
		for _, symbol := range candidates {
			if g.allows(tokens, symbol) {
				wanted = append(wanted, `"`+symbol+`"`)
			}
		}
	}
	symbols(",", "(", ")")
	wanted = append(wanted, g.keywordsAfter(tokens)...)
	symbols(";")
	if wanted == nil {
		return []string{`")"`} // Only EXPORT's statement can be whole and yet lead nowhere.
	}
	return wanted
}
