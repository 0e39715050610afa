package query

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode"
)

// Source is one statement of a script.
type Source struct {
	// Text runs from the statement's first word to its semicolon. A shell's
	// command, which starts with a full stop, runs to the end of its line.
	Text string
	// Start is the place of Text in the script.
	Start Position
	// Complete is false if the script ended before the semicolon.
	Complete bool
}

// Locate turns a line and column of Text into those of the script.
func (s Source) Locate(line, column int) (scriptLine, scriptColumn int) {
	if line == 1 {
		column += s.Start.Column - 1
	}
	return line + s.Start.Line - 1, column
}

// Scanner cuts a script into statements, and skips empty ones. It returns each
// without waiting for input beyond its semicolon.
type Scanner struct {
	in *bufio.Reader
	location
	// text is what has been read since the location.
	text   []byte
	source Source
	err    error
}

// NewScanner returns a scanner of the script in r.
func NewScanner(r io.Reader) *Scanner { return newScanner(r, bufferSize) }

const bufferSize = 4 << 10

func newScanner(r io.Reader, size int) *Scanner {
	return &Scanner{in: bufio.NewReaderSize(r, size), text: make([]byte, 0, size), location: startOfText()}
}

// Split yields the statements of a script. One past MaxStatementSize comes last,
// with all that follows it, for Parse to refuse.
func Split(script string) iter.Seq[Source] {
	return func(yield func(Source) bool) {
		s := newScanner(strings.NewReader(script), min(len(script), bufferSize))
		for s.Scan() {
			if !yield(s.source) {
				return
			}
		}
		if s.Err() != nil {
			yield(Source{Text: script[s.source.Start.Offset:], Start: s.source.Start})
		}
	}
}

// Scan moves to the next statement, and reports whether there is one.
func (s *Scanner) Scan() bool {
	if !s.skipToStatement() {
		return false
	}
	if s.peekIs(".") {
		s.readThroughAny(lineEnds)
		s.source.Complete = true
	} else {
		s.source.Complete = s.readStatement()
	}
	if s.Err() != nil {
		return false
	}
	s.source.Text = string(s.text)
	return true
}

// Source returns the statement that Scan found.
func (s *Scanner) Source() Source { return s.source }

// Err returns the reader's error, or an *Error if a statement was too long.
func (s *Scanner) Err() error {
	if errors.Is(s.err, io.EOF) {
		return nil
	}
	return s.err
}

// skipToStatement passes blanks, comments and semicolons. A comment that is
// never closed counts as a statement, for Parse to refuse.
func (s *Scanner) skipToStatement() bool {
	for s.err == nil {
		advance(&s.location, s.text)
		s.source = Source{Start: s.pos}
		s.text = s.text[:0]
		switch {
		case s.peekIs("--"):
			s.readThroughAny(lineEnds)
		case s.peekIs("/*"):
			s.take(len("/*"))
			if !s.readThrough("*/") {
				return true
			}
		case !s.skipBlank():
			return s.err == nil
		}
	}
	return false
}

func (s *Scanner) skipBlank() bool {
	if s.err != nil {
		return false
	}
	r, size, _ := s.in.ReadRune() // peekIs has seen its first byte.
	if r == byteOrderMark {
		s.pos.Offset += size
		return true
	}
	_ = s.in.UnreadRune() // It follows a ReadRune.
	blank := r == ';' || unicode.IsSpace(r)
	if blank {
		s.take(size)
	}
	return blank
}

// readStatement reports whether it reached a semicolon.
func (s *Scanner) readStatement() bool {
	for s.err == nil {
		switch b := s.readThroughAny(`;'"-/`); {
		case b == ';':
			return true
		case b == '\'', b == '"':
			s.readThrough(string(rune(b)))
		case b == '-' && s.peekIs("-"):
			s.readThroughAny(lineEnds)
		case b == '/' && s.peekIs("*"):
			s.take(1)
			s.readThrough("*/")
		}
	}
	return false
}

// readThrough reports whether it reached the end mark.
func (s *Scanner) readThrough(mark string) bool {
	for start := len(s.text); s.err == nil; {
		if s.readThroughAny(mark[len(mark)-1:]) != 0 && len(s.text)-start >= len(mark) && s.text[len(s.text)-len(mark)] == mark[0] {
			return true
		}
	}
	return false
}

// peekIs looks no further than it must, since more input may be slow to come.
func (s *Scanner) peekIs(prefix string) bool {
	for n := 1; n <= len(prefix) && s.err == nil; n++ {
		ahead, err := s.in.Peek(n)
		if err != nil && (n == 1 || !errors.Is(err, io.EOF)) {
			s.err = err
		}
		if len(ahead) < n || ahead[n-1] != prefix[n-1] {
			return false
		}
	}
	return s.err == nil
}

// readThroughAny reads up to the first of some bytes and returns it, or sets the error and returns 0.
func (s *Scanner) readThroughAny(marks string) byte {
	for s.err == nil {
		if _, s.err = s.in.Peek(1); s.err != nil {
			break
		}
		ahead, _ := s.in.Peek(s.in.Buffered())
		at := bytes.IndexAny(ahead, marks)
		if at < 0 {
			s.take(len(ahead))
		} else if s.take(at + 1); s.err == nil {
			return s.text[len(s.text)-1]
		}
	}
	return 0
}

// take adds bytes that are in the buffer to the text.
func (s *Scanner) take(size int) {
	if len(s.text)+size > MaxStatementSize {
		s.err = tooLarge(s.source.Start, MaxStatementSize, "bytes")
		return
	}
	if len(s.text)+size > cap(s.text) {
		s.text = slices.Grow(s.text, max(size, len(s.text))) // Doubling copies a long text less than append does.
	}
	ahead, _ := s.in.Peek(size)
	s.text = append(s.text, ahead...)
	_, _ = s.in.Discard(size)
}
