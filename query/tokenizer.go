package query

import (
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2/lexer"
)

// The types of token. A token's value is its text as written, quotes and all,
// so that quoted text never matches a keyword.
const (
	wordToken      lexer.TokenType = iota + 1 // Charlotte, paper:P02-1040, :name, 0.9
	reservedToken                             // WHERE
	quotedToken                               // 'a b', book:"Jane Eyre"
	variableToken                             // ?x
	parameterToken                            // $1
	symbolToken                               // ( <=
)

const byteOrderMark = '\uFEFF'

// lineEnds are the bytes that end a -- comment or a shell's command.
const lineEnds = "\r\n"

// lexerDefinition presents the tokenizer to participle.
type lexerDefinition struct{}

func (lexerDefinition) Symbols() map[string]lexer.TokenType {
	return map[string]lexer.TokenType{"EOF": lexer.EOF, "Word": wordToken, "Reserved": reservedToken}
}

func (lexerDefinition) Lex(_ string, r io.Reader) (lexer.Lexer, error) {
	text, err := io.ReadAll(r)
	return newTokenizer(string(text)), err
}

// tokenizer cuts one statement's text into tokens.
type tokenizer struct {
	text string
	location
	count, depth int
}

func newTokenizer(text string) *tokenizer {
	return &tokenizer{text: text, location: startOfText()}
}

// validTokens returns the tokens of text before the first invalid one, without EOF.
func validTokens(text string) (tokens []lexer.Token) {
	for t := newTokenizer(text); ; {
		token, err := t.Next()
		if err != nil || token.EOF() {
			return tokens
		}
		tokens = append(tokens, token)
	}
}

// endOf returns the offset just after token.
func endOf(token *lexer.Token) int { return token.Pos.Offset + len(token.Value) }

// Next returns the next token. The end of the text lies just after the last one.
func (t *tokenizer) Next() (lexer.Token, error) {
	if len(t.text) > MaxStatementSize {
		return lexer.Token{}, tooLarge(t.pos, MaxStatementSize, "bytes")
	}
	end := t.pos
	if err := t.skipBlanks(); err != nil {
		return lexer.Token{}, err
	}
	rest := t.text[t.pos.Offset:]
	if rest == "" {
		return lexer.EOFToken(end), nil
	}
	typ, size := scanToken(rest)
	token := lexer.Token{Type: typ, Value: rest[:size], Pos: t.pos}
	if err := t.validate(&token, rest); err != nil {
		return lexer.Token{}, err
	}
	t.advance(size)
	return token, nil
}

// validate returns the reason, if any, why the token at the start of rest is refused.
func (t *tokenizer) validate(token *lexer.Token, rest string) *Error {
	t.count++
	switch token.Value {
	case "":
		return invalidToken(token, rest)
	case "(":
		t.depth++
	case ")":
		t.depth--
	}
	switch {
	case t.count > MaxTokens:
		return tooLarge(token.Pos, MaxTokens, "names and signs")
	case t.depth > MaxNesting:
		return tooLarge(token.Pos, MaxNesting, "levels of parentheses").withHint("remove some")
	case token.Type == quotedToken && !utf8.ValidString(token.Value):
		return notUTF8(token.Pos)
	}
	return nil
}

// invalidToken explains why no token starts rest.
func invalidToken(token *lexer.Token, rest string) *Error {
	r, size := utf8.DecodeRuneInString(rest)
	switch {
	case token.Type == quotedToken:
		return errorAt(token.Pos, "this quote is never closed").
			withHint(`close it; a quote inside a name is doubled, as in 'O''Brien'`)
	case r == utf8.RuneError && size == 1:
		return notUTF8(token.Pos)
	case r == '?':
		return errorAt(token.Pos, "found ? without a name").withHint("write ?x for a variable, or $1 for a parameter")
	case r == '$':
		return errorAt(token.Pos, "found $ without a name").withHint("write a parameter as $1 or $who")
	case strings.ContainsRune("‘’“”`", r):
		return errorAt(token.Pos, "found %c, which is no quote here", r).withHint(`use ' or "`)
	}
	return errorAt(token.Pos, "found %q outside quotes", r).withHint("put the whole name in quotes")
}

func notUTF8(pos Position) *Error {
	return errorAt(pos, "the text is not valid UTF-8").withHint("save the script as UTF-8")
}

func (t *tokenizer) advance(size int) { advance(&t.location, t.text[t.pos.Offset:t.pos.Offset+size]) }

// location counts lines and columns. A line ends with LF, CR or both.
type location struct {
	pos Position
	// afterCR says that an LF at pos ends no further line.
	afterCR bool
}

func startOfText() location { return location{pos: Position{Line: 1, Column: 1}} }

// advance moves l past text.
func advance[T string | []byte](l *location, text T) {
	line, column := l.pos.Line, l.pos.Column
	afterCR := l.afterCR
	for i := range len(text) {
		switch b := text[i]; {
		case b == '\n' && afterCR:
		case b == '\n', b == '\r':
			line++
			column = 1
		case utf8.RuneStart(b):
			column++
		}
		afterCR = text[i] == '\r'
	}
	l.pos = Position{Offset: l.pos.Offset + len(text), Line: line, Column: column}
	l.afterCR = afterCR
}

