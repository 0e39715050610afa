package query

import (
	"slices"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"
)

// Error messages, completion and highlighting learn what the grammar allows by
// probing: they parse the tokens again with a candidate added or replaced. So
// they cannot disagree with the parser.

// keywords are all the words of the grammar, common ones first.
const keywords = `FIND RANK TOPICS INSERT DELETE LOAD EXPORT SHOW DESCRIBE WHY PREDICT AUDIT CLASSIFY SIMILAR PATH WALK
SCORE SEARCH READ COMPONENTS SET RENAME MERGE IMPORT
EXPLAIN CREATE DROP REFRESH EVALUATE BEGIN COMMIT ROLLBACK CHECK BACKUP COMPACT
RELATION RELATIONS TYPES MODEL MODELS PATHS TOPIC BLOCKS NODE ANALYZE IF NOT EXISTS DISTINCT
WHERE AND OR REPLACE OPTIONAL IS NULL OF IN LIKE FOR FROM TO VIA ON AGAINST FORMAT INTO AS SYMMETRIC LABEL FULLTEXT
DESC ASC ORDER BY USING WITH LIMIT ALL OFFSET`

// anyName is a word that is neither a keyword nor a function.
const anyName = "x"

// maxProbed is the most tokens that are parsed again for each keyword.
const maxProbed = 2000

// tokenList is a lexer over given tokens, the last of which is EOF.
type tokenList []lexer.Token

func (l *tokenList) Next() (lexer.Token, error) {
	token := (*l)[0]
	*l = (*l)[1:]
	return token, nil
}

// try parses the tokens and after them the words. end is the offset just after the last.
func (g *grammar) try(tokens []lexer.Token, words ...string) (end int, err *Error) {
	extended := tokenList(slices.Clone(tokens))
	if len(tokens) > 0 {
		end = endOf(&tokens[len(tokens)-1])
	}
	for _, word := range words {
		typ, _ := scanToken(word)
		extended = append(extended, lexer.Token{Type: typ, Value: word, Pos: Position{Offset: end}})
		end += len(word)
	}
	extended = append(extended, lexer.EOFToken(Position{Offset: end}))
	peeking, _ := lexer.Upgrade(&extended) // A tokenList has no errors.
	_, err = g.parse(peeking)
	return end, err
}

// viableUntil returns the offset of the first of the tokens that cannot
// continue a statement, or their end if they are a viable prefix of one.
func (g *grammar) viableUntil(tokens []lexer.Token) int {
	end, err := g.try(tokens)
	if err != nil {
		return err.Pos.Offset
	}
	return end
}

// allows reports whether the words can follow the tokens.
func (g *grammar) allows(tokens []lexer.Token, words ...string) bool {
	end, err := g.try(tokens, words...)
	return err == nil || err.Pos.Offset == end
}

// keywordsAfter returns the keywords that can follow the tokens. Where any name
// can, it leaves out those that could be read as names.
func (g *grammar) keywordsAfter(tokens []lexer.Token) (allowed []string) {
	takesName := g.allows(tokens, anyName)
	for keyword := range strings.FieldsSeq(keywords) {
		if (!takesName || isReserved(keyword)) && g.allows(tokens, keyword) {
			allowed = append(allowed, keyword)
		}
	}
	return allowed
}
