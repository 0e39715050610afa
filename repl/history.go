package repl

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const (
	historySize    = 1000
	longestHistory = 64 << 10 // bytes in one entry; more is pasted data
)

// history is the file of past entries, one to a line, each quoted as in Go.
// Readline's own would be readable by all, and would split statements.
type history struct{ file *os.File }

// open returns the latest entries, the oldest first.
func (h *history) open() (entries []string, err error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	if h.file, err = os.OpenFile(filepath.Join(home, ".kgdb_history"), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
		return nil, err
	}
	saved, err := io.ReadAll(h.file)
	for line := range strings.Lines(string(saved)) {
		if entry, err := strconv.Unquote(strings.TrimSpace(line)); err == nil {
			entries = append(entries, entry)
		}
	}
	latest := entries[max(0, len(entries)-historySize):]
	if err == nil && len(entries) > 2*historySize {
		err = errors.Join(os.Truncate(h.file.Name(), 0), h.write(latest...))
	}
	return latest, err
}

// add saves an entry if it can. A full disk must not stop the statement that
// would make room.
func (h *history) add(entry string) {
	if h.file != nil && len(entry) <= longestHistory {
		_ = h.write(entry)
	}
}

func (h *history) write(entries ...string) error {
	var lines []byte
	for _, entry := range entries {
		lines = append(strconv.AppendQuote(lines, entry), '\n')
	}
	_, err := h.file.Write(lines)
	return err
}

func (h *history) close() {
	if h.file != nil {
		_ = h.file.Close()
	}
}