// skipBlanks passes spaces and comments.
func (t *tokenizer) skipBlanks() *Error {
	for {
		rest := t.text[t.pos.Offset:]
		switch r, size := utf8.DecodeRuneInString(rest); {
		case r == byteOrderMark:
			t.pos.Offset += size
		case unicode.IsSpace(r):
			t.advance(size)
		case strings.HasPrefix(rest, "--"):
			if end := strings.IndexAny(rest, lineEnds); end >= 0 {
				rest = rest[:end]
			}
			t.advance(len(rest))
		case strings.HasPrefix(rest, "/*"):
			comment, _, closed := strings.Cut(rest[2:], "*/")
			if !closed {
				return errorAt(t.pos, "this comment is never closed").withHint("close it with */")
			}
			t.advance(len("/*") + len(comment) + len("*/"))
		default:
			return nil
		}
	}
}

// scanToken returns the type and size of the token that starts text, which is not
// empty. The size is 0 if there is none.
func scanToken(text string) (lexer.TokenType, int) {
	switch text[0] {
	case '(', ')', ',', ';', '/', '|', '^', '*', '{', '}':
		return symbolToken, 1
	case '<', '>', '=', '!':
		return symbolToken, comparisonSize(text)
	case '?':
		return variableToken, signedNameSize(text)
	case '$':
		return parameterToken, signedNameSize(text)
	}
	size := wordSize(text)
	if rest := text[size:]; startsQuote(rest) && size == 0 {
		return quotedToken, quotedSize(text, 0)
	} else if strings.HasPrefix(rest, ":") && startsQuote(rest[1:]) {
		return quotedToken, quotedSize(text, size+1)
	}
	switch {
	case size == 0 && signSize(text) > 0:
		return symbolToken, 1
	case isReserved(text[:size]):
		return reservedToken, size
	}
	return wordToken, size
}

func comparisonSize(text string) int {
	switch {
	case strings.HasPrefix(text[1:], "="), strings.HasPrefix(text, "<>"):
		return 2
	case text[0] == '!':
		return 0
	}
	return 1
}

// signedNameSize measures ?name or $name.
func signedNameSize(text string) int {
	if size := lettersSize(text[1:]); size > 0 {
		return 1 + size
	}
	return 0
}

func startsQuote(text string) bool { return text != "" && (text[0] == '\'' || text[0] == '"') }

// quotedSize measures text up to the quote that closes the one at open.
func quotedSize(text string, open int) int {
	for at := open; at < len(text) && text[at] == text[open]; {
		inner := strings.IndexByte(text[at+1:], text[open])
		if inner < 0 {
			break
		}
		if at += inner + 2; at == len(text) || text[at] != text[open] {
			return at
		}
	}
	return 0
}

// wordSize measures a bare word: runs of letters and digits joined by - . or :,
// perhaps after a colon, or a number with its signs.
func wordSize(text string) int {
	size := max(lettersSize(text), decimalSize(text))
	for {
		size += lettersSize(text[size:])
		rest := text[size:]
		switch {
		case rest == "":
			return size
		case rest[0] == ':' && decimalSize(rest[1:]) > 0:
			size += 1 + decimalSize(rest[1:])
		case (rest[0] == ':' || size > 0 && (rest[0] == '-' || rest[0] == '.')) && startsWithLetter(rest[1:]):
			size++
		default:
			return size
		}
	}
}

func startsWithLetter(text string) bool {
	r, _ := utf8.DecodeRuneInString(text)
	return isLetter(r)
}

func lettersSize(text string) int {
	for at, r := range text {
		if !isLetter(r) {
			return at
		}
	}
	return len(text)
}

// isLetter reports whether r is a letter in the wide sense: digits, marks and
// the underscore count too.
func isLetter(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9' || r == '_'
	}
	return unicode.In(r, unicode.L, unicode.N, unicode.M)
}

// decimalSize measures the decimal number that starts text, such as -1.5e+3.
func decimalSize(text string) int {
	start := signSize(text)
	size := start + digitsSize(text[start:])
	if strings.HasPrefix(text[size:], ".") && digitsSize(text[size+1:]) > 0 {
		size += 1 + digitsSize(text[size+1:])
	}
	if size == start {
		return 0
	}
	if size < len(text) && text[size]|0x20 == 'e' {
		exponent := size + 1 + signSize(text[size+1:])
		if digits := digitsSize(text[exponent:]); digits > 0 {
			return exponent + digits
		}
	}
	return size
}

func signSize(text string) int {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		return 1
	}
	return 0
}

func digitsSize(text string) (size int) {
	for size < len(text) && '0' <= text[size] && text[size] <= '9' {
		size++
	}
	return size
}

func isReserved(word string) bool {
	for _, reserved := range [...]string{"WHERE", "USING", "WITH", "LIMIT", "NOT", "AND", "ORDER"} {
		if len(word) == len(reserved) && strings.EqualFold(word, reserved) {
			return true
		}
	}
	return false
}
